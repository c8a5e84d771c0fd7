/** What the algorithms have in common: their own functions as tasks, and the splitting of an array among them. */
import { callerSite } from '../closures/call-site.ts';
import type { AnyFunction, Site } from '../diagnostics/location.ts';
import { exportedBy } from '../runtime/exported.ts';
import { currentSettings } from '../runtime/settings.ts';
import { show } from '../runtime/show.ts';
import { type TypedArray, typeIndexOf } from '../runtime/typed-arrays.ts';
import { moduleTask } from '../tasks/module-task.ts';
import type { TaskHandle } from '../tasks/spawn.ts';
import type { Task } from '../tasks/task-object.ts';
import { tracing } from '../trace/hooks.ts';

/** Runs the body of `algorithm`. A trace shows it, with all its steps, at the line that called the algorithm. */
export function atCallersLine(algorithm: AnyFunction, body: () => void): void {
  const { tracer } = tracing;
  const details = { detail: 'task', amount: currentSettings().threads };
  const span = tracer?.begin('launch', callerSite(algorithm.name, algorithm), details);
  tracer?.switchTo({ label: span!.label, launch: 0 });
  try {
    body();
  } finally {
    tracer?.end(span);
  }
}

/** A task for a function that the module at `url` declares. Workers load that module, and copy nothing. */
export function step<Args extends unknown[], Result>(
  url: string,
  name: string,
  fn: (...args: Args) => Result,
): Task<Args, Result> {
  const site: Site = { name, location: () => ({ file: url, line: 1, column: 1 }) };
  exportedBy(url, { [name]: fn });
  return moduleTask(url, name, site, true) as unknown as Task<Args, Result>;
}

export type SpawnPart<Result> = (from: number, to: number, part: number) => TaskHandle<Result>;

/** Cuts `[from, to)` into `parts` and spawns a task for each. Gives their results in order. */
export function inParts<Result>(from: number, to: number, parts: number, spawn: SpawnPart<Result>): Result[] {
  const edge = (part: number): number => from + Math.floor(((to - from) * part) / parts);
  return joinAll(Array.from({ length: parts }, (_, part) => spawn(edge(part), edge(part + 1), part)));
}

export function joinAll<Result>(handles: readonly TaskHandle<Result>[]): Result[] {
  // No task may still be writing to the array when an error reaches the caller.
  for (const handle of handles) {
    try {
      handle.join();
    } catch {}
  }
  return handles.map((handle) => handle.join());
}

export function checkArray(algorithm: string, array: unknown): asserts array is TypedArray {
  if (typeIndexOf(array) < 0) throw new TypeError(`${algorithm} needs a typed array, but got ${show(array)}.`);
  try {
    (array as TypedArray).at(0);
  } catch {
    throw new TypeError(`${algorithm} cannot use an array whose buffer is detached.`);
  }
}
