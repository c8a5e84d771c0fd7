// Every operation of the IR, on scalars and on lanes, against the value that constant folding gives it.
import { int, literal } from '#dist/compiler/gang/writer';
import { roundToType } from '#dist/compiler/ir/ir';
import { isRounding, OPS, resultType } from '#dist/compiler/ir/ops';

// biome-ignore format: lists of numbers
const FLOATS = [
  0, -0, 1, -1, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999999999999994, 1 / 3, 255.5, -1e-7, 5e-324, 1e-40, -1e-45,
  2 ** 23 + 1, 2 ** 24 + 1, 2 ** 31 - 128, 2 ** 31 - 0.5, 2 ** 31, -(2 ** 31), 2 ** 32 + 3, 2 ** 52 - 0.5, -(2 ** 53),
  3.4e38, -1e39, 1e300, Number.MAX_VALUE, Infinity, -Infinity, NaN,
];
// biome-ignore format: lists of numbers
const INTEGERS = [
  0, 1, -1, 2, -2, 3, 7, -7, 31, 100, 127, 128, -128, 255, 256, 1023, 32767, 32768, -32769, 65535, 65536, 0xffffff,
  0x1000001, 0x1ffffff, 0x3fffffff, 0x7fffffc0, 0x7fffffff, -0x80000000, -0x7fffff7f, -129, 0x12345678, -0x12345678,
];
const EDGES = { bool: INTEGERS.map((n) => n & 1), i32: INTEGERS, f32: FLOATS.map(Math.fround), f64: FLOATS };
const SIDE = FLOATS.length;
const COUNT = SIDE ** 2;

/** Operands 0 and 1 go through every pair of values. */
function column(values, operand) {
  const place = [(k) => k, (k) => Math.floor(k / SIDE), (k) => 7 * k + Math.floor(k / SIDE)][operand];
  return Array.from({ length: COUNT }, (_, k) => values[place(k) % values.length]);
}

const SHIFT_COUNTS = Array.from({ length: 32 }, (_, count) => count);
const NEVER_PRINTED = ['round', 'toint32'];

const fitting = (a) => (Math.trunc(a) === (a | 0) ? a : undefined);

/** `(1 + e)(1 - e) - 1` is 0 unless the product is not rounded. */
function fusedCases(type) {
  const e = type === 'f32' ? 2 ** -20 : 2 ** -40;
  const operands = [[1 + e], [1 - e], [-1]].map((values) => ({ type, values }));
  const negated = [{ type, values: [-1 - e] }, ...operands.slice(1)];
  return [
    { name: 'fma', operands, type, fold: () => -e * e, make: (op, ...args) => op('fma', ...args) },
    { name: 'fms', operands: negated, type, fold: () => -e * e, make: (op, a, b, c) => op('fma', op('neg', a), b, c) },
    { name: 'unfused', operands, type, fold: () => 0, make: (op, a, b, c) => op('add', op('mul', a, b), c) },
  ];
}

/** An operand is `{ type, values? }`, or `{ type, constant }`, or `{ type, values, uniform }` for a scalar. */
function* singleOperations({ rounds, fma, rsqrtBits }) {
  for (const [name, { takes, gives, arity, fold }] of Object.entries(OPS)) {
    if (NEVER_PRINTED.includes(name) || (isRounding(name) && !rounds)) continue;
    for (const from of takes) {
      const plain = { type: from };
      const constants = (...numbers) => numbers.map((constant) => [plain, { type: from, constant }]);
      let lists = [new Array(arity).fill(plain)];
      let expected = (a, b, c) => fold(a, b, c, from);
      let same;
      if (name === 'fma') {
        if (fma) yield* fusedCases(from);
        continue;
      }
      if (name === 'rsqrt') {
        if (!rsqrtBits) continue;
        expected = (a) => 1 / Math.sqrt(a);
        same = (got, want) => Object.is(got, want) || Math.abs(got / want - 1) <= 2 ** -rsqrtBits;
      } else if (name === 'truncate') expected = fitting;
      else if (name === 'bits' || name.endsWith('word')) expected = (a) => (Number.isNaN(a) ? undefined : fold(a));
      else if (/^(quot|rem)/.test(name)) lists = constants(1, 7, 16, 2 ** 31 - 1);
      else if (name === 'min' || name === 'max') lists.push(...(from === 'i32' ? [] : constants(0, -0, 1, NaN)));
      else if (name === 'select') {
        const zero = { type: from, constant: 0 };
        const test = { type: 'bool' };
        lists = [
          [test, plain, plain],
          [test, plain, zero],
          [test, zero, plain],
          [{ ...test, uniform: true }, plain, plain],
        ];
      } else if (['shl', 'shr', 'sar'].includes(name)) {
        const count = { type: 'i32', values: SHIFT_COUNTS };
        lists = [[plain, count], [plain, { ...count, uniform: true }], ...constants(31)];
      }
      const stated = gives === 'stated' ? ['f32', 'f64'].filter((type) => type !== from) : [undefined];
      for (const operands of lists) {
        for (const to of stated) {
          const type = resultType(name, operands, to);
          yield { name, operands, type, same, fold: expected, make: (op, ...args) => op([name, type], ...args) };
        }
      }
    }
  }
}

/** What the rules fold into one instruction. */
function* combinations({ rounds }) {
  const [bool, i32] = [{ type: 'bool' }, { type: 'i32' }];
  for (const type of ['i32', 'f32', 'f64']) {
    for (const test of ['eq', 'ne', 'lt', 'le', ...(type === 'i32' ? ['ltu'] : [])]) {
      const { fold } = OPS[test];
      const common = { operands: [{ type }, { type }, bool], type: 'bool', lanesOnly: true };
      yield {
        ...common,
        name: `not ${test}`,
        fold: (a, b) => 1 - fold(a, b),
        make: (op, a, b) => op('not', op(test, a, b)),
      };
      yield {
        ...common,
        name: `and ${test}`,
        fold: (a, b, c) => c & fold(a, b),
        make: (op, a, b, c) => op('and', c, op(test, a, b)),
      };
      yield {
        ...common,
        name: `andnot ${test}`,
        fold: (a, b, c) => c & ~fold(a, b),
        make: (op, a, b, c) => op('andnot', c, op(test, a, b)),
      };
    }
  }
  const onLanes = { type: 'i32', lanesOnly: true };
  for (const type of rounds ? ['f32', 'f64'] : []) {
    for (const name of ['floor', 'ceil', 'trunc', 'nearest']) {
      const fold = (a) => fitting(OPS[name].fold(a));
      const make = (op, a) => op(['truncate', 'i32'], op(name, a));
      yield { ...onLanes, name: `truncate ${name}`, operands: [{ type }], fold, make };
    }
  }
  // Each factor lies just inside or just outside what a product of 16 bits takes.
  const factors = [
    ['and', 32767],
    ['and', 65535],
    ['shr', 17],
    ['shr', 16],
    ['sar', 16],
    ['sar', 15],
  ];
  for (const [cut, by] of factors) {
    const { fold } = OPS[cut];
    for (const other of [i32, ...[77, -32768, 32768].map((constant) => ({ type: 'i32', constant }))]) {
      const second = (b) => (other === i32 ? b & 255 : b);
      const make = (op, a, b) => op('mul', op(cut, a, int(by)), other === i32 ? op('and', b, int(255)) : b);
      yield {
        ...onLanes,
        name: `mul ${cut} ${by}`,
        operands: [i32, other],
        fold: (a, b) => Math.imul(fold(a, by), second(b)),
        make,
      };
    }
  }
  for (const count of [8, 12, 16]) {
    const make = (op, a) => op('and', op('shr', a, int(count)), int(255));
    yield { ...onLanes, name: `byte at ${count}`, operands: [i32], fold: (a) => (a >>> count) & 255, make };
  }
  for (const step of [i32, { type: 'i32', constant: 1 }]) {
    const make = (op, a, b, c) => op('select', c, op('add', a, b), a);
    yield { name: 'add if', operands: [i32, step, bool], type: 'i32', fold: (a, b, c) => (c ? a + b : a), make };
  }
}

export function checkOperations(checks) {
  const { w, lanes } = checks;
  const cases = [...singleOperations(checks.facts), ...combinations(checks.facts)];
  const inputs = new Map();
  const stored = (type) => (type === 'bool' ? 'i32' : type);

  function check({ name, operands, type, fold, make, same }, index, wide) {
    const columns = operands.map(({ type, constant, values = EDGES[type], uniform }, operand) => {
      const numbers = column(constant === undefined ? values : [constant], operand);
      return uniform ? numbers.map((_, k) => numbers[wide ? k - (k % w.lanes) : k]) : numbers;
    });
    const read = ({ type, constant, values, uniform }, operand) => {
      if (constant !== undefined) return literal(type, constant);
      const key = `${type} ${operand} ${values} ${uniform && wide}`;
      if (!inputs.has(key)) inputs.set(key, checks.input(stored(type), columns[operand]));
      const memory = inputs.get(key);
      if (wide && !uniform) {
        const loaded = checks.load(stored(type), memory, index);
        return type === 'bool' ? lanes.op('ne', loaded, int(0)) : loaded;
      }
      const loaded = w.evaluate(stored(type), { op: 'load', memory, offset: 0, args: [index] });
      return type === 'bool' ? w.test('ne', loaded, int(0)) : loaded;
    };
    const apply = (operation, ...args) => {
      const [op, to] = Array.isArray(operation) ? operation : [operation];
      if (!wide)
        return w.pure(
          to ??
            resultType(
              op,
              args.map(({ kind }) => ({ type: kind })),
            ),
          { op, args },
        );
      return op === 'andnot' ? lanes.without(...args) : lanes.apply(op, to, args);
    };
    const argsAt = (k) => columns.map((numbers) => numbers[k]);
    const expected = columns[0]
      .map((_, k) => fold(...argsAt(k)))
      .map((n) => (n === undefined ? n : roundToType(type, n)));
    const title = `${wide ? 'vector' : 'scalar'} ${name} ${JSON.stringify(operands.map(({ values, ...rest }) => rest))}`;
    const memory = checks.output(title, stored(type), expected, { start: 99, same, describe: argsAt });
    const result = make(apply, ...operands.map(read));
    const number = type === 'bool' ? (wide ? lanes : w).select(result, int(1), int(0)) : result;
    if (wide) checks.store(memory, index, number);
    else w.append({ op: 'store', memory, offset: 0, args: [index, number] });
  }

  for (const each of cases) {
    w.count(COUNT, w.lanes, (index) => check(each, index, true));
    if (!each.lanesOnly) w.count(COUNT, 1, (index) => check(each, index, false));
  }
}
