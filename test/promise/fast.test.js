import { kernel, parallel } from 'lanewise';
import { describe, expect, test } from 'vitest';
import { blank, integers, make, N, reals } from '../language/data.js';
import { testLoop, testProbes } from '../language/oracle.js';

const SPECIAL = [0, -0, Infinity, -Infinity, NaN, 4, -4];
const specialPairs = () => [
  make(Float32Array, N, (i) => SPECIAL[i % 7]),
  make(Float32Array, N, (i) => SPECIAL[Math.floor(i / 7) % 7]),
];

describe.each([
  ['fast64', 1e-13],
  ['fast32', 1e-5],
])('%s', (precision, tolerance) => {
  testProbes(
    'NaN propagates, and division and roots are right at 0 and infinity',
    {
      quotient: (x, y) => x / y,
      reciprocal: (x) => 1 / x,
      root: (x) => Math.sqrt(x),
      reciprocalRoot: (x, y) => y / Math.sqrt(x),
      inverseCube: (x) => 1 / (x * Math.sqrt(x)),
      timesZero: (x) => x * 0,
      difference: (x) => x - x,
      least: (x, y) => Math.min(x, y),
      greatest: (x, y) => Math.max(x, y),
      isNaN: (x, y) => Number.isNaN(x + y),
    },
    { precision, on: ['auto'], tolerance, inputs: specialPairs },
  );

  const LARGE = 16_777_217;
  const lengths = new Uint8Array(LARGE);
  testProbes(
    "integers keep JavaScript's value",
    {
      arithmetic: (x, y, i) => x * 3 + y - i * 16_777_217,
      product: (x, y) => x * y,
      remainder: (x, y) => x % y,
      captured: (x) => x + LARGE + lengths.length,
      bits: (x, y) => (x >>> 0) + (x ^ y),
      rounded: (x, _, i) => Math.floor(i * 0.5) * 16_777_217 + Math.round(x),
      floored: (x, y) => Math.floor(x / (y >> 24)),
      truncated: (x) => ((x / 7) | 0) + Math.trunc(x / 1000),
      extremes: (x, y) => Math.max(x, y) - Math.abs(y),
      counter: (x, _, i) => {
        let count = x;
        for (let k = 0; k < i % 5; k++) count += k;
        return count;
      },
    },
    { precision, on: ['auto'], inputs: () => [integers(1, -(2 ** 31), 2 ** 31), integers(2, 1, 2 ** 31)] },
  );

  testLoop(
    'counts and sums of integers are exact',
    (values, start) => {
      let total = start;
      for (const i of parallel(values.length)) total += values[i];
      return total;
    },
    () => [integers(1, 0, 2 ** 31, 100_003), 2 ** 40 + 1],
    { precision, on: ['auto'] },
  );

  testLoop(
    'reals are regrouped in sums and shared cells, and lose no term',
    (values, groups, cells) => {
      let total = 0;
      for (const i of parallel(values.length)) {
        total += values[i] * values[i];
        cells[groups[i]] += values[i];
      }
      return total;
    },
    () => [reals(1, 1, 2, 20_003), integers(2, 0, 50, 20_003), blank(50)],
    { precision, on: ['auto'], tolerance },
  );
});

test('under fast32 a variable that ever holds a real is a float32', () => {
  const choose = kernel(
    (values, out) => {
      for (const i of parallel(out.length)) {
        let chosen = values[i];
        if (i === 1) chosen = 0.1;
        out[i] = chosen;
      }
    },
    { precision: 'fast32' },
  );
  const out = blank(2);
  choose(Int32Array.of(2 ** 24 + 1, 0), out);
  expect([...out]).toEqual([2 ** 24, Math.fround(0.1)]);
});
