import { constantOf, type Instr, isFloat, type Value } from '../ir/ir.ts';
import { isRounding } from '../ir/ops.ts';
import { isWhole, type SymExpr } from '../symbolic/expressions.ts';
import { ELEMENT_BOUNDS, INT32, type Intervals, isUnsigned, mayBeInfinite, type Range, UINT32 } from './intervals.ts';

/** What the rules need from the analysis. */
export interface RangeContext {
  readonly intervals: Intervals;
  /** Reals may be fused or approximated later, so their bounds need a margin. */
  readonly approximate: boolean;
  /** Whether `a <= b` may be relied on. */
  assume(a: SymExpr, b: SymExpr): boolean;
}

const MARGIN = 1e-5;
const MAX_WHOLE_SINGLE = 2 ** 24;

/** The range of an instruction's result, from those of its operands. */
export function rangeOfResult(cx: RangeContext, instr: Instr & Value, given: readonly Range[]): Range {
  const { intervals } = cx;
  if (instr.op === 'load') {
    const bounds = ELEMENT_BOUNDS[instr.array.element];
    return bounds ? intervals.integers(...bounds) : intervals.anything;
  }
  const mixesReals = cx.approximate && given.some(({ whole }) => !whole);
  const makesWhole = isRounding(instr.op) || instr.op === 'toint32';
  const operands = mixesReals ? given.map((range) => asSingle(cx, range, makesWhole)) : given;
  if (!isFloat(instr.type)) return wrapped(cx, integerResult(cx, instr, operands));
  let range = floatResult(cx, instr, operands);
  if (cx.approximate && !range.whole && ['add', 'sub', 'mul', 'div', 'sqrt', 'fma'].includes(instr.op))
    range = intervals.mapBounds(range, withMargin);
  const exactInSingle = range.whole && range.low.least >= -MAX_WHOLE_SINGLE && range.high.greatest <= MAX_WHOLE_SINGLE;
  return instr.type === 'f32' && !exactInSingle ? intervals.mapBounds(range, Math.fround) : range;
}

function withMargin(bound: number, direction: -1 | 1): number {
  return roundedOutwards(bound * (1 + direction * Math.sign(bound) * MARGIN), direction);
}

/** A bound that holds whether or not the value is rounded to a float32, which may overflow or underflow. */
function roundedOutwards(bound: number, direction: -1 | 1): number {
  return Math[direction < 0 ? 'min' : 'max'](bound, Math.fround(bound));
}

/**
 * Allows for an operand that becomes a float32 later: `Math.min(x, 255.9999999)` can then be 256. Launch-time bounds
 * matter only where the result is `whole`, since arithmetic gets a margin anyway.
 */
function asSingle(cx: RangeContext, range: Range, whole: boolean): Range {
  const { exprs } = cx.intervals;
  const isKept = (bound: SymExpr): boolean =>
    isWhole(bound) &&
    cx.assume(exprs.constant(-MAX_WHOLE_SINGLE), bound) &&
    cx.assume(bound, exprs.constant(MAX_WHOLE_SINGLE));
  const loosen = (bound: SymExpr, direction: -1 | 1): SymExpr => {
    if (bound.op !== 'const' && !whole) return bound;
    const outwards = isWhole(bound) ? bound : exprs.apply(direction < 0 ? 'floor' : 'ceil', bound);
    if (bound.op !== 'const' && isKept(outwards)) return outwards;
    return exprs.constant(roundedOutwards(direction < 0 ? bound.least : bound.greatest, direction));
  };
  return { ...range, low: loosen(range.low, -1), high: loosen(range.high, 1) };
}

function wrapped(cx: RangeContext, range: Range | undefined): Range {
  const all = cx.intervals.integers(...INT32);
  if (!range || !cx.assume(all.low, range.low) || !cx.assume(range.high, all.high)) return all;
  const { exprs } = cx.intervals;
  return { ...all, low: exprs.max(range.low, all.low), high: exprs.min(range.high, all.high) };
}

/** The result before it wraps to 32 bits, if anything is known. */
function integerResult(cx: RangeContext, instr: Value, [a, b]: readonly Range[]): Range | undefined {
  const { intervals } = cx;
  const { exprs } = intervals;
  const zero = exprs.constant(0);
  const natural = (range: Range): boolean => range.low.least >= 0;
  const shift = constantOf(instr.args[1]);
  const shiftedRight = (range: Range): Range =>
    intervals.rounded(intervals.multiply(range, intervals.exactly(2 ** -shift!)), 'floor');
  switch (instr.op) {
    case 'add':
    case 'sub':
    case 'mul':
    case 'neg':
    case 'abs':
    case 'min':
    case 'max':
      return floatResult(cx, instr, [a!, b!]);
    case 'and': {
      const limits = [a!, b!].filter(natural).map(({ high }) => high);
      return limits.length > 0 ? { ...a!, low: zero, high: limits.reduce((x, y) => exprs.min(x, y)) } : undefined;
    }
    case 'or':
    case 'xor':
      if (!natural(a!) || !natural(b!)) return undefined;
      return intervals.integers(
        0,
        2 ** (32 - Math.clz32(Math.min(Math.max(a!.high.greatest, b!.high.greatest), INT32[1]))) - 1,
      );
    case 'shl':
      return shift === undefined ? undefined : intervals.multiply(a!, intervals.exactly(2 ** shift));
    case 'sar':
      return shift === undefined ? intervals.union(a!, intervals.exactly(0)) : shiftedRight(a!);
    case 'shr':
      if (shift === undefined) return natural(a!) ? { ...a!, low: zero } : undefined;
      return shiftedRight(natural(a!) ? a! : intervals.integers(...UINT32));
    case 'clz':
    case 'popcount':
      return intervals.integers(0, 32);
    case 'toint32': {
      const truncated = intervals.rounded(a!, 'trunc');
      return a!.nan ? intervals.union(truncated, intervals.exactly(0)) : truncated;
    }
    default:
      return undefined;
  }
}

function floatResult(cx: RangeContext, instr: Value, operands: readonly Range[]): Range {
  const { intervals } = cx;
  const { exprs } = intervals;
  const [a, b, c] = operands as [Range, Range, Range];
  const product = (): Range => (instr.args[0] === instr.args[1] ? intervals.square(a) : intervals.multiply(a, b));
  switch (instr.op) {
    case 'add':
      return intervals.add(a, b);
    case 'sub':
      return intervals.add(a, intervals.negate(b));
    case 'mul':
      return product();
    case 'div': {
      if (b.high.greatest < 0) return intervals.divideByPositive(intervals.negate(a), intervals.negate(b));
      const divisor = positive(cx, b);
      return divisor ? intervals.divideByPositive(a, divisor) : intervals.anything;
    }
    case 'fma':
      return isUnsigned(product()) && isUnsigned(c) ? intervals.reals(c.low.least, Infinity, true) : intervals.anything;
    case 'neg':
      return intervals.negate(a);
    case 'abs':
      return intervals.abs(a);
    case 'min':
      return { ...intervals.union(a, b), high: exprs.min(a.high, b.high) };
    case 'max':
      return { ...intervals.union(a, b), low: exprs.max(a.low, b.low) };
    case 'lesser':
      return { ...intervals.union(a, b), high: a.nan ? b.high : exprs.min(a.high, b.high), nan: b.nan };
    case 'greater':
      return { ...intervals.union(a, b), low: a.nan ? b.low : exprs.max(a.low, b.low), nan: b.nan };
    case 'sqrt':
      return {
        ...intervals.mapBounds(a, (bound) => Math.sqrt(Math.max(bound, 0))),
        whole: false,
        nan: a.nan || a.low.least < 0,
      };
    case 'floor':
    case 'ceil':
    case 'trunc':
      return intervals.rounded(a, instr.op);
    case 'round':
    case 'nearest':
      return intervals.rounded(a, 'floor', 'ceil');
    case 'convert':
      return a;
    case 'convertu':
      return a.low.least >= 0 ? a : intervals.integers(...UINT32);
    case 'math':
      if (instr.fn === 'fmod') return remainder(cx, a, b);
      if (instr.fn === 'sin' || instr.fn === 'cos')
        return intervals.reals(-1 - MARGIN, 1 + MARGIN, a.nan || mayBeInfinite(a));
      return instr.fn === 'exp' ? { ...intervals.reals(0, Infinity, a.nan), negativeZero: false } : intervals.anything;
    default:
      return intervals.anything;
  }
}

/** The range with bounds that show it to be above zero, if it is. */
function positive(cx: RangeContext, range: Range): Range | undefined {
  const { exprs } = cx.intervals;
  const one = exprs.constant(1);
  if (range.low.least > 0) return { ...range, high: exprs.max(range.high, exprs.constant(range.low.least)) };
  return cx.assume(one, range.low)
    ? { ...range, low: exprs.max(range.low, one), high: exprs.max(range.high, one) }
    : undefined;
}

function remainder(cx: RangeContext, a: Range, b: Range): Range {
  const { intervals } = cx;
  const { exprs } = intervals;
  const zero = exprs.constant(0);
  const whole = a.whole && b.whole;
  const limit = exprs.max(exprs.plus(intervals.abs(b).high, whole ? -1 : 0), zero);
  const natural = cx.assume(zero, a.low);
  return {
    low: natural ? zero : exprs.negate(limit),
    high: exprs.min(limit, exprs.max(a.high, zero)),
    whole,
    nan: a.nan || b.nan || mayBeInfinite(a) || !(positive(cx, b) || b.high.greatest < 0),
    negativeZero: a.negativeZero || !natural,
  };
}

/** Calls `narrow` for each value that is better known where `condition` is `truth`. */
export function refine(
  intervals: Intervals,
  condition: Value,
  truth: boolean,
  rangeOf: (value: Value) => Range,
  narrow: (value: Value, range: Range) => void,
): void {
  const { exprs } = intervals;
  const { op, args } = condition;
  if (op === 'not' || op === (truth ? 'and' : 'or')) {
    for (const arg of args) refine(intervals, arg, truth !== (op === 'not'), rangeOf, narrow);
    return;
  }
  if (op !== 'lt' && op !== 'le' && op !== 'eq' && op !== 'ne') return;
  const [x, y] = (truth || op === 'eq' || op === 'ne' ? args : args.toReversed()) as [Value, Value];
  const [a, b] = [rangeOf(x), rangeOf(y)];
  if (op === 'lt' || op === 'le') {
    // A comparison that fails says nothing about one side while the other may be NaN.
    const strict = truth === (op === 'lt');
    const below = strict && a.whole ? exprs.plus(intervals.rounded(b, 'ceil').high, -1) : b.high;
    const above = strict && b.whole ? exprs.plus(intervals.rounded(a, 'floor').low, 1) : a.low;
    if (truth || !b.nan) narrow(x, { ...a, high: exprs.min(a.high, below), nan: a.nan && !truth });
    const [root, other] = x.op === 'mul' && x.type !== 'i32' ? x.args : [];
    if ((truth || !(a.nan || b.nan)) && root && root === other && b.high.greatest < Infinity) {
      // As in trial division. The margin is for the rounding of the square.
      const [own, most] = [rangeOf(root), Math.ceil(Math.sqrt(Math.max(b.high.greatest, 1)) * (1 + 2 ** -20))];
      narrow(root, {
        ...own,
        low: exprs.max(own.low, exprs.constant(-most)),
        high: exprs.min(own.high, exprs.constant(most)),
      });
    }
    if (truth || !a.nan)
      narrow(y, {
        ...b,
        low: exprs.max(b.low, above),
        nan: b.nan && !truth,
        negativeZero: b.negativeZero && !(strict && a.low.least >= 0),
      });
  } else if (truth === (op === 'eq')) {
    const shared = {
      low: exprs.max(a.low, b.low),
      high: exprs.min(a.high, b.high),
      whole: a.whole || b.whole,
      nan: false,
    };
    narrow(x, { ...a, ...shared });
    narrow(y, { ...b, ...shared });
  } else if (a.whole && y.op === 'const' && b.whole && y.value === a.low.least)
    narrow(x, { ...a, low: exprs.max(a.low, exprs.plus(b.low, 1)) });
}
