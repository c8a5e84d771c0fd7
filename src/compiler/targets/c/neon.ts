/** AArch64's Advanced SIMD. Its `fmin` and `fmax` treat NaN and -0 as JavaScript does. */
import { and, MASKS, PORTABLE, SCALAR_FLOATS, selectWith, shuffle, VECTOR_FLOATS, VECTORS, words } from './portable.ts';
import {
  asm,
  at,
  type Code,
  type CTarget,
  cast,
  forHalves,
  forKinds,
  operand,
  type Rule,
  type Rules,
} from './rules.ts';
import { PORTABLE_SHORTS, VECTOR_MASKS_OF_SHORTS } from './shorts.ts';
import type { Value } from './values.ts';

type Shaped = 'f32' | 'f64' | 'i16x' | (typeof VECTORS)[number];

/** How an instruction names operand `k`. */
const REGISTER: Record<Shaped, (k: number) => string> = {
  f32: (k) => `%s${k}`,
  f64: (k) => `%d${k}`,
  i16x: (k) => `%${k}.8h`,
  i32x: (k) => `%${k}.4s`,
  f32x: (k) => `%${k}.4s`,
  f64x: (k) => `%${k}.2d`,
};

const ROUNDINGS: Readonly<Record<string, string>> = { floor: 'm', ceil: 'p', trunc: 'z', nearest: 'n' };

function simd(type: string, text: string, ...inputs: Code[]): string {
  return asm(type, text, '=w', ...inputs.map((input) => operand('w', input)));
}

/** An instruction that also reads its result's register, which starts as `first`. The other inputs start at `%2`. */
function updating(type: string, text: string, first: Code, ...others: Code[]): string {
  return asm(type, text, '=w', operand('0', first), ...others.map((input) => operand('w', input)));
}

/** An instruction whose operands all have one shape. */
function lanewise(kind: Shaped, mnemonic: string): (...args: Code[]) => string {
  return (...args) => simd(kind, `${mnemonic} ${[kind, ...args].map((_, k) => REGISTER[kind](k)).join(', ')}`, ...args);
}

function blend(kind: string, mask: Code, a: Code, b: Code): string {
  return cast(kind, updating('i32x', 'bif %0.16b, %2.16b, %3.16b', words(a), b, mask));
}

function fma(kind: 'f32x' | 'f64x'): Rule {
  const operands = [0, 2, 3].map(REGISTER[kind]).join(', ');
  return (a, b, c) => {
    const [negated] = a.from('neg') ?? [];
    return updating(kind, `${negated ? 'fmls' : 'fmla'} ${operands}`, c, negated ?? a, b);
  };
}

function widen(type: string, mnemonic: string, half: 0 | 1, a: Code): string {
  return simd(type, half ? `${mnemonic}2 %0.2d, %1.4s` : `${mnemonic} %0.2d, %1.2s`, a);
}

function widenShorts(mnemonic: string, half: 0 | 1, a: Code): string {
  return simd('i32x', half ? `${mnemonic}2 %0.4s, %1.8h` : `${mnemonic} %0.4s, %1.4h`, a);
}

function lowWords(low: Code, high: Code): string {
  return shuffle('i32x', words(low), words(high), [0, 2, 4, 6]);
}

/** The first two lanes of `mask` after `mnemonic` has combined its neighbours, which is quicker than across all four. */
function pairs(mnemonic: string, mask: Code): string {
  return `${simd('i64x', `${mnemonic} %0.4s, %1.4s, %1.4s`, mask)}[0]`;
}

/** One instruction rounds and converts. */
function toIntegers(kind: 'f32x' | 'f64x', a: Value): string {
  const mode = ROUNDINGS[a.origin?.op ?? ''];
  return words(lanewise(kind, `fcvt${mode ?? 'z'}s`)(mode ? a.origin!.args[0]! : a));
}

function loadBytes(extend: string): Rule {
  return (address) => simd('i32x', `${extend} %0.8h, %1.8b\\n${extend} %0.4s, %0.4h`, at('f32', address));
}

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forKinds([...SCALAR_FLOATS, ...VECTOR_FLOATS], (kind) => ({ min: lanewise(kind, 'fmin'), max: lanewise(kind, 'fmax') })),
  ...forKinds(VECTOR_FLOATS, (kind) => ({
    abs: lanewise(kind, 'fabs'),
    sqrt: lanewise(kind, 'fsqrt'),
    ...Object.fromEntries(Object.entries(ROUNDINGS).map(([op, mode]) => [op, lanewise(kind, `frint${mode}`)])),
    fma: fma(kind),
    lesser: (a, b) => blend(kind, `${a} < ${b}`, a, b),
    greater: (a, b) => blend(kind, `${a} > ${b}`, a, b),
  })),
  ...forKinds(VECTORS, (kind) => ({ select: selectWith(kind, (mask, a, b) => blend(kind, mask, a, b)) })),
  ...forKinds(MASKS, (kind) => ({
    any: (a) => `(${pairs('umaxp', a)} != 0)`,
    all: (a) => `(${pairs('uminp', a)} == -1)`,
    bitmask: (a) => `${simd('i32x', 'addv %s0, %1.4s', and(a, kind === 'm32' ? '(i32x){1, 2, 4, 8}' : '(i32x){1, 0, 2, 0}'))}[0]`,
  })),
  'min i32x': lanewise('i32x', 'smin'),
  'max i32x': lanewise('i32x', 'smax'),
  'abs i32x': lanewise('i32x', 'abs'),
  'clz i32x': lanewise('i32x', 'clz'),

  ...forHalves('convert f32x f64x', (half) => (a) => widen('f64x', 'fcvtl', half, a)),
  ...forHalves('convert i32x f64x', (half) => (a) => lanewise('f64x', 'scvtf')(widen('i64x', 'sxtl', half, a))),
  ...forHalves('convertu i32x f64x', (half) => (a) => lanewise('f64x', 'ucvtf')(widen('i64x', 'uxtl', half, a))),
  ...forHalves('convert m32 m64', (half) => (a) => widen('m64', 'sxtl', half, a)),
  'convertu i32x f32x': lanewise('f32x', 'ucvtf'),
  'convert f64x f32x': (low, high) => updating('f32x', 'fcvtn2 %0.4s, %2.2d', simd('f32x', 'fcvtn %0.2s, %1.2d', low), high),
  'convert m64 m32': lowWords,
  // A cast would be undefined for the numbers that do not fit.
  'truncate f64x i32x': (low, high) => lowWords(toIntegers('f64x', low), toIntegers('f64x', high)),
  'truncate f32x i32x': (a) => toIntegers('f32x', a),
  'truncate f32 i32': (a) => asm('i32', 'fcvtzs %w0, %s1', '=r', operand('w', a)),
  'truncate f64 i32': (a) => asm('i32', 'fcvtzs %w0, %d1', '=r', operand('w', a)),

  // Narrow elements travel as the bits of a float, which loads and stores reach in a vector register.
  'load i8': loadBytes('sxtl'),
  'load u8': loadBytes('uxtl'),
  'load i16': (address) => simd('i32x', 'sxtl %0.4s, %1.4h', at('f64', address)),
  'load u16': (address) => simd('i32x', 'uxtl %0.4s, %1.4h', at('f64', address)),
  'store 1': (address, a) => `${at('f32', address)} = ${simd('f32', 'xtn %0.4h, %1.4s\\nxtn %0.8b, %0.8h', a)}`,
  'store 2': (address, a) => `${at('f64', address)} = ${simd('f64', 'xtn %0.4h, %1.4s', a)}`,
};

// biome-ignore format: one rule a line
const SHORT_RULES: Rules = {
  ...PORTABLE_SHORTS,
  ...VECTOR_MASKS_OF_SHORTS,
  'min i16x': lanewise('i16x', 'smin'),
  'max i16x': lanewise('i16x', 'smax'),
  'abs i16x': lanewise('i16x', 'abs'),
  'select i16x': (mask, a, b) => blend('i16x', mask, a, b),
  ...forHalves('convert i16x i32x', (half) => (a) => widenShorts('sxtl', half, a)),
  ...forHalves('convertu i16x i32x', (half) => (a) => widenShorts('uxtl', half, a)),
  ...forHalves('convert m16 m32', (half) => (a) => widenShorts('sxtl', half, a)),
  'convert m32 m16': (low, high) => simd('m16', 'uzp1 %0.8h, %1.8h, %2.8h', low, high),
  'load i8 i16x': (address) => simd('i16x', 'sxtl %0.8h, %1.8b', at('f64', address)),
  'load u8 i16x': (address) => simd('i16x', 'uxtl %0.8h, %1.8b', at('f64', address)),
  'store 1 i16x': (address, a) => `${at('f64', address)} = ${simd('f64', 'xtn %0.8b, %1.8h', a)}`,
};

export const NEON: CTarget = {
  facts: {
    registerBytes: 16,
    registers: 32,
    branchesDiverge: true,
    maskRegisters: false,
    maskedBytes: Infinity,
    shorts: true,
    gathers: false,
    scatters: false,
    rounds: true,
    fma: true,
    rsqrtBits: 0,
    gatherCost: 2,
  },
  // Advanced SIMD is part of the base architecture.
  flags: [],
  prelude: [],
  rules: { ...PORTABLE, ...RULES, ...SHORT_RULES },
};
