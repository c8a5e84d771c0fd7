// Runs the trials that its parent sends, in a process that may crash.
import { kernel, parallel } from 'lanewise';
import { nodeReflector } from '#dist/closures/node';
import { locateInOwnText } from '#dist/closures/own-text-location';
import { BACKENDS } from '#dist/launch/platform';
import { withTuning } from '#dist/launch/tuning';
import { LoopHistory } from '#dist/runtime/loops';
import { buildArguments } from './arguments.js';
import { findDifference, functionOf } from './compare.js';
import { fencedBuffer } from './fences.js';
import { TABLE } from './kernels.js';
import { optimisationsIn } from './optimisations.js';

// Loops this short would stay on their caller, whatever the thread count. Every one is to look long.
Object.defineProperties(LoopHistory.prototype, {
  nanosPerUnit: { value: 1e6 },
  isReliable: { value: true },
  admitsUnwatched: { value: () => false },
});

// Looking for a kernel's script starts the debugger, which would take most of a trial's time.
nodeReflector.locate = locateInOwnText;
const captures = () => ({ parallel, TABLE });

/** Makes those of the case's probes that a variant at hand accepts. The others would each cost a compilation. */
async function probe({ probes = [], ...testCase }, call, target, memory) {
  const backend = BACKENDS.find((each) => each.target === target);
  const { attempts } = backend;
  const declined = Symbol('declined');
  backend.attempts = () => {
    throw declined;
  };
  const difference = await findDifference({ ...testCase, calls: probes }, call, { ...memory, skipsOn: declined });
  backend.attempts = attempts;
  return difference;
}

async function run({ kernel: testCase, targets, options, tuning, fence, asynchronous }) {
  const fn = functionOf(testCase);
  for (const target of targets) {
    const compiled = withTuning(kernel(fn, { ...options, captures, target }), tuning);
    const call = asynchronous ? (...args) => compiled.async(...args) : compiled;
    const memory = fence && { flush: fence, allocate: fencedBuffer };
    const difference = await findDifference(testCase, call, memory);
    if (difference) return `On ${target}: ${difference}`;
    const probed = await probe(testCase, call, target, memory);
    if (probed) return `On ${target}, among the probes: ${probed}`;
  }
  return undefined;
}

function survey({ kernel: testCase, targets: [target], options, tuning }) {
  const compiled = kernel(functionOf(testCase), { ...options, captures });
  return optimisationsIn(compiled, buildArguments(testCase.calls[0]), { target, tuning });
}

process.on('message', async (trial) => process.send({ answer: trial.surveys ? survey(trial) : await run(trial) }));
