import { type Block, isMemory, type Phi, type Value } from '../ir/ir.ts';
import { isWhole, isZero, type Term, type Terms } from '../symbolic/terms.ts';
import { asCounted, type Cfg, exitEdges, initialValue, isInvariant, type Loop, nextValue } from './cfg.ts';
import { INT32, mayBeInfinite } from './intervals.ts';
import type { Ranges } from './ranges.ts';

/** A whole number that is not broken down further. */
export interface Atom {
  readonly value: Value;
  readonly low: Term;
  readonly high: Term;
  /** `trip` counts a loop's iterations, and takes every value in its range. Of an `opaque` one nothing more is known. */
  readonly kind: 'trip' | 'opaque';
  /** The text alone says that the loop makes all these trips. Otherwise `high` may be just what a type allows. */
  readonly isFixed?: boolean;
}

/** `constant + sum of coefficient * atom`, with coefficients that are known at launch. */
export interface Affine {
  readonly constant: Term;
  readonly parts: ReadonlyMap<Atom, Term>;
}

/** Writes indices as affine forms over the trip numbers of the loops around them. */
export class AffineForms {
  readonly #cfg: Cfg;
  readonly #ranges: Ranges;
  readonly #terms: Terms;
  readonly #forms = new Map<Value, Affine>();
  readonly #finalForms = new Map<Value, Affine>();
  readonly #trips = new Map<Loop, Atom | undefined>();

  constructor(cfg: Cfg, ranges: Ranges) {
    this.#cfg = cfg;
    this.#ranges = ranges;
    this.#terms = ranges.intervals.terms;
  }

  /** The form of `value` for an instruction in `user`. Behind a loop, its counter is past the trips of its body. */
  of(value: Value, user: Block): Affine {
    const isFinal = this.#cfg.loopOf(value.block)?.blocks.has(user) === false;
    const forms = isFinal ? this.#finalForms : this.#forms;
    if (!forms.has(value)) forms.set(value, (!isFinal && this.#decompose(value)) || this.#opaque(value));
    return forms.get(value)!;
  }

  #opaque(value: Value): Affine {
    const range = this.#ranges.at(value);
    const { low, high } = range.whole && !mayBeInfinite(range) ? range : this.#ranges.intervals.anything;
    return this.#single({ value, low, high, kind: 'opaque' }, this.#terms.constant(1));
  }

  #single(atom: Atom, coefficient: Term): Affine {
    return { constant: this.#terms.constant(0), parts: new Map([[atom, coefficient]]) };
  }

  #decompose(value: Value): Affine | undefined {
    const range = this.#ranges.at(value);
    if (!range.whole || range.nan) return undefined;
    if (range.low === range.high && isWhole(range.low)) return { constant: range.low, parts: new Map() };
    if (value.op === 'phi') return this.#induction(value);
    const wholeOperands = value.args.every((arg) => this.#ranges.at(arg, value.block).whole);
    if (!wholeOperands || value.type === 'f32') return undefined;
    const form = this.#arithmetic(value);
    if (!form || value.type !== 'i32') return form;
    const bounds = { ...range, low: this.#extreme(form, 'min'), high: this.#extreme(form, 'max') };
    return this.#ranges.fits(bounds, INT32) ? form : undefined;
  }

  #arithmetic(value: Value): Affine | undefined {
    const terms = this.#terms;
    const operand = (k: number): Affine => this.of(value.args[k]!, value.block);
    switch (value.op) {
      case 'add':
        return this.#sum(operand(0), operand(1));
      case 'sub':
        return this.#difference(operand(0), operand(1));
      case 'neg':
        return this.#scaled(operand(0), terms.constant(-1));
      case 'mul': {
        const [a, b] = [operand(0), operand(1)];
        return b.parts.size === 0
          ? this.#scaled(a, b.constant)
          : a.parts.size === 0
            ? this.#scaled(b, a.constant)
            : undefined;
      }
      case 'shl': {
        const count = value.args[1]!;
        return count.op === 'const' ? this.#scaled(operand(0), terms.constant(2 ** count.value)) : undefined;
      }
      case 'convertu':
        return this.#ranges.at(value.args[0]!).low.least >= 0 ? operand(0) : undefined;
      case 'convert':
      case 'toint32':
        return operand(0);
      default:
        return undefined;
    }
  }

  /** `start + step * trip`, for a variable that each trip moves by the same launch-time amount. */
  #induction(phi: Phi): Affine | undefined {
    const terms = this.#terms;
    const loop = this.#cfg.loopHeadedBy(phi.block);
    const next = loop && nextValue(phi, loop);
    if (!loop || !next || (next.op !== 'add' && next.op !== 'sub') || next.args[0] !== phi || phi.type !== 'f64')
      return undefined;
    if (!isInvariant(next.args[1]!, loop)) return undefined;
    const step = this.#scaled(this.of(next.args[1]!, next.block), terms.constant(next.op === 'add' ? 1 : -1));
    const trip = step.parts.size === 0 && this.tripOf(loop);
    if (!trip) return undefined;
    const init = initialValue(phi, loop);
    // The outlined loop runs in pieces, but its iterations are numbered over the whole launch.
    const start =
      init.op === 'param' && init.source === 'first'
        ? this.#single(trip, terms.constant(0))
        : this.of(init, loop.preheader);
    return this.#sum(start, this.#single(trip, step.constant));
  }

  /** The number of the loop's current trip, as its body sees it. */
  tripOf(loop: Loop): Atom | undefined {
    if (!this.#trips.has(loop)) {
      const count = this.#tripCount(loop);
      const value = asCounted(loop)?.counter ?? loop.header.phis[0]!;
      const isFixed = count?.op === 'const' && this.#isBoundByText(loop);
      const range = count && { low: this.#terms.constant(0), high: this.#terms.plus(count, -1) };
      this.#trips.set(loop, range && { ...range, value, kind: 'trip', isFixed });
    }
    return this.#trips.get(loop);
  }

  /** Whether the loop's only way out compares a counter with a bound at a constant distance from its start. */
  #isBoundByText(loop: Loop): boolean {
    const sides = loop.header.end.args[0]?.args ?? [];
    const isCounter = (side: Value): side is Phi => side.op === 'phi' && side.block === loop.header;
    const [counter, limit] = [sides.find(isCounter), sides.find((side) => isInvariant(side, loop))];
    if (!counter || !limit || exitEdges(loop).length > 1) return false;
    const start = this.of(initialValue(counter, loop), loop.preheader);
    return this.#difference(this.of(limit, loop.preheader), start).parts.size === 0;
  }

  #tripCount(loop: Loop): Term | undefined {
    const counted = asCounted(loop);
    if (counted?.limit.op === 'param' && counted.limit.source === 'last') return counted.limit.high;
    // `for (p = y * w; p < y * w + w; p++)` has `w` trips, which intervals alone would not show.
    const whole = counted && [counted.init, counted.limit].every((bound) => this.#ranges.at(bound).whole);
    const formOf = (bound: Value): Affine => this.of(bound, loop.preheader);
    const span = whole && this.#extreme(this.#difference(formOf(counted.limit), formOf(counted.init)), 'max');
    // What the header does, it does once more than the body.
    const [body, otherBody] = loop.header.end.targets.filter((target) => loop.blocks.has(target));
    const testsFirst = !otherBody && !loop.header.instrs.some(isMemory);
    if (span && Number.isFinite(span.greatest)) return this.#terms.plus(span, testsFirst ? 0 : 1);
    return this.#ranges.runs(testsFirst ? body! : loop.header, loop);
  }

  #extreme({ constant, parts }: Affine, side: 'min' | 'max'): Term {
    const terms = this.#terms;
    if ([...parts.keys()].some(({ low }) => low.least === -Infinity))
      return terms.constant(side === 'min' ? -Infinity : Infinity);
    return [...parts].reduce(
      (sum, [{ low, high }, factor]) => terms.add(sum, terms[side](terms.mul(factor, low), terms.mul(factor, high))),
      constant,
    );
  }

  #scaled({ constant, parts }: Affine, factor: Term): Affine {
    return {
      constant: this.#terms.mul(constant, factor),
      parts: new Map([...parts].map(([atom, own]) => [atom, this.#terms.mul(own, factor)])),
    };
  }

  #difference(a: Affine, b: Affine): Affine {
    const parts = new Map(a.parts);
    for (const [atom, factor] of b.parts)
      parts.set(atom, this.#terms.sub(parts.get(atom) ?? this.#terms.constant(0), factor));
    return { constant: this.#terms.sub(a.constant, b.constant), parts: withoutZeros(parts) };
  }

  #sum(a: Affine, b: Affine): Affine {
    const parts = new Map(a.parts);
    for (const [atom, factor] of b.parts)
      parts.set(atom, this.#terms.add(parts.get(atom) ?? this.#terms.constant(0), factor));
    return { constant: this.#terms.add(a.constant, b.constant), parts: withoutZeros(parts) };
  }
}

function withoutZeros(parts: Map<Atom, Term>): Map<Atom, Term> {
  return new Map([...parts].filter(([, factor]) => !isZero(factor)));
}
