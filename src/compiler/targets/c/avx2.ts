/** AVX2 with FMA: registers of 32 bytes, gathers, and masks on loads and stores of 4 and 8 bytes. */
import { PORTABLE, selectWith, VECTOR_FLOATS, VECTORS } from './portable.ts';
import { asm, at, type Code, type CTarget, call, cast, forHalves, forKinds, type Rule, type Rules } from './rules.ts';
import { avx2ShortRules } from './shorts.ts';
import { rulesBeforeAvx512 } from './sse2.ts';
import { lowBytes, SSE4, sse4Rules } from './sse4.ts';
import { Encoding, memory, register, SUFFIX, X86_PRELUDE, x86Rules } from './x86.ts';

const x = new Encoding(32);

type Vector = (typeof VECTORS)[number];

/** Volatile, as are all accesses that only their mask makes safe: the compiler must not move them. */
function loadMasked(kind: Vector): Rule {
  return (address, mask) =>
    `({ ${kind} r; __asm__ volatile("vmaskmov${SUFFIX[kind]} %1, %2, %0" : "=v"(r) : ${memory('m', 32, address)}, ${register(mask)}); r; })`;
}

function storeMasked(suffix: string): Rule {
  return (address, value, mask) =>
    `__asm__ volatile("vmaskmov${suffix} %1, %2, %0" : ${memory('+m', 32, address)} : ${register(value)}, ${register(mask)})`;
}

/** The instruction clears its mask, and needs three different registers. */
function gather(kind: Vector, half?: 0 | 1): Rule {
  return (base, indices, scale, mask) => {
    const text = `vgatherd${SUFFIX[kind]} %1, (%2,%${half === undefined ? '' : 'x'}3,${scale}), %0`;
    const inputs = `"r"(${base}), ${register(half ? x.upper(indices) : indices)}`;
    return `({ ${kind} r = {0}; i32x k = ${mask}; __asm__ volatile("${text}" : "+&v"(r), "+&v"(k) : ${inputs} : "memory"); r; })`;
  };
}

/** The first and third quarter of `a`, then the others. */
function evenQuartersFirst(a: Code): string {
  return x.unary('i32x', 'permq $0xd8,', a);
}

function storeBytes(address: Code, a: Code): string {
  const joined = x.binary('i64x', 'permd', '(i32x){0, 4}', lowBytes(x, 1, a));
  return `${at('i64', address)} = ${joined}[0]`;
}

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forKinds(VECTORS, (kind) => ({
    select: selectWith(kind, (mask, a, b) => asm(kind, `vblendv${SUFFIX[kind]} %3, %2, %1, %0`, '=v', register(b), x.source(a), register(mask))),
  })),
  ...forKinds(VECTOR_FLOATS, (kind) => ({ fma: (a, b, c) => call('FMA', SUFFIX[kind], a, b, c) })),
  ...forHalves('convert m32 m64', (half) => (a) => x.widen('m64', 'pmovsxdq', half, a)),
  'convert m64 m32': (low, high) => evenQuartersFirst(x.binary('m32', 'shufps $0x88,', low, high)),
  'store 1': storeBytes,
  'store 2': (address, a) => `__asm__("vmovdqu %x1, %0" : ${memory('=m', 16, address)} : ${register(evenQuartersFirst(cast('i32x', lowBytes(x, 2, a))))})`,
  'load i32 masked': loadMasked('i32x'),
  'load u32 masked': loadMasked('i32x'),
  'load f32 masked': loadMasked('f32x'),
  'load f64 masked': loadMasked('f64x'),
  'store 4 masked': storeMasked('ps'),
  'store 8 masked': storeMasked('pd'),
  'gather i32x': gather('i32x'),
  'gather f32x': gather('f32x'),
  ...forHalves('gather f64x', (half) => gather('f64x', half)),
};

export const AVX2: CTarget = {
  facts: { ...SSE4.facts, registerBytes: 32, maskedBytes: 4, shorts: true, gathers: true, fma: true, gatherCost: 3 },
  flags: [...SSE4.flags, '-mavx2', '-mfma', '-mbmi', '-mbmi2'],
  prelude: [...X86_PRELUDE, '#define FMA(suffix, a, b, c) __builtin_ia32_vfmadd##suffix##256(a, b, c)'],
  rules: { ...PORTABLE, ...x86Rules(x), ...rulesBeforeAvx512(x), ...sse4Rules(x), ...avx2ShortRules(x), ...RULES },
};
