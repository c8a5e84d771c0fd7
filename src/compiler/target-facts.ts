/** What the passes may know about a target. They read these, never its name. */
export interface TargetFacts {
  /** The size of a vector register. 0 where the hardware, not Lanewise, groups iterations into lanes. */
  readonly registerBytes: number;
  readonly registers: number;
  /** The second-level cache of one core, on most processors with these instructions. */
  readonly cacheBytes: number;
  /** How far ahead to prefetch where a loop walks along many rows at once. */
  readonly prefetchBytes?: number | undefined;
  /** Whether both sides of a branch run when lanes disagree. */
  readonly branchesDiverge: boolean;
  /** Whether masks have registers of their own, and make masked loads and stores as cheap as plain ones. */
  readonly maskRegisters: boolean;
  /** The size of the smallest element that loads and stores can mask. Infinity if they cannot. */
  readonly maskedBytes: number;
  /** Whether it computes on lanes of 16 bits too. */
  readonly int16Lanes?: boolean | undefined;
  /** Whether the bytes, and whether the 32-bit lanes, of one register can be picked by indices in another. */
  readonly shufflesBytes?: boolean | undefined;
  readonly permutes?: boolean | undefined;
  /** Whether taking lanes from two registers is quicker than loading one that is not aligned. */
  readonly shiftsLanes?: boolean | undefined;
  /** Whether it sums the products of unsigned and signed bytes. */
  readonly multipliesBytes?: boolean | undefined;
  readonly gathers: boolean;
  readonly scatters: boolean;
  /** Whether it has `floor`, `ceil`, `trunc` and `nearest`. */
  readonly rounds: boolean;
  readonly fma: boolean;
  /** The correct bits in the estimate of a float32 `1 / sqrt(x)` that is right for every `x`; 0 if there is none. */
  readonly rsqrtBits: number;
  /** The cost of each lane of a gather or scatter, where a vector addition costs 1. */
  readonly gatherCost: number;
  /** Whether its code can call functions of the same module. Where it cannot, all are inlined. */
  readonly calls?: boolean | undefined;
  /** Whether its code can use any memory of the process. */
  readonly reachesAnyAddress?: true;
  /** Set where doubles are so slow that integers are better divided as such, by any divisor. */
  readonly dividesIntegers?: true;
}
