import type { Tuning } from '../../compiler/compilation.ts';
import type { Fit } from '../../compiler/symbolic/assumptions.ts';
import type { Policy, TargetName } from '../backend.ts';
import type { Frame } from '../frame.ts';
import type { Recipe, Variant } from '../variant.ts';

/** Compiles the same launch in other ways, while its arguments are at hand. */
export interface Recompiler {
  readonly args: readonly unknown[];
  /** Undefined if the loop is refused. */
  variantFor(target: TargetName, fit: Fit): Variant | undefined;
}

/** Hears of each variant that this thread compiles. */
export interface CompileWatcher {
  readonly observe: Tuning['observe'];
  /** `frame` is ready for the launch that the variant was compiled for. */
  onVariant(frame: Frame, recipe: Recipe, policy: Policy, launch: Recompiler): void;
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
