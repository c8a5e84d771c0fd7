// Runs the trials that its parent sends, in a process that may crash.
import { kernel } from 'lanewise';
import { withTuning } from '#dist/launch/tuning';
import { LoopHistory } from '#dist/runtime/loops';
import { findDifference, functionOf } from './compare.js';

// Loops this short would stay on their caller, whatever the thread count. Every one is to look long.
Object.defineProperties(LoopHistory.prototype, {
  nanosPerUnit: { value: 1e6 },
  isReliable: { value: true },
  admitsUnwatched: { value: () => false },
});

async function run({ kernel: testCase, targets, options, tuning }) {
  const fn = functionOf(testCase);
  for (const target of targets) {
    const difference = await findDifference(testCase, withTuning(kernel(fn, { ...options, target }), tuning));
    if (difference) return `On ${target}: ${difference}`;
  }
  return undefined;
}

process.on('message', async (trial) => process.send({ difference: await run(trial) }));
