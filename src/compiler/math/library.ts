// The Math functions, written once in the kernel language. The compiler reads their source, inlines and vectorises
// them for every target; they also run as plain JavaScript. Each reaches the rest of the library only through `this`,
// so its source stays self-contained under bundlers and minifiers. docs/math.md has the methods and the errors.

import * as angleReduction from './angle-reduction.ts';
import * as arithmetic from './arithmetic.ts';
import * as constants from './constants.ts';
import * as entryPoints from './entry-points.ts';
import * as exponential from './exponential.ts';
import * as hyperbolic from './hyperbolic.ts';
import { intrinsics } from './intrinsics.ts';
import * as inverseTrigonometric from './inverse-trigonometric.ts';
import * as logarithm from './logarithm.ts';
import * as power from './power.ts';
import * as remainder from './remainder.ts';
import * as roots from './roots.ts';
import * as arithmetic32 from './single/arithmetic.ts';
import * as exponential32 from './single/exponential.ts';
import * as hyperbolic32 from './single/hyperbolic.ts';
import * as logarithm32 from './single/logarithm.ts';
import * as power32 from './single/power.ts';
import * as trigonometric32 from './single/trigonometric.ts';
import * as trigonometric from './trigonometric.ts';

export const mathLibrary = {
  ...intrinsics,
  ...constants,
  // A launch copies a table anew unless it is frozen.
  INVERSE_PI_DIGITS: Object.freeze(constants.INVERSE_PI_DIGITS),
  ...arithmetic,
  ...exponential,
  ...logarithm,
  ...angleReduction,
  ...trigonometric,
  ...inverseTrigonometric,
  ...hyperbolic,
  ...power,
  ...roots,
  ...remainder,
  ...entryPoints,
  ...arithmetic32,
  ...exponential32,
  ...logarithm32,
  ...trigonometric32,
  ...hyperbolic32,
  ...power32,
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

/** The member of the library that computes `name` under a precision. `fmod` is JavaScript's `%`. */
export function implementationOf(name: MathFunction, mode: 'exact' | 'fast64' | 'fast32'): keyof MathLibrary {
  if (mode === 'exact' || name === 'fmod') return name;
  if (mode === 'fast32') return `${name}Fast32`;
  return name === 'cbrt' || name === 'hypot' ? name : `${name}Fast64`;
}
