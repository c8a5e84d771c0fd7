// Each nest must be tiled, or left alone, and give the bits of its own function at every edge of a tile.
import { kernel, parallel } from 'lanewise';
import { describe, expect, test } from 'vitest';
import { withTuning } from '#dist/entries/tuning';
import * as textbook from '../../bench/nests/textbook.js';
import { check, noise, optimisationsOf, TARGETS } from './support/optimised.js';

const fractions = (length, seed) => noise(Float64Array, length, seed).map((x) => x / 3e6);
const squares = (n) => () => [n, fractions(n * n, 1), fractions(n * n, 2), fractions(n * n, 3)];
const inRows =
  (m, n, dims, ...outputs) =>
  () => [m, n, dims, fractions(m * dims, 1), fractions(n * dims, 2), ...outputs.map((length) => fractions(length, 3))];
/** Blocks so small that these nests have several of each. */
const SMALL = { tileSizes: { interleaveFactor: 1, rows: 3, rowBlock: 12, depthBlock: 16 } };

test('a product is tiled by the model, and shared by threads in blocks', () => {
  check('tiled nests', textbook.product, [squares(67), squares(50)], { threads: 3 });
});

test.for([textbook.accumulate, textbook.clearAndAccumulate, textbook.minPlus])('%o is tiled', (fn) => {
  check('tiled nests', fn, [squares(41), squares(36)], SMALL);
});

test('operands in rows are packed, and what follows the sum runs once for each result', () => {
  check('tiled nests', textbook.dense, [inRows(26, 37, 40, 37, 26 * 37)], SMALL);
  check('tiled nests', textbook.nearest, [inRows(37, 26, 40, 37)], SMALL);
});

test('a fold of several loops is tiled', () => {
  const makeArguments = () => [
    7,
    18,
    19,
    fractions(18 * 21 * 21, 1),
    fractions(7 * 18 * 9, 2),
    new Float64Array(7 * 19 * 19),
  ];
  check('tiled nests', textbook.convolve, [makeArguments], SMALL);
});

test('the outlined loop of a Gram matrix becomes the fold', () => {
  const makeArguments = () => [600, 21, noise(Int8Array, 600 * 21), new Int32Array(21 * 21)];
  check('tiled nests', textbook.gram, [makeArguments], { threads: 2 });
});

test('a nest without a mark is tiled', () => {
  check('tiled nests', textbook.unmarked, [squares(41)], { ...SMALL, forceAfter: 0 });
});

test('a result that overlaps an operand keeps the order of the loops', () => {
  const inPlace = () => squares(41)().map((arg, k, args) => (k === 3 ? args[2] : arg));
  check('tiled nests', textbook.accumulate, [inPlace], { ...SMALL, gets: false });
});

test('a launch that fills no tile is not tiled', () => {
  expect(optimisationsOf(textbook.scores, inRows(2, 2, 500, 4)(), 'wasm')).not.toContain('tiled nests');
});

test('neighbouring cells of a reduced array are updated together', () => {
  const columnSums = (rows, columns, a, sums) => {
    for (const i of parallel(rows)) for (let j = 0; j < columns; j++) sums[j] += a[i * columns + j];
  };
  check('lanes in an inner loop', columnSums, [() => [50, 45, noise(Int16Array, 50 * 45), noise(Int32Array, 45)]], {
    threads: 2,
  });
});

test('a cell that the lanes of an outer loop share loses no update while an inner loop keeps it in a variable', () => {
  const sums = (m, n, depth, a, b, c, totals) => {
    for (let i = 0; i < m; i++) {
      for (let j = 0; j < n; j++) {
        for (let k = 0; k < depth; k++) {
          c[i * n + j] += a[i * depth + k] * b[j * depth + k];
          totals[j] += a[i * depth + k] ^ b[j * depth + k];
        }
      }
    }
  };
  const makeArguments = () => [...inRows(9, 9, 17, 81)(), new Int32Array(9)];
  check('tiled nests', sums, [makeArguments], { ...SMALL, forceAfter: 0 });
});

test('a result that is scaled first, a minimum by `if`, and sums that rows or lanes share are tiled', () => {
  const scaled = (n, a, b, c) => {
    for (const i of parallel(n)) {
      for (let j = 0; j < n; j++) c[i * n + j] *= 0.3;
      for (let k = 0; k < n; k++) for (let j = 0; j < n; j++) c[i * n + j] += 1.5 * a[i * n + k] * b[k * n + j];
    }
  };
  const least = (n, a, b, c) => {
    for (const i of parallel(n)) {
      for (let k = 0; k < n; k++) {
        for (let j = 0; j < n; j++)
          if (a[i * n + k] + b[k * n + j] < c[i * n + j]) c[i * n + j] = a[i * n + k] + b[k * n + j];
      }
    }
  };
  const cosines = (n, a, b, c) => {
    for (const i of parallel(n)) {
      for (let j = 0; j < n; j++) {
        let [both, left, right] = [0, 0, 0];
        for (let k = 0; k < n; k++) {
          const [x, y] = [a[i * n + k], b[j * n + k]];
          [both, left, right] = [both + x * y, left + x * x, right + y * y];
        }
        c[i * n + j] = both / Math.sqrt(left * right);
      }
    }
  };
  for (const fn of [scaled, least]) check('tiled nests', fn, [squares(41)], SMALL);
  // Wasm has too few registers for three sums.
  check('tiled nests', cosines, [squares(41)], { targets: TARGETS.filter((target) => target !== 'wasm') });
});

describe('irregular nests', () => {
  const dot = (n, a, i, b, j) => {
    let sum = 0;
    for (let k = 0; k < n; k++) sum += a[i * n + k] * b[j * n + k];
    return sum;
  };
  const mirrored = (n, a, _, c) => {
    for (const i of parallel(n)) for (let j = i; j < n; j++) c[i * n + j] = c[j * n + i] = dot(n, a, i, a, j);
  };
  const masked = (n, a, b, c) => {
    for (const i of parallel(n)) for (let j = 0; j < n; j++) c[i * n + j] = j > i ? -1 : dot(n, a, i, b, j);
  };
  const condensed = (n, a, b, c) => {
    let next = 0;
    for (let i = 0; i < n; i++) for (let j = i + 1; j < n; j++) c[next++] = dot(n, a, i, b, j);
    return next;
  };
  const totalled = (n, a, b) => {
    let total = 0;
    for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) total += Math.abs(dot(n, a, i, b, j));
    return total;
  };
  const triangularFactor = (n, a, b, c) => {
    for (const i of parallel(n))
      for (let k = 0; k <= i; k++) for (let j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
  };
  const rankUpdate = (n, a, _, c) => {
    for (const i of parallel(n)) {
      for (let j = 0; j <= i; j++) c[i * n + j] *= 0.3;
      for (let k = 0; k < n; k++) for (let j = 0; j <= i; j++) c[i * n + j] += a[i * n + k] * a[j * n + k];
    }
  };

  test.for([mirrored, masked, condensed, totalled, triangularFactor, rankUpdate])('%o has its core isolated', (fn) => {
    check('isolated cores', fn, [squares(41), squares(19), squares(1)], { ...SMALL, forceAfter: 0 });
  });

  test('the model isolates a triangle, and threads share its strips', () => {
    check('isolated cores', textbook.symmetric, [() => [70, 100, fractions(7000, 1), fractions(4900, 2)]], {
      threads: 3,
    });
  });

  test('half a Gram matrix is tiled', () => {
    const halfGram = (rows, n, x, c) => {
      for (const r of parallel(rows))
        for (let i = 0; i < n; i++) for (let j = i; j < n; j++) c[i * n + j] += x[r * n + i] * x[r * n + j];
    };
    const makeArguments = () => [300, 21, noise(Int8Array, 300 * 21), new Int32Array(21 * 21)];
    check('isolated cores', halfGram, [makeArguments], { ...SMALL, threads: 2 });
  });

  describe('rows that an index picks', () => {
    const picked = (n, a, b, c, rows) => {
      for (const i of parallel(n)) for (let j = 0; j < n; j++) c[i * n + j] = dot(n, a, rows[i], b, rows[j]);
    };
    const makeArguments = () => [...squares(41)(), Int32Array.from({ length: 41 }, (_, k) => (7 * k) % 41)];

    test('are tiled', () => {
      check('isolated cores', picked, [makeArguments], SMALL);
    });

    test.for(TARGETS)('fault on %s at the first result that needs a missing one', (target) => {
      const [args, expected] = [makeArguments(), makeArguments()];
      args[4][30] = 41;
      picked(...expected);
      expect(() => withTuning(kernel(picked, { target, threads: 1 }), SMALL)(...args)).toThrow(RangeError);
      expect(args[3].subarray(0, 30)).toEqual(expected[3].subarray(0, 30));
    });
  });

  test('a convolution that tests for the border is tiled', () => {
    const makeArguments = () => [
      7,
      18,
      19,
      fractions(18 * 19 * 19, 1),
      fractions(7 * 18 * 9, 2),
      new Float64Array(7 * 19 * 19),
    ];
    check('tiled nests', textbook.convolvePadded, [makeArguments], SMALL);
  });
});

test('a loop that changes its own pivot is split there', () => {
  const eliminate = (n, _, __, d) => {
    for (let k = 0; k < n; k++) for (let j = 0; j < n; j++) d[k * n + j] /= d[k * n + k];
  };
  const shortest = (n, _, __, d) => {
    for (let k = 0; k < n; k++) {
      for (let i = 0; i < n; i++)
        for (let j = 0; j < n; j++) d[i * n + j] = Math.min(d[i * n + j], d[i * n + k] + d[k * n + j]);
    }
  };
  for (const fn of [eliminate, shortest]) check('splits at pivots', fn, [squares(41), squares(1)], { forceAfter: 0 });
});

describe('explain says why a nest gets no tiles', () => {
  const n = 100;
  const leaving = (a, c) => {
    for (const i of parallel(n)) {
      for (let j = 0; j < n; j++) {
        let sum = 0;
        for (let k = 0; k < n; k++) sum += a[i * n + k] * a[j * n + k];
        if (sum > 1e9) break;
        c[i * n + j] = sum;
      }
    }
  };
  const inPlace = (a) => {
    for (const i of parallel(n)) {
      for (let j = 0; j < n; j++) {
        let sum = 0;
        for (let k = 0; k < n; k++) sum += a[i * n + k] * a[k * n + j];
        a[i * n + j] = sum;
      }
    }
  };
  const gathering = (a, c, order) => {
    for (const i of parallel(n)) {
      for (let j = 0; j < n; j++) {
        let sum = 0;
        for (let k = 0; k < n; k++) sum += a[i * n + k] * a[j * n + order[k]];
        c[i * n + j] = sum;
      }
    }
  };
  const sparse = (a, c) => {
    for (const i of parallel(n)) {
      for (let j = 0; j < n; j++) {
        if (c[i * n + j] === 0) continue;
        let sum = 0;
        for (let k = 0; k < n; k++) sum += a[i * n + k] * a[j * n + k];
        c[i * n + j] = sum;
      }
    }
  };
  const band = (a, c) => {
    for (const i of parallel(n - 5)) {
      for (let j = i; j < i + 5; j++) {
        let sum = 0;
        for (let k = 0; k < n; k++) sum += a[i * n + k] * a[j * n + k];
        c[i * n + j] = sum;
      }
    }
  };

  test.for([
    [leaving, 'can end early'],
    [inPlace, 'may store what it reads'],
    [gathering, 'has to be checked at each of its steps'],
    [sparse, 'because of a branch'],
    [band, 'neither a rectangle nor a triangle'],
  ])('%o', ([fn, cause]) => {
    const { remarks } = kernel(fn).explain(fractions(n * n, 1), fractions(n * n, 2), new Int32Array(n));
    expect(remarks.map(({ message }) => message).join('\n')).toContain(cause);
  });
});
