// biome-ignore-all lint: these are the ways in which people keep their data

import { kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { errorOf } from '../support/errors.js';
import { blank, bytes, image, integers, make, N, reals, unitPairs } from './data.js';
import { expectPlainAnswer, testLoop, testProbes } from './oracle.js';

const SQUARES = make(Uint16Array, 256, (k) => k * k);
const WEIGHTS = [0.25, 0.5, 0.25];
const RAGGED = [[1], [2, 3], [4, 5, 6]];
const MATERIALS = { glass: { index: 1.5 }, water: { index: 1.33 } };
const BY_CODE = new Map([
  [3, 30],
  [10, 100],
  [0.5, 5],
]);
const WORDS = make(Array, 100, (k) => `${(k * 7919).toString(36)}ing`);
const PRICES = Object.fromEntries(WORDS.map((word, k) => [word, k]));
const STOPS = new Set(WORDS.slice(20, 50));
const PLACES = make(Array, 40, (k) => ({ x: (k * 17) % 40, id: k, size: { width: k / 2 } }));
const TREE = { limit: 0.5, low: { limit: 0.2, low: { value: 1 }, high: { value: 2 } }, high: { value: 3 } };
const [FLOAT, BITS] = ((buffer) => [new Float32Array(buffer), new Uint32Array(buffer)])(new ArrayBuffer(4));

testProbes(
  'captured tables',
  {
    typed: (x, y, i) => SQUARES[i & 255],
    plain: (x, y, i) => WEIGHTS[i % 3],
    nested: (x, y, i) => RAGGED[i % 3].at(-1) + PLACES[i % 40].size.width,
    keyed: (x) => MATERIALS[x > 0.5 ? 'glass' : 'water'].index,
    map: (x, y, i) => BY_CODE.get(i % 11) ?? -1,
    texts: (x, y, i) => WORDS[i % 100].charCodeAt(1) + PRICES[WORDS[i % 100]] + STOPS.has(WORDS[i % 100]),
    identity: (x, y, i) => (SQUARES.subarray(i % 9) === BITS) + 2 * (PLACES[i % 40] === PLACES[3]),
    pairs: () => {
      let sum = 0;
      for (const [code, price] of BY_CODE) sum += code * price;
      return sum;
    },
    filtered: (x) => PLACES.filter((place) => place.x > 40 * x).at(-1)?.id ?? -1,
    tree: (x) => {
      let node = TREE;
      while (node.low) node = x < node.limit ? node.low : node.high;
      return node.value;
    },
    bits: (x) => {
      FLOAT[0] = x;
      return BITS[0];
    },
  },
  { inputs: unitPairs },
);

testLoop(
  'plain arrays, and objects that hold typed arrays',
  (source, gains, options) => {
    const { width, height, data } = source;
    const sums = new Array(height);
    for (const y of parallel(height)) {
      const row = data.subarray(4 * y * width, 4 * (y + 1) * width);
      for (let k = 0; k < row.length; k++) row[k] = row[k] * gains[k & 3] + options.offset;
      sums[y] = row.subarray(-8).reduce((a, b) => a + b, 0);
    }
    return sums;
  },
  () => [image(1), [1.5, 0.5, 1, 1], { offset: 3 }],
);

testLoop(
  'records in a DataView',
  (view, out) => {
    for (const i of parallel(out.length)) out[i] = view.getInt16(5 * i + 1) + view.getUint32(5 * i, true);
  },
  () => [new DataView(bytes(1, 5 * N).buffer), blank()],
);

const particles = () =>
  make(Array, N, (i) => ({ x: (i % 5) - 2, state: i % 3 ? 'idle' : 'moving', target: null, speed: [i, 1] }));

testLoop(
  'the objects and rows of a table are changed in place',
  (all, grid) => {
    for (const i of parallel(all.length)) {
      const each = all[i];
      if (each.state === 'idle') each.state = each.x > 0 ? 'moving' : 'done';
      if (each.state === 'moving') each.x += each.speed[0]--;
      each.target ??= i;
      for (let k = 0; k < 3; k++) grid[i][k] = each.target + k;
    }
  },
  () => [particles(), make(Array, N, () => new Uint8Array(3))],
  { threads: 2, grain: 100 },
);

class Label {
  constructor(text, weight) {
    Object.assign(this, { text, weight });
  }
}

testLoop(
  'a plain array takes objects, tuples, strings and null',
  (values, pairs, found, labels) => {
    for (const i of parallel(values.length)) {
      pairs[i] = [pairs[i][1], values[i] > 0.5];
      found[i] = values[i] > 0.9 ? null : { ...PLACES[i % 40], place: PLACES[i % 7], at: Float32Array.of(values[i]) };
      if (i % 2) labels[i] = new Label(values[i] > 0.5 ? 'high' : 'low', i);
    }
  },
  () => [reals(1, 0, 1), make(Array, N, (i) => [i, -i]), new Array(N), new Array(N).fill('none')],
);

testLoop(
  'rows that trade places stay the same objects, and holes read as undefined',
  (left, right, counts) => {
    let last;
    for (const i of parallel(left.length)) {
      last = left[i];
      [left[i], right[i]] = [right[i], left[i]];
      left[i].x += 10;
      counts[i % 3] = (counts[i % 3] ?? 0) + 1;
    }
    return last;
  },
  () => [make(Array, 9, (x) => ({ x })), make(Array, 9, (x) => ({ x: -x })), new Array(5)],
  { on: ['wasm'] },
);

test('a copy never hides a store from another way to the same place', () => {
  const flags = [false, false];
  const throughRows = (own, rows, out) => {
    for (const i of parallel(2)) {
      own[i] = true;
      out[i] = rows[i][i];
    }
  };
  const throughPresence = (objects, out) => {
    for (const i of parallel(2)) {
      objects[i].mark = 1;
      out[i] = 'mark' in objects[i];
    }
  };
  const withRow = (row) => [row, [row, [true, true]], blank(2)];
  expectPlainAnswer(throughRows, () => withRow([...flags]), { on: ['wasm'] });
  expect(() => kernel(throughPresence)([{}, {}], blank(2))).toThrow(/cannot test what is there/);
});

test('the objects that earlier iterations stored are there after an error', () => {
  const wrap = kernel((values, out) => {
    for (const i of parallel(out.length)) out[i] = { value: values[i], place: PLACES[i] };
  });
  const out = new Array(5);
  expect(errorOf(() => wrap(Int32Array.of(7, 8), out))).toBeInstanceOf(RangeError);
  expect(out.slice(0, 2).map(({ value }) => value)).toEqual([7, 8]);
  expect(out[1].place).toBe(PLACES[1]);
});

const window = new Float64Array(40);
function smoothed(x) {
  for (let k = 0; k < 40; k++) window[k] = (x * k) % 7;
  return window.reduce((a, b) => a / 2 + b);
}

testLoop(
  "a helper's scratch array, and rows whose lengths are data",
  (counts, out) => {
    for (const i of parallel(counts.length)) for (let k = 0; k < counts[i]; k++) out[8 * i + k] = smoothed(i + k);
  },
  () => [integers(1, 0, 9, 100, Uint8Array), blank(800)],
  { threads: 2, grain: 1 },
);

testLoop(
  'true and false stay apart in an array that holds other things too',
  (answers, forms, out) => {
    const code = (value) => (value === true ? 1 : value === false ? 2 : 3);
    for (const i of parallel(answers.length)) {
      let latest = false;
      for (let k = 0; k < i % 3; k++) latest = answers[i - k];
      const orNumber = i % 5 ? answers[i] : 7;
      const orFlag = i % 7 ? forms[i].agrees : i > 20;
      out[i] = 100 * code(latest) + 10 * code(orNumber) + code(orFlag);
    }
  },
  () => {
    const answers = Array.from({ length: 67 }, (_, k) => [true, false, null, 1.5][k % 4]);
    return [answers, answers.map((agrees) => ({ agrees })), new Int32Array(67)];
  },
);
