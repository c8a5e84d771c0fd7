// biome-ignore-all lint/complexity/useMathMinMax: users write these, and they differ on NaN

import { KernelError, kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { blank, bytes, integers, make, reals } from '../language/data.js';
import { expectPlainAnswer, markedText, reasonsForOrder, testLoop } from '../language/oracle.js';
import { errorOf } from '../support/errors.js';

const LONG = 100_003;
const threaded = { threads: 3, grain: 1 };

/** A loop that has to give the plain answer without running in order. */
function testParallel(name, fn, makeArgs, options) {
  test(name, () => {
    expectPlainAnswer(fn, makeArgs, { ...threaded, ...options });
    expect(reasonsForOrder(fn, makeArgs(), { target: 'wasm' })).toEqual([]);
  });
}

testParallel(
  'every operator folds, also under conditions and in inner loops',
  (values) => {
    let [sum, left, product, common, seen, parity, wrapped, evens] = [5, 1e9, 3, -1, 0, 0, 0, 0];
    let [all, any, none] = [true, false, false];
    for (const i of parallel(values.length)) {
      const value = values[i];
      sum = value + sum + 1;
      if (value > 500) left -= value;
      else for (let k = 0; k < (value & 3); k++) left--;
      if (value === 7) product *= -2;
      common &= value | 0x55;
      if (i % 1000 === 0) seen |= 1 << value;
      parity ^= value;
      wrapped = (wrapped + value * 99_991) >>> 0;
      evens += value % 2 === 0;
      all &&= value < 999;
      any = any || value === 998;
      if (value < 0) none = true;
    }
    return { sum, left, product, common, seen, parity, wrapped, evens, all, any, none };
  },
  () => [integers(1, 0, 1000, LONG)],
);

testParallel(
  'the first of the best wins, with all that is assigned beside it',
  (values, points) => {
    let [least, greatest, peak, low, high] = [Infinity, -Infinity, 0, Infinity, values[0]];
    let [lowAt, highAt, nearest, distance, pair] = [-1, 0, null, Infinity, undefined];
    for (const i of parallel(values.length)) {
      least = Math.min(least, values[i], 50);
      if (i % 3 === 0) greatest = Math.max(values[i], greatest);
      peak = values[i] > peak ? values[i] : peak;
      if (values[i] < low && i > 10) [low, lowAt] = [values[i], i];
      if (high < values[i]) {
        highAt = i;
        high = values[i];
      }
      for (let k = 0; k < points.length; k++) {
        const apart = Math.abs(points[k].x - values[i]);
        if (apart < distance) [distance, nearest, pair] = [apart, points[k], [i, k]];
      }
    }
    return { least, greatest, peak, low, lowAt, high, highAt, nearest, pair };
  },
  () => [integers(1, -1000, 1000, LONG), make(Array, 20, (k) => ({ x: 100.5 * k + 0.25 }))],
);

testParallel(
  'a comparison skips NaN and keeps the first zero, and Math.min does neither',
  (values) => {
    let [compared, least, zero] = [Infinity, Infinity, Infinity];
    for (const i of parallel(values.length)) {
      if (values[i] < compared) compared = values[i];
      least = Math.min(least, values[i]);
      if (!Number.isNaN(values[i])) zero = Math.min(zero, values[i]);
    }
    return [compared, least, zero];
  },
  () => [reals(1, 1, 2, LONG).fill(NaN, 40_000, 40_001).fill(0, 5003, 5004).fill(-0, 70_000, 70_100)],
);

testParallel(
  'properties and nested parallel loops reduce like variables',
  (pixels, width) => {
    const stats = { total: 0, box: { left: Infinity, right: -Infinity } };
    const rowTotals = new Float64Array(pixels.length / width);
    for (const y of parallel(rowTotals.length)) {
      let rowTotal = 0;
      for (const x of parallel(width)) {
        rowTotal += pixels[y * width + x];
        if (pixels[y * width + x] !== 255) continue;
        stats.box.left = Math.min(stats.box.left, x);
        if (x > stats.box.right) stats.box.right = x;
      }
      rowTotals[y] = rowTotal;
      stats.total += rowTotal;
    }
    return [stats, rowTotals];
  },
  () => [bytes(1, 301 * 200), 301],
);

testParallel(
  'a variable may start as a boolean, or as an object that the loop replaces',
  (values) => {
    const none = { distance: Infinity, index: -1 };
    let [changed, untouched, nearest, never, sums] = [false, true, none, none, [0, 0]];
    for (const i of parallel(values.length)) {
      changed |= values[i] > 990;
      if (values[i] < nearest.distance) nearest = { distance: values[i], index: i };
      sums = [sums[0] + values[i], sums[1] + 1];
      if (values[i] >= 0) continue;
      untouched &= 0;
      never = { distance: 0, index: i };
    }
    return { changed, untouched, nearest, isSame: never === none, sums };
  },
  () => [integers(1, 0, 1000, LONG)],
);

testLoop(
  'other ways of writing a search for the best give the same answer',
  (values, points) => {
    let [at, least, skipped, largest, unset, first] = [0, 9, 9, 0, undefined, -1];
    let [low, high, point, record] = [values[0], values[0], points[0], { distance: Infinity, index: -1 }];
    for (const i of parallel(values.length)) {
      const value = values[i];
      if (value > values[at]) at = i;
      least = least < value ? least : value;
      if (Math.abs(value) > Math.abs(largest)) largest = value;
      if (unset === undefined || value < unset) unset = value;
      if (first < 0 && value > 0.999) first = i;
      if (value < low) low = value;
      else if (value > high) high = value;
      if (points[i % 50].x > point.x) point = points[i % 50];
      if (Math.abs(value) < record.distance) record = { distance: Math.abs(value), index: i };
      if (value >= skipped) continue;
      skipped = value;
    }
    return { at, least, skipped, largest, unset, first, low, high, point, record };
  },
  () => [reals(1, -1, 1, LONG).fill(NaN, 90_000, 90_001), Array.from(reals(2, 0, 1, 50), (x) => ({ x }))],
  threaded,
);

test.each([
  [
    'a running total that is stored',
    (values) => {
      let sum = 0;
      for (const i of parallel(values.length)) {
        sum += values[i];
        values[i] = sum;
      }
    },
    'values[i] = sum',
  ],
  [
    'a total that decides whether to add',
    (values) => {
      let sum = 0;
      for (const i of parallel(values.length)) if (sum < 100) sum += values[i];
      return sum;
    },
    'sum < 100',
  ],
  [
    'a best that decides about a store',
    (values) => {
      let sum = 0;
      for (const i of parallel(values.length)) {
        if (values[i] > sum) [sum, values[i]] = [values[i], 0];
      }
    },
    'values[i] > sum',
  ],
  [
    'two operators',
    (values) => {
      let sum = 0;
      for (const i of parallel(values.length)) sum = sum * 0.9 + values[i];
      return sum;
    },
    'sum * 0.9',
  ],
])('reading a partial result is refused: %s', (_, fn, marked) => {
  const values = reals(1, 0, 1);
  const error = errorOf(() => kernel(fn)(values));
  expect(error).toBeInstanceOf(KernelError);
  expect(error.message).toMatch(/^'sum' carries a value from one iteration/);
  expect(markedText(error).slice(0, marked.length)).toBe(marked);
  expect(values).toEqual(reals(1, 0, 1));
});

testParallel(
  'shared cells of integer arrays lose no update, and wrap',
  (values, counts, small, flags, parities, total) => {
    for (const i of parallel(values.length)) {
      counts[values[i]]++;
      if (values[i] > 9) counts[values[i] - 9] -= 3;
      small[values[i] >> 6] += values[i];
      flags[i >> 5] |= (values[i] & 1) << i;
      parities[values[i] & 3] ^= i;
      total[0] += i;
    }
  },
  () => [
    bytes(1, LONG),
    integers(2, 0, 9, 256, Uint32Array),
    new Int8Array(4),
    new Uint32Array(4000),
    new Uint16Array(4),
    new Int32Array(1),
  ],
);

testLoop(
  'other updates of shared cells apply in iteration order',
  (values, groups, sums, truncated, clamped, peaks, counts) => {
    for (const i of parallel(values.length)) {
      sums[groups[i]] += values[i];
      truncated[groups[i]] += values[i];
      clamped[groups[i]] += values[i];
      peaks[groups[i]] = Math.max(peaks[groups[i]], values[i]);
      counts[groups[i]]++;
    }
  },
  () => [
    reals(1, -90, 90, LONG),
    integers(2, 0, 5, LONG),
    new Float32Array(5),
    new Int32Array(5),
    new Uint8ClampedArray(5),
    blank(5),
    [0, 0, 0, 0, 0],
  ],
  threaded,
);

test('a short loop with a sum and a heavy body still takes the threads', () => {
  const heavy = kernel(
    (count, steps) => {
      let total = 0;
      for (const i of parallel(count)) {
        let x = i;
        for (let step = 0; step < steps; step++) x = Math.sqrt(x + step);
        total += x;
      }
      return total;
    },
    { threads: 2 },
  );
  expect(heavy.explain(16, 5_000_000).threads).toBe(2);
});

testLoop(
  'a fold of 32 bits keeps a start of -0 until its first step',
  (starts, words, out) => {
    for (const i of parallel(starts.length)) {
      let [sum, parity, product] = [-starts[i], -starts[i], -starts[i]];
      for (let k = 0; k < (i % 3) * 50; k++) sum = (sum + words[k]) >>> 0;
      for (let k = 0; k < 100; k++) if (words[k] % 97 === i) parity ^= words[k];
      for (const k of parallel((i % 2) * 50)) product = Math.imul(product, words[k] | 1);
      out[3 * i] = sum;
      out[3 * i + 1] = parity;
      out[3 * i + 2] = product;
    }
  },
  () => [new Int16Array(120), Int32Array.from({ length: 100 }, (_, k) => k * k), new Float64Array(360)],
  { on: ['auto', 'wasm'] },
);

test.each([-0, -2.5, Number.NaN, 2 ** 60])('a sum of 32 bits may start from %s', (start) => {
  const total = (words, sum, least) => {
    for (const i of parallel(words.length)) if (words[i] >= least) sum = (sum + words[i]) | 0;
    return sum;
  };
  for (const least of [0, 1000]) expectPlainAnswer(total, () => [Int32Array.of(1, 2, 300), start, least]);
});

testLoop(
  'a fold that comes before the test of its loop keeps its start and its last step',
  (limits, out) => {
    for (const i of parallel(limits.length)) {
      const limit = limits[i];
      let [sum, parity, k, j] = [i, 1, 0, 0];
      for (;;) {
        sum += k * 3;
        if (!(k < limit)) break;
        k++;
      }
      for (;;) {
        parity ^= j;
        if (!(j < limit)) break;
        j++;
      }
      out[2 * i] = sum;
      out[2 * i + 1] = parity;
    }
  },
  () => [Int32Array.of(0, 1, 64, 150, 7), new Float64Array(10)],
  { on: ['auto', 'wasm'] },
);

test('a sum with a remainder is told what to write instead', () => {
  const checksum = kernel((values, modulus) => {
    let sum = 0;
    for (const i of parallel(values.length)) sum = (sum + values[i]) % modulus;
    return sum;
  });
  expect(errorOf(() => checksum(reals(1, 0, 9), 7)).hint).toMatch(/^Take the remainder of each term/);
});
