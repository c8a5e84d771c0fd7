// biome-ignore-all lint/complexity/useMathMinMax: `lesser` and `greater` differ from them on NaN and -0
import { intrinsics } from '../math/intrinsics.ts';
import { type Combine, roundToType, type Type } from './ir.ts';

interface OpFacts {
  /** The types that the operands may have. All operands have the same one, except a `select`'s condition. */
  readonly takes: readonly Type[];
  /** The result's type: that of the operands, a fixed one, or one that the instruction states. */
  readonly gives: Type | 'same' | 'stated';
  readonly arity: number;
  readonly commutes?: true;
  /** The result before rounding to its type. Missing where targets may differ. */
  readonly fold?: (a: number, b: number, c: number, type: Type) => number;
  /** The same on doubles, as an operator or a function of JavaScript, for those that every launch evaluates. */
  readonly js?: string;
}

const FLOAT: readonly Type[] = ['f32', 'f64'];
const NUMBER: readonly Type[] = ['i32', 'f32', 'f64'];
const INT: readonly Type[] = ['i32'];
const BITS: readonly Type[] = ['i32', 'bool'];
const ANY: readonly Type[] = ['bool', 'i32', 'f32', 'f64'];

function roundHalfEven(x: number): number {
  const up = Math.round(x);
  return up - x === 0.5 && up % 2 !== 0 ? up - 1 : up;
}

/** The instructions without effects. `i32` arithmetic wraps; floats follow JavaScript. */
// biome-ignore format: one operation a line
export const OPS = {
  add: { takes: NUMBER, gives: 'same', arity: 2, commutes: true, fold: (a, b) => a + b, js: '+' },
  sub: { takes: NUMBER, gives: 'same', arity: 2, fold: (a, b) => a - b, js: '-' },
  mul: { takes: NUMBER, gives: 'same', arity: 2, commutes: true, fold: (a, b, _, t) => (t === 'i32' ? Math.imul(a, b) : a * b), js: '*' },
  /** The high word of the unsigned product. */
  mulhu: { takes: INT, gives: 'same', arity: 2, commutes: true, fold: (a, b) => Number((BigInt(a >>> 0) * BigInt(b >>> 0)) >> 32n) },
  neg: { takes: NUMBER, gives: 'same', arity: 1, fold: (a) => -a },
  abs: { takes: NUMBER, gives: 'same', arity: 1, fold: Math.abs },
  min: { takes: NUMBER, gives: 'same', arity: 2, commutes: true, fold: (a, b) => Math.min(a, b), js: 'Math.min' },
  max: { takes: NUMBER, gives: 'same', arity: 2, commutes: true, fold: (a, b) => Math.max(a, b), js: 'Math.max' },
  /** `a < b ? a : b` and `a > b ? a : b`, which x86 has as instructions. */
  lesser: { takes: FLOAT, gives: 'same', arity: 2, fold: (a, b) => (a < b ? a : b) },
  greater: { takes: FLOAT, gives: 'same', arity: 2, fold: (a, b) => (a > b ? a : b) },
  div: { takes: FLOAT, gives: 'same', arity: 2, fold: (a, b) => a / b, js: '/' },
  sqrt: { takes: FLOAT, gives: 'same', arity: 1, fold: Math.sqrt },
  floor: { takes: FLOAT, gives: 'same', arity: 1, fold: Math.floor },
  ceil: { takes: FLOAT, gives: 'same', arity: 1, fold: Math.ceil },
  trunc: { takes: FLOAT, gives: 'same', arity: 1, fold: Math.trunc },
  round: { takes: FLOAT, gives: 'same', arity: 1, fold: Math.round },
  nearest: { takes: FLOAT, gives: 'same', arity: 1, fold: roundHalfEven },
  /** `a * b + c` with one rounding. Only on targets with FMA. */
  fma: { takes: FLOAT, gives: 'same', arity: 3 },
  /** The target's estimate of `1 / sqrt(a)`. */
  rsqrt: { takes: FLOAT, gives: 'same', arity: 1 },
  /** Truncating division and its remainder, signed and unsigned. The divisor is positive, and on a CPU constant. */
  quot: { takes: INT, gives: 'same', arity: 2, fold: (a, b) => a / b },
  rem: { takes: INT, gives: 'same', arity: 2, fold: (a, b) => a % b },
  quotu: { takes: INT, gives: 'same', arity: 2, fold: (a, b) => (a >>> 0) / b },
  remu: { takes: INT, gives: 'same', arity: 2, fold: (a, b) => (a >>> 0) % b },
  and: { takes: BITS, gives: 'same', arity: 2, commutes: true, fold: (a, b) => a & b },
  or: { takes: BITS, gives: 'same', arity: 2, commutes: true, fold: (a, b) => a | b },
  xor: { takes: BITS, gives: 'same', arity: 2, commutes: true, fold: (a, b) => a ^ b },
  not: { takes: ['bool'], gives: 'same', arity: 1, fold: (a) => 1 - a },
  /** Shift counts are from 0 to 31. */
  shl: { takes: INT, gives: 'same', arity: 2, fold: (a, b) => a << b },
  sar: { takes: INT, gives: 'same', arity: 2, fold: (a, b) => a >> b },
  shr: { takes: INT, gives: 'same', arity: 2, fold: (a, b) => a >>> b },
  clz: { takes: INT, gives: 'same', arity: 1, fold: Math.clz32 },
  popcount: { takes: INT, gives: 'same', arity: 1, fold: (a) => (a >>> 0).toString(2).replaceAll('0', '').length },
  /** A loop's iteration number modulo 32. Gangs divide 32 and start on a multiple of their size, so none wraps. */
  accumulator: { takes: INT, gives: 'same', arity: 1, fold: (a) => a & 31 },
  eq: { takes: NUMBER, gives: 'bool', arity: 2, commutes: true, fold: (a, b) => +(a === b) },
  ne: { takes: NUMBER, gives: 'bool', arity: 2, commutes: true, fold: (a, b) => +(a !== b) },
  lt: { takes: NUMBER, gives: 'bool', arity: 2, fold: (a, b) => +(a < b) },
  le: { takes: NUMBER, gives: 'bool', arity: 2, fold: (a, b) => +(a <= b) },
  ltu: { takes: INT, gives: 'bool', arity: 2, fold: (a, b) => +(a >>> 0 < b >>> 0) },
  select: { takes: ANY, gives: 'same', arity: 3, fold: (c, a, b) => (c ? a : b) },
  /** To the nearest float, from a signed integer or another float; `convertu` from an unsigned integer. */
  convert: { takes: NUMBER, gives: 'stated', arity: 1, fold: (a) => a },
  convertu: { takes: INT, gives: 'stated', arity: 1, fold: (a) => a >>> 0 },
  /** JavaScript's `a | 0`. */
  toint32: { takes: FLOAT, gives: 'i32', arity: 1, fold: (a) => a },
  /** `a | 0` where the result fits; any value otherwise. */
  truncate: { takes: FLOAT, gives: 'i32', arity: 1, fold: (a) => a },
  bits: { takes: ['f32'], gives: 'i32', arity: 1, fold: intrinsics.bits32 },
  frombits: { takes: INT, gives: 'f32', arity: 1, fold: intrinsics.fromBits32 },
  highword: { takes: ['f64'], gives: 'i32', arity: 1, fold: intrinsics.highWord },
  lowword: { takes: ['f64'], gives: 'i32', arity: 1, fold: intrinsics.lowWord },
  fromwords: { takes: INT, gives: 'f64', arity: 2, fold: intrinsics.fromWords },
} as const satisfies Record<string, OpFacts>;

export type PureOp = keyof typeof OPS;

export function factsOf(op: PureOp): OpFacts {
  return OPS[op];
}

/** The result of an operation that has a `fold`. */
export function fold(op: PureOp, type: Type, [a = 0, b = 0, c = 0]: readonly number[]): number {
  return roundToType(type, factsOf(op).fold!(a, b, c, type));
}

export function isPureOp(op: string): op is PureOp {
  return Object.hasOwn(OPS, op);
}

export function resultType(op: PureOp, args: readonly { type: Type }[], stated?: Type): Type {
  const { gives } = OPS[op];
  return gives === 'same' ? args.at(-1)!.type : gives === 'stated' ? stated! : gives;
}

export function isRounding(op: string): op is 'floor' | 'ceil' | 'trunc' | 'round' | 'nearest' {
  return op === 'floor' || op === 'ceil' || op === 'trunc' || op === 'round' || op === 'nearest';
}

/** The value that leaves the other operand of `combine` unchanged. */
export function identityOf(combine: Combine, type: Type): number {
  switch (combine) {
    case 'add':
      return type === 'i32' ? 0 : -0;
    case 'mul':
      return 1;
    case 'and':
      return type === 'bool' ? 1 : -1;
    case 'or':
    case 'xor':
      return 0;
    case 'min':
      return type === 'i32' ? 2 ** 31 - 1 : Infinity;
    case 'max':
      return type === 'i32' ? -(2 ** 31) : -Infinity;
  }
}
