import { PoolOwner } from './owner.ts';
import type { PoolThread } from './thread.ts';

let current: PoolThread | undefined;

/** This thread's place in its pool. A thread that is not a worker gets a pool of its own on first use. */
export function poolThread(): PoolThread {
  current ??= new PoolOwner();
  return current;
}

export function hasPool(): boolean {
  return current !== undefined;
}

export function joinPool(worker: PoolThread): void {
  current = worker;
}

/** The pool that this thread owns, for an asynchronous call named `call`. */
export function ownPool(call: string): PoolOwner {
  const thread = poolThread();
  if (thread instanceof PoolOwner) return thread;
  throw new Error(`${call} cannot be used inside a task or a team, which cannot await. Make the synchronous call.`);
}
