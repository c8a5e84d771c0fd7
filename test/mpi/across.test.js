import { expect, test } from 'vitest';
import { outputOfJob } from './jobs.js';

test('kernels share their reductions and errors across three ranks', async (context) => {
  expect(await outputOfJob(context, 3, 'across.js')).toBe('3 ranks passed');
});
