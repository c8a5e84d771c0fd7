import { expect, test } from 'vitest';
import { shareOfCores } from '#dist/mpi/cores';
import { estimateClockOffset } from '#dist/mpi/reports';
import { requireComponent } from '../support/components.js';
import { fixture, run, runRanks } from './mpirun.js';

function expectOutput({ code, stdout, stderr }, expected) {
  expect({ code, stdout: stdout.trim() }, stderr).toEqual({ code: 0, stdout: expected });
}

test.for([1, 2, 3, 5, 8])(
  'every collective, type and operation on %i ranks, whole and split',
  async (ranks, context) => {
    const mpirun = requireComponent(context, 'mpirun');
    expectOutput(await runRanks(mpirun, ranks, [fixture('collectives.js')]), `${ranks} ranks passed`);
  },
);

test('without mpirun the program is one rank', async (context) => {
  requireComponent(context, 'mpirun');
  expectOutput(await run(process.execPath, [fixture('collectives.js'), 'Int32Array']), '1 ranks passed');
});

test('bad arguments and disagreements are errors on every rank', async (context) => {
  expectOutput(await runRanks(requireComponent(context, 'mpirun'), 3, [fixture('bad-arguments.js')]), 'refused');
});

test("a count past MPI's int is split", async (context) => {
  expectOutput(await runRanks(requireComponent(context, 'mpirun'), 2, [fixture('past-int.js')]), '1,2,3,4,5,6');
});

test('the launcher exchanges results and errors, and a collector gets every report', async (context) => {
  const reports = [[0, 9], [], [2, 9]].map((bytes, rank) => ({ rank, bytes, clockOffset: 0 }));
  const job = await runRanks(requireComponent(context, 'mpirun'), 3, [fixture('exchange.js')]);
  expectOutput(job, JSON.stringify(reports));
});

test('ranks divide their cores, and each gets a thread', () => {
  expect([0, 1, 2].map((index) => shareOfCores(8, 3, index))).toEqual([3, 3, 2]);
  expect([0, 1, 2].map((index) => shareOfCores(2, 3, index))).toEqual([1, 1, 1]);
});

test("the tightest round trips give another host's clock offset", () => {
  const samples = [
    { asked: 5000n, remote: 1090n, answered: 5100n },
    { asked: 6000n, remote: 2010n, answered: 6300n },
  ];
  expect(estimateClockOffset(samples)).toBe(4000);
});
