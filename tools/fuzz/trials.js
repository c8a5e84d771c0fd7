// A trial is a random kernel with the options to run it under. Its seed alone decides it.
import fc from 'fast-check';
import { randomKernels } from './kernels.js';

/** Seeds take these in turn. Their number is prime, so that each meets every target. */
// biome-ignore format: a short table
const MIX = [
  ['any', 'exact'], ['any', 'exact'], ['integers', 'exact'], ['any', 'exact'], ['integers', 'fast32'], ['any', 'exact'],
  ['float32', 'fast32'], ['any', 'exact'], ['int32', 'exact'], ['any', 'exact'], ['integers', 'fast64'],
  ['any', 'exact'], ['float32', 'fast64'],
];

/** And these, whose number is another prime. The rest of the kernels follow no idiom. */
// biome-ignore format: a short list
const IDIOM_MIX = [undefined, 'pixels', 'rows', undefined, 'segments', undefined, 'records', 'pixels', undefined, 'guards', 'branches'];

/** What an idiom's optimisations need. */
const TUNINGS = {
  pixels: { parts: [2, 2, 4] },
  branches: { parts: [1, 1, 2] },
  rows: { parts: [1, 1, 2, 4], innermost: [false] },
  segments: { parts: [undefined, 1, 2], innermost: [true] },
};

const mostly = (usual, ...others) => fc.constantFrom(...Array(4 * others.length).fill(usual), ...others);

/** Without `parts` the cost model chooses, and keeps many of these loops scalar. */
function tunings(idiom) {
  const { parts = [1, 1, 1, 2, 2, 4, undefined, undefined], innermost = [false, false, true] } = TUNINGS[idiom] ?? {};
  return fc.record({
    parts: fc.constantFrom(...parts),
    innermost: fc.constantFrom(...innermost),
    threading: mostly(undefined, 'always', 'never'),
    verify: fc.constant(true),
  });
}

const options = fc.record({
  threads: fc.constantFrom(1, 1, 2, 3, 5),
  schedule: fc.constantFrom('stealing', 'static', 'dynamic', 'guided'),
  grain: fc.constantFrom(0, 0, 7),
  checkRaces: fc.constantFrom(...Array(24).fill(false), true),
});

/** The kernel runs on one of `targets`, or with `everyTarget` on each. */
export function trialsFor(seed, { targets, everyTarget = false, idiom = IDIOM_MIX[seed % IDIOM_MIX.length] }) {
  const [numbers, precision] = MIX[seed % MIX.length];
  return fc.record({
    kernel: randomKernels({
      idiom,
      numbers: idiom && numbers !== 'any' ? 'integers' : numbers,
      probes: idiom === 'guards' ? 12 : 3,
    }),
    targets: fc.constant(everyTarget ? targets : [targets[seed % targets.length]]),
    options: fc.noBias(options).map((each) => ({ ...each, precision })),
    fence: fc.noBias(fc.constantFrom(undefined, 'end', 'end', 'start')),
    tuning: fc.noBias(tunings(idiom)),
    asynchronous: fc.noBias(fc.constantFrom(...Array(11).fill(false), true)),
  });
}

export function describeTrial({ kernel, ...rest }) {
  const show = (value) => fc.stringify(JSON.parse(JSON.stringify(value))).replaceAll('"', '');
  const argument = ({ name, value, ...array }) => `  ${name} = ${array.type ? show(array) : fc.stringify(value)}`;
  const listed = (title, calls) => calls.map((specs, k) => `${title} ${k + 1}:\n${specs.map(argument).join('\n')}`);
  return [kernel.source, ...listed('Call', kernel.calls), ...listed('Probe', kernel.probes), show(rest)].join('\n');
}
