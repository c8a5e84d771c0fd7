/**
 * AVX-512 F, VL, BW, DQ and CD. Masks live in the k registers, where the bits above their lanes mean nothing. Most
 * instructions can take one, so a `select` or an `and` is folded into whatever computes its operand.
 */

import type { Value } from '../../machine/code.ts';
import type { Node, NodeKind } from '../../machine/graph.ts';
import { forHalves, forKinds, laneBytes } from '../../machine/selector.ts';
import type { Step } from '../code.ts';
import { AVX512_FACTS, ICE_LAKE_FACTS } from '../facts.ts';
import type { Extension, Input, X64Selector } from '../selector.ts';
import { EXTENDING, store, WHOLE } from './accesses.ts';
import { AVX2, GATHERED, scatteredAddress } from './avx2.ts';
import {
  asRotation,
  FLOATS,
  MASKS,
  one,
  PACKED,
  type Rule,
  type Rules,
  SCALAR_FLOATS,
  SUFFIX,
  unary,
  VECTOR_FLOATS,
  VECTORS,
  widen,
} from './common.ts';
import { type Comparison, isComparison, MASK_SUFFIX } from './conditions.ts';
import { extreme, PREDICATES, SWAPPED } from './floats.ts';
import { shuffleAvx512, shuffleInt16Avx512, shuffleRule } from './shuffles.ts';

/** Flips a predicate to its opposite, also for NaN. */
const OPPOSITE = 4;

type Choice = readonly [name: string, ...inputs: Input[]];

function comparisons(s: X64Selector, op: Comparison, [a, b]: readonly Node[], flip: number): Choice[] {
  const { kind } = a!;
  const predicate = PREDICATES[op] ^ flip;
  const bits = kind === 'i32x' && (op === 'eq' || op === 'ne') && b!.constant === 0 && s.from(a!, 'and');
  if (bits) return [[predicate === PREDICATES.eq ? 'ptestnmd' : 'ptestmd', ...bits]];
  const suffix = SUFFIX[kind as 'i32x'];
  const name = kind[0] === 'f' ? `cmp${suffix} k` : `pcmp${op === 'ltu' ? 'u' : ''}${suffix}`;
  return [
    [name, a!, b!, predicate],
    [name, b!, a!, SWAPPED[kind[0] as 'i' | 'f'][predicate]!],
  ];
}

/** If `mask` is a comparison: the same or its opposite, and only in the lanes of `within` if that is given. */
function compareAgain(s: X64Selector, mask: Node, flip: number, within?: Node): Value | undefined {
  if (!isComparison(mask.op) || !s.canFold(mask)) return undefined;
  const everywhere = s.either(...comparisons(s, mask.op, mask.args, flip));
  if (!within) return everywhere;
  const steps = maskable(s, everywhere, mask.kind);
  return steps.length > 0 ? s.masked(s.valueFor(within), undefined, ...steps) : undefined;
}

/** The ways to compute `value` again with one instruction that can take a mask for lanes of `kind`. */
function maskable(s: X64Selector, value: Value, kind: NodeKind): Step[] {
  const ways = s.repeatable(value)?.variants.map(({ code }) => code.steps) ?? [];
  return ways.flatMap(([step, more]) =>
    !more && !step!.mask && step!.length === 64 && step!.form.lane === laneBytes(kind) ? step! : [],
  );
}

function select(kind: (typeof VECTORS)[number]): Rule {
  const blend = `${kind[0] === 'i' ? 'p' : ''}blendm${SUFFIX[kind]}`;
  const fold = (s: X64Selector, mask: Value, a: Node, b: Node): Value | undefined => {
    const otherwise = Object.is(b.constant, 0) ? undefined : s.valueFor(b);
    const all = a.uses === 1 && a.op !== 'bitcast' ? maskable(s, s.valueFor(a), kind) : [];
    const steps = all.filter((step) => !otherwise || (s.tiedIn(step) ?? otherwise) === otherwise);
    return steps.length > 0 ? s.masked(mask, otherwise, ...steps) : undefined;
  };
  return (s, [mask, a, b]) => {
    const k = s.valueFor(mask);
    const canFlip =
      isComparison(mask.op) && s.canFold(mask) && b.uses === 1 && maskable(s, s.valueFor(b), kind).length > 0;
    const folded = fold(s, k, a, b) ?? (canFlip ? fold(s, compareAgain(s, mask, OPPOSITE)!, b, a) : undefined);
    return folded ?? s.masked(k, undefined, s.step(blend, s.resultOf(blend), b, a));
  };
}

function chooseScalar(kind: 'f32' | 'f64'): Rule {
  return (s, [c, a, b]) => {
    const isCompared = isComparison(c.op) && c.args[0]!.kind !== 'i32' && s.isNear(c);
    const mask = isCompared ? s.either(...comparisons(s, c.op as Comparison, c.args, 0)) : s.op('kmovd in', c);
    const name = `blendm${PACKED[kind]}`;
    return s.masked(mask, undefined, s.step(name, s.resultOf(name), b, a));
  };
}

/** Gathers and scatters clear their mask, so they take a copy. */
function scattered(s: X64Selector, mask: Node | undefined, step: Step, result?: Value): Value {
  const left = s.newValueOf('m32');
  const steps = [
    s.step('kmovq', left, mask ?? s.literal('m32', 1)),
    ...(result ? [s.within(16, () => s.step('xorps', result, result, result))] : []),
    { ...step, mask: left },
  ];
  return s.sequence({
    result,
    ways: [{ steps }],
    scratch: [{ value: left }],
    early: true,
    effect: result ? 'reads' : 'writes',
  });
}

function gather(kind: (typeof GATHERED)[number]): Rule {
  return (s, [, , mask], node) => {
    const result = s.newValueOf(kind);
    return scattered(s, mask, s.step(`gatherd${PACKED[kind]} k`, result, scatteredAddress(s, node)), result);
  };
}

function loadMasked(name: string): Rule {
  return (s, [, , mask], node) =>
    s.masked(s.valueFor(mask), undefined, s.step(name, s.resultOf(name), s.addressOf(node)));
}

const BITWISE = {
  and: (a: number, b: number) => a & b,
  or: (a: number, b: number) => a | b,
  xor: (a: number, b: number) => a ^ b,
};
/** The truth tables of `vpternlogd`'s three operands. */
const TABLES = [0xf0, 0xcc, 0xaa] as const;

/** Two operations on bits are one instruction. */
function bitwise(op: keyof typeof BITWISE): Rule {
  return (s, args, node) => {
    const rotation = op === 'or' && asRotation(s, args[0], args[1]);
    if (rotation) return s.op('prold', ...rotation);
    const isSingle = (arg: Node): boolean =>
      maskable(s, s.valueFor(arg), 'i32x').some(({ form }) => form.name === `p${arg.op}`);
    const k = args.findIndex((arg) => arg.op in BITWISE && s.canFold(arg) && isSingle(arg));
    if (k < 0) return AVX2.rules[`${op} i32x`]!(s, args, node);
    const inner = args[k]!;
    const operands = [...inner.args, args[1 - k]!];
    const choices = [0, 1, 2].map((turn): Choice => {
      const table = (place: number): number => TABLES[(place + 3 - turn) % 3]!;
      const truth = BITWISE[op](BITWISE[inner.op as typeof op](table(0), table(1)), table(2));
      return ['pternlogd', ...operands.slice(turn), ...operands.slice(0, turn), truth];
    });
    return s.either(...choices);
  };
}

// biome-ignore format: one rule a line
const RULES: Rules = {
  ...forKinds(MASKS, (kind): Rules => ({
    and: (s, [a, b]) => compareAgain(s, b, 0, a) ?? compareAgain(s, a, 0, b) ?? s.op(`kand${MASK_SUFFIX[kind]}`, a, b),
    andnot: (s, [a, b]) => compareAgain(s, b, OPPOSITE, a) ?? s.op(`kandn${MASK_SUFFIX[kind]}`, b, a),
    not: (s, [a]) => compareAgain(s, a, OPPOSITE) ?? s.op(`knot${MASK_SUFFIX[kind]}`, a),
    or: one(`kor${MASK_SUFFIX[kind]}`),
    xor: one(`kxor${MASK_SUFFIX[kind]}`),
    bitmask: one(`kmov${MASK_SUFFIX[kind]} out`),
  })),
  ...Object.fromEntries(MASKS.map((kind): [string, Rule] => [`splat bool ${kind}`, (s, [a]) => s.op('kmovd in', s.op('neg', a))])),
  ...forKinds(VECTORS, (kind): Rules => ({
    ...Object.fromEntries(Object.keys(PREDICATES).map((op): [string, Rule] => [op, (s, args) => s.either(...comparisons(s, op as Comparison, args, 0))])),
    select: select(kind),
    shuffle: shuffleRule(shuffleAvx512, shuffleInt16Avx512),
  })),
  ...forKinds(SCALAR_FLOATS, (kind) => ({ choose: chooseScalar(kind) })),
  ...forKinds(FLOATS, (kind) => ({ rsqrt: unary(`rsqrt14${SUFFIX[kind]}`) })),
  // This takes the sign from `p & q`, and all else from `p | q`.
  ...forKinds(VECTOR_FLOATS, (kind) => ({ max: extreme(kind, 'max', (s, p, q) => s.op('pternlogd', p, q, s.literal(kind, -0), 0xd4)) })),
  'and i32x': bitwise('and'),
  'or i32x': bitwise('or'),
  'xor i32x': bitwise('xor'),
  'clz i32x': one('plzcntd'),
  // A comparison would go through a mask register and back.
  'eq8 i32x': (s, [a, b]) => s.apply('sub8', 'i32x', s.apply('min8', 'i32x', s.op('pxor', a, b), 0x01010101), 0x01010101),

  'splat i32 i16x': one('pbroadcastw general'),
  'splat i32 i32x': (s, [a]) => (s.isPlainLoad(a) ? s.op('broadcastss', s.addressOf(a)) : s.op('pbroadcastd general', a)),
  ...forHalves('convertu i32x f64x', widen('cvtudq2pd')),
  'convertu i32x f32x': one('cvtudq2ps'),
  ...forHalves('convert m32 m64', (s, [a], { half }) => (half ? s.op('kshiftrw', a, 8) : s.valueFor(a))),
  ...forHalves('convert m16 m32', (s, [a], { half }) => (half ? s.op('kshiftrd', a, 16) : s.valueFor(a))),
  'convert m64 m32': (s, [low, high]) => s.op('kunpckbw', high, low),
  'convert m32 m16': (s, [low, high]) => s.op('kunpckwd', high, low),

  ...Object.fromEntries(Object.entries(EXTENDING).map(([element, name]) => [`load ${element} i32x masked`, loadMasked(name)])),
  ...Object.fromEntries(WHOLE.flatMap(([from, to, lanes]) => [[`load ${from} masked`, loadMasked(`movu${lanes}`)], [`store ${to} masked`, store(`movu${lanes} store`)]])),
  'store 1 i16x': store('pmovwb'),
  'store 1 i32x': store('pmovdb'),
  'store 2 i32x': store('pmovdw'),
  'store 1 i32x masked': store('pmovdb'),
  'store 2 i32x masked': store('pmovdw'),
  ...forKinds(GATHERED, (kind): Rules => ({
    gather: gather(kind),
    scatter: (s, [, , a, mask], node) => scattered(s, mask, s.step(`scatterd${PACKED[kind]}`, scatteredAddress(s, node), a)),
  })),
};

export const AVX512: Extension = {
  facts: AVX512_FACTS,
  rules: { ...AVX2.rules, ...RULES },
};

/** Adding a `dot` to a sum is one instruction. */
const addOrAccumulate: Rule = (s, args, node) => {
  const k = args.findIndex((arg) => (arg.op === 'dot' || arg.op === 'dot8') && s.canFold(arg));
  if (k < 0) return AVX512.rules['add i32x']!(s, args, node);
  return s.op(args[k]!.op === 'dot' ? 'pdpwssd' : 'pdpbusd', s.valueFor(args[1 - k]!), ...args[k]!.args);
};

/** With VNNI, VPOPCNTDQ and BITALG, which came together in Ice Lake and Zen 4. */
export const ICE_LAKE: Extension = {
  facts: ICE_LAKE_FACTS,
  rules: {
    ...AVX512.rules,
    'add i32x': addOrAccumulate,
    'dot8 i32x': (s, [a, b]) => s.op('pdpbusd', s.literal('i32x', 0), a, b),
    'popcount8 i32x': one('popcntb'),
    'popcount i32x': one('popcntd'),
  },
};
