// Runs the collectives' checks on 128 ranks of this host, which is too heavy for CI. It needs about 10 GiB.
import { fixture, runRanks } from '../test/mpi/mpirun.js';
import { describeMissing, findComponent } from '../test/support/components.js';

const mpirun = findComponent('mpirun');
if (!mpirun) throw new Error(describeMissing('mpirun'));

const start = performance.now();
const { code, stdout, stderr } = await runRanks(mpirun, 128, [fixture('collectives.js'), 'Float64Array'], {
  timeout: 900_000,
});
process.stderr.write(stderr);
console.log(`${stdout.trim()} in ${Math.round((performance.now() - start) / 1000)} s`);
process.exitCode = code === 0 ? 0 : 1;
