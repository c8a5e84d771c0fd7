// The inputs of each nest. `shape` is the gemm (m, n, k) that has as many terms. The last argument is the result.
import { doubles, floats } from '../support/inputs.js';

const squares = (fn, precision, n) => {
  const [numbers, Type] = precision === 'fast32' ? [floats, Float32Array] : [doubles, Float64Array];
  return {
    fn,
    precision,
    shape: [n, n, n],
    args: () => [n, numbers(n * n, -1, 1, 1), numbers(n * n, -1, 1, 2), new Type(n * n)],
  };
};

const inRows = (fn, [m, n, dims], ...rest) => ({
  fn,
  precision: 'fast32',
  shape: [m, n, dims],
  args: () => [
    m,
    n,
    dims,
    floats(m * dims, -1, 1, 1),
    floats(n * dims, -1, 1, 2),
    ...rest.map((length) => new Float32Array(length)),
  ],
});

export const NESTS = {
  product32: squares('product', 'fast32', 1024),
  product64: squares('product', 'fast64', 701),
  productExact: squares('product', 'exact', 600),
  accumulate: squares('accumulate', 'fast64', 600),
  scores: inRows('scores', [100, 10000, 384], 100 * 10000),
  gram: {
    fn: 'gram',
    precision: 'fast64',
    shape: [64, 64, 50000],
    args: () => [50000, 64, doubles(50000 * 64, -1, 1, 1), new Float64Array(64 * 64)],
  },
  clearAndAccumulate: squares('clearAndAccumulate', 'fast64', 600),
  dense: inRows('dense', [256, 1000, 768], 1000, 256 * 1000),
  batches: {
    fn: 'batches',
    precision: 'fast32',
    shape: [200 * 96, 96, 96],
    args: () => [
      200,
      96,
      floats(200 * 96 * 96, -1, 1, 1),
      floats(200 * 96 * 96, -1, 1, 2),
      new Float32Array(200 * 96 * 96),
    ],
  },
  nearest: inRows('nearest', [20000, 100, 64], 20000),
  minPlus: squares('minPlus', 'fast32', 600),
  convolve: {
    fn: 'convolve',
    precision: 'fast32',
    shape: [64, 64 * 64, 64 * 9],
    args: () => [64, 64, 64, floats(64 * 66 * 66, -1, 1, 1), floats(64 * 64 * 9, -1, 1, 2), new Float32Array(64 ** 3)],
  },
  convolvePadded: {
    fn: 'convolvePadded',
    precision: 'fast32',
    shape: [64, 64 * 64, 64 * 9],
    args: () => [64, 64, 64, floats(64 ** 3, -1, 1, 1), floats(64 * 64 * 9, -1, 1, 2), new Float32Array(64 ** 3)],
  },
  symmetric: {
    fn: 'symmetric',
    precision: 'fast64',
    shape: [800, 400, 500],
    args: () => [800, 500, doubles(800 * 500, -1, 1, 1), new Float64Array(800 * 800)],
  },
  unmarked: squares('unmarked', 'exact', 600),
};
