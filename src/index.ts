export { KernelError } from './diagnostics/kernel-error.ts';
export { random } from './random.ts';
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
