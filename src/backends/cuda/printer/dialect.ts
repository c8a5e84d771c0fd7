import {
  type ArrayRef,
  type Combine,
  type Constant,
  ELEMENT_BYTES,
  type Element,
  type MathCall,
  type Pure,
  type Type,
} from '../../../compiler/ir/ir.ts';
import type { PureOp } from '../../../compiler/ir/ops.ts';
import type { Dialect } from '../../gpu/lowering/body.ts';
import { doubleWords, hexWord, isOrdinary, singleBits } from '../../gpu/lowering/literals.ts';
import type { GpuLayout } from '../../gpu/lowering/program.ts';

/** Integers are unsigned, because their arithmetic has to wrap. */
const TYPES: Record<Type, string> = { bool: 'bool', i32: 'u32', f32: 'float', f64: 'double' };

// biome-ignore format: a short table
export const ELEMENT_TYPES: Record<Element, string> = {
  i8: 'signed char', u8: 'unsigned char', i16: 'short', u16: 'unsigned short', i32: 'u32', u32: 'u32', f32: 'float', f64: 'double',
};

/** `from` is the type of the operands, and `to` that of the result. */
type Spelling = (operands: [string, string, string], from: Type, to: Type) => string;

const signed = (operand: string, type: Type): string => (type === 'i32' ? `(int)${operand}` : operand);
const infix =
  (operator: string): Spelling =>
  ([a, b]) =>
    `${a} ${operator} ${b}`;
const ordering =
  (operator: string): Spelling =>
  ([a, b], type) =>
    `${signed(a, type)} ${operator} ${signed(b, type)}`;
const call =
  (name: string): Spelling =>
  (operands) =>
    `${name}(${operands.join(', ')})`;
const floatCall =
  (name: string): Spelling =>
  (operands, type, to) =>
    call(type === 'f32' ? `${name}f` : name)(operands, type, to);
const extreme =
  (name: string): Spelling =>
  ([a, b], type) =>
    type === 'i32' ? `${name}((int)${a}, (int)${b})` : `js_${name}(${a}, ${b})`;

/** `lowerOperations` has spelled out the rest. */
// biome-ignore format: one operation a line
const OPERATIONS: Record<Exclude<PureOp, 'round' | 'toint32'>, Spelling> = {
  add: infix('+'),
  sub: infix('-'),
  mul: infix('*'),
  div: infix('/'),
  neg: ([a]) => `-${a}`,
  abs: (operands, type, to) => (type === 'i32' ? `(int)${operands[0]} < 0 ? -${operands[0]} : ${operands[0]}` : floatCall('fabs')(operands, type, to)),
  min: extreme('min'),
  max: extreme('max'),
  lesser: ([a, b]) => `${a} < ${b} ? ${a} : ${b}`,
  greater: ([a, b]) => `${a} > ${b} ? ${a} : ${b}`,
  sqrt: floatCall('sqrt'),
  floor: floatCall('floor'),
  ceil: floatCall('ceil'),
  trunc: floatCall('trunc'),
  nearest: floatCall('rint'),
  fma: floatCall('fma'),
  rsqrt: floatCall('rsqrt'),
  mulhu: call('__umulhi'),
  quot: ([a, b]) => `(int)${a} / (int)divisor(${b})`,
  rem: ([a, b]) => `(int)${a} % (int)divisor(${b})`,
  quotu: ([a, b]) => `${a} / divisor(${b})`,
  remu: ([a, b]) => `${a} % divisor(${b})`,
  and: infix('&'),
  or: infix('|'),
  xor: infix('^'),
  not: ([a]) => `!${a}`,
  shl: infix('<<'),
  sar: ([a, b]) => `(int)${a} >> ${b}`,
  shr: infix('>>'),
  clz: call('__clz'),
  popcount: call('__popc'),
  accumulator: ([a]) => `${a} & 31u`,
  eq: infix('=='),
  ne: infix('!='),
  lt: ordering('<'),
  le: ordering('<='),
  ltu: infix('<'),
  select: ([condition, a, b]) => `${condition} ? ${a} : ${b}`,
  convert: ([a], from, to) => `(${TYPES[to]})${signed(a, from)}`,
  convertu: ([a], _, to) => `(${TYPES[to]})${a}`,
  truncate: ([a], from) => `__${TYPES[from]}2int_rz(${a})`,
  bits: call('__float_as_uint'),
  frombits: call('__uint_as_float'),
  highword: call('__double2hiint'),
  lowword: call('__double2loint'),
  fromwords: call('__hiloint2double'),
};

// biome-ignore format: a short table
const UPDATES: { readonly [C in Combine]?: readonly [atomic: string, operator: string] } = {
  add: ['atomicAdd', '+'], and: ['atomicAnd', '&'], or: ['atomicOr', '|'], xor: ['atomicXor', '^'],
};

function constant({ type, value }: Constant): string {
  if (type === 'bool') return String(value !== 0);
  if (type === 'i32') return value >= 0 ? `${value}u` : hexWord(value);
  if (isOrdinary(value)) {
    const literal = `${value.toExponential()}${type === 'f32' ? 'f' : ''}`;
    return value < 0 ? `(${literal})` : literal;
  }
  const { high, low } = doubleWords(value);
  return type === 'f32' ? `__uint_as_float(${singleBits(value)})` : `__hiloint2double(${high}, ${low})`;
}

function operation({ op, args, type }: Pure | MathCall, ...operands: string[]): string {
  if (op === 'math' || op === 'round' || op === 'toint32') throw new Error(`A ${op} reached the CUDA printer`);
  return OPERATIONS[op](operands as [string, string, string], args.at(-1)!.type, type);
}

/** NVRTC lets neighbouring elements share one address only if their indices are signed. */
function cell({ id, length }: ArrayRef, index: string, type: Type): string {
  const cast = type === 'f64' ? '(long long)' : length.greatest <= 2 ** 31 ? '(int)' : '';
  return `a${id}[${cast}${index}]`;
}

export function cudaDialect({ written, bindings }: GpuLayout): Dialect {
  const isConstant = (array: ArrayRef): boolean =>
    bindings.some((arrays) => arrays.includes(array) && !arrays.some((other) => written.has(other)));
  return {
    // C++ recommends that a compiler take 256 levels, and a block within an `if` counts as two.
    maxNesting: 120,
    forever: 'for (;;)',
    plainInteger: 'int',
    types: TYPES,
    constant,
    operation,
    define: (name, type, value) => `const ${type} ${name} = ${value};`,
    declare: (name, type) => `${type} ${name} = {};`,
    declareArray: ({ id, element, length }) => `${ELEMENT_TYPES[element]} a${id}[${Math.max(length.sample, 1)}];`,
    fill: ({ id, length }, value) => `for (int k = 0; k < ${length.sample}; k++) a${id}[k] = ${value};`,
    load: ({ array, args }, index) => {
      const place = cell(array, index, args[0]!.type);
      return isConstant(array) ? `__ldg(&${place})` : place;
    },
    store: ({ array, args }, index, value) => `${cell(array, index, args[0]!.type)} = ${value};`,
    update: ({ array, args, combine }, index, value) => {
      const [atomic, operator] = UPDATES[combine]!;
      const pointer = `(${ELEMENT_TYPES[array.element]}*)&${cell(array, index, args[0]!.type)}`;
      if (array.element === 'f32') return `add_float(${pointer}, ${value});`;
      return ELEMENT_BYTES[array.element] >= 4
        ? `${atomic}(${pointer}, ${value});`
        : `update_part(${pointer}, [=](u32 old) { return old ${operator} ${value}; });`;
    },
    claimRecord: 'const u32 record = claim_record(args);',
    report: (slot, type, value) => `args.reports[${slot}].${type === 'bool' ? 'i32' : type} = ${value};`,
    results: (fields) => `Results{${fields.join(', ')}}`,
  };
}
