import { provablyAtMost, type Term, Terms } from './terms.ts';

/** Something that was true of the call being compiled, and that each launch checks again. */
export type Guard =
  | { readonly kind: 'at-most'; readonly terms: readonly [Term, Term]; readonly expected: boolean }
  | {
      readonly kind: 'predicate';
      readonly terms: readonly Term[];
      readonly test: (values: readonly number[]) => boolean;
      readonly expected: boolean;
    };

/**
 * How closely a variant is fitted to its first call. A loop that keeps needing new variants gets looser ones.
 * - `exact`: short trip counts and captured numbers become constants.
 * - `ranges`: they do not, but ranges are still assumed.
 * - `lasting`: a variant is also kept for calls that a faster one would suit.
 * - `general`: ranges are assumed only for loop counters.
 */
export type Fit = 'exact' | 'ranges' | 'lasting' | 'general';

/**
 * Answers the passes' questions about launch-time numbers. What cannot be proved is answered for the call being
 * compiled, and the answer becomes a guard; a call that would answer differently gets its own variant.
 */
export class Assumptions {
  readonly terms = new Terms();
  readonly fit: Fit;
  readonly #guards = new Map<string, Guard>();

  constructor(fit: Fit = 'exact') {
    this.fit = fit;
  }

  get guards(): Guard[] {
    return [...this.#guards.values()];
  }

  /** Whether code may rely on `a <= b`. */
  atMost(a: Term, b: Term): boolean {
    return this.fit === 'general' ? provablyAtMost(a, b) : this.decide(a, b);
  }

  /** `atMost`, under every fit. */
  decide(a: Term, b: Term): boolean {
    if (provablyAtMost(a, b)) return true;
    if (!(a.least <= b.greatest)) return false;
    const expected = a.sample <= b.sample;
    return this.#record(`${a.id} ${b.id}`, { kind: 'at-most', terms: [a, b], expected });
  }

  /** Whether code may rely on `low <= range.low` and `range.high <= high`. */
  within(range: { low: Term; high: Term }, low: number, high: number | Term): boolean {
    const floor = this.terms.constant(low);
    const ceiling = typeof high === 'number' ? this.terms.constant(high) : high;
    // Only the side that fails is worth a guard.
    if (!(range.high.sample <= ceiling.sample)) return this.atMost(range.high, ceiling);
    return this.atMost(floor, range.low) && this.atMost(range.high, ceiling);
  }

  /** Whether code may rely on `test`, which sees the values of `terms`. */
  satisfies(terms: readonly Term[], test: (values: readonly number[]) => boolean): boolean {
    const expected = test(terms.map((term) => term.sample));
    if (terms.every((term) => term.op === 'const')) return expected;
    return this.#record(`#${this.#guards.size}`, { kind: 'predicate', terms, test, expected });
  }

  #record(key: string, guard: Guard): boolean {
    if (guard.expected || this.fit === 'exact' || this.fit === 'ranges') this.#guards.set(key, guard);
    return guard.expected;
  }
}
