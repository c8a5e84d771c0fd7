/**
 * AVX-512 F, VL, BW, DQ and CD. Masks are integers that live in the k registers. They are made and used through
 * builtins, so that the compiler folds a `select` into the instruction that computes its value.
 */
import { AVX2 } from './avx2.ts';
import { macro } from './hints.ts';
import { MASKS, PORTABLE, SCALAR_FLOATS, VECTOR_FLOATS, VECTORS } from './portable.ts';
import {
  asm,
  type Code,
  type CTarget,
  call,
  cast,
  forHalves,
  forKinds,
  operand,
  type Rule,
  type Rules,
} from './rules.ts';
import { avx512ShortRules } from './shorts.ts';
import { EXTENSIONS, sse4Rules } from './sse4.ts';
import type { Value } from './values.ts';
import { divisible, Encoding, extreme, memory, register, SUFFIX, X86_PRELUDE, x86Rules } from './x86.ts';

const x = new Encoding(64);

type Vector = (typeof VECTORS)[number];
type Mask = (typeof MASKS)[number];

const LANES = { i32x: 'd', f32x: 'ps', f64x: 'pd' } as const;
const MASK_MODE = { m32: 'hi', m64: 'qi' } as const;
const CURRENT_ROUNDING = 4;
/** The predicates of `vcmpps` and `vpcmpd`. Adding 4 gives the opposite, also for NaN. */
const PREDICATES: Readonly<Record<string, number>> = { eq: 0, lt: 1, le: 2, ne: 4, ltu: 1 };
const OPPOSITE = 4;

/** A mask that governs an instruction, which k0 cannot. */
function governing(mask: Code): string {
  return operand('Yk', mask);
}

function compare(op: string, [a, b]: readonly Value[], within: Code = '-1', flip = 0): string {
  const predicate = PREDICATES[op]! ^ flip;
  if (a!.kind === 'i32x')
    return call(`__builtin_ia32_${op === 'ltu' ? 'u' : ''}cmpd512_mask`, a!, b!, predicate, within);
  return call(`__builtin_ia32_cmp${LANES[a!.kind as Vector]}512_mask`, a!, b!, predicate, within, CURRENT_ROUNDING);
}

/** If `mask` is a comparison, the same or its opposite in the lanes of `within` alone. */
function compareWithin(mask: Value, within: Code, flip = 0): string | undefined {
  const { origin } = mask;
  return origin && origin.op in PREDICATES ? compare(origin.op, origin.args, within, flip) : undefined;
}

// biome-ignore format: one rule a line
function maskRules(kind: Mask): Rules {
  const k = (name: string, ...args: Code[]): string => call(`__builtin_ia32_k${name}${MASK_MODE[kind]}`, ...args);
  return {
    and: (a, b) => compareWithin(b, a) ?? compareWithin(a, b) ?? k('and', a, b),
    andnot: (a, b) => compareWithin(b, a, OPPOSITE) ?? k('andn', b, a),
    or: (a, b) => k('or', a, b),
    xor: (a, b) => k('xor', a, b),
    not: (a) => compareWithin(a, '-1', OPPOSITE) ?? k('not', a),
    any: (a) => `(!${k('ortestz', ...(a.from('or') ?? [a, a]))})`,
    all: (a) => k('ortestc', ...(a.from('or') ?? [a, a])),
    // After a cast, GCC 12 may spill the mask's own bits and reload all 32, with whatever lay in the rest.
    bitmask: (a) => asm('i32', `kmov${kind === 'm32' ? 'w' : 'b'} %1, %0`, '=r', operand('k', a)),
  };
}

/** Takes the sign from `p & q`, and all else from `p | q`. */
function mergeMaxima(kind: 'f32x' | 'f64x'): (p: Code, q: Code) => string {
  return (p, q) =>
    asm(kind, 'vpternlogd $0xd4, %3, %2, %0', '=v', operand('0', p), register(q), x.source(`${kind}_of(-0.0f)`));
}

/** Volatile, as are all accesses that only their mask makes safe: the compiler must not move them. */
function loadMasked(kind: Vector, mnemonic: string, bytes: number): Rule {
  return (address, mask) =>
    `({ ${kind} r; __asm__ volatile("${mnemonic} %1, %0%{%2%}%{z%}" : "=v"(r) : ${memory('m', bytes, address)}, ${governing(mask)}); r; })`;
}

function storeMasked(mnemonic: string, bytes: number): Rule {
  return (address, value, mask) =>
    `__asm__ volatile("${mnemonic} %1, %0%{%2%}" : ${memory('+m', bytes, address)} : ${register(value)}, ${governing(mask)})`;
}

/** Gathers and scatters clear their mask. */
function gather(kind: Vector, half?: 0 | 1): Rule {
  return (base, indices, scale, mask) => {
    const text = `vgatherd${SUFFIX[kind]} (%2,%${half === undefined ? '' : 't'}3,${scale}), %0%{%1%}`;
    const inputs = `"r"(${base}), ${divisible(half ? x.upper(indices) : indices)}`;
    return `({ ${kind} r = {0}; ${mask.kind} k = ${mask}; __asm__ volatile("${text}" : "+&v"(r), "+Yk"(k) : ${inputs} : "memory"); r; })`;
  };
}

function scatter(kind: Vector, half?: 0 | 1): Rule {
  return (base, indices, value, mask) => {
    const text = `vscatterd${SUFFIX[kind]} %3, (%1,%${half === undefined ? '2,4' : 't2,8'})%{%0%}`;
    const inputs = `"r"(${base}), ${divisible(half ? x.upper(indices) : indices)}, ${register(value)}`;
    return `({ ${mask.kind} k = ${mask}; __asm__ volatile("${text}" : "+Yk"(k) : ${inputs} : "memory"); })`;
  };
}

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forKinds(MASKS, maskRules),
  ...forKinds(VECTORS, (kind) => ({
    ...Object.fromEntries(Object.keys(PREDICATES).map((op): [string, Rule] => [op, (a, b) => compare(op, [a, b])])),
    select: (mask, a, b) => call('SELECT', LANES[kind], mask, a, b),
  })),
  ...forKinds(VECTOR_FLOATS, (kind) => ({
    max: extreme(x, kind, 'max', mergeMaxima(kind)),
    fma: (a, b, c) => call(`__builtin_ia32_vfmadd${SUFFIX[kind]}512_mask`, a, b, c, -1, CURRENT_ROUNDING),
    rsqrt: (a) => x.unary(kind, `rsqrt14${SUFFIX[kind]}`, a),
  })),
  ...forKinds(SCALAR_FLOATS, (kind) => ({ rsqrt: (a) => x.binary(kind, `rsqrt14${SUFFIX[kind]}`, a, a) })),
  'clz i32x': (a) => x.unary('i32x', 'plzcntd', a),

  ...forHalves('convertu i32x f64x', (half) => (a) => x.widen('f64x', 'cvtudq2pd', half, a)),
  'convertu i32x f32x': (a) => x.unary('f32x', 'cvtudq2ps', a),
  'convert m32 m64 0': (a) => cast('m64', a),
  'convert m32 m64 1': (a) => asm('m64', 'kshiftrw $8, %1, %0', '=k', operand('k', a)),
  'convert m64 m32': (low, high) => asm('m32', 'kunpckbw %1, %2, %0', '=k', operand('k', low), operand('k', high)),
  'splat bool m32': (a) => cast('m32', `-${a}`),
  'splat bool m64': (a) => cast('m64', `-${a}`),

  'store 1': (address, a) => `__asm__("vpmovdb %1, %0" : ${memory('=m', 16, address)} : ${register(a)})`,
  'store 2': (address, a) => `__asm__("vpmovdw %1, %0" : ${memory('=m', 32, address)} : ${register(a)})`,
  ...Object.fromEntries(Object.entries(EXTENSIONS).map(([element, [mnemonic, bytes]]) => [`load ${element} masked`, loadMasked('i32x', `v${mnemonic}`, 16 * bytes)])),
  'load i32 masked': loadMasked('i32x', 'vmovdqu32', 64),
  'load u32 masked': loadMasked('i32x', 'vmovdqu32', 64),
  'load f32 masked': loadMasked('f32x', 'vmovups', 64),
  'load f64 masked': loadMasked('f64x', 'vmovupd', 64),
  'store 1 masked': storeMasked('vpmovdb', 16),
  'store 2 masked': storeMasked('vpmovdw', 32),
  'store 4 masked': storeMasked('vmovups', 64),
  'store 8 masked': storeMasked('vmovupd', 64),
  ...forKinds(['i32x', 'f32x'], (kind) => ({ gather: gather(kind), scatter: scatter(kind) })),
  ...forHalves('gather f64x', (half) => gather('f64x', half)),
  ...forHalves('scatter f64x', (half) => scatter('f64x', half)),
};

export const AVX512: CTarget = {
  facts: {
    ...AVX2.facts,
    registerBytes: 64,
    registers: 32,
    maskRegisters: true,
    maskedBytes: 1,
    scatters: true,
    rsqrtBits: 14,
  },
  flags: [...AVX2.flags, '-mavx512f', '-mavx512vl', '-mavx512bw', '-mavx512dq', '-mavx512cd'],
  prelude: [
    ...X86_PRELUDE,
    macro('SELECT(lanes, mask, a, b)', {
      gcc: '__builtin_ia32_blendm##lanes##_512_mask(b, a, mask)',
      clang: '__builtin_ia32_select##lanes##_512(mask, a, b)',
    }),
  ],
  rules: { ...PORTABLE, ...x86Rules(x), ...sse4Rules(x, 'rndscale'), ...avx512ShortRules(x), ...RULES },
};
