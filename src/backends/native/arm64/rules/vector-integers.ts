/** Arithmetic on lanes of 8, 16 and 32 bits. */
import type { Value } from '../../machine/code.ts';
import type { Node } from '../../machine/graph.ts';
import { INTEGERS } from '../../machine/patterns.ts';
import { forHalves, forKinds, laneBytes } from '../../machine/selector.ts';
import type { Arm64Selector } from '../selector.ts';
import { one, type Rule, type Rules, SHAPE, widen } from './common.ts';

/** `sum + term` in the instruction that computes `term`, if there is one. */
function accumulate(s: Arm64Selector, sum: Node, term: Node): Value | undefined {
  const { op, kind, args } = term;
  // A constant would have to be copied first.
  if (!s.canFold(term) || sum.op === 'constant') return undefined;
  if (op === 'mul') return s.op(`mla ${SHAPE[kind]}`, sum, ...args);
  const count = args[1]?.constant;
  if ((op !== 'shr' && op !== 'sar') || !count) return undefined;
  return s.op(`${op === 'shr' ? 'u' : 's'}sra ${SHAPE[kind]}`, sum, args[0]!, Math.min(count, 8 * laneBytes(kind)));
}

/** A count in a register shifts to the right if it is negative. */
const shift: Rule = (s, [a, b], { op, kind }) => {
  const [shape, bits, sign] = [SHAPE[kind], 8 * laneBytes(kind), op === 'sar' ? 's' : 'u'];
  if (b.constant === undefined) {
    const counts = b.kind === 'i32' ? s.op(`dup ${shape}`, b) : b;
    return s.op(`${sign}shl ${shape}`, a, op === 'shl' ? counts : s.op(`neg ${shape}`, counts));
  }
  if (op !== 'shl') return s.op(`${sign}shr ${shape}`, a, Math.min(b.constant, bits));
  return b.constant < bits ? s.op(`shl ${shape}`, a, b.constant) : s.literal(kind, 0);
};

// biome-ignore format: a short table
const BYTE_INSTRUCTIONS = {
  add8: 'add', sub8: 'sub', addsat8: 'uqadd', subsat8: 'uqsub', min8: 'umin', max8: 'umax', average8: 'urhadd', eq8: 'cmeq',
};

function multiplyHigh(name: string): Rule {
  return (s, [a, b]) => s.op('uzp2 4s', s.op(`${name} 2d`, a, b), s.op(`${name}2 2d`, a, b));
}

// biome-ignore format: one rule a line
export const VECTOR_INTEGER_RULES: Rules = {
  ...forKinds(INTEGERS, (kind): Rules => ({
    add: (s, [a, b]) => accumulate(s, a, b) ?? accumulate(s, b, a) ?? s.op(`add ${SHAPE[kind]}`, a, b),
    sub: (s, [a, b]) => (s.from(b, 'mul') ? s.op(`mls ${SHAPE[kind]}`, a, ...b.args) : s.op(`sub ${SHAPE[kind]}`, a, b)),
    mul: one(`mul ${SHAPE[kind]}`),
    neg: one(`neg ${SHAPE[kind]}`),
    abs: one(`abs ${SHAPE[kind]}`),
    min: one(`smin ${SHAPE[kind]}`),
    max: one(`smax ${SHAPE[kind]}`),
    and: one('and 16b'),
    or: one('orr 16b'),
    xor: (s, [a, b]) => (b.constant === -1 ? s.op('mvn 16b', a) : s.op('eor 16b', a, b)),
    shl: shift,
    shr: shift,
    sar: shift,
  })),
  ...Object.fromEntries(Object.entries(BYTE_INSTRUCTIONS).map(([op, name]) => [`${op} i32x`, one(`${name} 16b`)])),
  'distance8 i32x': (s, [a, b]) => s.op('uaddlp 4s', s.op('uaddlp 8h', b.constant === 0 ? a : s.op('uabd 16b', a, b))),
  'popcount8 i32x': one('cnt 16b'),
  'popcount i32x': (s, [a]) => s.op('uaddlp 4s', s.op('uaddlp 8h', s.op('cnt 16b', a))),
  'lookup8 i32x': one('tbl'),
  'dot i16x': (s, [a, b]) => s.op('smlal2 4s', s.op('smull 4s', a, b), a, b),
  'clz i32x': one('clz 4s'),
  'mulhu i32x': multiplyHigh('umull'),
  'mulhs i32x': multiplyHigh('smull'),
  ...forHalves('convert i16x i32x', widen('sxtl', '4s')),
  ...forHalves('convertu i16x i32x', widen('uxtl', '4s')),
};
