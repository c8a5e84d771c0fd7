import type { AnyNode } from 'acorn';
import type { Builder } from '../ir/builder.ts';
import type { Value } from '../ir/ir.ts';
import type { PureOp } from '../ir/ops.ts';
import { intrinsics } from '../math/intrinsics.ts';
import { type MathFunction, mathLibrary } from '../math/library.ts';
import { TYPED_ARRAY_TYPES, typedArrayPrototype } from '../typed-arrays.ts';
import { constantSize, elementsOf, lengthOf, moveToMemory, newArray, subarray } from './arrays.ts';
import { call } from './calls.ts';
import { constructArray } from './classes.ts';
import { selectOver, toBoolean, toNumber } from './conversions.ts';
import { checkBounds } from './faults.ts';
import { fieldsOf, setField, setFields } from './objects.ts';
import { equals, mathCall } from './operators.ts';
import { isArrayLike, keysOf, namedProperty, propertyKey, setProperty } from './properties.ts';
import { tableElement } from './tables.ts';
import type { Translator } from './translator.ts';
import { type ArrayType, boolean, type Deferred, known, number, UNDEFINED, type Val } from './values.ts';

/** Translates a call to a built-in function, or returns nothing if it cannot. */
type BuiltIn = (t: Translator, args: Val[], receiver: Val, site: AnyNode) => Val | undefined;

/** Missing arguments are NaN, as `undefined` would be. */
function numeric(build: (b: Builder, x: Value, y: Value, z: Value, t: Translator) => Value): BuiltIn {
  return (t, args) => {
    const [x, y, z] = [0, 1, 2].map((k) => toNumber(t, k < build.length - 1 ? (args[k] ?? UNDEFINED) : UNDEFINED));
    const result = build(t.b, x!, y!, z!, t);
    return result.type === 'bool' ? boolean(result) : number(t.b.convert('f64', result));
  };
}

/** `Number.isNaN` and its kin, which are false for anything but a number. */
function numberTest(holds: (b: Builder, x: Value) => Value): BuiltIn {
  return (t, [value = UNDEFINED]) =>
    boolean(selectOver(t, value, (option) => (option.kind === 'number' ? holds(t.b, option.ir) : t.b.bool(false))));
}

const int = (b: Builder, x: Value): Value => b.op('toint32', x);
const single = (b: Builder, x: Value): Value => b.convert('f32', x);
const nan = (b: Builder, x: Value): Value => b.op('ne', x, x);
const finite = (b: Builder, x: Value): Value => b.op('lt', b.op('abs', x), b.f64(Infinity));
const whole = (b: Builder, x: Value, limit: number): Value =>
  b.op('and', b.op('eq', b.op('trunc', x), x), b.op('le', b.op('abs', x), b.f64(limit)));
const mulAdd = (t: Translator, x: Value, y: Value, z: Value): Value =>
  t.env.hasFma ? t.b.op('fma', x, y, z) : t.b.op('add', t.b.op('mul', x, y), z);

const INSTRUCTIONS = ['abs', 'sqrt', 'floor', 'ceil', 'trunc', 'round'] as const satisfies PureOp[];
// biome-ignore format: a short list
const LIBRARY_FUNCTIONS = [
  'exp', 'expm1', 'log', 'log1p', 'log2', 'log10', 'sin', 'cos', 'tan', 'asin', 'acos', 'atan',
  'sinh', 'cosh', 'tanh', 'asinh', 'acosh', 'atanh', 'cbrt',
] as const satisfies MathFunction[];

function extreme(op: 'min' | 'max'): BuiltIn {
  return (t, args) =>
    args.length === 0
      ? t.number(Math[op]())
      : number(args.map((arg) => toNumber(t, arg)).reduce((x, y) => t.b.op(op, x, y)));
}

const hypot: BuiltIn = (t, args, _, site) => {
  const values = args.map((arg) => toNumber(t, arg));
  if (values.length < 2) return number(t.b.op('abs', values[0] ?? t.b.f64(0)));
  if (values.length === 2) return number(mathCall(t.b, 'hypot', ...values));
  return callLibrary(t, 'hypotOf', [newArray(t, site, Array, values.map(number))]);
};

export function callLibrary(t: Translator, name: keyof typeof mathLibrary, args: Val[]): Val {
  const outer = t.inLibrary;
  t.inLibrary = true;
  try {
    return call(t, t.fixed(mathLibrary[name] as object, name), t.fixed(mathLibrary, 'the math library'), args);
  } finally {
    t.inLibrary = outer;
  }
}

const sameValue: BuiltIn = (t, [x = UNDEFINED, y = UNDEFINED]) => {
  const { b } = t;
  const same = (p: Val, q: Val): Value => {
    if (p.kind !== 'number' || q.kind !== 'number') return equals(t, p, q, true);
    const sameSign = b.op('eq', b.op('div', b.f64(1), p.ir), b.op('div', b.f64(1), q.ir));
    return b.op('or', b.op('and', b.op('eq', p.ir, q.ir), sameSign), b.op('and', nan(b, p.ir), nan(b, q.ir)));
  };
  return boolean(selectOver(t, x, (p) => selectOver(t, y, (q) => same(p, q))));
};

function arrayTypeOf(value: Val): ArrayType | undefined {
  return [Array, ...TYPED_ARRAY_TYPES].find((type) => value.kind === 'host' && type === value.path.sample);
}

const arrayFrom: BuiltIn = (t, [source = UNDEFINED, change], receiver, site) => {
  const type = arrayTypeOf(receiver);
  if (!type) return undefined;
  const blanks = (): Val[] =>
    new Array(constantSize(t, toNumber(t, namedProperty(t, source, 'length')), 'The length')).fill(UNDEFINED);
  const elements = isArrayLike(source)
    ? elementsOf(t, source, 'the source')
    : blanks().map((_, k) => namedProperty(t, source, k));
  return newArray(
    t,
    site,
    type,
    change ? elements.map((element, k) => call(t, change, UNDEFINED, [element, t.number(k)])) : elements,
  );
};

const arrayOf: BuiltIn = (t, args, receiver, site) => {
  const type = arrayTypeOf(receiver);
  return type && newArray(t, site, type, args);
};

const pop: BuiltIn = (t, _, array) => {
  if (array.kind !== 'object' || array.arrayType !== Array) return undefined;
  const length = constantSize(t, lengthOf(t, array), 'The length of an array that grows and shrinks');
  const last = namedProperty(t, array, length - 1);
  const kept = [...fieldsOf(t, array)].filter(([key]) => key !== length - 1);
  setFields(t, array, new Map(kept).set('length', t.number(Math.max(length - 1, 0))));
  return last;
};

/** Also what tsx's `__name` and compiled class fields call. */
const defineProperty: BuiltIn = (t, [target, key, descriptor]) => {
  if (target?.kind === 'closure' && key && known(key)?.value === 'name') return target;
  if (target?.kind !== 'object' || !key || descriptor?.kind !== 'object' || !fieldsOf(t, descriptor).has('value'))
    return undefined;
  setField(t, target, propertyKey(t, key)!, namedProperty(t, descriptor, 'value'));
  return target;
};

const assign: BuiltIn = (t, [target = UNDEFINED, ...sources]) => {
  for (const source of sources) {
    for (const key of keysOf(t, source, 'the source'))
      setProperty(t, target, t.literal(String(key)), namedProperty(t, source, key), 'the target');
  }
  return target;
};

function listing(entry: (t: Translator, object: Val, key: PropertyKey, site: AnyNode) => Val): BuiltIn {
  return (t, [object = UNDEFINED], _, site) =>
    newArray(
      t,
      site,
      Array,
      keysOf(t, object, 'the object').map((key) => entry(t, object, key, site)),
    );
}

const charCodeAt: BuiltIn = (t, [index = t.number(0)], receiver) => {
  const text = known(receiver)?.value;
  if (typeof text !== 'string') return undefined;
  const place = toNumber(t, index);
  checkBounds(t, 'the string', place, t.b.f64(text.length));
  return tableElement(
    t,
    t.env.inputs.fixed(
      text.split('').map((letter) => letter.charCodeAt(0)),
      'a string',
    ),
    place,
  );
};

/** A call whose result only an error needs. */
export function deferredCall(callee: Val, receiver: Val, args: Val[]): Deferred {
  const build = ([fn, owner, ...values]: unknown[]): unknown => Reflect.apply(fn as () => unknown, owner, values);
  return { kind: 'deferred', typeName: 'string', inputs: [callee, receiver, ...args], build };
}

function onStrings(fn: (...args: never[]) => unknown): [unknown, BuiltIn] {
  const translate: BuiltIn = (t, args, receiver) => {
    const constants = [receiver, ...args].map(known);
    if (constants.includes(undefined)) return deferredCall(t.fixed(fn, fn.name), receiver, args);
    const [owner, ...values] = constants.map((constant) => constant!.value);
    return t.literal(Reflect.apply(fn, owner, values));
  };
  return [fn, (t, args, receiver, site) => t.flow.cases(receiver, (option) => translate(t, args, option, site)!)];
}

const typedArrayConstructor: Float64ArrayConstructor = Object.getPrototypeOf(Float64Array);

// biome-ignore format: one function a line
export const BUILT_INS = new Map<unknown, BuiltIn>([
  ...INSTRUCTIONS.map((op) => [Math[op], numeric((b, x) => b.op(op, x))] as const),
  ...LIBRARY_FUNCTIONS.map((fn) => [Math[fn], numeric((b, x) => mathCall(b, fn, x))] as const),
  [Math.pow, numeric((b, x, y) => mathCall(b, 'pow', x, y))],
  [Math.atan2, numeric((b, y, x) => mathCall(b, 'atan2', y, x))],
  [Math.hypot, hypot],
  [Math.min, extreme('min')],
  [Math.max, extreme('max')],
  [Math.sign, numeric((b, x) => b.op('select', b.op('lt', x, b.f64(0)), b.f64(-1), b.op('select', b.op('lt', b.f64(0), x), b.f64(1), x)))],
  [Math.fround, numeric(single)],
  [Math.imul, numeric((b, x, y) => b.op('mul', int(b, x), int(b, y)))],
  [Math.clz32, numeric((b, x) => b.op('clz', int(b, x)))],
  [Math.random, (t) => t.refuse('Math.random() would give each run, and each thread count, another answer', "Use random(seed, index) from 'lanewise'.")],
  [Number, (t, [value = t.number(0)]) => number(toNumber(t, value))],
  [Boolean, (t, [value = UNDEFINED]) => boolean(toBoolean(t, value))],
  [Number.isNaN, numberTest(nan)],
  [Number.isFinite, numberTest(finite)],
  [Number.isInteger, numberTest((b, x) => whole(b, x, Number.MAX_VALUE))],
  [Number.isSafeInteger, numberTest((b, x) => whole(b, x, Number.MAX_SAFE_INTEGER))],
  // biome-ignore lint/suspicious/noGlobalIsNan: users call it
  [globalThis.isNaN, numeric(nan)],
  // biome-ignore lint/suspicious/noGlobalIsFinite: users call it
  [globalThis.isFinite, numeric(finite)],
  [Object.is, sameValue],
  [Object.freeze, (_, [object]) => object],
  [Object.defineProperty, defineProperty],
  [Object.assign, assign],
  [Object.keys, listing((t, _, key) => t.literal(String(key)))],
  [Object.values, listing(namedProperty)],
  [Array, (t, args, _, site) => constructArray(t, Array, args, site)],
  [Array.isArray, (t, [value = UNDEFINED]) => boolean(selectOver(t, value, (option) => t.b.bool(isPlainArray(option))))],
  [ArrayBuffer.isView, (t, [value = UNDEFINED]) => boolean(selectOver(t, value, (option) => t.b.bool(isArrayLike(option) && !isPlainArray(option))))],
  [Array.from, arrayFrom],
  [Array.of, arrayOf],
  [Array.prototype.pop, pop],
  [typedArrayConstructor.from, arrayFrom],
  [typedArrayConstructor.of, arrayOf],
  [typedArrayPrototype.subarray, (t, [begin, end], receiver) => t.flow.cases(receiver, (array) => subarrayOf(t, array, begin, end))],
  [Function.prototype.call, (t, [receiver = UNDEFINED, ...args], fn, site) => call(t, fn, receiver, args, site)],
  [Function.prototype.apply, (t, [receiver = UNDEFINED, args], fn, site) => call(t, fn, receiver, args ? elementsOf(t, args, 'the arguments') : [], site)],
  [String.prototype.charCodeAt, charCodeAt],
  ...[String, Number.prototype.toFixed, Number.prototype.toString].map(onStrings),
  ...(['toLowerCase', 'toUpperCase', 'startsWith', 'endsWith', 'includes', 'indexOf', 'charAt', 'slice'] as const).map((name) => onStrings(String.prototype[name])),
  [intrinsics.highWord, numeric((b, x) => b.op('highword', x))],
  [intrinsics.lowWord, numeric((b, x) => b.op('lowword', x))],
  [intrinsics.fromWords, numeric((b, high, low) => b.op('fromwords', int(b, high), int(b, low)))],
  [intrinsics.bits32, numeric((b, x) => b.op('bits', single(b, x)))],
  [intrinsics.fromBits32, numeric((b, x) => b.op('frombits', int(b, x)))],
  [intrinsics.mulAdd, numeric((_, x, y, z, t) => mulAdd(t, x, y, z))],
  [intrinsics.mulAdd32, numeric((b, x, y, z, t) => mulAdd(t, single(b, x), single(b, y), single(b, z)))],
  [intrinsics.productError, (t, ...rest) => (t.env.hasFma ? numeric((b, x, y) => b.op('fma', x, y, b.op('neg', b.op('mul', x, y))))(t, ...rest) : undefined)],
]);

function isPlainArray(value: Val): boolean {
  if (value.kind === 'row') return Array.isArray((value.table.sample as unknown[])[0]);
  if (value.kind === 'host') return Array.isArray(value.path.sample);
  return (value.kind === 'view' ? value.type : value.kind === 'object' && value.arrayType) === Array;
}

function subarrayOf(t: Translator, array: Val, begin: Val | undefined, end: Val | undefined): Val {
  if (array.kind === 'object') moveToMemory(t, array);
  if (array.kind !== 'view') t.refuse('subarray() is not available on the rows of a table', 'Index the row directly.');
  return subarray(t, array, begin, end);
}
