import { describe, expect, test } from 'vitest';
import { WORKLOADS } from '../../bench/gpu/workloads.js';
import { outputOf } from '../support/programs.js';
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
});
