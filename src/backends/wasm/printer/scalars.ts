import type { Kind, Operation } from '../../../compiler/gang/code.ts';
import { apply, applyAt, type Code, i32, i64 } from './binary.ts';
import type { Mnemonic } from './opcodes.ts';

// biome-ignore format: one family a line
const INTEGER_INSTRUCTIONS: Partial<Record<Operation, Mnemonic>> = {
  add: 'i32.add', sub: 'i32.sub', mul: 'i32.mul',
  // V8 multiplies in place of dividing by a constant.
  quot: 'i32.div_s', rem: 'i32.rem_s', quotu: 'i32.div_u', remu: 'i32.rem_u',
  and: 'i32.and', or: 'i32.or', xor: 'i32.xor', not: 'i32.eqz',
  shl: 'i32.shl', sar: 'i32.shr_s', shr: 'i32.shr_u', clz: 'i32.clz', ctz: 'i32.ctz', popcount: 'i32.popcnt',
  eq: 'i32.eq', ne: 'i32.ne', lt: 'i32.lt_s', le: 'i32.le_s', ltu: 'i32.lt_u',
  frombits: 'f32.reinterpret_i32',
};

// biome-ignore format: a short list
const FLOAT_OPERATIONS = [
  'add', 'sub', 'mul', 'div', 'neg', 'abs', 'sqrt', 'min', 'max', 'floor', 'ceil', 'trunc', 'nearest', 'eq', 'ne', 'lt', 'le',
] as const;

/** Whether Wasm has the operation under the same name, for every shape of float. */
export function isFloatInstruction(op: string): op is (typeof FLOAT_OPERATIONS)[number] {
  return (FLOAT_OPERATIONS as readonly string[]).includes(op);
}

/** An operation on scalars of kind `from` that gives one of kind `to`. Its operands may be read several times. */
export function scalarOperation(op: Operation, from: Kind, to: Kind, args: readonly Code[]): Code | undefined {
  return from === 'f32' || from === 'f64' ? onFloats(op, from, to, args) : onIntegers(op, to, args);
}

/** The low 32 bits of a float's whole part. V8 checks a conversion to 64 bits more cheaply than one to 32. */
export function truncate(from: 'f32' | 'f64', value: Code): Code {
  return apply('i32.wrap_i64', apply(`i64.trunc_sat_${from}_s`, value));
}

function onIntegers(op: Operation, to: Kind, args: readonly Code[]): Code | undefined {
  const [a, b] = args as [Code, Code];
  const float = to === 'f32' ? 'f32' : 'f64';
  switch (op) {
    case 'neg':
      return apply('i32.sub', i32(0), a);
    case 'abs':
      return apply('select', apply('i32.sub', i32(0), a), a, apply('i32.lt_s', a, i32(0)));
    case 'min':
      return apply('select', a, b, apply('i32.lt_s', a, b));
    case 'max':
      return apply('select', a, b, apply('i32.lt_s', b, a));
    case 'mulhu': {
      const product = apply('i64.mul', apply('i64.extend_i32_u', a), apply('i64.extend_i32_u', b));
      return apply('i32.wrap_i64', apply('i64.shr_u', product, i64(32)));
    }
    case 'andnot':
      return apply('i32.and', a, apply('i32.xor', b, i32(-1)));
    case 'accumulator':
      return apply('i32.and', a, i32(31));
    case 'convert':
      return apply(`${float}.convert_i32_s`, a);
    case 'convertu':
      return apply(`${float}.convert_i32_u`, a);
    case 'fromwords': {
      const high = apply('i64.shl', apply('i64.extend_i32_u', a), i64(32));
      return apply('f64.reinterpret_i64', apply('i64.or', high, apply('i64.extend_i32_u', b)));
    }
    default:
      return INTEGER_INSTRUCTIONS[op] && apply(INTEGER_INSTRUCTIONS[op], args);
  }
}

function onFloats(op: Operation, from: 'f32' | 'f64', to: Kind, args: readonly Code[]): Code | undefined {
  const [a, b] = args as [Code, Code];
  switch (op) {
    case 'lesser':
    case 'greater': {
      // V8 makes a branch of a `select` on floats, but one instruction of these.
      const shape = from === 'f32' ? 'f32x4' : 'f64x2';
      const splats = [b, a].map((value) => apply(`${shape}.splat`, value));
      return applyAt(`${shape}.extract_lane`, 0, apply(`${shape}.${op === 'lesser' ? 'pmin' : 'pmax'}`, splats));
    }
    case 'convert':
      return from === to ? a : apply(to === 'f32' ? 'f32.demote_f64' : 'f64.promote_f32', a);
    case 'truncate':
      return truncate(from, a);
    case 'bits':
      return apply('i32.reinterpret_f32', a);
    case 'highword':
      return apply('i32.wrap_i64', apply('i64.shr_u', apply('i64.reinterpret_f64', a), i64(32)));
    case 'lowword':
      return apply('i32.wrap_i64', apply('i64.reinterpret_f64', a));
    default:
      return isFloatInstruction(op) ? apply(`${from}.${op}`, args) : undefined;
  }
}
