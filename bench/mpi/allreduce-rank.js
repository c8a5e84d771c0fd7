// One rank of allreduce.mjs. Its argument is the compiled C peer.
import koffi from 'koffi';
import { world } from 'lanewise/mpi';
import { median, rounded } from '../support/timing.js';

const ROUNDS = 101;
const CASES = [
  { label: '8 B', length: 1, calls: 1000 },
  { label: '1 KiB', length: 128, calls: 200 },
  { label: '1 MiB', length: 131072, calls: 4 },
];

const comm = world();
const inC = koffi.load(process.argv[2]).func('void repeat_allreduce(double *, int, int, int)');

function inLanewise(data, operation, calls) {
  for (let call = 0; call < calls; call++) comm.allreduce(data, operation);
}

function microseconds(repeat, calls) {
  comm.barrier();
  const start = performance.now();
  repeat();
  return ((performance.now() - start) * 1000) / calls;
}

const rows = {};
for (const operation of ['add', 'max']) {
  for (const { label, length, calls } of CASES) {
    const data = new Float64Array(length);
    // The two take turns and are compared within each round, because the machine's speed drifts between rounds.
    const rounds = Array.from({ length: ROUNDS }, () => ({
      c: microseconds(() => inC(data, length, Number(operation === 'max'), calls), calls),
      lanewise: microseconds(() => inLanewise(data, operation, calls), calls),
    }));
    const typical = (figure) => rounded(median(rounds.map(figure)));
    rows[`${operation}, ${label}`] = {
      'C, µs': typical(({ c }) => c),
      'Lanewise, µs': typical(({ lanewise }) => lanewise),
      ratio: typical(({ c, lanewise }) => lanewise / c),
    };
  }
}
if (comm.rank === 0) {
  console.log(`allreduce of doubles on ${comm.size} ranks over shared memory, median of ${ROUNDS} rounds`);
  console.table(rows);
}
