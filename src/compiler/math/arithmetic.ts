// Building blocks in double precision. `fused` is a constant wherever it is passed: true in the fast mode, which may
// use FMA, and false in the exact mode, whose bits must not depend on the target.

import type { MathLibrary } from './library.ts';

/** A number with twice the precision of a double: the unrounded sum of its parts. */
export interface Wide {
  readonly high: number;
  readonly low: number;
}

/** The value `significand * 2^exponent`. */
export interface Scaled {
  readonly significand: number;
  readonly exponent: number;
}

/** 1.5 * 2^52. Adding it rounds to an integer, and leaves that integer in the low word. */
export const ROUNDER = 6755399441055744;
export const MIN_NORMAL = 2 ** -1022;
/** Below this, a function of the form `x + O(x^3)` rounds to `x`. */
export const NEGLIGIBLE = 2 ** -28;

export function multiplyAdd(this: MathLibrary, a: number, b: number, c: number, fused: boolean): number {
  return fused ? this.mulAdd(a, b, c) : a * b + c;
}

export function polynomial(this: MathLibrary, x: number, coefficients: readonly number[], fused: boolean): number {
  let sum = coefficients[coefficients.length - 1]!;
  for (let i = coefficients.length - 2; i >= 0; i--) sum = this.multiplyAdd(sum, x, coefficients[i]!, fused);
  return sum;
}

/** `a + b` without error. */
export function wideSum(this: MathLibrary, a: number, b: number): Wide {
  const high = a + b;
  const bRounded = high - a;
  return { high, low: a - (high - bRounded) + (b - bRounded) };
}

/** `wideSum` at half the cost, where `larger` is 0 or at least as large as `smaller`. */
export function orderedWideSum(this: MathLibrary, larger: number, smaller: number): Wide {
  const high = larger + smaller;
  return { high, low: smaller - (high - larger) };
}

/** `a / b`, rounded about once. */
export function wideQuotient(this: MathLibrary, a: Wide, b: Wide): number {
  const reciprocal = 1 / b.high;
  const estimate = a.high * reciprocal;
  return estimate + (this.divisionResidual(a.high, b.high, estimate) + (a.low - estimate * b.low)) * reciprocal;
}

/** `a - quotient * b` with no rounding of the product, which must be 0 or within a factor of two of `a`. */
export function divisionResidual(this: MathLibrary, a: number, b: number, quotient: number): number {
  return a - quotient * b - this.productError(quotient, b);
}

/** 2^exponent, for an exponent from -1022 to 1023. */
export function powerOfTwo(this: MathLibrary, exponent: number): number {
  return this.fromWords((exponent + 1023) << 20, 0);
}

/** `x * 2^exponent`, for twice the range of `powerOfTwo`. */
export function timesPowerOfTwo(this: MathLibrary, x: number, exponent: number): number {
  const half = exponent >> 1;
  return x * this.powerOfTwo(half) * this.powerOfTwo((exponent - half) | 0);
}

/** Splits a positive normal number. The significand lies in `[s, 2 s)`, where `s` has the high word `start`. */
export function splitNormal(this: MathLibrary, x: number, start: number): Scaled {
  const high = this.highWord(x);
  const exponent = (high - start) >> 20;
  return { significand: this.fromWords((high - (exponent << 20)) | 0, this.lowWord(x)), exponent };
}

/** `splitNormal` for any positive finite number. */
export function split(this: MathLibrary, x: number, start: number): Scaled {
  const subnormal = x < this.MIN_NORMAL;
  const normal = this.splitNormal(subnormal ? x * 0x40000000000000 : x, start);
  return { significand: normal.significand, exponent: (normal.exponent - (subnormal ? 54 : 0)) | 0 };
}

/** The high words of 1 and of the square root of 1/2, as starts for `split`. */
export const FROM_ONE = 0x3ff00000;
export const AROUND_ONE = 0x3fe6a09e;

/** Rounds to the nearest integer, for `|x| < 2^51`. */
export function nearestInteger(this: MathLibrary, x: number): number {
  return x + this.ROUNDER - this.ROUNDER;
}

/** Whether an integer below 2^52 is odd. It stays in double lanes: twice the rounder rounds to even numbers. */
export function isOdd(this: MathLibrary, integer: number): boolean {
  return integer + 2 * this.ROUNDER - 2 * this.ROUNDER !== integer;
}
