import fc from 'fast-check';
import { targets } from 'lanewise';
import { describeTrial, trialsFor } from './trials.js';

const NOT_CPU_CODE = ['js', 'webgpu', 'cuda'];

export function cpuTargets() {
  return targets().filter((target) => !NOT_CPU_CODE.includes(target));
}

/** Runs the trial of one seed. Resolves to a report on the smallest form of it that fails, or to undefined. */
export async function trySeed(sandbox, seed, { shrinkSeconds, ...choice }) {
  let deadline;
  const property = fc.asyncProperty(trialsFor(seed, choice), async (trial) => {
    if (Date.now() > deadline) return;
    const difference = await sandbox.run(trial);
    if (!difference) return;
    deadline ??= Date.now() + 1000 * shrinkSeconds;
    throw new Error(difference);
  });
  const { failed, counterexample, errorInstance } = await fc.check(property, { seed, numRuns: 1 });
  return failed ? `Seed ${seed}. ${errorInstance.message}\n${describeTrial(counterexample[0])}` : undefined;
}
