import {
  type ArrayRef,
  type Constant,
  ELEMENT_BYTES,
  elementType,
  type MathCall,
  type Pure,
  type Type,
  type Value,
} from '../../../compiler/ir/ir.ts';
import type { PureOp } from '../../../compiler/ir/ops.ts';
import type { Dialect } from '../../gpu/lowering/body.ts';
import { doubleWords, isOrdinary, singleBits } from '../../gpu/lowering/literals.ts';
import { extractElement, WGSL_TYPES } from './memory.ts';

/** `to` is the type of the result. */
type Spelling = (operands: [string, string, string], to: Type) => string;
type Spellings = { readonly [Op in PureOp]?: Spelling };

const infix =
  (operator: string): Spelling =>
  ([a, b]) =>
    `${a} ${operator} ${b}`;
const unsigned =
  (operator: string): Spelling =>
  ([a, b]) =>
    `i32(u32(${a}) ${operator} u32(${b}))`;
const call =
  (name: string): Spelling =>
  (operands) =>
    `${name}(${operands.join(', ')})`;
const choose: Spelling = ([condition, a, b]) => `select(${b}, ${a}, ${condition})`;

// biome-ignore format: a short table
const ARITHMETIC: Spellings = {
  add: infix('+'), sub: infix('-'), mul: infix('*'), neg: ([a]) => `-${a}`, abs: call('abs'),
  eq: infix('=='), ne: infix('!='), lt: infix('<'), le: infix('<='), select: choose,
};

/** By the type of the operands. */
// biome-ignore format: one operation a line
const OPERATIONS: Record<Type, Spellings> = {
  bool: { and: infix('&'), or: infix('|'), xor: infix('!='), not: ([a]) => `!${a}`, select: choose },
  i32: {
    ...ARITHMETIC,
    min: call('min'),
    max: call('max'),
    mulhu: ([a, b]) => `i32(wide_product(u32(${a}), u32(${b})).y)`,
    quot: infix('/'),
    rem: infix('%'),
    quotu: unsigned('/'),
    remu: unsigned('%'),
    and: infix('&'),
    or: infix('|'),
    xor: infix('^'),
    shl: ([a, b]) => `${a} << u32(${b})`,
    sar: ([a, b]) => `${a} >> u32(${b})`,
    shr: unsigned('>>'),
    clz: call('countLeadingZeros'),
    popcount: call('countOneBits'),
    accumulator: ([a]) => `${a} & 31`,
    ltu: ([a, b]) => `u32(${a}) < u32(${b})`,
    convert: ([a], to) => (to === 'f64' ? `f64_from_i32(${a})` : `f32(${a})`),
    convertu: ([a], to) => (to === 'f64' ? `f64_from_u32(u32(${a}))` : `f32(u32(${a}))`),
    frombits: call('bitcast<f32>'),
    fromwords: ([high, low]) => `vec2u(u32(${low}), u32(${high}))`,
  },
  f32: {
    ...ARITHMETIC,
    // A WGSL compiler may take it that no number is NaN, but it cannot see through the bits.
    eq: ([a, b]) => (a === b ? `!f32_is_nan(${a})` : `${a} == ${b}`),
    ne: ([a, b]) => (a === b ? `f32_is_nan(${a})` : `!(${a} == ${b})`),
    div: infix('/'),
    min: call('f32_min'),
    max: call('f32_max'),
    lesser: ([a, b]) => `select(${b}, ${a}, ${a} < ${b})`,
    greater: ([a, b]) => `select(${b}, ${a}, ${b} < ${a})`,
    sqrt: call('sqrt'),
    floor: call('floor'),
    ceil: call('ceil'),
    trunc: call('trunc'),
    nearest: call('round'),
    fma: call('f32_fma'),
    rsqrt: call('f32_rsqrt'),
    convert: call('f64_from_f32'),
    truncate: call('i32'),
    bits: call('bitcast<i32>'),
  },
  f64: {
    ...Object.fromEntries(
      ['add', 'sub', 'mul', 'div', 'neg', 'abs', 'min', 'max', 'floor', 'ceil', 'trunc', 'nearest', 'eq', 'lt', 'le'].map((op) => [op, call(`f64_${op}`)]),
    ),
    ne: ([a, b]) => `!f64_eq(${a}, ${b})`,
    lesser: ([a, b]) => `select(${b}, ${a}, f64_lt(${a}, ${b}))`,
    greater: ([a, b]) => `select(${b}, ${a}, f64_lt(${b}, ${a}))`,
    select: choose,
    // Only reals get these two, and they are owed no more than float32.
    sqrt: ([a]) => `f64_from_f32(sqrt(f64_to_f32(${a})))`,
    fma: ([a, b, c]) => `f64_add(f64_mul(${a}, ${b}), ${c})`,
    convert: call('f64_to_f32'),
    truncate: call('f64_to_i32'),
    highword: ([a]) => `i32(${a}.y)`,
    lowword: ([a]) => `i32(${a}.x)`,
  },
};

function constant({ type, value }: Constant): string {
  if (type === 'bool') return String(value !== 0);
  if (type === 'i32') return value >= 0 ? `${value}i` : `i32(${value})`;
  if (type === 'f32') {
    if (!isOrdinary(value)) return `f32_from_bits(${singleBits(value)})`;
    return value < 0 ? `(${value.toExponential()}f)` : `${value.toExponential()}f`;
  }
  const { high, low } = doubleWords(value);
  return `vec2u(${low}, ${high})`;
}

function operation(instr: Pure | MathCall, ...operands: string[]): string {
  const { type } = instr.args.at(-1)!;
  if (instr.op === 'math') {
    if (type === 'f32') return `math_${instr.fn}(${operands.join(', ')})`;
    if (instr.fn === 'fmod') return `f64_fmod(${operands.join(', ')})`;
    return `f64_from_f32(math_${instr.fn}(${operands.map((operand) => `f64_to_f32(${operand})`).join(', ')}))`;
  }
  const spell = OPERATIONS[type][instr.op];
  if (!spell) throw new Error(`A ${instr.op} of ${type} reached the WGSL printer`);
  return spell(operands as [string, string, string], instr.type);
}

function asIndex(index: string, { type }: Value): string {
  return type === 'f64' ? `f64_to_i32(${index})` : index;
}

/** A constant index past the end stands behind a check that fails, but WGSL would reject it. */
function localCell({ id, length }: ArrayRef, index: string, value: Value): string {
  const missed = value.op === 'const' && !(value.value >= 0 && value.value < length.sample);
  return `a${id}[${missed ? 0 : asIndex(index, value)}]`;
}

/** A local array keeps each element in a whole word. */
function asElement({ element }: ArrayRef, value: string): string {
  return ELEMENT_BYTES[element] < 4 ? extractElement(element, value, '0u') : value;
}

export const WGSL: Dialect = {
  // WGSL allows about 60 `if`s within each other. Mesa's lavapipe takes 80, and past that ignores their conditions. The
  // entry point and the functions that the body calls take their share.
  maxNesting: 32,
  forever: 'loop',
  plainInteger: 'i32',
  types: WGSL_TYPES,
  constant,
  operation,
  define: (name, type, value) => `let ${name}: ${type} = ${value};`,
  declare: (name, type) => `var ${name}: ${type};`,
  declareArray: ({ id, element, length }) =>
    `var a${id}: array<${WGSL_TYPES[elementType(element)]}, ${Math.max(length.sample, 1)}>;`,
  fill: (array, value) =>
    `for (var k = 0; k < ${array.length.sample}; k++) { a${array.id}[k] = ${asElement(array, value)}; }`,
  load: ({ array, args }, index) =>
    array.local ? localCell(array, index, args[0]!) : `load_a${array.id}(${asIndex(index, args[0]!)})`,
  store: ({ array, args }, index, value) =>
    array.local
      ? `${localCell(array, index, args[0]!)} = ${asElement(array, value)};`
      : `store_a${array.id}(${asIndex(index, args[0]!)}, ${value});`,
  update: ({ array, args, combine }, index, value) => `${combine}_a${array.id}(${asIndex(index, args[0]!)}, ${value});`,
  claimRecord: 'let record = claim_record();',
  report: (slot, type, value) => {
    const words = {
      bool: `vec2u(u32(${value}))`,
      i32: `vec2u(u32(${value}))`,
      f32: `vec2u(bitcast<u32>(${value}))`,
      f64: value,
    };
    return `report(${slot}, ${words[type]});`;
  },
  results: (fields) => `Results(${fields.join(', ')})`,
};
