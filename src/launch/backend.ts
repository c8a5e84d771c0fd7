/**
 * What the launcher asks of a target. platform.ts lists the back ends; cpu/backend.ts makes one for any target that
 * runs gang code on the pool.
 *
 *     Backend --generate--> Executable --newRunner--> Runner --run--> a fault, or the launch's partial results
 *     one a target          one a variant             one for each launch in flight
 *
 * The launcher does the rest: it checks the arguments, packs plain arrays, folds the results and builds the errors.
 */
import type { Remark } from '../compiler/compilation.ts';
import type { ArrayUse, CompiledLoop, CompileOptions } from '../compiler/compile.ts';
import type { Term } from '../compiler/symbolic/terms.ts';
import type { TargetFacts } from '../compiler/targets/facts.ts';
import type { TypedArray } from '../compiler/typed-arrays.ts';
import type { Site } from '../diagnostics/location.ts';
import type { Schedule, TARGETS } from '../runtime/settings.ts';
import type { AsyncOptions } from '../runtime/supervise.ts';
import type { KernelLoop } from './kernel-loop.ts';
import type { Plan } from './plan.ts';

/** A kind of code that kernels compile to. `js` is the untouched function. */
export type TargetName = Exclude<(typeof TARGETS)[number], 'auto'>;

export interface Backend {
  readonly target: TargetName;
  /** Whether `auto` may choose it. */
  readonly automatic: boolean;
  readonly facts: TargetFacts;
  readonly lower?: CompileOptions['lower'];
  /** Set on a target with memory of its own. */
  readonly device?: DeviceCalls | undefined;
  /** Why it cannot be used here, as a clause. Undefined when it can. */
  obstacle(): string | undefined;
  /** For `explain`: why this machine has no faster target, and how to get one. */
  readonly caveat?: (() => { message: string; advice: string | undefined } | undefined) | undefined;
  /** Set where code may have to be found instead of built: what to try for a launch, in order. */
  attempts?(loop: KernelLoop, args: readonly unknown[]): Iterable<Attempt>;
  /** Tells which views overlap. `virtualAddressOf` serves where real addresses cannot be had. */
  addressOf(view: ArrayBufferView): number;
  /**
   * Prints a loop, and may add guards and remarks or throw a `Refusal`. It builds nothing yet, since `explain` stops
   * here. `symbol` is an identifier in C, Wasm and WGSL.
   */
  generate(loop: CompiledLoop, symbol: string, site: Site): Executable;
}

export interface Attempt {
  readonly backend: Backend;
  /** The arguments to compile for. The variant's guards still have to pass the real ones. */
  readonly samples: readonly unknown[];
  readonly canRun?: ((executable: Executable) => boolean) | undefined;
}

/** Runs whole calls, so that arrays can stay on a device from one loop to the next. */
export interface DeviceCalls {
  /** Whether it takes synchronous calls too. */
  readonly blocks: boolean;
  /** The arguments as the kernel's code sees them: each device array as a typed array. */
  unwrap(args: readonly unknown[]): unknown[];
  call(plan: Plan, self: unknown, args: unknown[]): unknown;
  callAsync(plan: Plan, self: unknown, args: unknown[], options: AsyncOptions): Promise<unknown>;
}

/** One variant's code. It must not keep the `CompiledLoop` alive. */
export interface Executable {
  /** The launch-time numbers that it needs, and the place of each in `Runner.numbers`. */
  readonly terms: ReadonlyMap<Term, number>;
  /** The generated text, by a name such as `c` or `assembly`. */
  readonly listings: Readonly<Record<string, () => string>>;
  /** How many threads a launch may use. */
  threadsFor(count: number, policy: Policy): number;
  /** Why a launch on `arrays` has to copy this one, as a clause. Undefined if it is used in place. */
  copyReason(array: TypedArray, asynchronous: boolean, arrays: readonly TypedArray[]): string | undefined;
  /** For `explain`, on a device: how the array gets there. */
  transferOf?(use: ArrayUse, array: TypedArray): Pick<Remark, 'message' | 'advice'>;
  newRunner(): Runner;
}

/** The state of one launch at a time. It is used again once that launch has ended. */
export interface Runner {
  /** The launcher stores the `terms` here before each run. */
  readonly numbers: Float64Array;
  run(launch: Launch, policy: Policy): ReportedFault | undefined;
  /** Reads the launch's ordinary arrays before it returns. */
  runAsync(launch: Launch, policy: Policy, options: AsyncOptions): Promise<ReportedFault | undefined>;
}

export interface Launch {
  /** The iterations: at least one. */
  readonly count: number;
  /** In the order of `CompiledLoop.arrays`. Written ones must hold their new contents afterwards, also after a fault. */
  readonly arrays: readonly TypedArray[];
  /** Set by the runner of a loop with results: `rows` rows of all the results, in the order of their iterations. */
  partials: Float64Array;
  rows: number;
}

/** How a launch's iterations are dealt out. */
export interface Policy {
  readonly threads: number;
  readonly schedule: Schedule;
  /** The fewest iterations that a thread takes at a time, or 0. */
  readonly grain: number;
}

/** The first fault of a launch, in the order of plain JavaScript. */
export interface ReportedFault {
  /** An index into `Environment.faults`. */
  readonly id: number;
  readonly values: ArrayLike<number>;
}
