import type { Binding } from '../../closures/reflector.ts';

/** How a launch reaches a value outside the loop. */
export type Step =
  /** An argument of the launch: a bound of the range, or a variable of the kernel function. */
  | { readonly kind: 'argument'; readonly index: number }
  /** A value that cannot change. */
  | { readonly kind: 'fixed' }
  | { readonly kind: 'binding'; readonly binding: Binding }
  | { readonly kind: 'property'; readonly of: Path; readonly key: PropertyKey }
  /** Whether the values at two paths pass a test. */
  | { readonly kind: 'relation'; readonly of: Path; readonly to: Path; readonly test: (a: never, b: never) => boolean }
  /** A value that is worked out from another at each launch. */
  | { readonly kind: 'derived'; readonly of: Path; readonly derive: (value: never) => unknown }
  /** The same, from several others. */
  | { readonly kind: 'computed'; readonly from: readonly Path[]; readonly compute: (...values: never[]) => unknown };

/** What a launch must find at a path for the compiled code to be right. */
export type Expectation =
  | { readonly kind: 'same' }
  | { readonly kind: 'number'; readonly numberClass: NumberClass }
  /** An object with the sample's prototype. */
  | { readonly kind: 'instance' }
  /** A typed array of the sample's type. `huge` ones have indices past 32 bits. */
  | { readonly kind: 'typed-array'; readonly huge: boolean }
  | { readonly kind: 'function'; readonly text: string };

export type Path = Step & {
  readonly id: number;
  /** The user's name for it. */
  readonly name: string;
  /** Its value in the call being compiled. Dropped afterwards, so that no variant keeps the arrays of a call alive. */
  sample: unknown;
  expect?: Expectation;
};

/** Arrays up to this length are indexed in 32 bits, with room for a gang's idle lanes. */
export const MAX_SHORT_LENGTH = 2 ** 31 - 2 ** 16;

/** The whole numbers that a parameter is specialised to, narrowest first. None holds -0. */
export const INTEGER_CLASSES = {
  natural: [0, 2 ** 31 - 1],
  int32: [-(2 ** 31), 2 ** 31 - 1],
  uint32: [0, 2 ** 32 - 1],
  integer: [-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER],
} as const;

/** A `real` is any number; a `fraction` is one that fits no integer class. */
export type NumberClass = keyof typeof INTEGER_CLASSES | 'real' | 'fraction';

export function integerClassOf(value: number): keyof typeof INTEGER_CLASSES | undefined {
  if (!Number.isInteger(value) || Object.is(value, -0)) return undefined;
  const classes = Object.keys(INTEGER_CLASSES) as (keyof typeof INTEGER_CLASSES)[];
  return classes.find((name) => value >= INTEGER_CLASSES[name][0] && value <= INTEGER_CLASSES[name][1]);
}
