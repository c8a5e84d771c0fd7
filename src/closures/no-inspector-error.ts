import { KernelError } from '../diagnostics/kernel-error.ts';

/** Closures cannot be looked into here: under `--permission`, in Bun, or in a Node built without the inspector. */
export class NoInspectorError extends KernelError {
  constructor(reason: string) {
    super(`Cannot see what the kernel captures, because Node's inspector is not available here: ${reason}`, {
      hint: 'List the captured names yourself: kernel(fn, { captures: () => ({ parallel, helper, TABLE }) }).',
    });
  }
}
