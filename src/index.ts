export type { Precision } from './compiler/precision.ts';
export { KernelError } from './diagnostics/kernel-error.ts';
export type { TargetName } from './launch/backend.ts';
export type { Explanation } from './launch/explain/explanation.ts';
export { type Kernel, kernel } from './launch/kernel.ts';
export type { KernelOptions } from './launch/options.ts';
export { targets } from './launch/targets.ts';
export { random } from './random.ts';
export { parallel } from './range.ts';
export { alloc } from './runtime/alloc.ts';
export {
  configure,
  type Schedule,
  type Settings,
  type SettingsChange,
  settings,
  withSettings,
} from './runtime/settings.ts';
export { type EnclosingGroup, type TaskGroup, taskGroup } from './tasks/group.ts';
export type { TaskHandle } from './tasks/spawn.ts';
export { task } from './tasks/task.ts';
export type { Task } from './tasks/task-object.ts';
export { type Profile, type ProfileOptions, profile } from './trace/profile.ts';
export type { ProfileRow } from './trace/report/summary.ts';
