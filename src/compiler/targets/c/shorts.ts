/** Lanes of 16 bits, in portable C and on AVX2 and AVX-512. */
import { isPowerOfTwo } from '../../ir/rules.ts';
import { and, andNot, or, selectWith, xor } from './portable.ts';
import { asm, at, call, cast, forHalves, forKinds, infix, operand, type Rule, type Rules } from './rules.ts';
import { type Encoding, memory, register } from './x86.ts';

const COMPARISONS = { eq: ['==', 0], lt: ['<', 1], le: ['<=', 2], ne: ['!=', 4] } as const;

function comparisons(ruleOf: (operator: string, predicate: number) => Rule): Rules {
  const entries = Object.entries(COMPARISONS);
  return Object.fromEntries(entries.map(([op, [operator, predicate]]) => [`${op} i16x`, ruleOf(operator, predicate)]));
}

function unsigned(operator: string): Rule {
  return (a, b) => cast('i16x', infix(operator)(cast('u16x', a), b));
}

export const PORTABLE_SHORTS: Rules = {
  ...forKinds(['i16x'], () => ({
    add: infix('+'),
    sub: infix('-'),
    neg: (a) => `(-${a})`,
    mul: infix('*'),
    and,
    or,
    xor,
    shl: unsigned('<<'),
    shr: unsigned('>>'),
    sar: infix('>>'),
  })),
  'splat i32 i16x': (a) => call('i16x_of', a),
  'load u16 i16x': (address) => at('i16x', address),
  'load i16 i16x': (address) => at('i16x', address),
  'store 2 i16x': (address, a) => `${at('i16x', address)} = ${a}`,
};

/** For targets without mask registers. */
export const VECTOR_MASKS_OF_SHORTS: Rules = {
  ...comparisons((operator) => (a, b) => cast('m16', infix(operator)(a, b))),
  ...forKinds(['m16'], () => ({ and, or, xor, not: (a) => `(~${a})`, andnot: andNot })),
};

// biome-ignore format: one rule a line
function shortRules(x: Encoding): Rules {
  return {
    ...PORTABLE_SHORTS,
    ...forKinds(['i16x'], () => ({
      mul: (a, b) => (isPowerOfTwo(b.constant) ? `(${a} * ${b})` : x.binary('i16x', 'pmullw', a, b)),
      min: (a, b) => x.binary('i16x', 'pminsw', a, b),
      max: (a, b) => x.binary('i16x', 'pmaxsw', a, b),
      abs: (a) => x.unary('i16x', 'pabsw', a),
    })),
    ...forHalves('convert i16x i32x', (half) => (a) => x.widen('i32x', 'pmovsxwd', half, a)),
    ...forHalves('convertu i16x i32x', (half) => (a) => x.widen('i32x', 'pmovzxwd', half, a)),
    'load u8 i16x': (address) => x.load('i16x', 'pmovzxbw', x.bytes / 2, address),
    'load i8 i16x': (address) => x.load('i16x', 'pmovsxbw', x.bytes / 2, address),
  };
}

// biome-ignore format: one rule a line
export function avx2ShortRules(x: Encoding): Rules {
  const packed = (mnemonic: string, a: string, b: string): string => x.unary('i32x', 'permq $0xd8,', x.binary('i32x', mnemonic, a, b));
  return {
    ...shortRules(x),
    ...VECTOR_MASKS_OF_SHORTS,
    'select i16x': selectWith('i16x', (mask, a, b) => asm('i16x', 'vpblendvb %3, %2, %1, %0', '=v', register(b), x.source(a), register(mask))),
    ...forHalves('convert m16 m32', (half) => (a) => x.widen('m32', 'pmovsxwd', half, a)),
    'convert m32 m16': (low, high) => packed('packssdw', `${low}`, `${high}`),
    'store 1 i16x': (address, a) => `__asm__("vmovdqu %x1, %0" : ${memory('=m', 16, address)} : ${register(packed('packuswb', and(a, '255'), 'i16x_of(0)'))})`,
  };
}

// biome-ignore format: one rule a line
export function avx512ShortRules(x: Encoding): Rules {
  const k = (name: string): Rule => (...args) => call(`__builtin_ia32_k${name}si`, ...args);
  return {
    ...shortRules(x),
    ...comparisons((_, predicate) => (a, b) => call('__builtin_ia32_cmpw512_mask', a, b, predicate, -1)),
    ...forKinds(['m16'], () => ({ and: k('and'), or: k('or'), xor: k('xor'), not: k('not'), andnot: (a, b) => call('__builtin_ia32_kandnsi', b, a) })),
    'select i16x': (mask, a, b) => call('SELECT', 'w', mask, a, b),
    'convert m16 m32 0': (a) => cast('m32', a),
    'convert m16 m32 1': (a) => asm('m32', 'kshiftrd $16, %1, %0', '=k', operand('k', a)),
    'convert m32 m16': (low, high) => asm('m16', 'kunpckwd %1, %2, %0', '=k', operand('k', low), operand('k', high)),
    'store 1 i16x': (address, a) => `__asm__("vpmovwb %1, %0" : ${memory('=m', 32, address)} : ${register(a)})`,
  };
}
