import { KernelError, kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { blank, integers, make, N, reals } from '../language/data.js';
import { expectPlainAnswer, markedText, reasonsForOrder, testLoop } from '../language/oracle.js';
import { errorOf } from '../support/errors.js';

test.each([
  [
    (a) => {
      for (const i of parallel(1, a.length)) a[i] = a[i - 1];
    },
    "One iteration of the parallel loop stores an element of 'a' that another reads",
  ],
  [
    (a) => {
      for (const i of parallel(a.length - 2)) a[i + 2] += a[i] * a[i + 1];
    },
    "One iteration of the parallel loop stores an element of 'a' that another reads",
  ],
  [
    (a) => {
      for (const i of parallel(10)) for (let k = 0; k < 40; k++) a[30 * i + k] = i;
    },
    "One iteration of the parallel loop stores an element of 'a' that another also stores",
  ],
  [
    (a) => {
      for (const i of parallel(a.length)) a[0] = i;
    },
    "Every iteration of the parallel loop stores to the same element of 'a'",
  ],
  [
    (a) => {
      for (const y of parallel(10)) for (const x of parallel(10)) a[y] = x;
    },
    "Every iteration of the parallel loop stores to the same element of 'a'",
  ],
])('a conflict that the source shows is refused: %#', (fn, cause) => {
  const error = errorOf(() => kernel(fn)(blank()));
  expect(error).toBeInstanceOf(KernelError);
  expect(error.message.slice(0, cause.length)).toBe(cause);
  expect(markedText(error)).toMatch(/^a\[/);
});

testLoop(
  'a cursor that never moves is no conflict',
  (words, list) => {
    for (const i of parallel(words.length)) {
      for (let left = +(words[i] === 2 ** 53) & 127; left > 0; left -= 1 + (left > 99)) list.push(words[i]);
    }
  },
  () => [new Int32Array(67), []],
);

const runsInOrder = (fn, args) => reasonsForOrder(fn, args).length > 0;

test('affine indices are decided exactly, at launch', () => {
  const shift = (a, count, stride, offset) => {
    for (const i of parallel(count)) a[stride * i + offset] = a[stride * i] + 1;
  };
  // biome-ignore format: count, stride, offset and whether iterations meet
  const launches = [
    [300, 2, 1, false], [300, 2, 0, false], [300, 2, 2, true], [300, 1, 300, false], [300, 1, 299, true],
    [300, 3, 7, false], [300, 0, 5, true], [1, 1, 1, false],
  ];
  for (const [count, stride, offset, meets] of launches) {
    const makeArgs = () => [reals(1, 0, 1), count, stride, offset];
    expectPlainAnswer(shift, makeArgs, { on: ['auto'] });
    expect(runsInOrder(shift, makeArgs()), `${[count, stride, offset]}`).toBe(meets);
  }
});

test('a width of 0 is no conflict, though it takes the row out of the index', () => {
  const clear = (grid, rows, width, shift) => {
    for (const row of parallel(rows)) {
      for (let x = 0; x < width - shift; x++) grid[row * width + x] = grid[row * width + x + shift];
      for (const x of parallel(width)) grid[row * width + x] = 1;
    }
  };
  expectPlainAnswer(clear, () => [blank(0), 37, 0, 0], { on: ['auto'] });
});

test('an inner loop that its bounds leave empty is no conflict', () => {
  const mark = (grid, limits, rows, width) => {
    for (const row of parallel(rows)) {
      for (const x of parallel(1, Math.min(limits[0], width))) grid[row * width + x] = 1;
      for (let x = 0; x < width; x++) grid[row * width + x] += 2;
    }
  };
  expectPlainAnswer(mark, () => [blank(37), Uint8Array.of(9), 37, 1], { on: ['auto'] });
});

test('a stride of 0 that is also a short trip count runs in order', () => {
  const spread = (a, rows, stride) => {
    for (const row of parallel(rows)) {
      let sum = row;
      for (let k = 0; k < stride; k++) sum += k;
      a[row * stride] = a[row * stride + 1] + sum;
    }
  };
  expectPlainAnswer(spread, () => [blank(2), 37, 0], { on: ['auto'] });
});

test('views are compared by address, over arguments and captures, whatever their types', () => {
  const whole = blank(2 * N);
  const captured = whole.subarray(0, N);
  const double = (to) => {
    for (const i of parallel(N)) to[i] = captured[i] * 2 + 1;
  };
  const compiled = kernel(double);
  for (const [view, meets] of [
    [whole.subarray(N), false],
    [whole.subarray(0), false],
    [whole.subarray(N - 1), true],
    [whole.subarray(1), true],
    [new Float32Array(whole.buffer, 4), true],
  ]) {
    const [got, want] = [compiled, double].map((fn) => {
      whole.set(reals(1, 0, 1, 2 * N));
      fn(view);
      return whole.slice();
    });
    expect(got).toEqual(want);
    const reasons = reasonsForOrder(double, [view]);
    expect(reasons).toEqual(meets ? [expect.stringContaining("'to' and 'captured', which overlap")] : []);
  }
});

test('rows, columns, halves and triangles of one array run in parallel', () => {
  const rearrange = (a, n) => {
    for (const y of parallel(n)) for (let x = 1; x < n; x++) a[y * n + x] += a[y * n + x - 1];
    for (const x of parallel(n)) for (let y = 1; y < n; y++) a[y * n + x] += a[(y - 1) * n + x];
    for (const i of parallel(a.length >> 1)) [a[i], a[a.length - 1 - i]] = [a[a.length - 1 - i], a[i]];
    for (const y of parallel(1, n)) for (let x = 0; x <= y; x++) a[y * n + x] -= a[x];
  };
  const makeArgs = () => [reals(1, 0, 1, 41 * 41), 41];
  expectPlainAnswer(rearrange, makeArgs);
  expect(reasonsForOrder(rearrange, makeArgs())).toEqual([]);
});

testLoop(
  'conflicts under conditions and through counters give the plain answer',
  (values, found, next, sorted) => {
    for (const i of parallel(values.length)) if (values[i] === 3) found[0] = i;
    for (const i of parallel(values.length)) sorted[next[values[i]]++] = i;
  },
  () => [make(Int32Array, 50_000, (i) => (i * 7) % 10), blank(1), make(Int32Array, 10, (k) => 5000 * k), blank(50_000)],
  { threads: 3 },
);

test.each(['auto', 'wasm'])('checkRaces names both iterations on %s', (target) => {
  const racy = (fn) => kernel(fn, { checkRaces: true, target });
  const scatter = racy((order, out) => {
    for (const i of parallel(order.length)) out[order[i]] = i;
  });
  const order = make(Int32Array, N, (i) => (i * 5) % N);
  const out = blank();
  scatter(order, out);
  expect(out[10]).toBe(2);
  order[900] = 10;
  const error = errorOf(() => scatter(order, out));
  expect(error).toBeInstanceOf(KernelError);
  expect(error.message).toMatch(/^Iterations 2 and 900 of the parallel loop both use 'out\[10\]'/);
  expect(markedText(error)).toMatch(/^out\[order\[i\]\] = i/);

  const gather = racy((from, a) => {
    for (const i of parallel(a.length)) a[i] = a[from[i]] + 1;
  });
  const from = make(Int32Array, N, (i) => (i === 40 ? 700 : i));
  expect(errorOf(() => gather(from, blank())).message).toMatch(/^Iterations 40 and 700 .* 'a\[700\]'/);
});

testLoop(
  'checkRaces allows reductions and shared cells',
  (values, bins, weights) => {
    let total = 0;
    for (const i of parallel(values.length)) {
      total += values[i];
      bins[values[i]]++;
    }
    for (const i of parallel(values.length)) weights[values[i]] += 0.1;
    return total;
  },
  () => [integers(1, 0, 9), new Int32Array(9), blank(9)],
  { checkRaces: true, on: ['auto'] },
);

test('a loop that reads its own output at a clamped or wrapped index runs in order', () => {
  const clamped = (a) => {
    for (const i of parallel(a.length)) a[i] = a[Math.max(i - 1, 0)] + 1;
  };
  const wrapped = (a, from) => {
    for (const i of parallel(500)) a[i] = a[from + ((i + 499) % 500)] + 1;
  };
  expectPlainAnswer(clamped, () => [reals(1, 0, 1)]);
  expectPlainAnswer(wrapped, () => [reals(1, 0, 1), 0]);
  expect(runsInOrder(wrapped, [blank(), 500])).toBe(false);
});

testLoop(
  'one plain array under two names runs in order',
  (from, to) => {
    for (const i of parallel(1, to.length)) to[i] = from[i - 1] + 1;
  },
  () => new Array(2).fill([...reals(1, 0, 1)]),
);

test('checkRaces names the element of an array of objects', () => {
  const scatter = (order, out) => {
    for (const i of parallel(order.length)) out[order[i]] = { i };
  };
  expect(() => kernel(scatter, { checkRaces: true, target: 'wasm' })([3, 1, 3], new Array(4))).toThrow("'out[3]'");
});

function binOf(value) {
  let bin = 0;
  while (value >> bin) bin++;
  return bin;
}

testLoop(
  'no update is lost when its index is computed twice',
  (values, bySize, byParity) => {
    for (const i of parallel(values.length)) bySize[binOf(values[i])] = bySize[binOf(values[i])] + 1;
    for (const i of parallel(values.length)) {
      const odd = values[i] & 1;
      byParity[2 * odd + 1] = byParity[1 + odd + odd] + 1;
    }
    for (const i of parallel(values.length)) {
      const [count] = bySize.subarray(values[i] % 9);
      bySize.set([count + 1], values[i] % 9);
    }
  },
  () => [make(Uint8Array, N, (i) => i), new Int32Array(9), new Int32Array(4)],
  { on: ['wasm'] },
);

testLoop(
  'sums into neighbouring cells are shared cells, and no recurrence',
  (x, force) => {
    for (const i of parallel(x.length - 1)) {
      const pull = x[i + 1] - x[i];
      force[i] += pull;
      force[i + 1] -= pull;
    }
  },
  () => [reals(1, 0, 1), blank()],
  { on: ['wasm'] },
);

test('tiles with a clipped end run in parallel, unless they overlap', () => {
  const tiles = (a, size, reach) => {
    for (const tile of parallel(Math.ceil(a.length / size))) {
      const end = Math.min(tile * size + reach, a.length);
      for (let k = tile * size; k < end; k++) a[k] = 2 * a[k] + tile;
    }
  };
  for (const reach of [16, 17]) {
    expectPlainAnswer(tiles, () => [blank(203), 16, reach], { on: ['wasm'] });
    expect(runsInOrder(tiles, [blank(203), 16, reach])).toBe(reach > 16);
  }
});

test('a rotation runs in parallel, unless it laps itself', () => {
  const rotate = (out, count, shift) => {
    for (const i of parallel(count)) out[(i + shift) % out.length] = i;
  };
  for (const count of [203, 204]) {
    expectPlainAnswer(rotate, () => [blank(203), count, 7], { on: ['wasm'] });
    expect(runsInOrder(rotate, [blank(203), count, 7])).toBe(count > 203);
  }
});

test.for([Array, Float32Array])(
  'a store to one row shows through a list of %o rows, in the calls where it is one',
  (Type) => {
    const mix = (rows, to) => {
      for (const i of parallel(rows.length)) to[i] = rows[i][0] / 3 + rows[i][1];
    };
    const compiled = kernel(mix, { target: 'wasm' });
    for (const place of [-1, 2, 3, -1]) {
      const [got, want] = [compiled, mix].map((fn) => {
        const rows = make(Array, 5, (y) => make(Type, 5, (x) => 5 * y + x));
        const to = rows[place] ?? rows[0].slice();
        fn(rows, to);
        return [rows, to];
      });
      expect(got).toEqual(want);
    }
  },
);

testLoop(
  'a fixed row of flags takes stores while the loop reads every row',
  (reaches, k) => {
    for (const j of parallel(reaches.length)) reaches[k][j] = reaches[k][j] !== reaches[j][0];
  },
  () => [make(Array, 5, (y) => make(Array, 5, (x) => (x + y) % 3 !== 1)), 2],
  { on: ['wasm'] },
);
