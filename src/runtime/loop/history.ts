/** A loop that is expected to end within this time runs without a look at the clock. */
const UNWATCHED_NANOS = 3000;
/** The same, for a loop that may not leave its thread however long it takes. */
const UNWATCHED_ALONE_NANOS = 200_000;
/** One call in so many is timed even so. */
const SAMPLE_INTERVAL = 64;
/** A loop that has surprised is timed for this many calls. */
const WARY_CALLS = 1024;
/** How far past the size of a timed call its cost is believed to hold. */
const EXTRAPOLATION = 4;
const LEAST_NANOS_PER_UNIT = 0.1;

/** What the calls of one compiled loop have cost. */
export class LoopHistory {
  #latest: number;
  #previous: number;
  #measured = false;
  #waryCalls = 0;
  #unwatchedCalls = 0;
  #knownUnits = 0;

  constructor(estimatedNanosPerUnit: number) {
    this.#latest = this.#previous = Math.max(estimatedNanosPerUnit || 0, LEAST_NANOS_PER_UNIT);
  }

  /** The lower of the last two costs, since noise only ever makes a call slower. */
  get nanosPerUnit(): number {
    return Math.min(this.#latest, this.#previous);
  }

  /** False while a unit may well take far longer than `nanosPerUnit`. */
  get isReliable(): boolean {
    return this.#measured && this.#waryCalls === 0;
  }

  /** Whether this call may run in one piece, untimed. */
  admitsUnwatched(units: number, threads: number): boolean {
    const limit = threads > 1 ? UNWATCHED_NANOS : UNWATCHED_ALONE_NANOS;
    if (this.#unwatchedCalls === 0 || units > this.#knownUnits || units * this.#latest > limit) return false;
    this.#unwatchedCalls--;
    return true;
  }

  record(units: number, nanos: number): void {
    if (units === 0) return;
    const cost = Math.max(nanos / units, LEAST_NANOS_PER_UNIT);
    this.#previous = this.#measured ? this.#latest : cost;
    this.#latest = cost;
    this.#measured = true;
    if (this.#waryCalls > 0) this.#waryCalls--;
    this.#knownUnits = Math.max(this.#knownUnits, units * EXTRAPOLATION);
    this.#unwatchedCalls = this.#waryCalls === 0 ? SAMPLE_INTERVAL : 0;
  }

  /** Notes that the cost per unit may have leapt, for example because an inner loop's bound has grown. */
  distrust(): void {
    this.#waryCalls = WARY_CALLS;
    this.#unwatchedCalls = 0;
  }
}
