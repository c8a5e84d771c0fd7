// Loops over bytes, small tables and rows must get their instructions, and still give the answer of their own function.
import { parallel } from 'lanewise';
import { describe, test } from 'vitest';
import { descriptors, hex, lines, mismatches, pitch, quarterTurn, smooth } from '../../bench/loops/fields.js';
import { dot8, matvec, sad, transpose } from '../../bench/loops/layouts.js';
import { cpuTargets } from '../../tools/fuzz/search.js';
import { check, N, noise, targetsWith } from './support/optimised.js';

const bytes = (length, seed) => noise(Uint8Array, length, seed);
const fractions = (length, seed) => noise(Float64Array, length, seed).map((x) => x / 3e6);
/** Rows with wide steps, narrow ones and a rest, then with one register exactly, and then with less. */
const withLengths = (make) => [256 + 64 + 21, 64, 13].map((length) => () => make(length));

describe('8-bit lanes', () => {
  const onBytes = (fn, calls, options) => check('8-bit lanes', fn, calls, options);

  test('sum absolute differences', () => {
    const calls = withLengths((size) => [5, size, bytes(5 * size, 1), bytes(size, 2), new Int32Array(5)]);
    onBytes(sad, calls, { targets: cpuTargets() });
  });

  test('count, and leave out what the last register shares with the one before', () => {
    const bases = (length, seed) => bytes(length, seed).map((byte) => byte & 3);
    onBytes(
      mismatches,
      withLengths((size) => [5, size, bases(5 * size, 1), bases(size, 2), new Int32Array(5)]),
    );
    onBytes(lines, [() => [5000, bytes(5000).map((byte) => byte % 12)]]);
  });

  test('saturate, average, shift and choose', () => {
    const mix = (a, b, sum, difference, mean, upper) => {
      for (const i of parallel(a.length)) {
        sum[i] = a[i] + b[i];
        difference[i] = Math.max(a[i] - 40, 0) ^ (b[i] << 3);
        mean[i] = ((a[i] + b[i]) >> 1) - ((a[i] + b[i] + 1) >> 1) + (a[i] >> 5);
        upper[i] = a[i] >= 97 && a[i] <= 122 ? a[i] - 32 : Math.abs(a[i] - b[i]);
      }
    };
    const outputs = (n) => [new Uint8ClampedArray(n), new Uint8Array(n), new Int8Array(n), new Uint8Array(n)];
    onBytes(
      mix,
      withLengths((n) => [bytes(n, 1), bytes(n, 2), ...outputs(n)]),
      { targets: cpuTargets() },
    );
  });

  test('compare signed bytes', () => {
    const lesser = (a, b, out) => {
      for (const i of parallel(a.length)) out[i] = a[i] < b[i] ? Math.max(a[i], -5) : b[i];
    };
    onBytes(
      lesser,
      withLengths((n) => [noise(Int8Array, n, 1), noise(Int8Array, n, 2), new Int8Array(n)]),
    );
  });

  test('leave a comparison alone that needs a ninth bit', () => {
    const carry = (a, b, out) => {
      for (const i of parallel(a.length)) out[i] = a[i] + b[i] > 200 ? 1 : 0;
    };
    onBytes(carry, [() => [bytes(N, 1), bytes(N, 2), new Uint8Array(N)]], { gets: false });
  });
});

describe('dot products', () => {
  const options = { targets: targetsWith('int16Lanes') };
  const inRows = (Type) =>
    withLengths((size) => [5, size, noise(Type, 5 * size), noise(Type, size, 2), new Int32Array(5)]);

  test('sum products of bytes, and squares of their differences', () => {
    check('dot products', dot8, inRows(Int8Array), options);
    check('dot products', descriptors, inRows(Uint8Array), options);
  });

  test('wrap as the sum does, also where both factors are -32768', () => {
    const calls = withLengths((length) => [
      3,
      length,
      noise(Int16Array, length + 3).fill(-32768, 4, 12),
      new Int32Array(3),
    ]);
    check('dot products', pitch, calls, options);
  });

  test('leave a product alone that is also stored', () => {
    const both = (a, b, out) => {
      let sum = 0;
      for (const i of parallel(a.length)) {
        out[i] = a[i] * b[i];
        sum += a[i] * b[i];
      }
      return sum;
    };
    const makeArguments = () => [noise(Int8Array, 5000), noise(Int8Array, 5000, 2), new Int32Array(5000)];
    check('dot products', both, [makeArguments], { ...options, gets: false });
  });
});

describe('small tables', () => {
  const lookUp = (codes, table, out) => {
    for (const i of parallel(codes.length)) out[i] = table[codes[i]];
  };
  const withTable = (Type, size) => () => [bytes(1000).map((code) => code % size), noise(Type, size), new Type(1000)];

  test('of bytes are shuffled', () => {
    const targets = targetsWith('shufflesBytes');
    check('tables of bytes', hex, [() => [N, bytes(N), bytes(16, 2), new Uint8Array(2 * N)]], { targets });
    check('tables of bytes', lookUp, [withTable(Int8Array, 27)], { targets });
  });

  test.for([Float32Array, Float64Array, Int16Array])('of %o are permuted, and a longer one is gathered', (Type) => {
    check('permutations', lookUp, [withTable(Type, 13), withTable(Type, 200)], { targets: targetsWith('permutes') });
  });

  test('keep their bounds check', () => {
    const tested = (codes, table, out) => {
      for (const i of parallel(codes.length)) out[i] = table[codes[i] & 15] ?? -1;
    };
    const makeArguments = () => [bytes(1000), noise(Int32Array, 10), new Int32Array(1000)];
    check('permutations', tested, [makeArguments], { targets: targetsWith('permutes'), interleaveFactor: 1 });
  });

  test('a change of scale is permuted where its lanes lie close, and gathered where not', () => {
    const stretch = (step, a, out) => {
      for (const i of parallel(out.length)) out[i] = a[(i * step) >> 4];
    };
    const calls = [15, 29, 100, 0].map((step) => () => [
      step,
      noise(Float32Array, (((N - 1) * step) >> 4) + 1),
      new Float32Array(N),
    ]);
    check('permutations', stretch, calls, { targets: targetsWith('permutes') });
  });
});

describe('rows that are transposed in registers', () => {
  const SHAPES = [
    [37, 43],
    [32, 16],
    [3, 50],
  ];
  const inSquares = (fn, make, options) =>
    check(
      'squares of rows',
      fn,
      SHAPES.map((shape) => () => make(...shape)),
      options,
    );

  test('keep the order of each sum', () => {
    inSquares(matvec, (m, n) => [m, n, fractions(m * n, 1), fractions(n, 2), new Float64Array(m)], {
      targets: cpuTargets(),
    });
  });

  test('are stored', () => {
    inSquares(transpose, (m, n) => [m, n, noise(Float32Array, m * n), new Float32Array(m * n)], {
      targets: cpuTargets(),
    });
    inSquares(quarterTurn, (m, n) => [m, n, noise(Int16Array, m * n), new Int16Array(m * n)]);
    inSquares(smooth, (m, n) => [m, n, fractions(m * n), new Float64Array(m * n)]);
  });

  test('are changed in place', () => {
    const scan = (rows, columns, a) => {
      for (const i of parallel(rows)) {
        let sum = 0;
        for (let k = 0; k < columns; k++) a[i * columns + k] = sum += a[i * columns + k];
      }
    };
    inSquares(scan, (m, n) => [m, n, fractions(m * n)]);
  });

  test('are left alone where a trip reads what an earlier one stored', () => {
    const echo = (rows, columns, a) => {
      for (const i of parallel(rows))
        for (let k = 3; k < columns; k++) a[i * columns + k] += 0.5 * a[i * columns + k - 3];
    };
    inSquares(echo, (m, n) => [m, n, fractions(m * n)], { gets: false, interleaveFactor: 1 });
  });
});

describe.for([
  [Int8Array, Int8Array],
  [Uint8Array, Int8Array],
  [Int8Array, Uint8Array],
  [Uint8Array, Uint8Array],
])('bytes of %o and %o', ([Rows, Query]) => {
  const targets = targetsWith('multipliesBytes');
  const calls = withLengths((size) => [5, size, noise(Rows, 5 * size, 1), noise(Query, size, 2), new Int32Array(5)]);

  test.skipIf(targets.length === 0)('are multiplied as such on a CPU with VNNI', () => {
    check('products of bytes', dot8, calls, { targets });
    check('products of bytes', descriptors, calls, { targets, gets: Rows === Query });
  });
});

describe.for([Float32Array, Float64Array, Int32Array])('neighbours in a %o', (Type) => {
  const taps = (a, out) => {
    for (const i of parallel(out.length)) out[i] = a[i + 2] - 2 * a[i] + a[i + 7] * a[i + 1] - a[i + 15];
  };
  const targets = targetsWith('shiftsLanes');

  test.skipIf(targets.length === 0)('are shuffled out of one row', () => {
    check(
      'shifted loads',
      taps,
      withLengths((n) => [noise(Type, n + 15), new Float64Array(n)]),
      { targets, interleaveFactor: 2 },
    );
  });
});
