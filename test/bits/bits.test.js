import fc from 'fast-check';
import * as bits from 'lanewise/bits';
import { expect, test } from 'vitest';
import * as naive from './naive.js';

const aroundPowers = Array.from({ length: 33 }, (_, n) => [-2, -1, 0, 1, 2].map((step) => 2 ** n + step))
  .flat()
  .filter((value) => value >= 0 && value < 2 ** 32);
const small = Array.from({ length: 2 ** 16 }, (_, value) => value);
const PAIRS = Object.entries(bits).map(([name, fast]) => [name, fast, Reflect.get(naive, name)]);

test('the documented examples', () => {
  expect([bits.highBit(0b1010, 3), bits.highBit(0b1000, 3), bits.highBit(0)]).toEqual([1, -1, -1]);
  expect([0, 1, 2, 5].map(bits.ceilLog2)).toEqual([0, 0, 1, 3]);
  expect([0, 4, 2 ** 31].map(bits.powerOfTwoAbove)).toEqual([1, 8, 2 ** 32]);
  expect([0, 4, 5, 2 ** 31 + 1].map(bits.powerOfTwoAtLeast)).toEqual([1, 4, 8, 2 ** 32]);
});

test.for(PAIRS)('%s agrees with a naive loop', ([, fast, slow]) => {
  const agrees = (value) => Object.is(fast(value), slow(value));
  expect([...small, ...aroundPowers].filter((value) => !agrees(value))).toEqual([]);
  fc.assert(fc.property(fc.integer({ min: 0, max: 2 ** 32 - 1 }), agrees), { numRuns: 5000 });
});

test('highBit looks under every position, also past both ends', () => {
  for (let below = -2; below <= 66; below++) {
    expect(aroundPowers.map((value) => bits.highBit(value, below))).toEqual(
      aroundPowers.map((value) => naive.highBit(value, below)),
    );
  }
});

test.for(PAIRS)('%s reads a signed result of a bit operation as unsigned', ([, fast, slow]) => {
  for (const value of [-1, 1 << 31, ~5]) expect(fast(value)).toBe(slow(value >>> 0));
});
