/** What every x86-64 CPU has. */

import type { Value } from '../../machine/code.ts';
import { exactLog2, type Node, within } from '../../machine/graph.ts';
import { forHalves, forKinds, laneBytes } from '../../machine/selector.ts';
import { SSE2_FACTS } from '../facts.ts';
import type { Length } from '../forms.ts';
import type { Extension, X64Selector } from '../selector.ts';
import { ACCESS_RULES } from './accesses.ts';
import { halfOf, INTEGERS, joinHalves, one, type Rule, type Rules, SUFFIX, VECTORS } from './common.ts';
import { FLOAT_RULES } from './floats.ts';
import { SCALAR_RULES } from './scalars.ts';
import { shuffleRule, shuffleSse, times } from './shuffles.ts';
import { type Blend, selectRules, VECTOR_MASK_RULES } from './vector-masks.ts';

const blendBits: Blend = (s, _, mask, a, b) => s.op('por', s.op('pand', mask, a), s.op('pandn', mask, b));

function shift(name: string, kind: 'i16x' | 'i32x'): Rule {
  const mnemonic = `${name}${SUFFIX[kind]}`;
  return (s, [a, b]) => {
    if (b.constant !== undefined) return s.op(`${mnemonic} imm`, a, b.constant);
    const count = b.op === 'splat' ? b.args[0]! : b;
    if (count.kind === 'i32') return s.op(mnemonic, a, s.op('movd', count));
    if (s.avx) return s.op(`${name}v${SUFFIX[kind]}`, a, b);
    // The whole register by each lane's count, and then one lane of each result.
    const [p, q, r, t] = [0, 1, 2, 3].map((lane) =>
      s.op(mnemonic, a, s.op('pand', s.op('pshufd', b, lane), s.literal('i32x', [-1, 0, 0, 0]))),
    );
    return s.op('shufps', s.op('shufps', p!, q!, 0x50), s.op('shufps', r!, t!, 0xfa), 0x88);
  };
}

/** One word of each lane's product of 64 bits. The instruction multiplies the even lanes. */
export function productWords(s: X64Selector, name: string, a: Node, b: Node, word: 0 | 1): Value {
  const odd = (x: Node): Node | Value => (x.constant === undefined ? s.op('psrlq imm', x, 32) : x);
  const [evens, odds] = [s.op(name, s.valueFor(a), s.valueFor(b)), s.op(name, odd(a), odd(b))];
  if (!s.avx) return s.op('pshufd', s.op('shufps', evens, odds, word ? 0xdd : 0x88), 0xd8);
  const lanes = s.bytes / 4;
  return s.shuffle(
    'i32x',
    evens,
    odds,
    times(lanes, (k) => (k % 2) * lanes + (k & ~1) + word),
  );
}

// biome-ignore format: a short table
const BYTE_INSTRUCTIONS = {
  add8: 'paddb', sub8: 'psubb', addsat8: 'paddusb', subsat8: 'psubusb', min8: 'pminub', max8: 'pmaxub', average8: 'pavgb', eq8: 'pcmpeqb', distance8: 'psadbw',
};

/** Cheaper ways than `general`. `pmaddwd` adds the products of a lane's halves, so an upper half of 0 leaves one. */
export function multiply(general: Rule): Rule {
  const suits = (p: Node, q: Node): boolean => within(p.bounds, [0, 32767]) && within(q.bounds, [-32768, 32767]);
  return (s, args, node) => {
    const [a, b] = args;
    if (suits(a, b) || suits(b, a)) return s.op('pmaddwd', a, b);
    const step = [1, -1].find((each) => exactLog2(b.constant! - each) !== undefined);
    if (!step) return general(s, args, node);
    const x = s.valueFor(a);
    return s.op(step > 0 ? 'paddd' : 'psubd', s.op('pslld imm', x, exactLog2(b.constant! - step)!), x);
  };
}

/** An unsigned product is too large by each factor where the other is negative. */
const multiplyHighSigned: Rule = (s, [a, b]) => {
  const high = s.op('psubd', productWords(s, 'pmuludq', a, b, 1), s.op('pand', s.op('psrad imm', a, 31), b));
  return b.constant! < 0 ? s.op('psubd', high, s.valueFor(a)) : high;
};

/** The count is in the exponent of the nearest float, once a cleared bit keeps that from rounding up. */
const leadingZeros: Rule = (s, [a]) => {
  const signAndExponent = s.op(
    'psrld imm',
    s.op('cvtdq2ps', s.op('pandn', s.op('psrld imm', a, 8), s.valueFor(a))),
    23,
  );
  return s.op('pminsw', s.op('psubusw', s.literal('i32x', 158), signAndExponent), s.literal('i32x', 32));
};

/** Sums neighbouring bits, then pairs, then nibbles. */
function countInBytes(kind: 'i32' | 'i32x'): Rule {
  return (s, [a]) => {
    const field = (word: Value, count: number, mask: number): Value =>
      s.apply('and', kind, count > 0 ? s.apply('shr', kind, word, count) : word, mask);
    const pairs = s.apply('sub', kind, s.valueFor(a), field(s.valueFor(a), 1, 0x55555555));
    const nibbles = s.apply('add', kind, field(pairs, 0, 0x33333333), field(pairs, 2, 0x33333333));
    return field(s.apply('add', kind, nibbles, s.apply('shr', kind, nibbles, 4)), 0, 0x0f0f0f0f);
  };
}

function countInWords(kind: 'i32' | 'i32x'): Rule {
  return (s, args, node) => {
    const fold = (word: Value, count: number): Value => s.apply('add', kind, word, s.apply('shl', kind, word, count));
    return s.apply('shr', kind, [8, 16].reduce(fold, countInBytes(kind)(s, args, node)!), 24);
  };
}

const fromUnsigned: Rule = (s, [a]) => {
  const [high, low] = [s.op('psrld imm', a, 16), s.apply('and', 'i32x', s.valueFor(a), 0xffff)];
  return s.op('addps', s.apply('mul', 'f32x', s.op('cvtdq2ps', high), 2 ** 16), s.op('cvtdq2ps', low));
};

/** Spreads narrow elements to the top of each lane, and shifts them down. */
function loadNarrow(bytes: 1 | 2, shiftDown: string): Rule {
  return (s, _, node) => {
    const loaded = s.op(bytes === 1 ? 'movd' : 'movsd', s.addressOf(node));
    const pairs = bytes === 1 ? s.op('punpcklbw', loaded, loaded) : loaded;
    return s.op(shiftDown, s.op('punpcklwd', pairs, pairs), 32 - 8 * bytes);
  };
}

function pack(s: X64Selector, name: string, a: Value): Value {
  return s.op(name, a, a);
}

/** The 16 bytes that hold a lane, and its place in them. */
export function quarterWith(s: X64Selector, a: Node, lane: number): [quarter: Value, place: number] {
  const count = 16 / laneBytes(a.kind);
  return [lane < count ? s.valueFor(a) : s.op('extractf128', a, Math.floor(lane / count)), lane % count];
}

const extractLane: Rule = (s, [a], { kind, lanes }) => {
  const [quarter, place] = quarterWith(s, a, lanes![0]!);
  const first = place === 0 ? quarter : s.within(16, () => s.op('pshufd', quarter, kind === 'f64' ? 0xee : place));
  return kind === 'i32' ? s.op('movd out', first) : first;
};

/** By halves, down to single lanes. */
function buildVector(s: X64Selector, lanes: readonly Node[]): Value {
  const [first] = lanes as [Node];
  if (lanes.length === 1) return first.kind === 'i32' ? s.op('movd', first) : s.valueFor(first);
  const bytes = lanes.length * laneBytes(first.kind);
  const [low, high] = [lanes.slice(0, lanes.length / 2), lanes.slice(lanes.length / 2)].map((half) =>
    buildVector(s, half),
  );
  return s.within(Math.max(bytes, 16) as Length, () =>
    bytes === 8 ? s.op('unpcklps', low!, high!) : joinHalves(s, low!, high!),
  );
}

function extreme(op: 'min' | 'max'): Rule {
  return (s, [a, b]) => {
    const [x, y] = [a, b].map((arg) => s.node('i32x', s.valueFor(arg))) as [Node, Node];
    return blendBits(s, 'i32x', op === 'min' ? s.op('pcmpgtd', y, x) : s.op('pcmpgtd', x, y), x, y);
  };
}

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forKinds(INTEGERS, (kind): Rules => ({
    add: one(`padd${SUFFIX[kind]}`),
    sub: one(`psub${SUFFIX[kind]}`),
    neg: (s, [a]) => s.apply('sub', kind, 0, a),
    and: one('pand'),
    or: one('por'),
    xor: one('pxor'),
    shl: shift('psll', kind),
    shr: shift('psrl', kind),
    sar: shift('psra', kind),
  })),
  ...forKinds(VECTORS, (kind): Rules => ({
    bitcast: (s, [a]) => s.valueFor(a),
    lane: extractLane,
    vector: (s, args) => buildVector(s, args),
    shuffle: shuffleRule(shuffleSse),
    choose: (s, [c, a, b]) => s.apply('select', kind, s.node('m32', s.apply('splat', 'm32', c)), a, b),
  })),
  'mul i32x': multiply((s, [a, b]) => productWords(s, 'pmuludq', a, b, 0)),
  ...Object.fromEntries(Object.entries(BYTE_INSTRUCTIONS).map(([op, name]) => [`${op} i32x`, one(name)])),
  'mulhu i32x': (s, [a, b]) => productWords(s, 'pmuludq', a, b, 1),
  'mulhs i32x': multiplyHighSigned,
  'min i32x': extreme('min'),
  'max i32x': extreme('max'),
  'abs i32x': (s, [a]) => s.op('psubd', s.op('pxor', a, s.op('psrad imm', a, 31)), s.op('psrad imm', a, 31)),
  'clz i32x': leadingZeros,
  'popcount8 i32x': countInBytes('i32x'),
  'popcount i32x': countInWords('i32x'),
  'popcount i32': countInWords('i32'),
  'splat i32 i32x': (s, [a]) => s.op('pshufd', s.op('movd', a), 0),
  'splat f32 f32x': one('pshufd', 0),
  'splat f64 f64x': one('pshufd', 0x44),
  'convertu i32x f32x': fromUnsigned,
  ...forHalves('convertu i32x f64x', (s, [a], { half }) => s.apply('add', 'f64x', s.op('cvtdq2pd', halfOf(s, s.apply('xor', 'i32x', a, 1 << 31), half)), 2 ** 31)),
  ...forHalves('convert m32 m64', (s, [a], { half }) => s.op('pshufd', a, half ? 0xfa : 0x50)),
  'convert m64 m32': one('shufps', 0x88),
  'load i8 i32x': loadNarrow(1, 'psrad imm'),
  'load u8 i32x': loadNarrow(1, 'psrld imm'),
  'load i16 i32x': loadNarrow(2, 'psrad imm'),
  'load u16 i32x': loadNarrow(2, 'psrld imm'),
  'store 1 i32x': (s, [, , a], node) => s.write('movss store', [s.addressOf(node), pack(s, 'packuswb', pack(s, 'packssdw', s.apply('and', 'i32x', a, 255)))]),
  'store 2 i32x': (s, [, , a], node) => s.write('movsd store', [s.addressOf(node), pack(s, 'packssdw', s.op('psrad imm', s.op('pslld imm', a, 16), 16))]),
};

export const SSE2: Extension = {
  facts: SSE2_FACTS,
  rules: {
    ...SCALAR_RULES,
    ...FLOAT_RULES,
    ...ACCESS_RULES,
    ...VECTOR_MASK_RULES,
    ...selectRules(blendBits),
    ...RULES,
  },
};
