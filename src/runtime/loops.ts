/** Runs compiled loops on the calling thread and the pool. README.md explains how. */
import { traced, tracing } from '../trace/hooks.ts';
import { type LoopFault, type LoopJob, launchDetails } from './loop/job.ts';
import { polling } from './loop/poll.ts';
import { runOnCaller, runWatched } from './loop/watched-run.ts';
import { LoopStatus } from './loop-abi.ts';

export { runLoopAsync } from './loop/async-run.ts';
export { type LoopCode, wasmCode } from './loop/code.ts';
export { LoopHistory } from './loop/history.ts';
export { LoopBlock, type LoopFault, type LoopJob } from './loop/job.ts';
export type { AsyncOptions as AsyncLoopOptions } from './supervise.ts';

/** Runs every unit of a job, or at least all those before the fault that it returns. */
export function runLoop(job: LoopJob): LoopFault | undefined {
  if (!(job.units > 0)) return undefined;
  return tracing.tracer ? runTraced(job) : runUnits(job);
}

function runTraced(job: LoopJob): LoopFault | undefined {
  return traced('launch', job.site, () => runUnits(job), launchDetails(job));
}

function runUnits(job: LoopJob): LoopFault | undefined {
  const { units, history, block } = job;
  if (!history.admitsUnwatched(units)) return runWatched(job);

  const polls = polling.count;
  const status = runOnCaller(job, 0, units);
  // Only a long inner loop polls, so this call was not short after all.
  if (polling.count !== polls) history.distrust();
  return status === LoopStatus.done ? undefined : { block: block.f64 };
}
