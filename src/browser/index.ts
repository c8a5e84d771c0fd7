/**
 * What `lanewise` exports in a browser: all but tasks, which need Node to copy a closure to another thread. The same
 * file serves `lanewise/gpu`, so that a page needs only one.
 */
export { KernelError } from '../diagnostics/kernel-error.ts';
export * from '../gpu/index.ts';
export { kernel } from '../launch/kernel.ts';
export { targets } from '../launch/targets.ts';
export { random } from '../random.ts';
export { parallel } from '../range.ts';
export { alloc } from '../runtime/alloc.ts';
export { configure, settings, withSettings } from '../runtime/settings.ts';
export { profile } from '../trace/profile.ts';
