/** `coefficient * x`, for a whole `x` from `low` to `high`. */
export interface Unknown {
  readonly coefficient: number;
  readonly low: number;
  readonly high: number;
  /** The two unknowns with this mark must differ. */
  readonly distinct?: boolean;
}

/** Enough for any index that people write. A search that takes longer answers yes, which is the safe side. */
const MAX_STEPS = 100_000;

function gcd(a: number, b: number): number {
  return b === 0 ? Math.abs(a) : gcd(b, a % b);
}

/**
 * Whether the unknowns can sum to `target`. Tries the largest coefficient first: what the smaller ones can still add
 * leaves it few values, as with the digits of a number.
 */
export function isSolvable(given: readonly Unknown[], target: number): boolean {
  if (given.some(({ low, high }) => low > high)) return false;
  const unknowns = normalise(given);
  const rest = [{ least: 0, most: 0, divisor: 0 }];
  for (const { coefficient, low, high } of unknowns.toReversed()) {
    const { least, most, divisor } = rest[0]!;
    const ends = [coefficient * low, coefficient * high];
    rest.unshift({
      least: least + Math.min(...ends),
      most: most + Math.max(...ends),
      divisor: gcd(divisor, coefficient),
    });
  }
  if (![target, rest[0]!.least, rest[0]!.most].every(Number.isSafeInteger)) return true;

  let steps = 0;
  function search(k: number, left: number, taken: number | undefined): boolean {
    const unknown = unknowns[k];
    if (!unknown) return left === 0;
    const { coefficient, low, high, distinct } = unknown;
    if (rest[k]!.divisor !== 0 && left % rest[k]!.divisor !== 0) return false;
    const ends = [(left - rest[k + 1]!.most) / coefficient, (left - rest[k + 1]!.least) / coefficient];
    const first = coefficient === 0 ? low : Math.max(low, Math.ceil(Math.min(...ends)));
    const last = coefficient === 0 ? Math.min(high, low + 1) : Math.min(high, Math.floor(Math.max(...ends)));
    for (let x = first; x <= last; x++) {
      if (++steps > MAX_STEPS) return true;
      if (!(distinct && x === taken) && search(k + 1, left - coefficient * x, distinct ? x : taken)) return true;
    }
    return false;
  }
  return search(0, target, undefined);
}

/** Merges unknowns whose coefficients have the same size, and sorts them by it. */
function normalise(unknowns: readonly Unknown[]): Unknown[] {
  const merged = new Map<number, Unknown>();
  for (const { coefficient, low, high } of unknowns.filter(
    (unknown) => !unknown.distinct && unknown.coefficient !== 0,
  )) {
    const size = Math.abs(coefficient);
    const [from, to] = coefficient > 0 ? [low, high] : [-high, -low];
    const other = merged.get(size);
    merged.set(size, { coefficient: size, low: from + (other?.low ?? 0), high: to + (other?.high ?? 0) });
  }
  return [...merged.values(), ...unknowns.filter(({ distinct }) => distinct)].sort(
    (a, b) => Math.abs(b.coefficient) - Math.abs(a.coefficient),
  );
}
