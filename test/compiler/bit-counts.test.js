// The ways to count bits must become the CPU's own count, and what only looks like one must not.
import { parallel } from 'lanewise';
import { describe, test } from 'vitest';
import { cpuTargets } from '../../tools/fuzz/search.js';
import { check, N, noise } from './support/optimised.js';

const mapping = (count) => (words, out) => {
  for (const i of parallel(words.length)) out[i] = count(words[i]);
};
const callsWith = (...types) => types.map((Type) => () => [noise(Type), new Float64Array(N)]);
const WORDS = callsWith(Int32Array, Uint32Array, Uint8Array);

describe('masks and shifts', () => {
  const byProduct = (word) => {
    const pairs = word - ((word >> 1) & 0x55555555);
    const nibbles = (pairs & 0x33333333) + ((pairs >> 2) & 0x33333333);
    return (((nibbles + (nibbles >> 4)) & 0x0f0f0f0f) * 0x01010101) >> 24;
  };
  const byHalves = (word) => {
    let x = word;
    x = (x & 0x55555555) + ((x >>> 1) & 0x55555555);
    x = (x & 0x33333333) + ((x >>> 2) & 0x33333333);
    x = (x & 0x0f0f0f0f) + ((x >>> 4) & 0x0f0f0f0f);
    x += x >>> 8;
    return (x + (x >>> 16)) & 63;
  };
  const oneByOne = (word) => {
    let count = 0;
    for (let k = 3; k < 15; k++) count += (word >>> k) & 1;
    return count;
  };

  test.for([byProduct, byHalves, oneByOne])('%o is a count', (count) => {
    check('population counts', mapping(count), WORDS, { targets: cpuTargets() });
  });

  test('fields that overflow are none', () => {
    const overflowing = (word) => {
      const pairs = word - ((word >>> 1) & 0x55555555);
      const nibbles = (pairs + (pairs >>> 2)) & 0x33333333;
      return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
    };
    check('population counts', mapping(overflowing), WORDS, { gets: false });
  });
});

describe('loops', () => {
  const clearing = (word) => {
    let count = 0;
    for (let x = word; x; x &= x - 1) count++;
    return count;
  };
  const clearingWhilePositive = (word) => {
    let count = 0;
    for (let x = word; x > 0; x &= x - 1) count++;
    return count;
  };
  const shifting = (word) => {
    let count = 0;
    for (let x = word; x !== 0; x >>>= 1) count += x & 1;
    return count;
  };
  const varintLength = (word) => {
    let length = 0;
    for (let x = word; x > 0; x >>= 7) length++;
    return length;
  };
  const inTenths = (word) => {
    let sum = 0.3;
    for (let x = word; x; x &= x - 1) sum += 0.1;
    return sum;
  };

  test.for([clearing, clearingWhilePositive, shifting, varintLength, inTenths])('%o has its trips counted', (count) => {
    check('counted bit loops', mapping(count), [...WORDS, ...callsWith(Float64Array)]);
  });

  test('a word that is read afterwards is worn down', () => {
    const withRest = (word) => {
      let [x, count] = [word, 0];
      for (; x > 0; x >>= 1) count += x & 1;
      return count + x;
    };
    check('counted bit loops', mapping(withRest), WORDS, { gets: false });
  });

  test('a distance between bytes runs on lanes of 8 bits', () => {
    const hamming = (a, b) => {
      let distance = 0;
      for (const i of parallel(a.length)) for (let x = a[i] ^ b[i]; x; x &= x - 1) distance++;
      return distance;
    };
    check('8-bit lanes', hamming, [() => [1, 2].map((seed) => noise(Uint8Array, 1000, seed))], {
      targets: cpuTargets(),
    });
  });
});
