/** SSSE3 to SSE4.2: blends, roundings, integer extremes, and loads that extend. */

import type { Value } from '../../machine/code.ts';
import type { Node } from '../../machine/graph.ts';
import { forKinds } from '../../machine/selector.ts';
import { SSE4_FACTS } from '../facts.ts';
import { XMM0 } from '../registers.ts';
import type { Extension, X64Selector } from '../selector.ts';
import { EXTENDING, load } from './accesses.ts';
import { FLOATS, one, PACKED, type Rule, type Rules, SUFFIX, unary } from './common.ts';
import { pickBytes } from './shuffles.ts';
import { multiply, productWords, quarterWith, SSE2 } from './sse2.ts';
import { type Blend, selectRules } from './vector-masks.ts';

/** The immediates of `roundps`. */
const ROUNDINGS = { nearest: 8, floor: 9, ceil: 10, trunc: 11 };

const blend: Blend = (s, kind, mask, a, b) => {
  const [result, xmm0] = [s.newValueOf(kind), s.newValueOf(kind)];
  const steps = [s.step('movaps', xmm0, mask), s.step(`blendv${PACKED[kind as 'f32']} xmm0`, result, result, a)];
  return s.sequence({ result, ways: [{ steps, tied: s.valueFor(b) }], scratch: [{ value: xmm0, register: XMM0 }] });
};

/** `(word >>> 8) & 255` and `(word >>> 16) & 255`. */
function innerByte(s: X64Selector, a: Node, b: Node): Value | undefined {
  const [word, count] = s.from(a, 'shr') ?? s.from(a, 'sar') ?? [];
  if (b.constant !== 255 || (count?.constant !== 8 && count?.constant !== 16)) return undefined;
  return pickBytes(s, s.valueFor(word!), (k) => (k % 4 === 0 ? (k % 16) + count.constant! / 8 : -1));
}

/** Within each 16 bytes of `a`, moves the low `bytes` of every lane to the front. */
export function lowBytes(s: X64Selector, bytes: 1 | 2, a: Node): Value {
  return pickBytes(s, s.valueFor(a), (k) => (4 * Math.floor(k / bytes) + (k % bytes)) % 16);
}

/** Looks each nibble up. */
const countInBytes: Rule = (s, [a]) => {
  const counts = Uint8Array.from(
    { length: s.length },
    (_, k) => (k & 1) + ((k >> 1) & 1) + ((k >> 2) & 1) + ((k >> 3) & 1),
  );
  const ofLow = (bytes: Value): Value =>
    s.op('pshufb', s.constant(s.bank.vector, counts), s.apply('and', 'i32x', bytes, 0x0f0f0f0f));
  return s.op('paddb', ofLow(s.valueFor(a)), ofLow(s.op('psrld imm', s.valueFor(a), 4)));
};

const extractInteger: Rule = (s, [a], { lanes }) => {
  const [quarter, place] = quarterWith(s, a, lanes![0]!);
  return place === 0 ? s.op('movd out', quarter) : s.op('pextrd', quarter, place);
};

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forKinds(FLOATS, (kind) => Object.fromEntries(Object.entries(ROUNDINGS).map(([op, mode]) => [op, unary(`round${SUFFIX[kind]}`, mode)]))),
  ...Object.fromEntries(Object.entries(EXTENDING).map(([element, name]) => [`load ${element} i32x`, load(name)])),
  'mul i32x': multiply(one('pmulld')),
  'mulhs i32x': (s, [a, b]) => productWords(s, 'pmuldq', a, b, 1),
  'and i32x': (s, [a, b]) => innerByte(s, a, b) ?? s.op('pand', a, b),
  'min i32x': one('pminsd'),
  'max i32x': one('pmaxsd'),
  'abs i32x': one('pabsd'),
  // `pshufb` gives 0 where the top bit is set, and otherwise reads the low four.
  'lookup8 i32x': (s, [table, indices]) => s.op('pshufb', table, s.apply('addsat8', 'i32x', indices, 0x70707070)),
  'popcount8 i32x': countInBytes,
  'popcount i32x': (s, [a]) => s.op('pmaddwd', s.op('pmaddubsw', s.apply('popcount8', 'i32x', a), s.literal('i32x', 0x01010101)), s.literal('i32x', 0x00010001)),
  'popcount i32': one('popcnt'),
  'lane i32x': extractInteger,
  'store 1 i32x': (s, [, , a], node) => s.write('movss store', [s.addressOf(node), lowBytes(s, 1, a)]),
  'store 2 i32x': (s, [, , a], node) => s.write('movsd store', [s.addressOf(node), lowBytes(s, 2, a)]),
};

export const SSE4: Extension = {
  facts: SSE4_FACTS,
  rules: { ...SSE2.rules, ...selectRules(blend), ...RULES },
};
