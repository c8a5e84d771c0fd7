/** What every x86-64 CPU has. */
import { and, andNot, blendBits, MASKS, PORTABLE, shuffle, VECTOR_FLOATS, words, xor } from './portable.ts';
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
  withLocals,
} from './rules.ts';
import { Encoding, multiplyNarrow, register, SUFFIX, X86_PRELUDE, x86Rules } from './x86.ts';

const x = new Encoding(16);

function toFloats(a: Code): string {
  return `__builtin_convertvector(${a}, f32x)`;
}

function shiftedDown(a: Code, count: number): string {
  return words(`((u32x)${a} >> ${count})`);
}

/** The count is in the exponent of the nearest float, once a cleared bit keeps that from rounding up. */
function leadingZeros(x: Encoding, a: Code): string {
  const signAndExponent = shiftedDown(toFloats(andNot(a, shiftedDown(a, 8))), 23);
  return x.binary('i32x', 'pminsw', x.binary('i32x', 'psubusw', 'i32x_of(158)', signAndExponent), 'i32x_of(32)');
}

/** Hides a comparison from GCC, which would turn an `and` with it into a slower blend. */
function opaque(mask: string): string {
  return asm('i32x', '', '=v', operand('0', mask));
}

/** Stand-ins for instructions that came with AVX-512. */
// biome-ignore format: one rule a line
export function rulesBeforeAvx512(x: Encoding): Rules {
  return {
    ...forKinds(MASKS, (kind) => {
      const bitmask = (a: Code): string => asm('i32', `${x.prefix}movmsk${SUFFIX[kind]} %1, %0`, '=r', register(a));
      const full = 2 ** (x.bytes / (kind === 'm64' ? 8 : 4)) - 1;
      return { bitmask, any: (a) => `(${bitmask(a)} != 0)`, all: (a) => `(${bitmask(a)} == ${full})` };
    }),
    ...forKinds(VECTOR_FLOATS, (kind) => {
      const compare = (predicate: string): Rule => (a, b) => words(x.binary(kind, `cmp${predicate}${SUFFIX[kind]}`, a, b));
      return { eq: compare('eq'), ne: compare('neq'), lt: compare('lt'), le: compare('le') };
    }),
    'eq i32x': (a, b) => opaque(`${a} == ${b}`),
    'ne i32x': (a, b) => `(~${opaque(`${a} == ${b}`)})`,
    'lt i32x': (a, b) => opaque(`${a} < ${b}`),
    'le i32x': (a, b) => `(~${opaque(`${b} < ${a}`)})`,
    'ltu i32x': (a, b) => opaque(`(u32x)${a} < (u32x)${b}`),
    ...forHalves('convertu i32x f64x', (half) => (a) => `(${x.widen('f64x', 'cvtdq2pd', half, xor(a, '~0x7fffffff'))} + 0x1p31)`),
    'convertu i32x f32x': (a) => `(${toFloats(shiftedDown(a, 16))} * 0x1p16f + ${toFloats(and(a, '0xffff'))})`,
    'clz i32x': (a) => leadingZeros(x, a),
  };
}

/** Spreads narrow elements to the top of each lane, and shifts them down. */
function loadNarrow(bytes: 1 | 2, lanes: 'i32x' | 'u32x', address: Code): string {
  const doubled = (mnemonic: string): string => x.binary('i32x', mnemonic, 'n', 'n');
  const loaded = words(bytes === 1 ? `(i32x){${at('i32', address)}}` : `(i64x){${at('i64', address)}}`);
  const pairs = bytes === 1 ? withLocals('i32x', { n: loaded }, doubled('punpcklbw')) : loaded;
  return words(`(${cast(lanes, withLocals('i32x', { n: pairs }, doubled('punpcklwd')))} >> ${32 - 8 * bytes})`);
}

function pack(mnemonic: string, a: Code): string {
  return asm('i32x', `${mnemonic} %0, %0`, '=v', operand('0', a));
}

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forHalves('convert m32 m64', (half) => (a) => shuffle('i32x', a, a, half ? [2, 2, 3, 3] : [0, 0, 1, 1])),
  'convert m64 m32': (low, high) => x.binary('m32', 'shufps $0x88,', low, high),
  'mul i32x': (a, b) => multiplyNarrow(x, a, b) ?? `(${a} * ${b})`,
  'min i32x': (a, b) => blendBits('i32x', `(${a} < ${b})`, a, b),
  'max i32x': (a, b) => blendBits('i32x', `(${a} > ${b})`, a, b),
  'abs i32x': (a) => `((${a} ^ (${a} >> 31)) - (${a} >> 31))`,
  'load i8': (address) => loadNarrow(1, 'i32x', address),
  'load u8': (address) => loadNarrow(1, 'u32x', address),
  'load i16': (address) => loadNarrow(2, 'i32x', address),
  'load u16': (address) => loadNarrow(2, 'u32x', address),
  'store 1': (address, a) => `${at('i32', address)} = ${pack('packuswb', pack('packssdw', and(a, '255')))}[0]`,
  'store 2': (address, a) => `${at('i64', address)} = ${cast('i64x', pack('packssdw', `(i32x)((u32x)${a} << 16) >> 16`))}[0]`,
};

export const SSE2: CTarget = {
  facts: {
    registerBytes: 16,
    registers: 16,
    branchesDiverge: true,
    maskRegisters: false,
    maskedBytes: Infinity,
    gathers: false,
    scatters: false,
    rounds: false,
    fma: false,
    rsqrtBits: 0,
    gatherCost: 3,
  },
  flags: ['-march=x86-64'],
  prelude: X86_PRELUDE,
  rules: { ...PORTABLE, ...x86Rules(x), ...rulesBeforeAvx512(x), ...RULES },
};
