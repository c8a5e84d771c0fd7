// The double-precision functions have one body for both modes. These choose whether it may fuse.

import type { MathLibrary } from './library.ts';

export function exp(this: MathLibrary, x: number): number {
  return this.expWith(x, this.EXP, false);
}

export function expFast64(this: MathLibrary, x: number): number {
  return this.expWith(x, this.EXP, true);
}

export function expm1(this: MathLibrary, x: number): number {
  return this.expm1With(x, false);
}

export function expm1Fast64(this: MathLibrary, x: number): number {
  return this.expm1With(x, true);
}

export function log(this: MathLibrary, x: number): number {
  return this.logWith(x, false);
}

export function logFast64(this: MathLibrary, x: number): number {
  return this.logWith(x, true);
}

export function log1p(this: MathLibrary, x: number): number {
  return this.log1pWith(x, false);
}

export function log1pFast64(this: MathLibrary, x: number): number {
  return this.log1pWith(x, true);
}

export function log2(this: MathLibrary, x: number): number {
  return this.logInBase(x, [1, 0], this.LOG2_E, false);
}

export function log2Fast64(this: MathLibrary, x: number): number {
  return this.logInBase(x, [1, 0], this.LOG2_E, true);
}

export function log10(this: MathLibrary, x: number): number {
  return this.logInBase(x, this.LOG10_2, this.LOG10_E, false);
}

export function log10Fast64(this: MathLibrary, x: number): number {
  return this.logInBase(x, this.LOG10_2, this.LOG10_E, true);
}

export function sin(this: MathLibrary, x: number): number {
  return this.sinWith(x, 0, false);
}

export function sinFast64(this: MathLibrary, x: number): number {
  return this.sinWith(x, 0, true);
}

export function cos(this: MathLibrary, x: number): number {
  return this.sinWith(x, 0.5, false);
}

export function cosFast64(this: MathLibrary, x: number): number {
  return this.sinWith(x, 0.5, true);
}

export function tan(this: MathLibrary, x: number): number {
  return this.tanWith(x, false);
}

export function tanFast64(this: MathLibrary, x: number): number {
  return this.tanWith(x, true);
}

export function asin(this: MathLibrary, x: number): number {
  return this.asinWith(x, false);
}

export function asinFast64(this: MathLibrary, x: number): number {
  return this.asinWith(x, true);
}

export function acos(this: MathLibrary, x: number): number {
  return this.acosWith(x, false);
}

export function acosFast64(this: MathLibrary, x: number): number {
  return this.acosWith(x, true);
}

export function atan(this: MathLibrary, x: number): number {
  return this.atanWith(x, false);
}

export function atanFast64(this: MathLibrary, x: number): number {
  return this.atanWith(x, true);
}

export function atan2(this: MathLibrary, y: number, x: number): number {
  return this.atan2With(y, x, false);
}

export function atan2Fast64(this: MathLibrary, y: number, x: number): number {
  return this.atan2With(y, x, true);
}

export function sinh(this: MathLibrary, x: number): number {
  return this.sinhWith(x, false);
}

export function sinhFast64(this: MathLibrary, x: number): number {
  return this.sinhWith(x, true);
}

export function cosh(this: MathLibrary, x: number): number {
  return this.hyperbolic(Math.abs(x), 1, false);
}

export function coshFast64(this: MathLibrary, x: number): number {
  return this.hyperbolic(Math.abs(x), 1, true);
}

export function tanh(this: MathLibrary, x: number): number {
  return this.tanhWith(x, false);
}

export function tanhFast64(this: MathLibrary, x: number): number {
  return this.tanhWith(x, true);
}

export function asinh(this: MathLibrary, x: number): number {
  return this.asinhWith(x, false);
}

export function asinhFast64(this: MathLibrary, x: number): number {
  return this.asinhWith(x, true);
}

export function acosh(this: MathLibrary, x: number): number {
  return this.acoshWith(x, false);
}

export function acoshFast64(this: MathLibrary, x: number): number {
  return this.acoshWith(x, true);
}

export function atanh(this: MathLibrary, x: number): number {
  return this.atanhWith(x, false);
}

export function atanhFast64(this: MathLibrary, x: number): number {
  return this.atanhWith(x, true);
}

export function pow(this: MathLibrary, x: number, y: number): number {
  return this.powWith(x, y, false);
}

export function powFast64(this: MathLibrary, x: number, y: number): number {
  return this.powWith(x, y, true);
}
