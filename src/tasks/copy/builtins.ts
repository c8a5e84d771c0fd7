/** Finds the name under which every thread has its own version of a built-in value. */
import { builtinModule, loadedBuiltinModules } from '../host.ts';
import type { Node } from './blueprint.ts';

type BuiltinNode = Extract<Node, { kind: 'builtin' }>;

/** The host's globals that are enumerable, as those that a program adds are. */
const ENUMERABLE_GLOBALS = new Set(
  `global clearImmediate setImmediate clearInterval clearTimeout setInterval setTimeout queueMicrotask structuredClone
   atob btoa performance fetch crypto navigator`.split(/\s+/),
);
/** Getters that are worth running. Others would load much of Node. */
const LAZY_GLOBALS = ['process', 'Buffer', 'performance', 'console'];
/** As far as `Array.prototype.slice`. */
const MAX_PATH = 3;

const paths = new Map<unknown, BuiltinNode>();
const indexedModules = new Set<string>();

/** Whether a free name that holds `value` means the same on every thread. */
export function isStandardGlobal(name: string, value: unknown): boolean {
  const descriptor = Object.getOwnPropertyDescriptor(globalThis, name);
  return descriptor !== undefined && isStandard(name, descriptor) && Object.is(Reflect.get(globalThis, name), value);
}

export const THREADS_MODULE = 'worker_threads';

export function isThreadsModule(specifier: string | undefined): boolean {
  return specifier === THREADS_MODULE || specifier === `node:${THREADS_MODULE}`;
}

/** The exports of that module which differ between threads. They are primitives, so no identity tells their source. */
export function isThreadFact(name: string): boolean {
  return name === 'threadId' || name === 'isMainThread';
}

export function builtinPathOf(value: unknown): BuiltinNode | undefined {
  if (paths.size === 0) indexGlobals();
  return paths.get(value);
}

/** Takes in the modules that have been loaded since the last call. */
export function indexBuiltinModules(): void {
  if (paths.size === 0) indexGlobals();
  for (const module of loadedBuiltinModules()) {
    if (indexedModules.has(module)) continue;
    indexedModules.add(module);
    // Its caches hold the program's own modules.
    index([[builtinModule(module), []]], module, module === 'module' || module === 'process' ? 1 : MAX_PATH - 1);
  }
}

function isStandard(name: string, { enumerable }: PropertyDescriptor): boolean {
  return !enumerable || ENUMERABLE_GLOBALS.has(name);
}

function indexGlobals(): void {
  paths.set(globalThis, { kind: 'builtin', module: undefined, path: [] });
  const roots = Object.entries(Object.getOwnPropertyDescriptors(globalThis))
    .filter(
      ([name, descriptor]) => isStandard(name, descriptor) && ('value' in descriptor || LAZY_GLOBALS.includes(name)),
    )
    .map(([name]): [unknown, string[]] => [Reflect.get(globalThis, name), [name]]);
  index(roots, undefined, MAX_PATH);
}

/** Breadth first, so that a value gets its shortest path. */
function index(queue: [unknown, string[]][], module: string | undefined, maxPath: number): void {
  for (const [value, path] of queue) {
    const isObject = typeof value === 'function' || (typeof value === 'object' && value !== null);
    if (!(isObject || typeof value === 'symbol') || paths.has(value)) continue;
    paths.set(value, { kind: 'builtin', module, path });
    if (!isObject || path.length >= maxPath) continue;
    for (const key of Object.getOwnPropertyNames(value)) {
      const member: unknown = Object.getOwnPropertyDescriptor(value, key)?.value;
      if (isSameEverywhere(value, key, member)) queue.push([member, [...path, key]]);
    }
  }
}

/** Data such as `process.argv` or `process.mainModule` belongs to one thread. */
function isSameEverywhere(owner: object, key: string, member: unknown): boolean {
  if (key.startsWith('_')) return false;
  return owner !== process || typeof member === 'function';
}
