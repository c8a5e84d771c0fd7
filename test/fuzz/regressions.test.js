// Loops that a pass once got wrong. Each is forced onto lanes, and compared with its own function.
import { kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { withTuning } from '#dist/entries/tuning';

const N = 67;
const ramp = (Type, length = N, step = 7) => Type.from({ length }, (_, k) => ((k * step) % 23) - 5);

function outcome(fn, args) {
  try {
    return { args, result: fn(...args) };
  } catch (error) {
    return { error: String(error) };
  }
}

/** `[the loop, its arguments, its options]`, by what it shows. */
const CASES = {
  'a local array of a guessed length, in a loop whose every iteration throws': [
    (out) => {
      for (const i of parallel(N)) {
        const local = new Int32Array(i === 2 ? 257 : i & 7);
        out[i] = local.length + (local[i] ?? 5);
        throw new Error(`in ${i}`);
      }
    },
    () => [new Int32Array(N)],
  ],
  'a throw in all but the first few iterations': [
    (a, m) => {
      for (const i of parallel(a.length)) if (i >= m) throw new Error(`in ${i}: ${a[i]}`);
    },
    () => [ramp(Int32Array, 191), 3],
  ],
  'a search in a loop that is split into stages': [
    (rows, grid, links, marks, out, m) => {
      for (const i of parallel(N)) {
        for (const j of parallel(m)) {
          grid[i * m + j] = 1;
          if (rows[i * m + j] < 77 && j === m - 2) break;
        }
        marks[links[i]] = i ^ 1;
        out[i] = 1;
      }
    },
    () => {
      const ints = (length) => new Int32Array(length);
      return [ramp(Int32Array, N * 70), ints(N * 70), ints(N).map((_, k) => k >> 1), ints(N), ints(N), 70];
    },
  ],
  'a clamp beside an edge, of a number that wraps to 32 bits': [
    (a, out, q) => {
      for (const i of parallel(N)) out[i] = i < 2 ? 0 : a[i] - (a[i] & 1 ? q >> 3 : 0);
    },
    () => [new Uint8Array(N).fill(255), new Uint8ClampedArray(N), 2 ** 32 - 1],
  ],
  'the lanes of a mask that has been spilled': [
    (a, out, n) => {
      for (const shifted of parallel(-n, -n + n)) {
        const i = shifted + n;
        if ((shifted & 1) !== 0) {
          out[i * 8 + 1] = out[i * 8 + 6];
          out[i * 8 + 7] = a[i * 3 + 1] + a[i * 3 + 0];
          out[i * 8 + 3] = a[i * 3 + 0];
          out[i * 8 + 3] = 0;
          out[i * 8 + 4] = -0.001;
          out[i * 8 + 5] = a[i * 3 + 0] + a[i * 3 + 1];
          out[i * 8 + 6] = out[i * 8 + 1] ^ out[i * 8 + 5];
          out[i * 8 + 7] = a[i * 3 + 1];
        }
        out[i * 8 + 7] = out[i * 8 + 4] ^ a[i * 3 + 1];
        out[i * 8 + 1] = 7;
        out[i * 8 + 0] = out[i * 8 + 4] + a[i * 3 + 0];
        out[i * 8 + 3] = out[i * 8 + 0] + a[i * 3 + 2];
        out[i * 8 + 4] = out[i * 8 + 2] ^ a[i * 3 + 0];
      }
    },
    () => [ramp(Float64Array, 3 * N), ramp(Float64Array, 8 * N), N],
  ],
  'the last and the best value of an inner loop that counts from below 0': [
    (a, out, from) => {
      for (const i of parallel(N)) {
        let last = 0.5;
        let best = 0;
        let at = 99;
        for (let d = from; d < -1; d++) {
          last = a[i + d - from];
          if (last <= best) {
            best = last;
            at = d;
          }
        }
        out[2 * i] = last;
        out[2 * i + 1] = at;
      }
    },
    () => [ramp(Int32Array, 2 * N).map(Math.abs), new Float64Array(2 * N), -40],
    { innermost: true },
  ],
  'a best value and its payload under a condition that threading settles': [
    (from, n) => {
      let [best, at, note] = [Infinity, -1, 7];
      for (const i of parallel(from, n)) {
        const skipped = i % 3 === 0;
        if (skipped) continue;
        if (skipped) {
          if (1 < best) {
            best = 1;
            at = i;
            note = 1;
          }
        }
      }
      return [best, at, note];
    },
    () => [0, N],
  ],
  'a bitwise reduction whose operand folds away': [
    (a) => {
      let [same, cleared, mixed] = [2.5, 7, 255];
      for (const i of parallel(a.length)) {
        same |= 0;
        if (a[i] > 100) cleared &= 0;
        else cleared &= -1;
        if (a[i] === 9) mixed &= 0;
        else mixed &= a[i];
      }
      return [same, cleared, mixed];
    },
    () => [ramp(Int32Array)],
  ],
  'a logical reduction that skips a read out of bounds': [
    (a, places) => {
      let all = true;
      for (const i of parallel(places.length)) all &&= a[places[i]] < 17;
      return all;
    },
    () => [ramp(Int32Array), Int32Array.from({ length: N }, (_, k) => (k < 40 ? k : 1000))],
  ],
  'a best value whose companion is read with a bounds check': [
    (a, labels) => {
      let [best, label, sum] = [2 ** 30 + 100, -1, 0];
      for (const i of parallel(a.length)) {
        sum += a[i];
        if (a[i] + 2 ** 30 + 1 < best) {
          best = a[i] + 2 ** 30 + 1;
          label = labels[i];
        }
      }
      return [best, label, sum];
    },
    () => [ramp(Int32Array).reverse(), ramp(Int32Array, 30, 3)],
    { precision: 'fast32' },
  ],
  'a sum in an inner parallel loop whose count is a real': [
    (a, out) => {
      for (const i of parallel(a.length)) {
        let sum = 0.5;
        for (const j of parallel(Math.min(a[i] / 2, 20))) sum += j / 4;
        out[i] = sum;
      }
    },
    () => [ramp(Float64Array).fill(NaN, 3, 5), new Float64Array(N)],
  ],
  'a product from zero, whose parts overflow': [
    (a, out) => {
      for (const i of parallel(out.length)) {
        let product = 0;
        for (let j = 0; j < a.length; j++) product *= a[j];
        out[i] = product;
      }
    },
    () => [new Uint16Array(300).fill(60000), new Float64Array(3)],
  ],
  'a counter that is read behind its loop': [
    (a, m) => {
      for (const i of parallel(N)) {
        let j = 0;
        for (; j < m; j++) a[i * m + j] += 1;
        a[i * m + j] *= 3;
      }
    },
    () => [ramp(Int32Array, N * 20 + 1), 20],
  ],
  'rows that overlap only for this launch': [
    (a, m) => {
      for (const i of parallel(N)) for (let j = 0; j < m; j++) a[i * 20 + j] = i;
    },
    () => [new Int32Array(N * 21), 21],
  ],
  'a cell that is stored between the load and the store of an update': [
    (a, bins) => {
      for (const i of parallel(a.length)) {
        const before = bins[a[i] & 3];
        bins[i & 3] += 1;
        bins[a[i] & 3] = before + 2;
      }
    },
    () => [ramp(Int32Array), new Int32Array(4)],
  ],
  'an update that rounds in between': [
    (a, bins) => {
      for (const i of parallel(a.length)) bins[a[i] & 3] = Math.fround(bins[a[i] & 3]) + 1;
    },
    () => [ramp(Int32Array), new Int32Array(4).fill(2 ** 24 - 3)],
  ],
  'the sign of an integer zero under a fast precision': [
    (a, out) => {
      for (const i of parallel(a.length)) out[i] = Math.min(a[i] * 0, a[a.length - 1 - i] * 0);
    },
    () => [ramp(Int32Array), new Float64Array(N)],
    { precision: 'fast64' },
  ],
  'the last value and the first best of an inner loop, when nothing else reads their iteration': [
    (a, out) => {
      for (const i of parallel(out.length / 2)) {
        let [last, best, where] = [-1, 100, -1];
        for (const j of parallel(a.length)) {
          if (a[j] > i) last = a[j] * j;
          if (a[j] >> 2 < best) [best, where] = [a[j] >> 2, j];
        }
        [out[2 * i], out[2 * i + 1]] = [last, where];
      }
    },
    () => [ramp(Int32Array).reverse(), new Int32Array(8)],
    { innermost: true },
  ],
  'a wrapped sum of two values that both come from the variable': [
    (a, out) => {
      for (const i of parallel(a.length)) {
        let hash = 1;
        for (let j = 0; j < a[i]; j++) hash = (Math.imul(hash, 31) + Math.min(1, hash)) | 0;
        out[i] = hash;
      }
    },
    () => [ramp(Int32Array), new Int32Array(N)],
  ],
  'a wrapped sum over a nest, from a start beyond 32 bits': [
    (a, start) => {
      let sum = start;
      for (const i of parallel(a.length)) for (const j of parallel(a.length)) sum = (sum + (a[i] ^ j)) | 0;
      return sum;
    },
    () => [ramp(Int32Array), 2 ** 32 + 3],
  ],
  "arithmetic on calls in an error's message": [
    (a) => {
      for (const i of parallel(a.length)) {
        if (a[i] < -4) throw new Error(`${Math.abs(a[i]) | 0} ${Number.isNaN(i) ? 1 : 2} ${1 + twice(i + 3)}`);
      }
    },
    () => [ramp(Int32Array)],
  ],
};

function twice(x) {
  return 2 * x;
}

test.each(Object.entries(CASES))('%s', (_, [fn, makeArguments, { innermost, ...options } = {}]) => {
  const compiled = withTuning(kernel(fn, options), { interleaveFactor: 1, innermost, verify: true });
  expect(outcome(compiled, makeArguments())).toEqual(outcome(fn, makeArguments()));
});

test("a load that stays on one side of a merged branch does not take the other side's product for its index", () => {
  const mix = (a, b, out) => {
    for (const i of parallel(a.length)) {
      let x = 0;
      if (i % 3 === 0) {
        x = a[i] * (a[i] * b[3 * i]);
        out[3 * i] = a[i] * b[i];
        out[3 * i] = ((out[3 * i] / 3) | 0) + x;
      } else {
        x = a[i] * a[i];
        out[3 * i] = a[i] * out[3 * i];
        out[3 * i] = ((out[3 * i] / 3) | 0) + x;
      }
    }
  };
  const makeArguments = () => [N, 3 * N, 3 * N].map((length) => new Uint8Array(length).fill(255));
  // Wasm traps on a stray load, where native code may get away with it.
  const compiled = withTuning(kernel(mix, { target: 'wasm' }), { interleaveFactor: 1, threading: 'never' });
  expect(outcome(compiled, makeArguments())).toEqual(outcome(mix, makeArguments()));
});

test('a wrapped sum that starts from a fraction cuts it off at the first step', () => {
  const wrapped = kernel((a, start) => {
    let sum = start;
    for (const i of parallel(a.length)) sum = (sum + a[i]) | 0;
    return sum;
  });
  // The first term is -5, and -4.5 becomes -4. Any other order would lose the 1.
  const terms = ramp(Int32Array);
  expect(wrapped(terms, 0.5)).toBe(terms.reduce((a, b) => a + b) + 1);
});

test('a real that rounds up to the length under fast32 is still checked', () => {
  const lookUp = kernel(
    (x, table, out) => {
      for (const i of parallel(x.length)) out[i] = table[Math.floor(Math.min(x[i] * 1.5, 255.9999999))];
    },
    { precision: 'fast32' },
  );
  expect(() => lookUp(Uint8Array.of(1, 200), new Int32Array(256), new Int32Array(2))).toThrow(RangeError);
});

test("a miss leaves none of an earlier launch's numbers in an output that would have been replaced", () => {
  const copy = kernel(
    (a, out) => {
      for (const i of parallel(out.length)) out[i] = a[i];
    },
    { target: 'wasm', threads: 1 },
  );
  copy(new Int32Array(N).fill(7), new Int32Array(N));
  const out = new Int32Array(N).fill(1);
  expect(() => copy(new Int32Array(3).fill(2), out)).toThrow(RangeError);
  expect(out).toEqual(new Int32Array(N).fill(1).fill(2, 0, 3));
});

test('a Math function that is called, and not inlined, may have nothing but constants', () => {
  const fill = (out) => {
    for (const i of parallel(N)) out[i] = Math.tan(1e300);
  };
  const out = new Float64Array(N);
  withTuning(kernel(fill), { alwaysCall: true, verify: true })(out);
  expect(out).toEqual(new Float64Array(N).fill(Math.tan(1e300)));
});
