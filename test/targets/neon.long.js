// Random kernels as AArch64 code. LANEWISE_NEON_KERNELS sets how many each compiler gets.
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

const RANDOM_KERNELS = Number(process.env.LANEWISE_NEON_KERNELS ?? 40);
const NEON = { target: 'neon', threads: 1 };
const folder = temporaryFolder();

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
