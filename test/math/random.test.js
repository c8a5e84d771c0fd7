import { random } from 'lanewise';
import { describe, expect, test } from 'vitest';

const COUNT = 100_000;

/** How many standard deviations the chi-squared statistic of `cellOf(0..COUNT)` lies from that of a fair source. */
function unevenness(cells, cellOf) {
  const counts = new Int32Array(cells);
  for (let i = 0; i < COUNT; i++) counts[cellOf(i)]++;
  const expected = COUNT / cells;
  const chiSquared = counts.reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0);
  return Math.abs(chiSquared - (cells - 1)) / Math.sqrt(2 * (cells - 1));
}

describe.each([
  ['consecutive indices', (i) => random(0, i)],
  ['consecutive seeds', (i) => random(i, 0)],
  ['equal seed and index', (i) => random(i, i)],
  ['negative indices', (i) => random(-1, -i)],
  ['indices 2^16 apart', (i) => random(7, i * 2 ** 16)],
  ['indices 2^32 apart', (i) => random(7, i * 2 ** 32)],
  ['seeds 2^32 apart', (i) => random(i * 2 ** 32, 7)],
  ['the largest arguments', (i) => random(Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER - i)],
])('%s', (_, draw) => {
  test('give distinct numbers in [0, 1)', () => {
    const values = Array.from({ length: COUNT }, (_, i) => draw(i));
    expect(values.every((value) => value >= 0 && value < 1)).toBe(true);
    expect(new Set(values).size).toBe(COUNT);
  });

  test('fill every range of bits evenly', () => {
    for (const bits of [10, 21, 32, 43, 53]) {
      expect(unevenness(1024, (i) => Math.floor(draw(i) * 2 ** bits) % 1024)).toBeLessThan(4.5);
    }
  });

  test('fill a cube evenly, three at a time', () => {
    const digit = (i) => Math.floor(draw(i) * 16);
    expect(unevenness(4096, (i) => digit(3 * i) * 256 + digit(3 * i + 1) * 16 + digit(3 * i + 2))).toBeLessThan(4.5);
  });
});

test.each([
  ['seed', (x) => random(x, 5)],
  ['index', (x) => random(5, x)],
])('each bit of the %s flips each bit of the result half the time', (_, draw) => {
  const trials = 2000;
  for (let bit = 0; bit < 53; bit++) {
    const flips = new Int32Array(53);
    for (let trial = 0; trial < trials; trial++) {
      const x = Math.floor(trial / 2 ** bit) * 2 ** (bit + 1) + (trial % 2 ** bit);
      const before = draw(x) * 2 ** 53;
      const after = draw(x + 2 ** bit) * 2 ** 53;
      const lower = before ^ after;
      const upper = (before / 2 ** 32) ^ (after / 2 ** 32);
      for (let out = 0; out < 53; out++) flips[out] += (out < 32 ? lower >>> out : upper >>> (out - 32)) & 1;
    }
    const deviations = Math.max(...flips.map((count) => Math.abs(count - trials / 2))) / Math.sqrt(trials / 4);
    expect(deviations, `bit ${bit}`).toBeLessThan(5);
  }
});

test('its source stands alone', () => {
  expect(new Function(`return ${random}`)()(12, 2 ** 40)).toBe(random(12, 2 ** 40));
});
