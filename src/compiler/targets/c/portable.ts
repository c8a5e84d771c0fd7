/** What C and its vector extension can say on every target. Masks are vectors of 0 and -1 here. */
import { at, type Code, call, cast, forKinds, infix, type Rule, type Rules } from './rules.ts';

export const SCALAR_FLOATS = ['f32', 'f64'] as const;
export const VECTOR_FLOATS = ['f32x', 'f64x'] as const;
export const VECTORS = ['i32x', ...VECTOR_FLOATS] as const;
export const MASKS = ['m32', 'm64'] as const;

export const and = infix('&');
export const or = infix('|');
export const xor = infix('^');

export function words(value: Code): string {
  return cast('i32x', value);
}

/** Lane `k` is lane `lanes[k]` of `a` and `b` laid end to end. `picks` is the integer vector with as many lanes. */
export function shuffle(picks: 'u8x' | 'i16x' | 'i32x' | 'i64x', a: Code, b: Code, lanes: readonly number[]): string {
  return call('SHUFFLE', picks, a, b, ...lanes);
}

/** An operation on the bits of floats. */
export function bitwise(kind: string, op: (a: Code, b: Code) => string, a: Code, b: Code): string {
  return cast(kind, op(words(a), words(b)));
}

export function andNot(a: Code, b: Code): string {
  return `(${a} & ~${b})`;
}

export function blendBits(kind: string, mask: Code, a: Code, b: Code): string {
  return cast(kind, or(and(mask, words(a)), andNot(words(b), mask)));
}

/** The cheaper forms of `select`, where a mask is a vector. `blend` is the general one. */
export function selectWith(kind: string, blend: (mask: Code, a: Code, b: Code) => string): Rule {
  return (mask, a, b) => {
    if (Object.is(b.constant, 0)) return cast(kind, and(words(a), mask));
    if (Object.is(a.constant, 0)) return cast(kind, andNot(words(b), mask));
    const [base, step] = (kind === 'i32x' && a.from('add')) || [];
    if (b.is(base)) return step!.constant === 1 ? `(${b} - ${mask})` : `(${b} + ${and(step!, mask)})`;
    return blend(mask, a, b);
  };
}

function reinterpret(from: string, to: string, value: Code): string {
  return `((union { ${from} from; ${to} to; }){${value}}).to`;
}

function unsigned(kind: 'i32' | 'i32x', operator: string): Rule {
  const type = `u${kind.slice(1)}`;
  return (a, b) => cast(kind, infix(operator)(cast(type, a), b.kind === 'i32x' ? cast(type, b) : cast('u32', b)));
}

function builtin(name: string, kind: 'f32' | 'f64'): Rule {
  return (...args) => call(`__builtin_${name}${kind === 'f32' ? 'f' : ''}`, ...args);
}

function comparisons(result: string): Rules {
  const compare =
    (operator: string): Rule =>
    (a, b) =>
      cast(result, infix(operator)(a, b));
  return { eq: compare('=='), ne: compare('!='), lt: compare('<'), le: compare('<=') };
}

/** The compiler has these as instructions wherever a target's facts allow them. */
// biome-ignore format: one rule a line
export const PORTABLE: Rules = {
  ...forKinds(['i32', ...SCALAR_FLOATS, ...VECTORS], () => ({
    add: infix('+'),
    sub: infix('-'),
    mul: infix('*'),
    neg: (a) => `(-${a})`,
  })),
  ...forKinds(['i32', ...SCALAR_FLOATS], () => ({ eq: infix('=='), ne: infix('!='), lt: infix('<'), le: infix('<=') })),
  ...forKinds(VECTORS, (kind) => comparisons(kind === 'f64x' ? 'm64' : 'm32')),
  ...forKinds(['bool', 'i32', 'i32x', ...MASKS], () => ({ and, or, xor })),
  ...forKinds(['i32', 'i32x'], (kind) => ({
    quot: infix('/'),
    rem: infix('%'),
    quotu: unsigned(kind, '/'),
    remu: unsigned(kind, '%'),
    shl: unsigned(kind, '<<'),
    shr: unsigned(kind, '>>'),
    sar: infix('>>'),
    strand: (a) => and(a, '31'),
  })),
  ...forKinds(SCALAR_FLOATS, (kind) => ({
    div: infix('/'),
    abs: builtin('fabs', kind),
    sqrt: builtin('sqrt', kind),
    floor: builtin('floor', kind),
    ceil: builtin('ceil', kind),
    trunc: builtin('trunc', kind),
    nearest: builtin('rint', kind),
    fma: builtin('fma', kind),
    lesser: (a, b) => `(${a} < ${b} ? ${a} : ${b})`,
    greater: (a, b) => `(${a} > ${b} ? ${a} : ${b})`,
  })),
  ...forKinds(VECTOR_FLOATS, (kind) => ({
    div: infix('/'),
    abs: (a) => bitwise(kind, andNot, a, `${kind}_of(-0.0f)`),
  })),
  ...forKinds(VECTORS, (kind) => ({ select: selectWith(kind, (mask, a, b) => blendBits(kind, mask, a, b)) })),
  ...forKinds(MASKS, () => ({ not: (a) => `(~${a})`, andnot: andNot })),

  'not bool': (a) => `(!${a})`,
  'abs i32': (a) => `(${a} < 0 ? -${a} : ${a})`,
  'min i32': (a, b) => `(${a} < ${b} ? ${a} : ${b})`,
  'max i32': (a, b) => `(${a} > ${b} ? ${a} : ${b})`,
  'clz i32': (a) => `(${a} ? __builtin_clz(${a}) : 32)`,
  'ctz i32': (a) => call('__builtin_ctz', a),
  'ltu i32': (a, b) => `((u32)${a} < (u32)${b})`,
  'ltu i32x': (a, b) => `((u32x)${a} < (u32x)${b})`,
  'bits f32': (a) => reinterpret('f32', 'i32', a),
  'frombits i32': (a) => reinterpret('i32', 'f32', a),
  'highword f64': (a) => `((i32)(${reinterpret('f64', 'i64', a)} >> 32))`,
  'lowword f64': (a) => cast('i32', reinterpret('f64', 'i64', a)),
  'fromwords i32': (high, low) => reinterpret('i64', 'f64', `(i64)${high} * 0x100000000 | (u32)${low}`),

  'convert i32 f32': (a) => cast('f32', a),
  'convert i32 f64': (a) => cast('f64', a),
  'convert f32 f64': (a) => cast('f64', a),
  'convert f64 f32': (a) => cast('f32', a),
  'convertu i32 f32': (a) => cast('f32', cast('u32', a)),
  'convertu i32 f64': (a) => cast('f64', cast('u32', a)),
  'convert i32x f32x': (a) => call('__builtin_convertvector', a, 'f32x'),
  'splat bool m32': (a) => `i32x_of(-${a})`,
  'splat bool m64': (a) => `i32x_of(-${a})`,
  'splat i32 i32x': (a) => call('i32x_of', a),
  'splat f32 f32x': (a) => call('f32x_of', a),
  'splat f64 f64x': (a) => call('f64x_of', a),

  'load i32': (address) => at('i32x', address),
  'load u32': (address) => at('i32x', address),
  'load f32': (address) => at('f32x', address),
  'load f64': (address) => at('f64x', address),
  'store 4': (address, value) => `${at(value.kind!, address)} = ${value}`,
  'store 8': (address, value) => `${at(value.kind!, address)} = ${value}`,
};
