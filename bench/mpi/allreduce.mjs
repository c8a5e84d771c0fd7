// Times allreduce against the same call from C, on two ranks.
import { execFileSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { localOptions } from '../../test/mpi/mpirun.js';
import { describeMissing, findComponent } from '../../test/support/components.js';
import { scratchFolder } from '../support/scratch.js';

const RANKS = 2;
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const missing = ['mpirun', 'mpicc'].find((name) => !findComponent(name));

if (missing) {
  console.log(`Skipped: ${describeMissing(missing)}`);
} else {
  const peer = join(scratchFolder(), 'allreduce.so');
  execFileSync(findComponent('mpicc'), ['-O2', '-shared', '-fPIC', beside('allreduce.c'), '-o', peer]);
  const options = localOptions(RANKS, { yieldWhenIdle: availableParallelism() < RANKS });
  const command = [process.execPath, beside('allreduce-rank.js'), peer];
  execFileSync(findComponent('mpirun'), [...options, ...command], { stdio: 'inherit' });
}
