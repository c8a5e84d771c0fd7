import { kernel, parallel } from 'lanewise';
import { describe, expect, test } from 'vitest';
import { WORKLOADS } from '../../bench/gpu/workloads.js';
import { outputOf } from '../support/programs.js';
import { outcomeOf } from './cases.js';
import { GPU_TARGETS, requireDevice } from './devices.js';
import { trySeed } from './random-kernels.js';

const SEEDS = Array.from({ length: 30 }, (_, seed) => seed);

test('the benchmark gets the right answers from both targets and from the hand-written CUDA', async (context) => {
  for (const target of GPU_TARGETS) requireDevice(context, target);
  const command = ['--import', './test/gpu/with-devices.js', 'bench/gpu/main.js', '--small', '--json'];
  const { milliseconds } = JSON.parse(await outputOf(process.execPath, command));
  expect(Object.keys(milliseconds)).toEqual(Object.keys(WORKLOADS));
  for (const times of Object.values(milliseconds))
    expect(Object.keys(times).slice(1)).toEqual(['cuda', 'webgpu', 'by hand']);
});

describe.for(GPU_TARGETS)('%s', (target) => {
  test.for(SEEDS)('runs the random kernel of seed %i', async (seed, context) => {
    requireDevice(context, target);
    expect(await trySeed(target, seed)).toBeUndefined();
  });

  test('covers a range that is longer than one dispatch', async (context) => {
    requireDevice(context, target);
    const count = 65_535 * 128 + 1000;
    const out = new Uint8Array(count);
    const mark = (out) => {
      for (const i of parallel(out.length)) out[i] += 1;
    };
    await kernel(mark, { target }).async(out);
    expect(out.findIndex((marks) => marks !== 1)).toBe(-1);
  });

  test('takes more arms than WGSL lets statements nest', async (context) => {
    requireDevice(context, target);
    const arms = Array.from(
      { length: 140 },
      (_, k) => `case ${3 * k}: a[i + ${k & 1} * 500] = ${k}; ${k % 3 ? 'break' : 'continue'};`,
    );
    const source = `(a, b) => { for (const i of parallel(500)) { switch (i) { ${arms.join('\n')} } b[i] = 1; } }`;
    const fn = new Function('parallel', `return ${source}`)(parallel);
    const testCase = { args: () => [new Int32Array(1000), new Int32Array(500)] };
    expect(await outcomeOf(kernel(fn, { target }).async, testCase)).toEqual(await outcomeOf(fn, testCase));
  });
});

test('cuda compiles a loop that is too long for NVRTC to take in this process', async (context) => {
  requireDevice(context, 'cuda');
  const steps = Array.from({ length: 400 }, (_, k) => `h = Math.imul(h ^ (h >>> 15), ${2 * k + 3});`).join('\n');
  const fn = new Function(
    'parallel',
    `return (a) => { for (const i of parallel(a.length)) { let h = i; ${steps} a[i] = h; } }`,
  )(parallel);
  const testCase = { args: () => [new Int32Array(9)] };
  expect(await outcomeOf(kernel(fn, { target: 'cuda' }), testCase)).toEqual(await outcomeOf(fn, testCase));
});
