import type { MathLibrary } from './library.ts';

export function exp(this: MathLibrary, x: number): number {
  return this.expWith(x, this.EXP, false);
}

export function log(this: MathLibrary, x: number): number {
  return this.logWith(x, false);
}
