/**
 * All that the runtime needs from its host. No file outside this folder imports Node, so a build for another host
 * replaces this one module.
 */
export { AsyncLocalStorage as AsyncVariable } from 'node:async_hooks';
export { addressOf } from '../../native/address.ts';
export { loadEntry } from '../../native/library.ts';
export { connectCollector, startCollector } from '../../trace/node/itt.ts';
export { availableCores } from './cores.ts';
export { functionPointer } from './function-pointer.ts';
export {
  beforeThreadEnds,
  type Channel,
  hasVanished,
  openBroadcast,
  startWorker,
  type WorkerHandle,
} from './threads.ts';

export function environmentVariable(name: string): string | undefined {
  return process.env[name];
}

const { hrtime } = process;
const [FIRST_SECOND] = hrtime();

/** A clock for durations. It costs half of what `performance.now()` does. */
export function nowNanos(): number {
  const time = hrtime();
  return (time[0] - FIRST_SECOND) * 1e9 + time[1];
}

/** What to add to this thread's `nowNanos()` to get the steady clock that all threads share. */
export function clockOriginNanos(): number {
  return FIRST_SECOND * 1e9;
}

/** Lets the event loop run once. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Runs `action` later, unless the program has ended by then. */
export function inBackground(action: () => void, delayMillis: number): void {
  setTimeout(action, delayMillis).unref();
}

/** Blocks while `words[index]` holds `value`. Returns false if the time ran out. */
export function blockWhile(words: Int32Array, index: number, value: number, millis: number): boolean {
  return Atomics.wait(words, index, value, millis) !== 'timed-out';
}
