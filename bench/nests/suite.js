// Times each nest on one thread and on two, beside OpenBLAS's gemm on as many terms, and checks every answer.
import koffi from 'koffi';
import { kernel } from 'lanewise';
import { describeMissing, findComponent } from '../../test/support/components.js';
import { agrees, answerOf } from '../loops/answers.js';
import { importPlainLoops } from '../loops/plain.js';
import { fastestSeconds, geomean, rounded } from '../support/timing.js';
import { NESTS } from './workloads.js';

const [ROW_MAJOR, AS_IS] = [101, 111];
/** The processors whose kernels hold OpenBLAS to a target's instructions. With none named, it takes its best. */
const CORE_TYPES = { avx2: 'Haswell', 'sse4.2': 'Nehalem', sse2: 'Prescott' };

function loadGemm(target) {
  const path = findComponent('openblas');
  if (!path) return undefined;
  delete process.env.OPENBLAS_CORETYPE;
  delete process.env.OPENBLAS_L2_SIZE;
  // On Zen 5, OpenBLAS 0.3.34 crashes in its Haswell kernels unless it is told of a smaller cache.
  if (target in CORE_TYPES)
    Object.assign(process.env, { OPENBLAS_CORETYPE: CORE_TYPES[target], OPENBLAS_L2_SIZE: 512 });
  const library = koffi.load(path);
  library.func('void openblas_set_num_threads(int)')(1);
  return (precision, [m, n, k]) => {
    const [prefix, real, Type] = precision === 'fast32' ? ['s', 'float', Float32Array] : ['d', 'double', Float64Array];
    const gemm = library.func(
      `void cblas_${prefix}gemm(int, int, int, int, int, int, ${real}, void *, int, void *, int, ${real}, void *, int)`,
    );
    const [a, b, c] = [m * k, k * n, m * n].map((length) => new Type(length).fill(0.5));
    return () => gemm(ROW_MAJOR, AS_IS, AS_IS, m, n, k, 1, a, k, b, n, 0, c, n);
  };
}

export async function measure({ target }) {
  const [textbook, plain] = await Promise.all([import('./textbook.js'), importPlainLoops('../nests/textbook')]);
  const gemmFor = loadGemm(target);
  const nests = Object.entries(NESTS).map(([name, workload]) => {
    const { fn, precision, shape } = workload;
    const [one, two] = [1, 2].map((threads) => kernel(textbook[fn], { precision, target, threads }));
    const want = answerOf(plain[fn], workload);
    if (![one, two].every((each) => agrees(answerOf(each, workload), want, precision)))
      throw new Error(`${name} gives a wrong answer`);
    const seconds = fastestSeconds(
      Object.entries({ one, two, ...(gemmFor && { openblas: gemmFor(precision, shape) }) }),
      workload.args(),
    );
    return {
      name,
      precision,
      'GFLOP/s': rounded(shape.reduce((a, b) => a * b, 2) / seconds.one / 1e9),
      'lanewise / openblas': rounded(seconds.openblas / seconds.one),
      'two threads / one': rounded(seconds.one / seconds.two),
    };
  });
  const overAll = (ratio) => [ratio, rounded(geomean(nests.map((nest) => nest[ratio])))];
  return {
    nests,
    geomean: Object.fromEntries(['lanewise / openblas', 'two threads / one'].map(overAll)),
    missingPeers: gemmFor ? [] : ['openblas'],
  };
}

export function print({ nests, geomean, missingPeers }) {
  console.log('Loop nests on one thread, with two operations counted for each term.');
  console.table({ ...Object.fromEntries(nests.map(({ name, ...figures }) => [name, figures])), geomean });
  for (const peer of missingPeers) console.log(`Left out: ${describeMissing(peer)}`);
}
