import type { AnyFunction } from '../diagnostics/location.ts';
import type { AnyClass } from './function-source.ts';

/** The text of a function, whatever its own `toString` says. The browser build replaces this module. */
export function functionText(fn: AnyFunction | AnyClass): string {
  return Function.prototype.toString.call(fn);
}
