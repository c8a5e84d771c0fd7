/** Past these, compiling would take longer than anyone wants to wait. docs/kernels.md lists them. */
export const LIMITS = {
  /** Characters in the source of a kernel or of one helper. */
  sourceLength: 500_000,
  /** Operations in one parallel loop, with its helpers inlined. */
  operations: 60_000,
  /** Calls in progress at once, recursive ones included. */
  callDepth: 64,
  /** Calls of one function that are inlined into each other. */
  recursionDepth: 32,
  /** Further calls of one function in progress at once, where it can run on a stack. */
  stackDepth: 256,
  /** Elements of a local array whose length is not the same in every iteration, and of an array that is spread. */
  varyingLength: 256,
  /** Elements in all the local arrays of one parallel loop. */
  localElements: 65_536,
  /** Compiled variants that one loop keeps. */
  variants: 32,
} as const;
