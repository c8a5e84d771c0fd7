import * as arithmetic from './arithmetic.ts';
import * as constants from './constants.ts';
import * as entryPoints from './entry-points.ts';
import * as exponential from './exponential.ts';
import { intrinsics } from './intrinsics.ts';
import * as logarithm from './logarithm.ts';
import * as remainder from './remainder.ts';

export const mathLibrary = {
  ...intrinsics,
  ...constants,
  ...arithmetic,
  ...exponential,
  ...logarithm,
  ...remainder,
  ...entryPoints,
};
export type MathLibrary = typeof mathLibrary;

export type MathFunction =
  | 'exp'
  | 'expm1'
  | 'log'
  | 'log1p'
  | 'log2'
  | 'log10'
  | 'sin'
  | 'cos'
  | 'tan'
  | 'asin'
  | 'acos'
  | 'atan'
  | 'atan2'
  | 'sinh'
  | 'cosh'
  | 'tanh'
  | 'asinh'
  | 'acosh'
  | 'atanh'
  | 'cbrt'
  | 'pow'
  | 'hypot'
  | 'fmod';

export function implementationOf(name: MathFunction, _mode: 'exact' | 'fast64' | 'fast32'): keyof MathLibrary {
  if (name === 'exp' || name === 'log' || name === 'fmod') return name;
  throw new Error(`The math library has no ${name}.`);
}
