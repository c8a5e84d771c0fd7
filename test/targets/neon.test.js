// Whole kernels as AArch64 code. LANEWISE_NEON_KERNELS sets how many random ones each compiler gets.
import fc from 'fast-check';
import { kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { withTuning } from '#dist/launch/tuning';
import { findDifference, functionOf } from '../../tools/fuzz/compare.js';
import { TABLE } from '../../tools/fuzz/kernels.js';
import { trialsFor } from '../../tools/fuzz/trials.js';
import { temporaryFolder } from '../support/programs.js';
import { emulateNeon } from './emulated-neon.js';
import { toolchain } from './foreign.js';

const RANDOM_KERNELS = Number(process.env.LANEWISE_NEON_KERNELS ?? 8);
const NEON = { target: 'neon', threads: 1 };
const folder = temporaryFolder();

const ramp = (Type, length) => Type.from({ length }, (_, k) => ((k * 37) % 251) - 20.25);

function escapeTimes(width, out) {
  for (const i of parallel(out.length)) {
    const [cr, ci] = [(3 * (i % width)) / width - 2, i / out.length];
    let [zr, zi, n] = [0, 0, 0];
    for (; n < 40 && zr * zr + zi * zi <= 4; n++) [zr, zi] = [zr * zr - zi * zi + cr, 2 * zr * zi + ci];
    out[i] = n;
  }
}

function brightenRed(rgba, gain, out) {
  let clipped = 0;
  for (const i of parallel(out.length)) {
    if (rgba[4 * i] * gain > 255) clipped++;
    out[i] = rgba[4 * i] * gain;
  }
  return clipped;
}

function waves(x, out) {
  for (const i of parallel(x.length)) out[i] = Math.sin(x[i]) * Math.exp(-x[i] / 100) + Math.log(Math.abs(x[i]));
}

test.for(
  [
    [escapeTimes, () => [31, new Int32Array(31 * 7)]],
    [brightenRed, () => [ramp(Uint8Array, 4 * 101), 1.3, new Uint8ClampedArray(101)]],
    [waves, () => [ramp(Float64Array, 103), new Float64Array(103)]],
  ].map(([fn, makeArgs]) => [fn.name, fn, makeArgs]),
)('%s runs on lanes, with the bits of the best target here', ([, fn, makeArgs], context) => {
  emulateNeon(toolchain(context, folder, 'gcc', 'neon'));
  const [args, expected] = [makeArgs(), makeArgs()];
  expect([kernel(fn, NEON)(...args), args]).toEqual([kernel(fn)(...expected), expected]);
  expect(kernel(fn, NEON).explain(...args)).toMatchObject({ target: 'neon', lanes: 4 });
});

test.for(['gcc', 'clang'])(
  'random kernels agree with plain JavaScript under %s',
  { timeout: 0 },
  async (compiler, context) => {
    emulateNeon(toolchain(context, folder, compiler, 'neon'));
    const first = compiler === 'gcc' ? 0 : RANDOM_KERNELS;
    const differences = [];
    for (let seed = first; seed < first + RANDOM_KERNELS; seed++) {
      const [{ kernel: testCase, options, tuning }] = fc.sample(trialsFor(seed, { targets: ['neon'] }), {
        seed,
        numRuns: 1,
      });
      const compiled = kernel(functionOf(testCase), { ...options, ...NEON, captures: () => ({ parallel, TABLE }) });
      const difference = await findDifference(testCase, withTuning(compiled, tuning));
      if (difference) differences.push(`Seed ${seed}: ${difference}\n${testCase.source}`);
    }
    expect(differences).toEqual([]);
  },
);
