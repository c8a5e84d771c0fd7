// A trial is a random kernel, or a sequence of calls, with the options to run it under. Its seed alone decides it.
import fc from 'fast-check';
import { IDIOMS } from './idioms.js';
import { randomKernels } from './kernels.js';
import { randomNests } from './loop-nests.js';
import { describeStep, randomSequences } from './sequences.js';
import { randomSweeps } from './sweeps.js';
import { randomUnevenLoops } from './uneven-loops.js';
import { randomPrograms, withOuterLoop } from './unmarked/programs.js';

/** Seeds take these in turn. Their number is prime, so that each meets every target. */
// biome-ignore format: a short table
const MIX = [
  ['any', 'exact'], ['any', 'exact'], ['integers', 'exact'], ['any', 'exact'], ['integers', 'fast32'], ['any', 'exact'],
  ['float32', 'fast32'], ['any', 'exact'], ['int32', 'exact'], ['any', 'exact'], ['integers', 'fast64'],
  ['any', 'exact'], ['float32', 'fast64'],
];

/** And these, whose number is another prime. The rest of the kernels follow no idiom. */
// biome-ignore format: a short list
const IDIOM_MIX = [
  undefined, 'pixels', 'rows', undefined, 'segments', 'serial', 'records', 'cursors', undefined, 'guards', 'branches', 'exits',
  'borders', undefined, 'scratch', 'collecting', 'curves', 'tables', 'bigints', undefined, 'windows', 'exits', 'lengths',
];

/** Of 17 seeds, a third prime, these give something other than a kernel. */
const KIND_MIX = {
  2: 'unmarked',
  4: 'sequences',
  5: 'tiles',
  7: 'nests',
  9: 'unmarked',
  10: 'sweeps',
  11: 'uneven',
  12: 'sequences',
  15: 'unmarked',
};

export const KINDS = ['kernels', 'sequences', 'unmarked', 'nests', 'tiles', 'sweeps', 'uneven'];

/** What an idiom's optimisations need. */
const TUNINGS = {
  pixels: { interleaveFactor: [2, 2, 4] },
  branches: { interleaveFactor: [1, 1, 2] },
  rows: { interleaveFactor: [1, 1, 2, 4], innermost: [false] },
  segments: { interleaveFactor: [undefined, 1, 2], innermost: [true] },
};

const mostly = (usual, ...others) => fc.constantFrom(...Array(4 * others.length).fill(usual), ...others);

/** Without `interleaveFactor` the cost model chooses, and keeps many of these loops scalar. */
function tunings(idiom, skip) {
  const {
    interleaveFactor = [1, 1, 1, 1, 2, 2, 2, 4, 8, undefined, undefined, undefined],
    innermost = [false, false, true],
  } = TUNINGS[idiom] ?? {};
  return fc.record({
    interleaveFactor: fc.constantFrom(...interleaveFactor),
    innermost: fc.constantFrom(...innermost),
    threading: mostly(undefined, 'always', 'never'),
    alwaysCall: fc.boolean(),
    refillAfter: fc.constantFrom(undefined, 1, 3),
    verify: fc.constant(true),
    skip: fc.constant(skip),
  });
}

const options = fc.record({
  threads: fc.constantFrom(1, 1, 2, 3, 5),
  schedule: fc.constantFrom('stealing', 'static', 'dynamic', 'guided'),
  grain: fc.constantFrom(0, 0, 7),
  checkRaces: fc.constantFrom(...Array(24).fill(false), true),
});

/** A trial runs on one of `targets`, or with `everyTarget` on each. */
const targetsFor = (seed, { targets, everyTarget }) =>
  fc.constant(everyTarget ? targets : [targets[seed % targets.length]]);

export function trialsFor(seed, choice) {
  const kind = choice.only ?? ((!choice.idiom && KIND_MIX[seed % 17]) || 'kernels');
  if (kind === 'unmarked') return programTrialsFor(seed, choice);
  if (kind === 'nests') return nestTrialsFor(seed, choice);
  if (kind === 'tiles') return tileTrialsFor(seed, choice);
  if (kind === 'sweeps') return sweepTrialsFor(seed, choice);
  if (kind === 'uneven') return unevenTrialsFor(seed, choice);
  if (kind === 'kernels') return kernelTrialsFor(seed, choice);
  return fc.record({
    sequence: randomSequences(),
    targets: targetsFor(seed, choice),
    options: fc.noBias(options).map((each) => ({ ...each, checkRaces: false })),
    tuning: fc.noBias(tunings(undefined, choice.skip)),
  });
}

export function kernelTrialsFor(
  seed,
  { skip, idiom = IDIOM_MIX[seed % IDIOM_MIX.length], ...choice },
  [numbers, precision] = MIX[seed % MIX.length],
) {
  return fc
    .record({
      kernel: randomKernels({
        idiom,
        numbers: idiom && numbers !== 'any' ? 'integers' : numbers,
        probes: idiom === 'guards' ? 12 : 3,
      }),
      targets: targetsFor(seed, choice),
      options: fc.noBias(options).map((each) => ({ ...each, precision })),
      fence: fc.noBias(fc.constantFrom(undefined, 'end', 'end', 'start')),
      tuning: fc.noBias(tunings(idiom, skip)),
      asynchronous: fc.noBias(fc.constantFrom(...Array(11).fill(false), true)),
    })
    .map((trial) =>
      trial.kernel.mayConflict ? { ...trial, options: { ...trial.options, checkRaces: false } } : trial,
    );
}

/** A third of the seeds take the idioms in turn. */
function anyIdiomFor(seed) {
  const names = Object.keys(IDIOMS);
  return seed % 69 < 46 ? undefined : names[Math.floor(seed / 3) % names.length];
}

function programTrialsFor(seed, { skip, idiom = anyIdiomFor(seed), ...choice }) {
  // Wide gangs and the verifiers would take much of the time, and the kernels try them.
  const ways = fc.record({
    forceAfter: fc.constantFrom(0, 0, 0, 1, 2, 9),
    interleaveFactor: fc.constantFrom(1, 1, 1, 2, undefined),
    verify: fc.constantFrom(false, false, true),
  });
  return fc.record({
    program: randomPrograms(idiom),
    targets: targetsFor(seed, choice),
    options: fc.noBias(options).map((each) => ({ ...each, checkRaces: false })),
    fence: fc.noBias(fc.constantFrom(undefined, 'end', 'start')),
    tuning: fc.noBias(fc.tuple(tunings(idiom, skip), ways)).map(([each, way]) => ({ ...each, ...way })),
    asynchronous: fc.noBias(fc.constantFrom(...Array(7).fill(false), true)),
    usesDebugger: fc.constant(seed % 101 === 0),
  });
}

/** An ordinary loop around a kernel's own. It becomes one launch, or leaves its later launches to the engine. */
function nestTrialsFor(seed, { idiom = anyIdiomFor(seed), ...choice }) {
  const ways = fc.constantFrom({ forceAfter: 0 }, { forceAfter: 1 }, { prefersEngine: true }, { prefersEngine: true });
  return fc.tuple(kernelTrialsFor(seed, { idiom, ...choice }, MIX[0]), fc.noBias(ways)).map(([trial, way]) => ({
    ...trial,
    kernel: { ...withOuterLoop(trial.kernel, 'let round = 0; round < 2; round++'), probes: [] },
    tuning: { ...trial.tuning, ...way },
  }));
}

function unevenTrialsFor(seed, choice) {
  return regularTrialsFor(seed, choice, randomUnevenLoops(), 'exact', {
    interleaveFactor: fc.constantFrom(1, 2, 4, undefined),
    refillAfter: fc.constantFrom(1, 2, 9, 1000, undefined),
  });
}

/** Most get tiles and blocks so small that a short nest has every kind of edge. */
function tileTrialsFor(seed, choice) {
  const precision = ['fast32', 'fast64'][seed % 9] ?? 'exact';
  const small = fc
    .record({
      interleaveFactor: fc.constantFrom(1, 1, 2, 4),
      rows: fc.constantFrom(2, 3, 3, 6),
      tiles: fc.constantFrom(1, 2, 5),
      depthBlock: fc.constantFrom(1, 4, 16, 64),
    })
    .map(({ tiles, ...sizes }) => ({ ...sizes, rowBlock: tiles * sizes.rows }));
  const tileSizes = fc.oneof(small, small, fc.constant(undefined));
  return regularTrialsFor(seed, choice, randomNests(precision === 'exact'), precision, { tileSizes });
}

function sweepTrialsFor(seed, choice) {
  const lanes = { interleaveFactor: fc.constantFrom(undefined, 1, 2, 4, 8), innermost: fc.boolean() };
  return regularTrialsFor(seed, choice, randomSweeps(), 'exact', lanes);
}

/** For programs whose loops are marked or not, and keep to their arrays. */
function regularTrialsFor(seed, { skip, ...choice }, programs, precision, tunings) {
  const ways = fc.record({
    ...tunings,
    forceAfter: fc.constantFrom(0, 0, 0, 2),
    verify: fc.constantFrom(false, true),
    skip: fc.constant(skip),
  });
  return fc.record({
    program: fc.noBias(programs),
    targets: targetsFor(seed, choice),
    options: fc.noBias(options).map((each) => ({ ...each, precision, checkRaces: false })),
    fence: fc.noBias(fc.constantFrom(undefined, 'end', 'end', 'start')),
    tuning: fc.noBias(ways),
    asynchronous: fc.noBias(fc.constantFrom(...Array(11).fill(false), true)),
  });
}

export function describeTrial({ program, kernel = program, sequence, ...rest }) {
  const show = (value) => fc.stringify(JSON.parse(JSON.stringify(value))).replaceAll('"', '');
  const argument = ({ name, value, ...array }) =>
    `  ${name} = ${array.type || array.fields ? show(array) : fc.stringify(value)}`;
  if (sequence) {
    const { sources, memory, steps } = sequence;
    return [
      ...sources,
      ...memory.map(argument),
      ...steps.map((step, k) => `Step ${k}: ${describeStep(step)}`),
      show(rest),
    ].join('\n');
  }
  const listed = (title, calls) => calls.map((specs, k) => `${title} ${k + 1}:\n${specs.map(argument).join('\n')}`);
  const { source, calls, probes = [], isStrict } = kernel;
  return [source, ...listed('Call', calls), ...listed('Probe', probes), show({ isStrict, ...rest })].join('\n');
}
