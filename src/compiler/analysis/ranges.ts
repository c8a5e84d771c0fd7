import { type Block, constantOf, type Phi, type Value } from '../ir/ir.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import { provablyAtMost, type Term } from '../symbolic/terms.ts';
import { type Cfg, initialValue, type Loop, nextValue } from './cfg.ts';
import { INT32, Intervals, mayBeInfinite, type Range, SAFE_INTEGERS, UINT32 } from './intervals.ts';
import { type RangeContext, rangeOfResult, refine } from './range-rules.ts';

const LOW_STOPS = [0, INT32[0], -Infinity];
const HIGH_STOPS = [INT32[1], UINT32[1], Infinity];
const MAX_WIDENING_SWEEPS = 12;
const MAX_NARROWING_SWEEPS = 4;

/**
 * Bounds for every number, as expressions over launch-time numbers.
 *
 *     for (y = 0; y < h; y++)         y: [0, h], and [0, h - 1] in the body
 *       for (x = 0; x < w; x++)       x: [0, w], and [0, w - 1] in the body
 *         p = y * w + x               p: [0, (h - 1) * w + w - 1], which a launch can compare with a length
 *
 * Sweeps first widen each loop's phis until what comes round fits; a bound only ever moves to the next of a few stops,
 * so that ends. A few more sweeps then take back what widening gave away.
 */
export class Ranges implements RangeContext {
  readonly intervals: Intervals;
  readonly approximate: boolean;
  readonly #cfg: Cfg;
  readonly #assumptions: Assumptions;
  readonly #ranges = new Map<Value, Range>();
  /** What a branch proves about a value in the blocks that `block` dominates, in sweep order. */
  readonly #facts = new Map<Value, { block: Block; range: Range }[]>();
  /** What each loop phi has been widened by. */
  readonly #widened = new Map<Phi, Range>();
  #relied: [Term, Term][] = [];

  constructor(cfg: Cfg, assumptions: Assumptions, approximate: boolean) {
    this.#cfg = cfg;
    this.#assumptions = assumptions;
    this.intervals = new Intervals(assumptions.terms);
    this.approximate = approximate;

    let sweeps = 0;
    do {
      this.#relied = [];
      this.#sweep((phi, loop) => this.#widenedRange(phi, loop));
    } while (this.#widen(++sweeps >= MAX_WIDENING_SWEEPS));
    const depth = Math.max(0, ...cfg.loops.map(({ header }) => cfg.loopsAround(header).length));
    for (let k = 0; k < Math.min(depth, MAX_NARROWING_SWEEPS); k++) {
      const narrowed = new Map(
        cfg.loops.flatMap((loop) => loop.header.phis.map((phi) => [phi, this.#narrowedRange(phi, loop)])),
      );
      this.#sweep((phi) => narrowed.get(phi)!);
    }
    for (const [a, b] of this.#relied) assumptions.decide(a, b);
  }

  /** Assumptions made in a sweep become guards only if that sweep's results stand. */
  assume(a: Term, b: Term): boolean {
    if (provablyAtMost(a, b)) return true;
    if (this.#assumptions.fit === 'general' || !(a.sample <= b.sample)) return false;
    this.#relied.push([a, b]);
    return true;
  }

  /** The range of `value` as `block` sees it. A value that the analysis has not seen can be anything. */
  at(value: Value, block: Block = value.block): Range {
    const fact = this.#facts.get(value)?.findLast((each) => this.#cfg.dominates(each.block, block));
    if (fact) return fact.range;
    if (value.op === 'const') return this.intervals.exactly(value.value);
    if (value.op !== 'param') return this.#ranges.get(value) ?? this.#ofType(value);
    return {
      low: value.low,
      high: value.high,
      whole: value.integer,
      nan: !value.integer,
      negativeZero: !value.integer,
    };
  }

  /** Whether the value is a whole number from `low` to `high`, or -0. */
  fits(range: Range, [low, high]: readonly [number, number | Term]): boolean {
    return range.whole && !range.nan && this.#assumptions.within(range, low, high);
  }

  /** A bound on the times that the loop goes round, from a variable that counts them. */
  trips(loop: Loop): Term | undefined {
    return loop.header.mark?.maxTrips ?? this.#steps(loop, (phi) => this.at(nextValue(phi, loop), loop.latch));
  }

  /** A bound on the trips that get as far as `block`. */
  runs(block: Block, loop: Loop): Term | undefined {
    const steps = this.#steps(loop, (phi) => this.at(phi, block));
    return steps && this.intervals.terms.plus(steps, 1);
  }

  /** The most steps that take one of the loop's counters from its start into `rangeOf` it. */
  #steps(loop: Loop, rangeOf: (counter: Phi) => Range): Term | undefined {
    const { terms } = this.intervals;
    for (const phi of loop.header.phis) {
      const next = nextValue(phi, loop);
      const stride =
        next.args[0] === phi && (next.op === 'add' || next.op === 'sub') ? constantOf(next.args[1]) : undefined;
      if (!stride || !Number.isInteger(stride) || phi.type !== 'f64') continue;
      const [start, end] = [this.at(initialValue(phi, loop), loop.preheader), rangeOf(phi)];
      const [from, to] = stride > 0 === (next.op === 'add') ? [start.low, end.high] : [end.low, start.high];
      if (!start.whole || start.nan || from.least < SAFE_INTEGERS[0] || to.greatest > SAFE_INTEGERS[1]) continue;
      const distance = terms.max(terms.sub(to, from), terms.constant(0));
      return Math.abs(stride) === 1
        ? distance
        : terms.apply('floor', terms.apply('div', distance, terms.constant(Math.abs(stride))));
    }
    return undefined;
  }

  #ofType({ type }: Value): Range {
    return type === 'i32' ? this.intervals.integers(...INT32) : this.intervals.anything;
  }

  #sweep(loopPhiRange: (phi: Phi, loop: Loop) => Range): void {
    this.#facts.clear();
    for (const block of this.#cfg.fn.blocks) {
      const [pred, otherPred] = block.preds;
      if (pred && !otherPred) {
        this.#onEdge(pred, block, (value, range) =>
          this.#facts.set(value, [...(this.#facts.get(value) ?? []), { block, range }]),
        );
      }
      const loop = this.#cfg.loopHeadedBy(block);
      for (const phi of block.phis) this.#ranges.set(phi, loop ? loopPhiRange(phi, loop) : this.#mergedRange(phi));
      for (const instr of block.instrs) {
        if (instr.type === 'void' || instr.type === 'bool') continue;
        const [condition, ...arms] = instr.args as [Value, Value, Value];
        const range =
          instr.op === 'select'
            ? this.intervals.union(
                this.#given(arms[0], block, condition, true),
                this.#given(arms[1], block, condition, false),
              )
            : rangeOfResult(
                this,
                instr,
                instr.args.map((arg) => this.at(arg, block)),
              );
        this.#ranges.set(instr, range);
      }
    }
  }

  #onEdge(from: Block, to: Block, narrow: (value: Value, range: Range) => void): void {
    const { op, args, targets } = from.end;
    if (op !== 'branch') return;
    refine(
      this.intervals,
      args[0]!,
      targets[0] === to,
      (value) => this.at(value, to.preds.length === 1 ? to : from),
      (value, range) => {
        if (value.op !== 'const') narrow(value, range);
      },
    );
  }

  #given(value: Value, block: Block, condition: Value, truth: boolean): Range {
    let result = this.at(value, block);
    refine(
      this.intervals,
      condition,
      truth,
      (other) => (other === value ? result : this.at(other, block)),
      (other, range) => {
        if (other === value && value.op !== 'const') result = range;
      },
    );
    return result;
  }

  #mergedRange({ args, block }: Phi): Range {
    const ranges = args.map((arg, k) => {
      const pred = block.preds[k]!;
      const {
        op,
        args: [condition],
        targets,
      } = pred.end;
      return op === 'branch' ? this.#given(arg, pred, condition!, targets[0] === block) : this.at(arg, pred);
    });
    return ranges.reduce((a, b) => this.intervals.union(a, b));
  }

  #widenedRange(phi: Phi, loop: Loop): Range {
    const start = this.at(initialValue(phi, loop), loop.preheader);
    const widened = this.#widened.get(phi);
    return widened ? this.intervals.union(start, widened) : start;
  }

  /** Widens the phis that their next value does not fit. True if there were any. */
  #widen(giveUp: boolean): boolean {
    const { terms } = this.intervals;
    let changed = false;
    for (const loop of this.#cfg.loops) {
      for (const phi of loop.header.phis.filter(({ type }) => type !== 'bool')) {
        const [now, next] = [this.at(phi), this.at(nextValue(phi, loop), loop.latch)];
        const [lowFits, highFits] = [provablyAtMost(now.low, next.low), provablyAtMost(next.high, now.high)];
        const flagsFit =
          (next.whole || !now.whole) && (now.nan || !next.nan) && (now.negativeZero || !next.negativeZero);
        if (lowFits && highFits && flagsFit) continue;
        // An empty range to begin with, so that a side which fits keeps following the start.
        const before = this.#widened.get(phi) ?? this.intervals.integers(Infinity, -Infinity);
        const widened = {
          ...this.intervals.union(before, next),
          low: lowFits
            ? before.low
            : terms.constant(LOW_STOPS.find((stop) => stop <= next.low.least && stop < before.low.sample) ?? -Infinity),
          high: highFits
            ? before.high
            : terms.constant(
                HIGH_STOPS.find((stop) => stop >= next.high.greatest && stop > before.high.sample) ?? Infinity,
              ),
        };
        this.#widened.set(phi, giveUp ? this.intervals.anything : widened);
        changed = true;
      }
    }
    return changed;
  }

  #narrowedRange(phi: Phi, loop: Loop): Range {
    const { intervals } = this;
    const start = this.at(initialValue(phi, loop), loop.preheader);
    const range = intervals.union(start, this.at(nextValue(phi, loop), loop.latch));
    const growth = phi.type === 'f64' && start.whole && mayBeInfinite(range) ? this.#growth(phi, loop) : undefined;
    const total = growth && intervals.add(start, growth);
    const safe = intervals.integers(...SAFE_INTEGERS);
    if (!total || !this.assume(safe.low, total.low) || !this.assume(total.high, safe.high)) return range;
    const { terms } = intervals;
    return { ...range, low: terms.max(range.low, total.low), high: terms.min(range.high, total.high), nan: total.nan };
  }

  /** How far a variable that only has whole numbers added to it can move in all the loop's trips. */
  #growth(phi: Phi, loop: Loop): Range | undefined {
    const { intervals } = this;
    const still = intervals.exactly(0);
    const offsets = new Map<Value, Range | undefined>([[phi, still]]);
    const offsetOf = (value: Value): Range | undefined => {
      if (!offsets.has(value)) offsets.set(value, loop.blocks.has(value.block) ? findOffset(value) : undefined);
      return offsets.get(value);
    };
    const plus = (a: Range | undefined, b: Range | undefined): Range | undefined =>
      a && b?.whole && !b.nan ? intervals.add(a, b) : undefined;
    const findOffset = (value: Value): Range | undefined => {
      const [x, y] = value.args as [Value, Value];
      if (value.op === 'add')
        return plus(offsetOf(x), this.at(y, value.block)) ?? plus(offsetOf(y), this.at(x, value.block));
      if (value.op === 'sub') return plus(offsetOf(x), intervals.negate(this.at(y, value.block)));
      if (value.op !== 'phi' && value.op !== 'select') return undefined;
      const inner = value.op === 'phi' && this.#cfg.loopHeadedBy(value.block);
      if (inner)
        return inner === loop ? undefined : plus(offsetOf(initialValue(value, inner)), this.#growth(value, inner));
      const arms = value.args.slice(value.op === 'select' ? 1 : 0).map(offsetOf);
      return arms.includes(undefined) ? undefined : (arms as Range[]).reduce((a, b) => intervals.union(a, b));
    };
    const trips = this.trips(loop);
    const step = trips && offsetOf(nextValue(phi, loop));
    return step && intervals.multiply(intervals.union(step, still), { ...still, high: trips });
  }
}
