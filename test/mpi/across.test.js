import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { requireComponent } from '../support/components.js';
import { fixture, runRanks } from './mpirun.js';

test.for([1, 3, 5])('kernels share their reductions and errors across %i ranks', async (ranks, context) => {
  const { code, stdout, stderr } = await runRanks(requireComponent(context, 'mpirun'), ranks, [fixture('across.js')]);
  expect({ code, stdout }, stderr).toEqual({ code: 0, stdout: `${ranks} ranks passed\n` });
});

test('the k-means example on three ranks agrees with one rank', async (context) => {
  const example = fileURLToPath(new URL('../../examples/mpi-k-means/main.ts', import.meta.url));
  const args = ['--import', 'tsx', example, '--clusters', '4'];
  const { code, stdout, stderr } = await runRanks(requireComponent(context, 'mpirun'), 3, args);
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(/in 4 clusters, after \d+ rounds on 3 ranks[\s\S]*Agrees with one rank: yes/);
});
