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

// A loader may give the program another copy of the package than `lanewise explain` has loaded.
const WATCHER = Symbol.for('lanewise.compileWatcher');
const globals = globalThis as { [WATCHER]?: CompileWatcher };

export function compileWatcher(): CompileWatcher | undefined {
  return globals[WATCHER];
}

export function watchCompiles(watcher: CompileWatcher): void {
  globals[WATCHER] = watcher;
}
