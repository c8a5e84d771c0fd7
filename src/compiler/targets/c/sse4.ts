/** SSSE3 to SSE4.2: blends, roundings, integer extremes, and loads that extend. */
import { isPowerOfTwo } from '../../ir/rules.ts';
import { and, selectWith, shuffle, VECTOR_FLOATS, VECTORS } from './portable.ts';
import { asm, at, type Code, type CTarget, cast, forKinds, operand, type Rule, type Rules } from './rules.ts';
import { SSE2 } from './sse2.ts';
import type { Value } from './values.ts';
import { Encoding, multiplyNarrow, ROUNDINGS, register, SUFFIX } from './x86.ts';

const x = new Encoding(16);

/** The instruction that loads each narrow element into a 32-bit lane, and the element's size. */
export const EXTENSIONS = {
  i8: ['pmovsxbd', 1],
  u8: ['pmovzxbd', 1],
  i16: ['pmovsxwd', 2],
  u16: ['pmovzxwd', 2],
} as const;

/** GCC would spend up to six shifts and additions on a constant. It keeps those that take at most two. */
function multiply(x: Encoding, a: Value, b: Value): string {
  const { constant } = b;
  const isCheap = constant === undefined || [-1, 0, 1].some((step) => isPowerOfTwo(constant + step));
  return isCheap ? `(${a} * ${b})` : x.binary('i32x', 'pmulld', a, b);
}

/** `(word >>> 8) & 255` and `(word >>> 16) & 255`. A pick with its top bit set gives 0. */
function innerByte(x: Encoding, a: Value, b: Value): string | undefined {
  const [word, count] = a.from('shr') ?? a.from('sar') ?? [];
  if (b.constant !== 255 || (count?.constant !== 8 && count?.constant !== 16)) return undefined;
  const picks = Array.from({ length: x.bytes / 4 }, (_, lane) => ~255 | (4 * (lane % 4) + count.constant! / 8));
  return x.binary('i32x', 'pshufb', word!, `(i32x){${picks.join(', ')}}`);
}

/** The instructions that later extensions keep. */
// biome-ignore format: one rule a line
export function sse4Rules(x: Encoding, round = 'round'): Rules {
  const rounding = (kind: 'f32x' | 'f64x') => ([op, mode]: [string, number]): [string, Rule] =>
    [op, (a) => x.unary(kind, `${round}${SUFFIX[kind]} $${mode},`, a)];
  const extension = ([element, [mnemonic, bytes]]: [string, readonly [string, number]]): [string, Rule] =>
    [`load ${element}`, (address) => x.load('i32x', mnemonic, (bytes * x.bytes) / 4, address)];
  return {
    ...forKinds(VECTOR_FLOATS, (kind) => Object.fromEntries(Object.entries(ROUNDINGS).map(rounding(kind)))),
    ...Object.fromEntries(Object.entries(EXTENSIONS).map(extension)),
    'mul i32x': (a, b) => multiplyNarrow(x, a, b) ?? multiply(x, a, b),
    'and i32x': (a, b) => innerByte(x, a, b) ?? and(a, b),
    'min i32x': (a, b) => x.binary('i32x', 'pminsd', a, b),
    'max i32x': (a, b) => x.binary('i32x', 'pmaxsd', a, b),
    'abs i32x': (a) => x.unary('i32x', 'pabsd', a),
  };
}

/** Within each 16 bytes of `a`, moves the low `bytes` of every lane to the front. */
export function lowBytes(x: Encoding, bytes: 1 | 2, a: Code): string {
  const source = (k: number): number => (k & ~15) + ((4 * Math.floor(k / bytes) + (k % bytes)) % 16);
  return shuffle(
    'u8x',
    cast('u8x', a),
    cast('u8x', a),
    Array.from({ length: x.bytes }, (_, k) => source(k)),
  );
}

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forKinds(VECTORS, (kind) => ({
    select: selectWith(kind, (mask, a, b) => asm(kind, `blendv${SUFFIX[kind]} %3, %2, %0`, '=v', operand('0', b), register(a), operand('Yz', mask))),
  })),
  'store 1': (address, a) => `${at('i32', address)} = ${cast('i32x', lowBytes(x, 1, a))}[0]`,
  'store 2': (address, a) => `${at('i64', address)} = ${cast('i64x', lowBytes(x, 2, a))}[0]`,
};

export const SSE4: CTarget = {
  facts: { ...SSE2.facts, rounds: true },
  flags: [...SSE2.flags, '-msse4.2', '-mpopcnt'],
  prelude: SSE2.prelude,
  rules: { ...SSE2.rules, ...sse4Rules(x), ...RULES },
};
