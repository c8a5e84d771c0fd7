import { expect } from 'vitest';
import { requireComponent } from '../support/components.js';
import { fixture, runRanks } from './mpirun.js';

/** What a fixture prints on `ranks` ranks. It must succeed. */
export async function outputOfJob(context, ranks, name) {
  const { code, stdout, stderr } = await runRanks(requireComponent(context, 'mpirun'), ranks, [fixture(name)]);
  expect(code, stderr).toBe(0);
  return stdout.trim();
}
