import { kernel, parallel } from 'lanewise';
import { describe, expect, test } from 'vitest';
import { blank, make, N } from '../language/data.js';
import { CPU_TARGETS, markedText } from '../language/oracle.js';
import { errorOf } from '../support/errors.js';

const miss = (array, index, length) => `Index ${index} is out of bounds for '${array}', whose length is ${length}`;
const causeOf = ({ message }) => message.split(' (')[0];

describe.each(['auto', 'wasm'])('on %s', (target) => {
  test('any index that is no element is a RangeError, and nothing is stored outside the view', () => {
    const scatter = kernel(
      (indices, out) => {
        for (const i of parallel(indices.length)) out[indices[i]] = 1;
      },
      { target },
    );
    for (const index of [-1, 40, 0.5, NaN, Infinity, 2 ** 32, 2 ** 32 + 1, -(2 ** 31)]) {
      const whole = blank(60);
      const indices = make(Float64Array, 40, (i) => (i === 21 ? index : i || -0));
      const error = errorOf(() => scatter(indices, whole.subarray(10, 50)));
      expect([error.constructor, causeOf(error)]).toEqual([RangeError, miss('out', index, 40)]);
      expect(markedText(error)).toBe('out[indices[i]] = 1;');
      expect([...whole.subarray(0, 31), ...whole.subarray(50)].join('')).toBe(
        `${'0'.repeat(10)}${'1'.repeat(21)}${'0'.repeat(10)}`,
      );
    }
  });

  test('subarrays, plain arrays, rows and local arrays are checked against their own length', () => {
    const read = kernel(
      (typed, plain, rows, at, out) => {
        for (const i of parallel(out.length)) {
          const [part, local] = [typed.subarray(i, i + 2), new Int32Array(9).fill(i)];
          out[i] = part[at[0]] + plain[at[1]] + rows[i][at[2]] + local[at[3]];
        }
      },
      { target },
    );
    const causeAt = (...at) =>
      causeOf(errorOf(() => read(blank(), [1, 2, 3], [[1, 2], [3]], Int8Array.from(at), blank(2))));
    expect(causeAt(2, 0, 0, 0)).toBe(miss('part', 2, 2));
    expect(causeAt(0, 3, 0, 0)).toBe(miss('plain', 3, 3));
    expect(causeAt(0, 0, 1, 0)).toBe(miss('rows[i]', 1, 1));
    expect(causeAt(0, 0, 0, 9)).toBe(miss('local', 9, 9));
  });

  test('a hoisted check that fails does not throw by itself', () => {
    const copy = kernel(
      (from, wanted, out) => {
        for (const i of parallel(out.length)) if (wanted[i]) out[i] = from[i + 1];
      },
      { target },
    );
    const [wanted, out] = [new Uint8Array(N).fill(1), blank()];
    copy(blank(N + 1).fill(2), wanted, out);
    copy(blank(500).fill(3), wanted.fill(0, 499), out);
    expect([out[498], out[499]]).toEqual([3, 2]);
    expect(causeOf(errorOf(() => copy(blank(499), wanted, out)))).toBe(miss('from', 499, 499));
  });
});

test.each(CPU_TARGETS)('the first error in the order of JavaScript wins on %s', (target) => {
  const LONG = 200_000;
  const walk = kernel(
    (early, late, table, out) => {
      for (const i of parallel(out.length)) {
        if (early[i] < 0) throw new TypeError(`early ${i}`);
        let total = table[early[i]];
        for (let k = 0; k < 1 + (i % 4); k++) {
          if (late[i] === k + 1) throw new SyntaxError(`late ${i} at ${k}`);
          total += k;
        }
        out[i] = total + table[late[i]];
      }
    },
    { target, threads: 3 },
  );
  // A later iteration's fault comes first in the code, so the lanes of one vector meet it first.
  for (const [faults, cause, first] of [
    [{ early: { 90004: -1 }, late: { 90003: 4 } }, 'late 90003 at 3', 90_003],
    [{ early: { 90004: 77 }, late: { 90003: 99, 90005: 1 } }, miss('table', 99, 9), 90_003],
    [{ early: { 90003: 77, 199999: -1 }, late: { 90003: 1 } }, miss('table', 77, 9), 90_003],
    [{ early: { 64: -1, 65: -1 }, late: { 150000: 1 } }, 'early 64', 64],
  ]) {
    const [early, late] = [faults.early, faults.late].map((some) => Object.assign(new Int32Array(LONG), some));
    const out = blank(LONG);
    expect(causeOf(errorOf(() => walk(early, late, blank(9).fill(1), out)))).toBe(cause);
    expect(out.indexOf(0)).toBe(first);
  }
});

test("JavaScript's own errors are thrown where it throws them", () => {
  const records = [{ inner: { x: 1 } }, { inner: null }];
  const read = kernel((count, out) => {
    for (const i of parallel(count)) out[i] = records[i].inner.x;
  });
  const out = blank(2);
  read(1, out);
  expect(out[0]).toBe(1);
  const error = errorOf(() => read(2, out));
  expect(error).toBeInstanceOf(TypeError);
  expect(error.message).toMatch(/^'records\[i\].inner' is null, so it has no properties \(.*errors\.test\.js:\d+/);
});

test("the code around a loop, and the functions that it makes, keep the user's lines", async () => {
  let ahead = 0;
  const shift = kernel((values, out) => {
    const read = ahead ? (i) => values[i + ahead] : (i) => values[i];
    for (const i of parallel(out.length)) {
      out[i] = read(i);
    }
    if (out.length < values.length) throw new Error('Some are left');
  });
  const lineOf = ({ stack }) => Number(/errors\.test\.js:(\d+)/.exec(stack)[1]);
  ahead++;
  const miss = errorOf(() => shift(blank(2), blank(2)));
  expect(markedText(miss)).toMatch(/^values\[i \+ ahead\] :/);
  expect(lineOf(errorOf(() => shift(blank(2), blank(1))))).toBe(lineOf(miss) + 4);
  expect(lineOf(await shift.async(blank(2), blank(1)).catch((error) => error))).toBe(lineOf(miss) + 4);
});
