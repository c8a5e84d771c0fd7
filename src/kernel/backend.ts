/**
 * What the launcher asks of a target. The entries list the back ends.
 *
 *     Backend --load--> LoadedBackend --generate--> Executable --newRunner--> Runner --run--> a fault, or results
 *     one a target                                  one a variant             one for each launch in flight
 *
 * The launcher does the rest: it checks the arguments, packs plain arrays, folds the results and builds the errors.
 */

import type { Site } from '../base/diagnostics/location.ts';
import type { Stages } from '../base/stages.ts';
import type { NumberArray } from '../base/typed-arrays.ts';
import type { Remark } from '../compiler/compilation.ts';
import type { ArrayUse, CompiledLoop, CompileOptions } from '../compiler/compile.ts';
import type { HostFunction } from '../compiler/frontend/host/host-function.ts';
import type { SymExpr } from '../compiler/symbolic/expressions.ts';
import type { Reflector } from '../reflect/reflector.ts';
import type { Work } from '../runtime/order/turns.ts';
import type { Schedule, TARGETS } from '../runtime/settings.ts';
import type { Steps } from '../runtime/steps.ts';
import type { AsyncOptions } from '../runtime/supervise.ts';
import type { KernelLoop } from './host/kernel-loop.ts';
import type { CallPlan } from './plan.ts';
import type { StoreKey } from './store/key.ts';
import type { StoredVariant } from './store/stored-variant.ts';

/** A kind of code that kernels compile to. `js` is the untouched function. */
export type TargetName = Exclude<(typeof TARGETS)[number], 'auto'>;

/** What an entry hands to `kernel`. */
export interface Toolchain {
  /** Best first. */
  readonly backends: readonly Backend[];
  readonly reflector: Reflector;
}

/** Enough to choose a target by, without its printer or loader. */
export interface Backend {
  readonly target: TargetName;
  /** Whether `auto` may choose it. */
  readonly automatic: boolean;
  /** Whether it takes synchronous calls too. */
  readonly synchronous: boolean;
  /** Why it cannot be used here, as a clause. Undefined when it can. */
  obstacle(): string | undefined;
  /** For `explain`: why this machine has no faster target, and how to get one. */
  caveat?(): Note | undefined;
  /** Gives the same object each time. */
  load(): LoadedBackend;
}

export type Note = Pick<Remark, 'message' | 'advice'> & {
  /** For a whole launch, in additions. */
  readonly cost?: number | undefined;
};

export interface LoadedBackend extends Pick<CompileOptions, 'facts' | 'addressOf' | 'lower'> {
  readonly calls: Calls;
  /** The same target without what this machine adds to it, for code that is built for others. */
  readonly portable?: LoadedBackend | undefined;
  /** Set if its code can be kept for another process. */
  readonly store?: CodeStore | undefined;
  /**
   * Prints a loop, and may add guards and remarks or throw a `Refusal`. It builds nothing yet, since `explain` stops
   * here. `symbol` is an identifier in every target's language. `platform` is set for code that is to run on another.
   */
  generate(loop: CompiledLoop, symbol: string, site: Site, platform?: string): Stages<GeneratedExecutable>;
}

/** Where a back end keeps variants between processes. Nothing that goes wrong with it is an error. */
export interface CodeStore {
  /** Tells this build of Lanewise from every other. */
  readonly build: string;
  /** Whatever was stored under the key and is intact, best first. Its guards have yet to be checked. */
  find(key: StoreKey): Iterable<FoundVariant>;
  /** `make` is called only if there is a place for what it gives. */
  add(key: StoreKey, make: () => StoredVariant | undefined): void;
  /** The inverse of `GeneratedExecutable.stored`. */
  restore(code: unknown, loop: KernelLoop): Executable;
}

export interface FoundVariant extends StoredVariant {
  readonly checksum: string;
}

/** Runs whole calls, so that a target can keep arrays in its own memory from one loop to the next. */
export interface Calls {
  /** What all its calls take turns to use. */
  readonly resources: readonly object[];
  /** The arguments as the kernel's code sees them. */
  unwrap(args: readonly unknown[]): readonly unknown[];
  /** The function that makes synchronous calls. */
  host(plan: CallPlan): HostFunction;
  /** An asynchronous call, ready for its turn. */
  asyncWork(plan: CallPlan, self: unknown, args: unknown[], options: AsyncOptions): CallWork;
}

/** An asynchronous call, apart from the memory that it reaches. */
export type CallWork = Pick<Work<unknown>, 'steps' | 'hasElsewhere'>;

/** One variant's code. It must not keep the `CompiledLoop` alive. */
export interface Executable {
  /** The generated text, by a name such as `assembly`. */
  readonly listings: Readonly<Record<string, () => string>>;
  /** For `explain`: how many threads a launch may use, and why if some are missing. */
  threadsFor(count: number, policy: Policy): { readonly threads: number; readonly message?: string };
  /** For `explain`: which typed arrays a launch copies, and why. */
  copiesIn(arrays: readonly NumberArray[], numbers: Float64Array): Note[];
  /** The part of the array at `index` that a launch can reach, where that is known. */
  reachedBytes?(index: number, array: NumberArray, numbers: Float64Array): [from: number, to: number];
  /** Whether a launch should copy all that it writes, for the sake of `Policy.runsAhead`. */
  paysToRunAhead?(launch: LaunchData, policy: Policy): boolean;
  newRunner(): Runner;
}

export interface GeneratedExecutable extends Executable {
  /** The launch-time numbers that it needs, and the place of each in `Runner.numbers`. */
  readonly exprs: ReadonlyMap<SymExpr, number>;
  /** The code as a value that survives JSON, where the back end has a `store`. */
  stored?(): unknown;
}

/** What a launch has to know of an array that the code uses. */
export interface LaunchArray
  extends Pick<
    ArrayUse,
    'packed' | 'read' | 'written' | 'feedsBack' | 'combine' | 'combineAcrossRanks' | 'holdsRows' | 'startsAt'
  > {
  readonly array: Pick<ArrayUse['array'], 'name' | 'element'>;
}

/** The state of one launch at a time. It is used again once that launch has ended. */
export interface Runner {
  /** The launcher stores the `exprs` here before each run. */
  readonly numbers: Float64Array;
  run(launch: LaunchData, policy: Policy): ReportedFault | undefined;
  /** Touches the launch's ordinary arrays only between its waits. */
  runAsync(launch: LaunchData, policy: Policy, options: AsyncOptions): Steps<ReportedFault | undefined>;
}

export interface LaunchData {
  /** The iterations: at least one. */
  readonly count: number;
  /** In the order of `CompiledLoop.arrays`. Written ones must hold their new contents afterwards, also after a fault. */
  readonly arrays: readonly NumberArray[];
  /** Set by the runner of a loop with results: `rows` rows of all the results, in the order of their iterations. */
  partials: Float64Array;
  rows: number;
  /** Set by a runner whose loop can be left early. The rows before that of the exit are complete. */
  iterationsPerRow: number;
  /** Replaces the `arrays` that stand for rows in place by copies, as a launch must if its caller goes on. */
  copyRows(): void;
}

/** How a launch's iterations are dealt out. */
export interface Policy {
  readonly threads: number;
  readonly schedule: Schedule;
  /** The fewest iterations that a thread takes at a time, or 0. */
  readonly grain: number;
  /** Threads may run iterations that lie past an exit, since the launch is thrown away if there is one. */
  readonly runsAhead?: true;
}

/** The first fault of a launch, in the order of plain JavaScript. */
export interface ReportedFault {
  /** An index into `Environment.faults`. */
  readonly id: number;
  readonly values: ArrayLike<number>;
}
