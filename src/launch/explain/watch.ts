import type { Tuning } from '../../compiler/compilation.ts';
import type { Policy } from '../backend.ts';
import type { Frame } from '../frame.ts';
import type { Recipe } from '../variant.ts';

/** Hears of each variant that this thread compiles. */
export interface CompileWatcher {
  readonly observe: Tuning['observe'];
  /** `frame` is ready for the launch that the variant was compiled for. */
  onVariant(frame: Frame, recipe: Recipe, policy: Policy): void;
}

export let compileWatcher: CompileWatcher | undefined;

export function watchCompiles(watcher: CompileWatcher): void {
  compileWatcher = watcher;
}
