import type { Element } from '../ir/ir.ts';
import { isZero, type Term, type Terms } from '../symbolic/terms.ts';

/** What a number can be. The bounds and `whole` speak of its values other than NaN; an infinity counts as whole. */
export interface Range {
  readonly low: Term;
  readonly high: Term;
  readonly whole: boolean;
  readonly nan: boolean;
  readonly negativeZero: boolean;
}

export const INT32 = [-(2 ** 31), 2 ** 31 - 1] as const;
export const UINT32 = [0, 2 ** 32 - 1] as const;
export const SAFE_INTEGERS = [-(2 ** 53 - 1), 2 ** 53 - 1] as const;

// biome-ignore format: a short table
export const ELEMENT_BOUNDS: { readonly [E in Element]?: readonly [number, number] } = {
  i8: [-128, 127], u8: [0, 255], i16: [-32768, 32767], u16: [0, 65535], i32: INT32, u32: INT32,
};

export const mayBeInfinite = ({ low, high }: Range): boolean => low.least === -Infinity || high.greatest === Infinity;
export const mayBeZero = ({ low, high }: Range): boolean => low.least <= 0 && high.greatest >= 0;
/** Not negative, and not -0. */
export const isUnsigned = (range: Range): boolean => range.low.least >= 0 && !range.negativeZero;

/** Interval arithmetic over launch-time terms. Rounding is monotonic, so bounds computed in doubles hold in doubles. */
export class Intervals {
  readonly terms: Terms;
  readonly anything: Range;

  constructor(terms: Terms) {
    this.terms = terms;
    this.anything = this.reals(-Infinity, Infinity, true);
  }

  integers(low: number, high: number): Range {
    return {
      low: this.terms.constant(low),
      high: this.terms.constant(high),
      whole: true,
      nan: false,
      negativeZero: false,
    };
  }

  reals(low: number, high: number, nan: boolean): Range {
    return {
      low: this.terms.constant(low),
      high: this.terms.constant(high),
      whole: false,
      nan,
      negativeZero: low <= 0,
    };
  }

  exactly(value: number): Range {
    if (Number.isNaN(value)) return { ...this.integers(0, 0), nan: true };
    return { ...this.integers(value, value), whole: Math.trunc(value) === value, negativeZero: Object.is(value, -0) };
  }

  union(a: Range, b: Range): Range {
    if (a === b) return a;
    const [low, high] = [this.terms.min(a.low, b.low), this.terms.max(a.high, b.high)];
    return {
      low,
      high,
      whole: a.whole && b.whole,
      nan: a.nan || b.nan,
      negativeZero: a.negativeZero || b.negativeZero,
    };
  }

  negate(a: Range): Range {
    return { ...a, low: this.terms.negate(a.high), high: this.terms.negate(a.low), negativeZero: mayBeZero(a) };
  }

  abs(a: Range): Range {
    const { low, high } = this.negate(a);
    return {
      ...a,
      low: this.terms.max(this.terms.max(a.low, low), this.terms.constant(0)),
      high: this.terms.max(a.high, high),
      negativeZero: false,
    };
  }

  add(a: Range, b: Range): Range {
    const sum = (x: Term, y: Term, open: number): Term =>
      [x, y].some(({ op, sample }) => op === 'const' && sample === open)
        ? this.terms.constant(open)
        : this.terms.add(x, y);
    const opposed = (x: Range, y: Range): boolean => x.high.greatest === Infinity && y.low.least === -Infinity;
    return {
      low: sum(a.low, b.low, -Infinity),
      high: sum(a.high, b.high, Infinity),
      whole: a.whole && b.whole,
      nan: a.nan || b.nan || opposed(a, b) || opposed(b, a),
      negativeZero: a.negativeZero && b.negativeZero,
    };
  }

  multiply(x: Range, y: Range): Range {
    const [a, b] = mayBeInfinite(x) || mayBeInfinite(y) ? [this.constantBounds(x), this.constantBounds(y)] : [x, y];
    const whole = a.whole && b.whole;
    const positive = a.low.least >= 0 && b.low.least >= 0;
    const zeroTakesSign = (zero: Range, other: Range): boolean =>
      zero.negativeZero || (mayBeZero(zero) && other.low.least < 0);
    const times = (p: Term, q: Term): Term => this.terms.mul(p, q);
    return {
      ...(positive ? { low: times(a.low, b.low), high: times(a.high, b.high) } : this.#corners(a, b, times)),
      whole,
      nan: a.nan || b.nan || (mayBeInfinite(a) && mayBeZero(b)) || (mayBeInfinite(b) && mayBeZero(a)),
      negativeZero: zeroTakesSign(a, b) || zeroTakesSign(b, a) || (!whole && !positive),
    };
  }

  square(a: Range): Range {
    return { ...this.multiply(this.abs(a), this.abs(a)), nan: a.nan };
  }

  /** For a divisor whose least value is above zero. */
  divideByPositive(a: Range, b: Range): Range {
    const nan = a.nan || b.nan || (mayBeInfinite(a) && mayBeInfinite(b));
    if (mayBeInfinite(a) || mayBeInfinite(b)) {
      const [low, high] = [Math.min(a.low.least, 0) / b.low.least, Math.max(a.high.greatest, 0) / b.low.least];
      return Number.isNaN(low + high) ? this.anything : { ...this.reals(low, high, nan), negativeZero: !isUnsigned(a) };
    }
    const over = (p: Term, q: Term): Term => (isZero(p) ? p : this.terms.apply('div', p, q));
    const bounds =
      a.low.least >= 0 ? { low: over(a.low, b.high), high: over(a.high, b.low) } : this.#corners(a, b, over);
    // The divisor's upper bound may dip to zero on launches that never get here.
    return {
      ...bounds,
      low: a.low.least >= 0 ? this.terms.max(bounds.low, this.terms.constant(0)) : bounds.low,
      whole: false,
      nan,
      negativeZero: !isUnsigned(a),
    };
  }

  /** `lowOp` and `highOp` round the two bounds. */
  rounded(a: Range, lowOp: 'floor' | 'ceil' | 'trunc', highOp = lowOp): Range {
    if (a.whole) return a;
    const negativeZero = a.negativeZero || (highOp !== 'floor' && a.low.least < 0);
    return {
      low: this.terms.apply(lowOp, a.low),
      high: this.terms.apply(highOp, a.high),
      whole: true,
      nan: a.nan,
      negativeZero,
    };
  }

  constantBounds(a: Range): Range {
    return { ...a, low: this.terms.constant(a.low.least), high: this.terms.constant(a.high.greatest) };
  }

  /** The range after `adjust`, a monotonic function of a bound and its direction. */
  mapBounds(a: Range, adjust: (bound: number, direction: -1 | 1) => number): Range {
    const [low, high] = [adjust(a.low.least, -1), adjust(a.high.greatest, 1)];
    return {
      ...a,
      low: this.terms.constant(low),
      high: this.terms.constant(high),
      negativeZero: a.negativeZero || (!a.whole && a.low.least < 0),
    };
  }

  #corners(a: Range, b: Range, combine: (p: Term, q: Term) => Term): Pick<Range, 'low' | 'high'> {
    const corners = [a.low, a.high].flatMap((p) => [combine(p, b.low), combine(p, b.high)]);
    return {
      low: corners.reduce((p, q) => this.terms.min(p, q)),
      high: corners.reduce((p, q) => this.terms.max(p, q)),
    };
  }
}
