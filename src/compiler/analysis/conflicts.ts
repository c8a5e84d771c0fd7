import { type ArrayRef, ELEMENT_BYTES, type Load, type Store } from '../ir/ir.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import type { Term } from '../symbolic/terms.ts';
import type { Affine, AffineForms, Atom } from './affine.ts';
import { isInvariant, type Loop } from './cfg.ts';
import { isSolvable, type Unknown } from './diophantine.ts';

export type Pair = readonly [Store, Load | Store];

function isFixedTrip(atom: Atom, { parts }: Affine): boolean {
  return atom.isFixed === true && parts.get(atom)?.op === 'const';
}

/** Decides whether two iterations of a loop can touch the same bytes, exactly where the indices are affine. */
export class Conflicts {
  readonly #loop: Loop;
  readonly #forms: AffineForms;
  readonly #assumptions: Assumptions;
  readonly #addressOf: (array: ArrayRef) => Term;
  readonly #trip: Atom | undefined;

  constructor(loop: Loop, forms: AffineForms, assumptions: Assumptions, addressOf: (array: ArrayRef) => Term) {
    this.#loop = loop;
    this.#forms = forms;
    this.#assumptions = assumptions;
    this.#addressOf = addressOf;
    this.#trip = forms.tripOf(loop);
  }

  /** Whether the index is made of trip numbers and of values that the loop does not change. */
  isAffine(access: Load | Store): boolean {
    return [...this.#form(access).parts.keys()].every(
      (atom) => atom.kind === 'trip' || isInvariant(atom.value, this.#loop),
    );
  }

  movesWithLoop(access: Load | Store): boolean {
    return this.#form(access).parts.has(this.#trip!);
  }

  /** Whether the two indices are one sum, written in different ways. */
  haveOneIndex(first: Load | Store, second: Load | Store): boolean {
    const [a, b] = [this.#form(first), this.#form(second)];
    return (
      a.constant === b.constant &&
      a.parts.size === b.parts.size &&
      [...a.parts].every(([atom, factor]) => b.parts.get(atom) === factor)
    );
  }

  /** Whether the text alone fixes the distance between the two indices, and the span of every inner loop's counter. */
  isEvident([store, other]: Pair): boolean {
    const [a, b] = [this.#form(store), this.#form(other)];
    const atoms = [...a.parts.keys(), ...b.parts.keys()];
    const ownStride = a.parts.get(this.#trip!);
    return (
      store.array === other.array &&
      (ownStride === undefined || ownStride.op === 'const') &&
      atoms.every(
        (atom) =>
          a.parts.get(atom) === b.parts.get(atom) &&
          (atom === this.#trip || isInvariant(atom.value, this.#loop) || isFixedTrip(atom, a)),
      ) &&
      (a.constant === b.constant || (a.constant.op === 'const' && b.constant.op === 'const'))
    );
  }

  /** The first pair that conflicts in this launch. Later launches must agree on whether there is one. */
  find(pairs: readonly Pair[]): Pair | undefined {
    const open = pairs.filter((pair) => !this.#neverConflicts(pair));
    const needed = new Set<Term>();
    const conflicting = open.filter((pair) =>
      this.#conflicts(pair, (term) => {
        needed.add(term);
        return term.sample;
      }),
    );
    if (open.length === 0) return undefined;
    const terms = [...needed];
    const problems = open.map((pair) => this.#problem(pair));
    const clear = this.#assumptions.satisfies(
      terms,
      (values) => !problems.some((solvable) => solvable((term) => values[terms.indexOf(term)]!)),
    );
    return clear ? undefined : conflicting[0];
  }

  #form(access: Load | Store): Affine {
    return this.#forms.of(access.args[0]!, access.block);
  }

  /** With constant coefficients, the widest ranges that any launch can have settle the question for all. */
  #neverConflicts(pair: Pair): boolean {
    const forms = pair.map((access) => this.#form(access));
    const atoms = forms.flatMap(({ parts }) => [...parts.keys()]);
    const lows = new Set(atoms.map(({ low }) => low));
    const fixed = forms.every(({ constant, parts }) => [constant, ...parts.values()].every(({ op }) => op === 'const'));
    if (
      !fixed ||
      pair[0].array !== pair[1].array ||
      atoms.some(({ low, high }) => low.op !== 'const' && lows.has(high))
    )
      return false;
    return !this.#conflicts(pair, (term) => (lows.has(term) ? term.least : term.greatest));
  }

  #conflicts(pair: Pair, read: (term: Term) => number): boolean {
    return this.#problem(pair)(read);
  }

  /** `address(store, in one trip) = address(other, in another)`, as a function of the launch's numbers. */
  #problem([store, other]: Pair): (read: (term: Term) => number) => boolean {
    const trip = this.#trip;
    const [a, b] = [this.#form(store), this.#form(other)];
    const sameArray = store.array === other.array;
    const [aSize, bSize] = sameArray
      ? [1, 1]
      : [ELEMENT_BYTES[store.array.element], ELEMENT_BYTES[other.array.element]];
    const addresses = sameArray ? [] : [this.#addressOf(store.array), this.#addressOf(other.array)];
    const atoms = [...new Set([...a.parts.keys(), ...b.parts.keys()])].filter((atom) => atom !== trip);
    const shared = new Set(atoms.filter(({ value }) => isInvariant(value, this.#loop)));

    return (read) => {
      const factor = (form: Affine, atom: Atom | undefined, size: number): number =>
        atom && form.parts.has(atom) ? read(form.parts.get(atom)!) * size : 0;
      const unknowns: Unknown[] = [{ coefficient: 1, low: 1 - bSize, high: aSize - 1 }];
      for (const atom of atoms) {
        const [x, y] = [factor(a, atom, aSize), factor(b, atom, bSize)];
        const [low, high] = [Math.ceil(read(atom.low)), Math.floor(read(atom.high))];
        for (const coefficient of shared.has(atom) ? [x - y] : [x, -y])
          if (coefficient !== 0) unknowns.push({ coefficient, low, high });
      }
      const [aStart = 0, bStart = 0] = addresses.map(read);
      const target = bStart - aStart + read(b.constant) * bSize - read(a.constant) * aSize;
      const [x, y, high] = [
        factor(a, trip, aSize),
        factor(b, trip, bSize),
        trip ? Math.ceil(read(trip.high)) : 2 ** 32,
      ];
      if (x === y)
        return [x, -x].some((coefficient) => isSolvable([...unknowns, { coefficient, low: 1, high }], target));
      return isSolvable(
        [...unknowns, ...[x, -y].map((coefficient) => ({ coefficient, low: 0, high, distinct: true }))],
        target,
      );
    };
  }
}
