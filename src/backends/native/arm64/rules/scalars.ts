/** Integers, `bool`s and control, and the moves between general and vector registers. */
import type { Value } from '../../machine/code.ts';
import { exactLog2, type Node } from '../../machine/graph.ts';
import { asRotation, SCALAR_FLOATS } from '../../machine/patterns.ts';
import { forKinds } from '../../machine/selector.ts';
import { CONDITIONS, fits } from '../fields.ts';
import { SP } from '../registers.ts';
import type { Arm64Selector } from '../selector.ts';
import { one, type Rule, type Rules } from './common.ts';
import { choose, compareIntegers, conditionOf, flagsOf } from './conditions.ts';

const SHIFTS = { shl: 'lsl', shr: 'lsr', sar: 'asr' } as const;

/** Takes `b`, or part of it, into the instruction that it is the second operand of. */
type Fold = (s: Arm64Selector, name: string, a: Node, b: Node) => Value | undefined;

const shifted: Fold = (s, name, a, b) => {
  const count = b.op in SHIFTS && s.canFold(b) ? b.args[1]!.constant : undefined;
  return count === undefined ? undefined : s.op(`${name} ${SHIFTS[b.op as 'shl']}`, a, b.args[0]!, count & 31);
};

const product: Fold = (s, name, a, b) => s.from(b, 'mul') && s.op(`m${name} w`, ...b.args, a);

const arithmetic: Fold = (s, _, a, { constant = Infinity }) =>
  fits('arithmetic', Math.abs(constant))
    ? s.op(constant < 0 ? 'sub imm' : 'add imm', a, Math.abs(constant))
    : undefined;

const logical: Fold = (s, name, a, { constant }) =>
  fits('logical', constant) ? s.op(`${name} imm`, a, constant!) : undefined;

const complement: Fold = (s, _, a, b) =>
  s.from(b, 'xor')?.[1]?.constant === -1 ? s.op('bic w', a, b.args[0]!) : undefined;

const rotation: Fold = (s, _, a, b) => {
  const [word, left] = asRotation(s, a, b) ?? [];
  return word && s.op('extr w', word, word, 32 - left!);
};

/** The first of `folds` that applies to either operand, or else the plain instruction. */
function binary(name: string, ...folds: Fold[]): Rule {
  return (s, [a, b]) => {
    let folded: Value | undefined;
    for (const fold of folds) folded ??= fold(s, name, a, b) ?? (name === 'sub' ? undefined : fold(s, name, b, a));
    return folded ?? s.op(`${name} w`, a, b);
  };
}

function shift(name: string): Rule {
  return (s, [a, b]) => {
    if (b.constant !== undefined) return s.op(`${name} imm`, a, b.constant & 31);
    // The instruction takes only the low five bits anyway.
    return s.op(`${name} w`, a, s.from(b, 'and')?.[1]?.constant === 31 ? b.args[0]! : b);
  };
}

const multiply: Rule = (s, [a, b]) => {
  const log = exactLog2(b.constant! - 1);
  return log === undefined ? s.op('mul w', a, b) : s.op('add lsl', a, a, log);
};

const branch: Rule = (s, [a]) => {
  const { compare, code, direct } = conditionOf(s, a);
  const after = { branch: direct?.[0] ?? s.step('b.cond', code) };
  return s.sequence(undefined, 'ends', { steps: direct ? [] : [compare], after });
};

const fromFlags: Rule = (s, _, node) => choose(s, flagsOf(s, node)!, s.node('i32', 1), s.node('i32', 0));

function argument(name: string): Rule {
  return (s, _, { offset }) => s.op(name, { base: SP, displacement: 8 * offset });
}

// biome-ignore format: one rule a line
export const SCALAR_RULES: Rules = {
  ...forKinds(['i32', ...SCALAR_FLOATS], (): Rules => ({ eq: fromFlags, ne: fromFlags, lt: fromFlags, le: fromFlags })),
  ...forKinds(['m32', 'm64'], (): Rules => ({ any: fromFlags, all: fromFlags })),
  ...forKinds(['bool', 'i32', ...SCALAR_FLOATS], (): Rules => ({ choose: (s, [c, a, b]) => choose(s, conditionOf(s, c), a, b) })),
  ...forKinds(['bool', 'i32'], (): Rules => ({
    and: binary('and', logical, complement, shifted),
    or: binary('orr', logical, rotation, shifted),
    xor: (s, args, node) => (args[1].constant === -1 ? s.op('mvn w', args[0]) : binary('eor', logical, shifted)(s, args, node)),
  })),
  'ltu i32': fromFlags,
  'not bool': fromFlags,
  'add i32': binary('add', arithmetic, shifted, product),
  'sub i32': binary('sub', shifted, product),
  'mul i32': multiply,
  'mulhu i32': (s, [a, b]) => s.op('lsr imm x', s.op('umull x', a, b), 32),
  'mulhs i32': (s, [a, b]) => s.op('lsr imm x', s.op('smull x', a, b), 32),
  'neg i32': one('neg w'),
  'abs i32': (s, [a]) => s.flagged(s.step('cmp imm', a, 0), 'csneg w', a, a, CONDITIONS.indexOf('ge')),
  'min i32': (s, [a, b]) => choose(s, compareIntegers(s, 'lt', a, b), a, b),
  'max i32': (s, [a, b]) => choose(s, compareIntegers(s, 'lt', a, b), b, a),
  ...Object.fromEntries(Object.entries(SHIFTS).map(([op, name]) => [`${op} i32`, shift(name)])),
  'clz i32': one('clz w'),
  'popcount i32': (s, [a]) => s.op('fmov w s', s.apply('popcount', 'i32x', s.op('fmov s w', a))),
  'ctz i32': (s, [a]) => s.op('clz w', s.op('rbit w', a)),

  'frombits i32': one('fmov s w'),
  'bits f32': one('fmov w s'),
  'lowword f64': one('fmov w s'),
  'highword f64': (s, [a]) => s.op('umov 4s', a, 1),
  'fromwords i32': (s, [high, low]) => s.op('fmov d x', s.op('orr x', s.orZero(low), high, 32)),
  'toaddress f64': (s, [a]) => (a.op === 'convert' && a.args[0]!.kind === 'i32' ? s.op('sxtw x', a.args[0]!) : s.op('fcvtzs x d', a)),
  'wrap f64': (s, [a]) => s.op('mov w', s.op('fcvtzs x d', a)),

  'argument address': argument('ldr x'),
  'argument f64': argument('ldr d'),
  'stops address': (s, [block]) => s.sequence(s.newValueOf('bool'), 'writes', { steps: [], after: { poll: true, block: s.valueFor(block) } }),
  'call address': (s, [block, local], { offset }) => s.sequence(undefined, 'writes', { steps: [], after: { callee: offset, block: s.valueFor(block), exchange: local.offset } }),
  'branch bool': branch,
  'exit i32': (s, [status]) => s.sequence(undefined, 'ends', { steps: [], after: { status: status.constant! } }),
};
