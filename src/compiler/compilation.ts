import { Cfg, type Loop } from './analysis/cfg.ts';
import { Ranges } from './analysis/ranges.ts';
import type { LaunchSize } from './frontend/iterations.ts';
import type { Translation } from './frontend/translate.ts';
import type { Environment } from './frontend/translator.ts';
import type { ArrayRef, Block, Combine, FaultId, IrFunction, Loc, LoopMark, Reduction, Value } from './ir/ir.ts';
import type { SymExpr } from './symbolic/expressions.ts';
import type { TargetFacts } from './target-facts.ts';

/** Something that the compiler found or decided, in the user's terms. */
export interface Remark {
  readonly kind:
    | 'target'
    | 'lanes'
    | 'divergence'
    | 'gather'
    | 'scatter'
    | 'bounds-check'
    | 'copy'
    | 'in-order'
    | 'shared-cell'
    | 'precision';
  readonly loc: Loc;
  readonly message: string;
  /** What would make it faster. */
  readonly advice?: string | undefined;
  /** What it costs each iteration of the outlined loop, in additions. `priceRemarks` estimates those that are missing. */
  readonly cost?: number | undefined;
  /** The id of the header of the loop that it says runs in order. */
  readonly loop?: number | undefined;
}

/** How one loop runs on lanes: `interleaveFactor` registers of `lanes` iterations each. */
export interface Widening {
  readonly lanes: number;
  readonly interleaveFactor: number;
  /** Most of its values are doubles, which take two registers for each part. Masks are kept in their form. */
  readonly doubles?: boolean | undefined;
}

/** How a nest is tiled. A tile has `rows` times `interleaveFactor` registers of results, and a block so many trips. */
export interface TileSizes {
  readonly interleaveFactor: number;
  readonly rows: number;
  /** A multiple of `rows`. */
  readonly rowBlock: number;
  readonly depthBlock: number;
}

/** One of the function's results. The launcher combines the blocks' values, beginning with `start`. */
export interface Result {
  readonly start: Value;
  /** Missing where the loop does not change it. */
  readonly reduction: Reduction | undefined;
}

/** Switches for tests and benchmarks. */
export interface Tuning {
  /** The names of passes to leave out. */
  readonly skip?: readonly string[] | undefined;
  readonly threading?: 'never' | 'always' | 'divergence-aware' | undefined;
  /** Takes the cost model's place: the outermost loop that can run on lanes does, with this many registers. */
  readonly interleaveFactor?: number | undefined;
  /** With `interleaveFactor`: the innermost such loop does. */
  readonly innermost?: boolean | undefined;
  /** Takes the place of the model of nests: each one that can be tiled is, with these sizes. */
  readonly tileSizes?: TileSizes | undefined;
  /** Refills the lanes of every loop that allows it, in short strips, and looks for idle ones after so many trips. */
  readonly refillAfter?: number | undefined;
  /** Calls each `Math` function, however few its uses, on a target that can. */
  readonly alwaysCall?: boolean | undefined;
  /** Compiles every loop without a mark that can be, after so many trips in the engine, whether or not that pays. */
  readonly forceAfter?: number | undefined;
  /** Leaves a parallel loop that copies plain data to the engine, from its second launch on, whether or not that pays. */
  readonly prefersEngine?: boolean | undefined;
  readonly verify?: boolean | undefined;
  /** Called after each pass. */
  readonly observe?: ((pass: string, text: () => string, milliseconds: number) => void) | undefined;
}

/** An array from outside, its copy for each iteration, and the iteration that last stored each element of a copy. */
export interface KeptScratch {
  readonly array: ArrayRef;
  readonly values: ArrayRef;
  readonly lastWrites: ArrayRef;
}

/** One loop on its way through the passes. */
export interface Compilation {
  readonly fn: IrFunction;
  readonly root: LoopMark;
  /** Replaced when a loop without a mark becomes the outlined one. */
  size: LaunchSize;
  readonly translation: Pick<Translation, 'testedChecks'>;
  /** Whether the code has no mark. See `OutlinedLoop.isUnmarked`. */
  readonly isUnmarked: boolean;
  readonly env: Environment;
  readonly facts: TargetFacts;
  readonly tuning: Tuning;
  readonly checkRaces: boolean;
  readonly remarks: Remark[];
  results: Result[];
  /** Arrays that are only updated, in any order. Each thread may work on a copy of its own. */
  readonly arrayReductions: Map<ArrayRef, Combine>;
  /** Arrays that the loop leaves alone, and that the launch gives what was stored last in any copy. */
  readonly keptScratch: KeptScratch[];
  /** For a loop that runs across the ranks of a cluster: the arrays whose cells are combined over them. */
  readonly rankCells?: Map<ArrayRef, Combine> | undefined;
  /** The lowest and highest index that the loop can use in an array. One that is missing is needed whole. */
  readonly extents: Map<ArrayRef, readonly [SymExpr, SymExpr]>;
  /** For an array that is only stored to: 0 if the launch is sure to store to all of its extent. */
  readonly gaps: Map<ArrayRef, SymExpr>;
  /** The faults that report two iterations which touch one element, each with the user's text for an element. */
  readonly races: Map<FaultId, (index: number) => string>;
  /** The loops that run on lanes, by their header. */
  readonly widenings: Map<Block, Widening>;
  /** Set where threads can run the first stage of the outlined loop, and save its values in arrays of the launch. */
  phases?: { readonly saved: readonly ArrayRef[]; readonly cost: number } | undefined;
}

export function analyseRanges({ fn, env }: Compilation): { cfg: Cfg; ranges: Ranges } {
  const cfg = new Cfg(fn);
  return { cfg, ranges: new Ranges(cfg, env.assumptions, env.precision !== 'exact') };
}

/** The outlined loop itself. It is no loop at all if its first iteration always throws. */
export function rootLoop(cfg: Cfg, root: LoopMark): Loop | undefined {
  return cfg.loops.find(({ header }) => header.mark === root);
}

/** Whether a part of a marked loop may run in order. Ranks and the threads of a GPU run the outlined one all at once. */
export function allowsSerialParts({ root, rankCells, facts }: Compilation, mark: LoopMark): boolean {
  return mark !== root || (!rankCells && facts.registerBytes > 0);
}
