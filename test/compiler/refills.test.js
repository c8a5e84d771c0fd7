// Lanes that take new iterations in the middle of an inner loop must give each iteration its own answer.
import { kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { mandelbrot } from '../../bench/loops/classic.js';
import { walks } from '../../bench/loops/fields.js';
import { collatz } from '../../bench/loops/layouts.js';
import { cpuTargets } from '../../tools/fuzz/search.js';
import { check, noise, optimisationsOf } from './support/optimised.js';

/** Several strips, then less than a gang, and then one iteration. */
const withCounts = (make) => [9000, 11, 1].map((n) => () => make(n));

test('walks and Collatz sequences are refilled', () => {
  const [walking, halving] = [(n) => [n, 30, new Int32Array(n)], (n) => [n, new Int32Array(n)]];
  check('refilled lanes', walks, withCounts(walking), { targets: cpuTargets() });
  check('refilled lanes', collatz, withCounts(halving), { threads: 3 });
});

test('trial division is refilled, with or without a mark', () => {
  const isPrime = (n) => {
    for (let divisor = 2; divisor * divisor <= n; divisor++) if (n % divisor === 0) return false;
    return true;
  };
  const marked = (n) => {
    let count = 0;
    for (const i of parallel(2, n)) if (isPrime(i)) count++;
    return count;
  };
  const unmarked = (n) => {
    let last = 0;
    for (let i = 2; i < n; i++) if (isPrime(i)) last = i;
    return last;
  };
  for (const fn of [marked, unmarked])
    check(
      'refilled lanes',
      fn,
      withCounts((n) => [n]),
      { forceAfter: 0 },
    );
});

test('a count that grows before the exit keeps the trips from before each pause', () => {
  const draws = (seeds, out) => {
    for (const i of parallel(seeds.length)) {
      let [state, count, isOdd] = [seeds[i], 5, false];
      for (;;) {
        state = (Math.imul(state, 1664525) + 1013904223) | 0;
        if (state >>> 28 === 1) break;
        count++;
        isOdd = !isOdd;
        if (state >>> 27 === 0) break;
      }
      out[i] = isOdd ? count : -count;
    }
  };
  const calls = withCounts((n) => [noise(Int32Array, n), new Float64Array(n)]);
  check('refilled lanes', draws, calls, { refillAfter: 1, interleaveFactor: 2 });
});

test('a sum of reals keeps its documented order', () => {
  const total = (seeds) => {
    let sum = 0;
    for (const i of parallel(seeds.length)) {
      let state = seeds[i];
      while (state >>> 29 !== 0) state = (Math.imul(state, 1664525) + 1013904223) | 0;
      sum += state / 3;
    }
    return sum;
  };
  const seeds = noise(Int32Array, 140_001).subarray(1);
  const terms = Float64Array.from(seeds, (seed) => total([seed]));
  const plainSum = kernel((values) => {
    let sum = 0;
    for (const i of parallel(values.length)) sum += values[i];
    return sum;
  });
  expect(optimisationsOf(total, [seeds], cpuTargets()[0])).toContain('refilled lanes');
  expect(kernel(total)(seeds)).toBe(plainSum(terms));
});

const stepsFrom = (seed) => {
  let steps = 0;
  for (let x = seed; x >>> 26 !== 0; steps++) x = (Math.imul(x, 1664525) + 1013904223) | 0;
  return steps;
};

test('a loop that makes no trip leaves its counter at the start', () => {
  const resume = (seeds, starts, steps, ends) => {
    for (const _ of parallel(1)) {
      for (let t = 0; t < starts.length; t++) {
        let i = starts[t];
        for (; i < seeds.length; i++) steps[i] = stepsFrom(seeds[i]);
        ends[t] = i;
      }
    }
  };
  const makeArguments = () => [
    noise(Int32Array, 900),
    Uint16Array.of(3, 950, 900),
    new Int32Array(900),
    new Int32Array(3),
  ];
  check('refilled lanes', resume, [makeArguments]);
});

test('strips end at the largest int32', () => {
  const longest = (from, to, out) => {
    for (const r of parallel(out.length)) {
      let most = -1;
      for (let j = from; j < to; j++) most = Math.max(most, stepsFrom(j | 0));
      out[r] = most;
    }
  };
  check('refilled lanes', longest, [() => [2 ** 31 - 9001, 2 ** 31 - 1, new Int32Array(1)]]);
});

test('no loop that might not end runs ahead of an index check', () => {
  const lookUp = (seeds, table, out) => {
    for (const i of parallel(seeds.length)) out[i] = table[stepsFrom(seeds[i])];
  };
  const args = [noise(Int32Array, 900), new Int32Array(5000), new Int32Array(900)];
  expect(optimisationsOf(lookUp, args, cpuTargets()[0])).not.toContain('refilled lanes');
});

test('the pixels of a fractal stay side by side', () => {
  expect(optimisationsOf(mandelbrot, [300, 2, 256, new Int32Array(600)], 'wasm')).not.toContain('refilled lanes');
});
