export { KernelError } from './diagnostics/kernel-error.ts';
export { alloc } from './runtime/alloc.ts';
export {
  configure,
  type Schedule,
  type Settings,
  type SettingsChange,
  settings,
  withSettings,
} from './runtime/settings.ts';
