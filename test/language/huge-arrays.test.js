import { kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { errorOf } from '../support/errors.js';
import { CPU_TARGETS } from './oracle.js';

const mark = kernel((array, start, end) => {
  let sum = 0;
  for (const i of parallel(start, end)) {
    array[i] = (i % 251) + 1;
    sum += array[i];
  }
  return sum;
});

const pick = kernel((array, places, out) => {
  for (const i of parallel(out.length)) out[i] = array[places[i]] + array.subarray(places[i])[1];
});

// Only the pages that a loop touches take memory.
test.for([
  [Uint8Array, 2 ** 31],
  [Float32Array, 2 ** 29],
  [Float64Array, 2 ** 29],
])('indices and byte offsets past 2 GiB are right: %#', ([Type, middle], { skip }) => {
  skip(CPU_TARGETS[0] === 'wasm', 'Wasm cannot address these arrays');
  const array = new Type(middle + 1000);
  const want = Array.from({ length: 1000 }, (_, k) => ((middle - 500 + k) % 251) + 1);
  expect(mark(array, middle - 500, middle + 500)).toBe(want.reduce((a, b) => a + b));
  expect([...array.subarray(middle - 501, middle + 501)]).toEqual([0, ...want, 0]);

  const places = Uint32Array.from({ length: 70 }, (_, k) => (k % 3 ? middle - 35 + k : k));
  const out = new Float64Array(70);
  pick(array, places, out);
  expect([...out]).toEqual([...places].map((place) => array[place] + array[place + 1]));
  expect(errorOf(() => mark(array, middle, middle + 1001)).message).toContain(
    `Index ${middle + 1000} is out of bounds`,
  );
});
