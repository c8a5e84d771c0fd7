import { remembered } from '../../base/remembered.ts';
import type { Builder } from '../ir/builder.ts';
import { instrsIn } from '../ir/edit.ts';
import { type Block, constantOf, type Instr, type Pure, type Value } from '../ir/ir.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import { isVolatile, isWhole, type SymExpr } from '../symbolic/expressions.ts';
import { asCounted, type Cfg, type CountedLoop, isInvariant, type Loop } from './cfg.ts';
import { INT32, type Range } from './intervals.ts';
import type { Ranges } from './ranges.ts';

/** An edge is at most one part in this many of all the trips, */
const LEAST_TRIPS_PER_EDGE = 8;
/** or else this many trips of a loop that other launches may make longer. */
const MAX_NARROW_EDGE = 16;
const MAX_DEPTH = 10;

const ORDERINGS = new Set(['lt', 'le', 'ltu', 'eq', 'ne', 'min', 'max']);

/** A comparison or a clamp that gives `usual` wherever `stride * counter + slack >= 0`. One may have two of these. */
export interface EdgeTest {
  readonly instr: Pure;
  readonly usual: Value;
  readonly stride: number;
  /** Writes it as a double, before the loop. */
  readonly slack: (b: Builder) => Value;
}

/** A whole number that the loop does not change. */
interface Bound {
  readonly range: Range;
  readonly write: (b: Builder) => Value;
}

/** `stride * counter + rest`, where inner loops and data move `rest` from `least` to `most`. */
interface Form {
  readonly stride: number;
  readonly least: Bound;
  readonly most: Bound;
}

function isOrdering(instr: Instr): instr is Pure {
  return ORDERINGS.has(instr.op) && instr.args[0]!.type === 'i32';
}

/** Whether the loop orders anything that follows its counter, other than in a bounds check. It needs no ranges. */
export function mayHaveEdgeTests(loop: Loop): boolean {
  const follows = new Set<Value>([asCounted(loop)!.counter]);
  return instrsIn(loop.blocks).some((instr) => {
    if (!instr.args.some((arg) => follows.has(arg))) return false;
    if (['add', 'sub', 'neg', 'mul', 'shl'].includes(instr.op)) follows.add(instr as Value);
    return isOrdering(instr) && instr.op !== 'ltu' && instr.block !== loop.header;
  });
}

/**
 * Finds the tests in a counted loop that go one way in all but its first or last few trips.
 *
 *     i > 0               true where  i - 1 >= 0
 *     min(i + 1, n - 1)   i + 1 where  -i + n - 2 >= 0
 *     x + dx < w          true where  -x + w - 1 - r >= 0, if an inner loop takes `dx` up to `r`
 */
export class EdgeTests {
  readonly #cfg: Cfg;
  readonly #loop: Loop;
  readonly #counted: CountedLoop;
  readonly #ranges: Ranges;
  readonly #assumptions: Assumptions;

  constructor(cfg: Cfg, loop: Loop, ranges: Ranges, assumptions: Assumptions) {
    this.#cfg = cfg;
    this.#loop = loop;
    this.#counted = asCounted(loop)!;
    this.#ranges = ranges;
    this.#assumptions = assumptions;
  }

  find(): EdgeTest[] {
    const cfg = this.#cfg;
    const blocks = [...this.#loop.blocks].filter((block) => !cfg.isRare(block));
    const instrs = instrsIn(blocks).filter(({ block }) => block !== this.#loop.header);
    // What the loop does not change has been hoisted out of it, as the test of a row has from the loop along the row.
    const used = [...instrs, ...blocks.map(({ end }) => end)].flatMap(({ args }) => args);
    const hoisted = new Set(used.filter((value) => value.type === 'bool' && isInvariant(value, this.#loop)));
    for (const value of hoisted)
      if (value.op === 'and' || value.op === 'or') for (const arg of value.args) hoisted.add(arg);
    const own = instrs.filter(isOrdering).filter(({ block }) => !cfg.loopHeadedBy(block));
    return [
      ...own.flatMap((instr) => this.#testsOf(instr)),
      ...[...hoisted].flatMap((value) => this.#testsOfFlag(value)),
    ];
  }

  /** A flag from before the loop is usual if the comparisons that make it up are. */
  #testsOfFlag(flag: Value): EdgeTest[] {
    const expr = this.#assumptions.exprs.ofValue(flag);
    if (expr && isVolatile(expr)) return [];
    if (isOrdering(flag as Instr)) return this.#testsOf(flag as Pure);
    if (flag.op !== 'and' && flag.op !== 'or') return [];
    const usual = this.#cfg.fn.constant('bool', +(flag.op === 'and'));
    const parts = flag.args.map((arg) => this.#testsOfFlag(arg));
    const agree = parts.every((tests) => tests.at(-1)?.usual === usual);
    return agree ? parts.flat().map((test) => ({ ...test, instr: flag })) : [];
  }

  #testsOf(instr: Pure): EdgeTest[] {
    const { op, args, block } = instr;
    const [x, y] = args as [Value, Value];
    const forms = new Map<Value, Form | undefined>();
    const [a, c] = [x, y].map((side) => this.#formOf(side, block, forms, MAX_DEPTH));
    if (!a || !c) return [];
    const truth = (value: boolean): Value => this.#cfg.fn.constant('bool', +value);
    const below = (lower: Form, upper: Form, gap: number): Form =>
      this.#sum(this.#sum(upper, this.#scaled(lower, -1)), this.#constant(-gap));
    // Each choice has the result, and what has to be at least 0 for it.
    const choices = ((): [Value, ...Form[]][] => {
      // biome-ignore format: one operation a line
      switch (op) {
        case 'lt': return [[truth(true), below(a, c, 1)], [truth(false), below(c, a, 0)]];
        case 'le': return [[truth(true), below(a, c, 0)], [truth(false), below(c, a, 1)]];
        case 'ltu': return [[truth(true), a, below(a, c, 1)]];
        case 'min': return [[x, below(a, c, 0)], [y, below(c, a, 0)]];
        case 'max': return [[x, below(c, a, 0)], [y, below(a, c, 0)]];
        default: return [[truth(op === 'ne'), below(a, c, 1)], [truth(op === 'ne'), below(c, a, 1)]];
      }
    })();
    const failures = ([, ...margins]: [Value, ...Form[]]): number =>
      margins.reduce((sum, margin) => sum + Math.max(-this.#worstOf(margin).low.sample, 0), 0);
    const [usual, ...margins] = choices.reduce((best, choice) => (failures(choice) < failures(best) ? choice : best));
    if (!margins.every((margin) => this.#isEdge(margin)) || !this.#neverWraps(a) || !this.#neverWraps(c)) return [];
    return margins.map(({ stride, least }) => ({ instr, usual, stride, slack: least.write }));
  }

  /** The range over all runs of the loop, with the rest at the given end. */
  #worstOf({ stride, least }: Form, rest = least): Range {
    const { intervals } = this.#ranges;
    const counter = this.#ranges.at(this.#counted.counter, this.#counted.body);
    return intervals.add(intervals.multiply(counter, intervals.exactly(stride)), rest.range);
  }

  /** Whether the margin is below 0 in few trips. A launch in which they are many gets another variant. */
  #isEdge(margin: Form): boolean {
    const { exprs } = this.#assumptions;
    const { low, high } = this.#worstOf(margin);
    if (margin.stride !== 0 && high.op !== 'const' && low.least >= -MAX_NARROW_EDGE * Math.abs(margin.stride))
      return true;
    const [edge, span] = [exprs.mul(low, exprs.constant(-LEAST_TRIPS_PER_EDGE)), exprs.sub(high, low)];
    if (edge.sample <= span.sample) return this.#assumptions.atMost(edge, span);
    return margin.stride !== 0 && high.op !== 'const' && this.#isNarrow(exprs.negate(low), margin.stride);
  }

  /** Written for an upper edge, whose width is a difference of launch-time numbers. */
  #isNarrow(width: SymExpr, stride: number): boolean {
    const limit = this.#assumptions.exprs.constant(MAX_NARROW_EDGE * Math.abs(stride));
    return width.sample <= limit.sample && this.#assumptions.atMost(width, limit);
  }

  /** Sums of 32-bit integers are right wherever their true value fits, whatever their parts do. */
  #neverWraps(form: Form): boolean {
    const range = { ...this.#worstOf(form), high: this.#worstOf(form, form.most).high };
    return range.low.sample >= INT32[0] && range.high.sample <= INT32[1] && this.#ranges.fits(range, INT32);
  }

  #formOf(value: Value, user: Block, forms: Map<Value, Form | undefined>, depth: number): Form | undefined {
    return remembered(forms, value, () => {
      if (value === this.#counted.counter) return { ...this.#constant(0), stride: 1 };
      if (isInvariant(value, this.#loop)) {
        const range = this.#ranges.at(value, this.#loop.preheader);
        const bound: Bound = { range, write: (b) => b.convert('f64', value) };
        return { stride: 0, least: bound, most: bound };
      }
      const operand = (k: number): Form | undefined => this.#formOf(value.args[k]!, user, forms, depth - 1);
      return (depth > 0 ? this.#arithmetic(value, operand) : undefined) ?? this.#between(this.#ranges.at(value, user));
    });
  }

  #arithmetic({ op, args }: Value, operand: (k: number) => Form | undefined): Form | undefined {
    if (op !== 'add' && op !== 'sub' && op !== 'neg' && op !== 'mul' && op !== 'shl') return undefined;
    const [a, c] = [operand(0), op === 'neg' ? this.#constant(0) : operand(1)];
    const constant = constantOf(args[1]);
    if (!a || !c) return undefined;
    if (op === 'add' || op === 'sub') return this.#sum(a, op === 'add' ? c : this.#scaled(c, -1));
    if (op === 'neg') return this.#scaled(a, -1);
    // A product of two 32-bit numbers may not be exact as a double.
    const product =
      constant !== undefined
        ? this.#scaled(a, op === 'mul' ? constant : 2 ** constant)
        : op === 'mul' && (this.#product(a, c) ?? this.#product(c, a));
    return product && this.#neverWraps(product) ? product : undefined;
  }

  /** As in `(y + dy) * width`. */
  #product({ stride, least, most }: Form, factor: Form): Form | undefined {
    const { range, write } = factor.least;
    if (stride !== 0 || factor.stride !== 0 || factor.least !== factor.most || range.low.least < 0) return undefined;
    const times = (bound: Bound): Bound => ({
      range: this.#ranges.intervals.multiply(bound.range, range),
      write: (b) => b.op('mul', bound.write(b), write(b)),
    });
    return { stride, least: times(least), most: times(most) };
  }

  /** For a value that changes in the loop in some other way. */
  #between(range: Range): Form | undefined {
    const at = (expr: SymExpr): Bound => ({
      range: { ...range, low: expr, high: expr },
      write: (b) => b.fn.bound('f64', expr),
    });
    return isWhole(range.low) && isWhole(range.high)
      ? { stride: 0, least: at(range.low), most: at(range.high) }
      : undefined;
  }

  #constant(value: number): Form {
    const bound: Bound = { range: this.#ranges.intervals.exactly(value), write: (b) => b.f64(value) };
    return { stride: 0, least: bound, most: bound };
  }

  #sum(a: Form, c: Form): Form {
    const plus = (x: Bound, y: Bound): Bound => ({
      range: this.#ranges.intervals.add(x.range, y.range),
      write: (b) => b.op('add', x.write(b), y.write(b)),
    });
    return { stride: a.stride + c.stride, least: plus(a.least, c.least), most: plus(a.most, c.most) };
  }

  #scaled({ stride, least, most }: Form, factor: number): Form {
    const { intervals } = this.#ranges;
    const times = (bound: Bound): Bound => ({
      range: intervals.multiply(bound.range, intervals.exactly(factor)),
      write: (b) => b.op('mul', bound.write(b), b.f64(factor)),
    });
    return {
      stride: stride * factor + 0,
      least: times(factor < 0 ? most : least),
      most: times(factor < 0 ? least : most),
    };
  }
}
