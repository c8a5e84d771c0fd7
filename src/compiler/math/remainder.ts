// biome-ignore-all lint/complexity/useMathMinMax: a select is cheaper than the rules for NaN and -0

import type { MathLibrary } from './library.ts';

/** JavaScript's `x % y`, bit for bit. */
export function fmod(this: MathLibrary, x: number, y: number): number {
  const a = Math.abs(x);
  const b = Math.abs(y);
  if (a < b) return x;
  // The bounds on b keep `productError` exact.
  const ordinary = a < b * 0x10000000000000 && b > 1e-270 && b < 1e270;
  const rest = ordinary ? this.shortRemainder(a, b) : this.longRemainder(a, b);
  return x < 0 ? -rest : rest;
}

/** `a % b` for positive operands whose quotient is at most 2^52. */
export function shortRemainder(this: MathLibrary, a: number, b: number): number {
  const rest = this.divisionResidual(a, b, Math.floor(a / b));
  // The division may have rounded up to the next integer.
  return rest < 0 ? rest + b : rest;
}

/** `a % b` for any `a >= b >= 0`, by long division of the significands, 50 bits at a time. */
export function longRemainder(this: MathLibrary, a: number, b: number): number {
  this.unlikely();
  if (!(a < Infinity && b > 0)) return NaN;
  const dividend = this.split(a, this.FROM_ONE);
  const divisor = this.split(b, this.FROM_ONE);
  let rest = dividend.significand;
  for (let bits = (dividend.exponent - divisor.exponent) | 0; bits >= 0; bits = (bits - 50) | 0) {
    rest = this.shortRemainder(rest * this.powerOfTwo(bits < 50 ? bits : 50), divisor.significand);
  }
  return this.timesPowerOfTwo(rest, divisor.exponent);
}
