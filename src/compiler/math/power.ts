import type { MathLibrary } from './library.ts';

/** Any exponent past this overflows or underflows, unless the base is 1 or -1. */
export const HUGE_EXPONENT = 1e20;

export function powWith(this: MathLibrary, x: number, y: number, fused: boolean): number {
  if (y === 2) return x * x;
  return this.finishPow(x, y, this.powOfPositive(Math.abs(x), y, fused));
}

/**
 * exp(y log(x)). For a result below 2^53 the error before the last rounding is under half an ULP, so a power that is
 * an integer comes out exact.
 */
export function powOfPositive(this: MathLibrary, x: number, y: number, fused: boolean): number {
  const log = this.wideLog(x, fused);
  const product = y * log.high;
  const r = this.reduceExponent(product, this.productError(y, log.high) + y * log.low);
  const head = this.orderedWideSum(1, r.high);
  const significand = head.high + (head.low + this.expTail(r, fused));
  if (Math.abs(product) > 708) return this.scaleExponential(product, significand, r.power);
  return significand * this.powerOfTwo(r.power);
}

/** Applies ECMAScript's rules for signs and special values to `ordinary`, which is `|x|^y` where neither is special. */
export function finishPow(this: MathLibrary, x: number, y: number, ordinary: number): number {
  if (x > 0 && x < Infinity && Math.abs(y) < this.HUGE_EXPONENT) return ordinary;
  if (y === 0) return 1;
  const base = Math.abs(x);
  if (!(base >= 0 && Math.abs(y) > 0)) return NaN;
  if (base === 1 && Math.abs(y) === Infinity) return NaN;
  const integral = Math.floor(y) === y;
  if (x < 0 && x > -Infinity && !integral) return NaN;

  const extreme = base === 0 || base === Infinity || Math.abs(y) >= this.HUGE_EXPONENT;
  const limit = base === 1 ? 1 : base > 1 === y > 0 ? Infinity : 0;
  const magnitude = extreme ? limit : ordinary;
  const odd = integral && 2 * Math.floor(0.5 * y) !== y;
  return odd && this.highWord(x) < 0 ? -magnitude : magnitude;
}
