import { SLOTS } from '../../compiler/targets/block-layout.ts';
import {
  type LoopBlock,
  type LoopCode,
  type LoopFault,
  type LoopJob,
  runLoop,
  runLoopAsync,
} from '../../runtime/loops.ts';
import type { Settings } from '../../runtime/settings.ts';
import { type AsyncOptions, onAbort } from '../../runtime/supervise.ts';
import type { Launch, Policy, ReportedFault, Runner } from '../backend.ts';
import type { BuiltLoop, Workspace } from './address-space.ts';
import type { CpuExecutable, PlacedArray } from './executable.ts';
import { PrivateCells } from './private-cells.ts';
import { Staging } from './staging.ts';

/** What it costs to clear and merge one element of a thread's copy of shared cells. */
const NANOS_PER_CELL = 2;

/** Fills in the rest of the arguments block, and hands the loop to the scheduler. */
export class CpuRunner implements Runner {
  readonly #executable: CpuExecutable;
  readonly #block: LoopBlock;
  readonly #cells: readonly PlacedArray[];
  readonly #settings: { -readonly [Name in keyof Settings]: Settings[Name] } = {
    threads: 1,
    schedule: 'stealing',
    chunk: 0,
    maxActiveLevels: 1,
  };
  #job: LoopJob | undefined;
  /** Set while the job and the block would suit another launch of this policy and count as they are. */
  #preparedPolicy: Policy | undefined;
  #preparedCount = 0;
  #units = 0;
  #partials: Float64Array = new Float64Array(0);

  constructor(executable: CpuExecutable) {
    this.#executable = executable;
    this.#block = executable.space.newBlock(8 * executable.layout.slots);
    this.#cells = executable.arrays.filter(({ combine }) => combine);
  }

  get numbers(): Float64Array {
    return this.#block.f64;
  }

  run(launch: Launch, policy: Policy): ReportedFault | undefined {
    const { space, arrays } = this.#executable;
    if (policy !== this.#preparedPolicy || launch.count !== this.#preparedCount) {
      const built = this.#executable.code();
      if (built.kind !== 'native') return this.#runWithCopies(built, launch, policy);
      this.#prepare(built, launch, policy, undefined);
    }
    const job = this.#job!;
    const block = this.#block.f64;
    for (let k = 0; k < arrays.length; k++) block[arrays[k]!.slot] = space.addressOf(launch.arrays[arrays[k]!.index]!);
    return this.#report(this.#cells.length > 0 ? this.#runOnCells(job, launch) : runLoop(job), launch);
  }

  /** The caller updates the shared cells in place, so a loop that stays on it needs no copies. */
  #runOnCells(job: LoopJob, { arrays }: Launch): LoopFault | undefined {
    const { space, site } = this.#executable;
    let cells: PrivateCells | undefined;
    job.prepareThread = (_, block) => {
      cells ??= new PrivateCells(space.open(arrays, false, site), this.#cells, arrays);
      cells.addCopies(block);
    };
    try {
      const fault = runLoop(job);
      cells?.merge();
      return fault;
    } finally {
      job.prepareThread = undefined;
    }
  }

  #runWithCopies(built: BuiltLoop, launch: Launch, policy: Policy): ReportedFault | undefined {
    const { space, arrays, site } = this.#executable;
    const workspace = space.open(launch.arrays, false, site);
    try {
      const staging = new Staging(space, workspace, false, site);
      const cells = new PrivateCells(workspace, this.#cells, launch.arrays);
      staging.copyIn(arrays, launch.arrays, this.#block);
      const job = this.#prepare(built, launch, policy, workspace);
      job.prepareThread = (_, block) => cells.addCopies(block);
      const fault = runLoop(job);
      staging.copyBack();
      cells.merge();
      return this.#report(fault, launch);
    } finally {
      workspace.close();
    }
  }

  /** Here the first thread, too, has private cells, so that calls in flight lose none of each other's updates. */
  async runAsync(launch: Launch, policy: Policy, options: AsyncOptions): Promise<ReportedFault | undefined> {
    const { space, arrays, site } = this.#executable;
    const workspace = space.open(launch.arrays, true, site);
    try {
      const staging = new Staging(space, workspace, true, site);
      const cells = new PrivateCells(workspace, this.#cells, launch.arrays);
      staging.copyIn(
        arrays.filter(({ combine }) => !combine),
        launch.arrays,
        this.#block,
      );
      cells.addCopies(this.#block.f64);
      const built = await unlessAborted(this.#executable.codeAsync(), options.signal);
      const job = this.#prepare(built, launch, policy, workspace);
      job.prepareThread = (_, block) => cells.addCopies(block);
      const fault = await runLoopAsync(job, options);
      staging.copyBack();
      cells.merge();
      return this.#report(fault, launch);
    } finally {
      workspace.close();
    }
  }

  /** Native code that works in place has no `workspace`. Only its job is kept, since Wasm's would keep a memory alive. */
  #prepare(built: BuiltLoop, launch: Launch, policy: Policy, workspace: Workspace | undefined): LoopJob {
    const { threads, schedule, grain } = policy;
    const executable = this.#executable;
    const { count } = launch;
    const unit = executable.unitFor(count, threads);
    const units = Math.ceil(count / unit);
    const history = executable.historyFor(unit);
    const block = this.#block;
    if (executable.layout.results > 0) this.#reservePartials(units * executable.layout.results);
    block.f64[SLOTS.count] = count;
    block.f64[SLOTS.unit] = unit;

    const settings = this.#settings;
    const alone = executable.ordered || this.#cellCount(launch) * NANOS_PER_CELL > units * history.nanosPerUnit;
    settings.threads = alone ? 1 : threads;
    settings.schedule = schedule;
    settings.chunk = Math.ceil(grain / unit);
    this.#units = units;
    this.#preparedPolicy = workspace || this.#cells.length > 0 ? undefined : policy;
    this.#preparedCount = count;
    const { site, target } = executable;
    if (workspace) {
      const code = workspace.bind(built, block, settings.threads, this.#partials);
      return { code, site, target, history, units, block, settings, prepareThread: undefined };
    }
    this.#job ??= { code: built as LoopCode, site, target, history, units, block, settings, prepareThread: undefined };
    this.#job.history = history;
    this.#job.units = units;
    return this.#job;
  }

  #cellCount({ arrays }: Launch): number {
    let total = 0;
    for (let k = 0; k < this.#cells.length; k++) total += arrays[this.#cells[k]!.index]!.length;
    return total;
  }

  #reservePartials(length: number): void {
    const { space } = this.#executable;
    if (this.#partials.length >= length) return;
    this.#partials = new Float64Array(length);
    if (space.reachesEveryArray) this.#block.f64[SLOTS.partials] = space.addressOf(this.#partials);
  }

  #report(fault: LoopFault | undefined, launch: Launch): ReportedFault | undefined {
    if (fault) return { id: fault.block[SLOTS.fault]!, values: fault.block.slice(SLOTS.faultValues) };
    launch.partials = this.#partials;
    launch.rows = this.#units;
    return undefined;
  }
}

/** A build goes on for the other calls that wait for it. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    work.then(resolve, reject).finally(onAbort(signal, () => reject(signal.reason)));
  });
}
