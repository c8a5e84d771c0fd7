/** Replaces src/closures/function-text.ts. */
import type { AnyClass } from '../closures/function-source.ts';
import type { AnyFunction } from '../diagnostics/location.ts';
import { describe, textAsLoaded } from './description.ts';

/** The function as its author wrote it, where the plugin has supplied that. */
export function functionText(fn: AnyFunction | AnyClass): string {
  const origin = describe(fn)?.origin;
  if (typeof origin !== 'object') return textAsLoaded(fn);
  const { text, code = text } = origin.source();
  return code.slice(origin.start, origin.end);
}
