/** Walks from a function through all that it captures, and writes a blueprint. */

import { parseFunction } from '../../closures/function-source.ts';
import { importOf, nodeReflector } from '../../closures/node.ts';
import type { Binding } from '../../closures/reflector.ts';
import { KernelError } from '../../diagnostics/kernel-error.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import { kernelDefinition } from '../../launch/definition.ts';
import { exportCalled, exportNameOf } from '../../runtime/exported.ts';
import { show } from '../../runtime/show.ts';
import { TYPED_ARRAY_TYPES, type TypedArray, typeIndexOf } from '../../runtime/typed-arrays.ts';
import { Arena } from '../../wasm/arena.ts';
import { objectKinds } from '../host.ts';
import { Mirror } from '../mirror.ts';
import { taskDefinition } from '../task-object.ts';
import type { Blueprint, Node, Property, Reference, Slot } from './blueprint.ts';
import {
  builtinPathOf,
  indexBuiltinModules,
  isStandardGlobal,
  isThreadFact,
  isThreadsModule,
  THREADS_MODULE,
} from './builtins.ts';
import { analyse } from './function-code.ts';
import { type Guard, guardItems, guardProperties } from './guards.ts';

/** How a value was reached: its name for errors, and the function that captures it. */
export interface Trail {
  readonly name: string;
  readonly fn: AnyFunction;
  readonly offset: number;
  /** False below a helper. A helper that writes to an array is using it as scratch space, which threads cannot share. */
  readonly isDirect: boolean;
}

export interface CapturedMemory {
  readonly mirror: Mirror;
  readonly trail: Trail;
}

export interface CapturedVariable {
  readonly binding: Binding;
  readonly value: unknown;
}

/** Gives the node for a kernel. */
export type KernelCapturer = (kernel: AnyFunction, trail: Trail) => Omit<Extract<Node, { kind: 'kernel' }>, 'make'>;

const OWN_KEYS_OF_EVERY_FUNCTION = new Set<PropertyKey>(['name', 'length', 'arguments', 'caller']);
const USE_A_MODULE =
  'Pass plain data or an array from alloc(), or let each thread make its own: export the function from a module, and use task(url, exportName).';
const USE_OWN_GROUP =
  "Inside a task, taskGroup.current() cancels the task's group, and taskGroup() makes a child group to spawn into.";

export class Capture {
  /** The original of each node. */
  readonly originals: unknown[] = [];
  readonly variables: CapturedVariable[] = [];
  readonly guards: Guard[] = [];
  readonly memories = new Map<ArrayBufferLike, CapturedMemory>();
  readonly #nodes: Node[] = [];
  readonly #references = new Map<unknown, Reference>();
  /** Breadth first: a long chain of objects takes no stack, and a value is reached by its most direct trail. */
  readonly #queue: (() => void)[] = [];
  readonly #prototypes = new Set<unknown>();
  readonly #root: AnyFunction;
  readonly #captureKernel: KernelCapturer;
  #bytes = 0;

  constructor(root: AnyFunction, captureKernel: KernelCapturer) {
    this.#root = root;
    this.#captureKernel = captureKernel;
  }

  run(): Blueprint {
    indexBuiltinModules();
    nodeReflector.batch(() => {
      this.#slot(this.#root, { name: this.#root.name || 'the function', fn: this.#root, offset: 0, isDirect: true });
      for (const step of this.#queue) step();
    });
    const nodes = this.#nodes.map((node, index) =>
      node.kind === 'object' && this.#prototypes.has(this.originals[index]) ? { ...node, isPrototype: true } : node,
    );
    return { nodes, bytes: this.#bytes };
  }

  #slot(value: unknown, trail: Trail): Slot {
    if (value === null || (typeof value !== 'object' && typeof value !== 'function' && typeof value !== 'symbol')) {
      return value as Slot;
    }
    return this.#references.get(value) ?? this.#add(value, () => this.#describe(value, trail));
  }

  #add(original: unknown, describe: () => Node): Reference {
    const reference = { node: this.originals.push(original) - 1 };
    if (original !== undefined) this.#references.set(original, reference);
    this.#queue.push(() => {
      this.#nodes[reference.node] = describe();
    });
    return reference;
  }

  #describe(value: object | symbol, trail: Trail): Node {
    const builtin = builtinPathOf(value);
    if (builtin) return builtin;
    if (typeof value === 'symbol') {
      return { kind: 'symbol', description: value.description, isRegistered: Symbol.keyFor(value) !== undefined };
    }
    if (objectKinds.isProxy(value)) throw refusal(trail, 'is a Proxy');
    const exported = exportNameOf(value);
    if (exported) return { kind: 'export', ...exported };
    return typeof value === 'function'
      ? this.#describeCallable(value as AnyFunction, trail)
      : this.#describeObject(value, trail);
  }

  #describeCallable(fn: AnyFunction, trail: Trail): Node {
    const task = taskDefinition(fn);
    if (task) {
      const { source } = task;
      const target =
        typeof source === 'function'
          ? (this.#slot(source, trail) as Reference)
          : this.#add(undefined, () => ({ kind: 'export', ...source }));
      return { kind: 'task', name: fn.name, fn: target };
    }
    if (kernelDefinition(fn)) {
      const make = this.#add(undefined, () => ({ kind: 'export', ...exportCalled('kernel') }));
      return { ...this.#captureKernel(fn, trail), make };
    }
    if (isRequire(fn)) return { kind: 'require', file: nodeReflector.locate(trail.fn, 0).file };
    if (!isNative(fn)) return this.#describeFunction(fn, trail);
    const bound = nodeReflector.boundTarget(fn);
    if (!bound) throw refusal(trail, 'is native code');
    const [target, receiver, ...args] = [bound.target, bound.receiver, ...bound.args].map((part) =>
      this.#slot(part, trail),
    );
    return { kind: 'bound', target, receiver, args };
  }

  #describeFunction(fn: AnyFunction, trail: Trail): Node {
    const { code, uses, obstacle, isClass } = analyse(parseFunction(fn));
    if (obstacle) {
      throw new KernelError(obstacle.cause, {
        location: nodeReflector.locate(fn, obstacle.offset),
        hint: obstacle.hint,
      });
    }
    const bindings: [string, Slot][] = [];
    for (const [name, { offset, members }] of uses) {
      const binding = nodeReflector.binding(fn, name);
      const value = binding?.read();
      if (!binding || isStandardGlobal(name, value)) continue;
      const own: Trail = { name, fn, offset, isDirect: fn === this.#root || this.#isTaskBody(fn) };
      const threadFact = isThreadFact(name) && importOf(fn, name);
      if (threadFact && isThreadsModule(threadFact.from) && isThreadFact(threadFact.name)) {
        bindings.push([name, this.#threadFact(threadFact.name)]);
        continue;
      }
      this.variables.push({ binding, value });
      bindings.push([
        name,
        members && isReadByMember(value, members) ? this.#part(value, members, own) : this.#slot(value, own),
      ]);
    }

    const isMadeByItsText = (key: PropertyKey): boolean =>
      OWN_KEYS_OF_EVERY_FUNCTION.has(key) ||
      ((isClass || objectKinds.isGeneratorFunction(fn)) && !isEnumerable(fn, key));
    const inner = { ...trail, isDirect: false };
    const node = {
      kind: 'function',
      name: String(fn.name),
      code,
      bindings,
      properties: this.#properties(fn, inner, (key) => !isMadeByItsText(key)),
    } as const;
    if (fn.prototype) this.#prototypes.add(fn.prototype);
    if (!isClass) return node;
    const parent: unknown = Object.getPrototypeOf(fn);
    return {
      ...node,
      parent: parent === Function.prototype ? null : this.#slot(parent, inner),
      mixins: this.#properties(fn.prototype, inner, (key) => isEnumerable(fn.prototype, key)),
    };
  }

  #isTaskBody(fn: AnyFunction): boolean {
    return this.#nodes.some((node) => node.kind === 'task' && this.originals[node.fn.node] === fn);
  }

  /** Only the members that are used. The rest of a module's exports, or of a settings object, may hold anything. */
  #part(object: object, members: ReadonlySet<string>, trail: Trail): Reference {
    return this.#add(undefined, () => {
      const properties = [...members].map((key): Property => {
        if (isThreadFact(key) && isThreadsModule(builtinPathOf(Reflect.get(object, 'default'))?.module)) {
          return { key, enumerable: true, value: this.#threadFact(key) };
        }
        const value: unknown = Reflect.get(object, key);
        this.guards.push(() => Object.is(Reflect.get(object, key), value));
        return { key, enumerable: true, value: this.#slot(value, below(trail, key)) };
      });
      return { kind: 'object', prototype: null, properties, isPrototype: false };
    });
  }

  #describeObject(object: object, trail: Trail): Node {
    const slots = (items: Iterable<unknown>): Slot[] => Array.from(items, (item) => this.#slot(item, trail));
    const prototype: object | null = Object.getPrototypeOf(object);
    if (ArrayBuffer.isView(object)) {
      const Class = TYPED_ARRAY_TYPES[typeIndexOf(object)] ?? DataView;
      const length = Class === DataView ? object.byteLength : (object as TypedArray).length;
      const args = slots([object.buffer, object.byteOffset, length]);
      this.#mirrorIfOrdinary(object.buffer, trail);
      return { kind: 'new', class: this.#slot(Class, trail), args, prototype: this.#slot(prototype, trail) };
    }
    if (objectKinds.isAnyArrayBuffer(object)) return this.#describeMemory(object, trail);
    if (Array.isArray(object)) {
      if (!Object.isFrozen(object)) this.guards.push(guardItems(() => object));
      return { kind: 'array', items: slots(object) };
    }
    if (objectKinds.isSet(object)) {
      this.guards.push(guardItems(() => [...object]));
      return { kind: 'set', items: slots(object) };
    }
    if (objectKinds.isMap(object)) {
      const map = object as Map<unknown, unknown>;
      this.guards.push(guardItems(() => [...map.keys(), ...map.values()]));
      return { kind: 'map', entries: Array.from(map, (entry) => slots(entry) as [Slot, Slot]) };
    }
    const simple = constructorArguments(object);
    if (simple) {
      this.guards.push(guardItems(() => constructorArguments(object)!));
      return { kind: 'new', class: this.#globalClass(object), args: simple };
    }
    if (object instanceof WebAssemblyModule) return { kind: 'clone', value: object };
    const owner = classWithPrototype(object);
    if (owner) return { kind: 'prototypeOf', class: this.#slot(owner, trail) };

    checkHasNoHiddenState(object, trail);
    this.#prototypes.add(prototype);
    const inherited = this.#slot(prototype, { ...trail, isDirect: false });
    return {
      kind: 'object',
      prototype: inherited,
      properties: this.#properties(object, trail, () => true),
      isPrototype: false,
    };
  }

  #threadFact(name: string): Reference {
    return this.#add(undefined, () => ({ kind: 'builtin', module: THREADS_MODULE, path: [name] }));
  }

  #globalClass(object: object): Reference {
    return this.#add(undefined, () => ({ kind: 'builtin', module: undefined, path: [object.constructor.name] }));
  }

  #describeMemory(buffer: ArrayBufferLike, trail: Trail): Node {
    this.#bytes += buffer.byteLength;
    if (objectKinds.isSharedArrayBuffer(buffer))
      return { kind: 'clone', value: buffer, memory: Arena.behind(buffer)?.memory };
    return { kind: 'clone', value: this.#mirrorIfOrdinary(buffer, trail)!.mirror.buffer };
  }

  /** The first trail to reach ordinary memory is the most direct, and decides whether it may be written. */
  #mirrorIfOrdinary(buffer: ArrayBufferLike, trail: Trail): CapturedMemory | undefined {
    if (objectKinds.isSharedArrayBuffer(buffer)) return undefined;
    const memory = this.memories.get(buffer) ?? { mirror: mirrorOf(buffer, trail), trail };
    this.memories.set(buffer, memory);
    return memory;
  }

  #properties(object: object, trail: Trail, include: (key: PropertyKey) => boolean): Property[] {
    const keys = Reflect.ownKeys(object).filter(include);
    if (!Object.isFrozen(object) && (keys.length > 0 || typeof object !== 'function')) {
      this.guards.push(guardProperties(object, keys));
    }
    return keys.map((key) => {
      const descriptor = Object.getOwnPropertyDescriptor(object, key)!;
      const slot = (value: unknown): Slot => this.#slot(value, below(trail, key));
      const common = { key: slot(key), enumerable: descriptor.enumerable! };
      return 'value' in descriptor
        ? { ...common, value: slot(descriptor.value) }
        : { ...common, get: slot(descriptor.get), set: slot(descriptor.set) };
    });
  }
}

const WebAssemblyModule = (Reflect.get(globalThis, 'WebAssembly')?.Module ?? class {}) as new () => object;

export function refusal({ name, fn, offset }: Trail, problem: string, hint: string = USE_A_MODULE): KernelError {
  return new KernelError(`The captured value '${name}' ${problem}, which cannot be shared with other threads`, {
    location: nodeReflector.locate(fn, offset),
    hint,
  });
}

function below(trail: Trail, key: PropertyKey): Trail {
  return { ...trail, name: `${trail.name}.${String(key)}` };
}

function mirrorOf(buffer: ArrayBufferLike, trail: Trail): Mirror {
  let bytes: Uint8Array;
  try {
    bytes = new Uint8Array(buffer);
  } catch {
    throw refusal(trail, 'has a detached buffer', 'Use the array that the buffer was transferred to.');
  }
  return new Mirror(bytes);
}

function isEnumerable(object: object, key: PropertyKey): boolean {
  return Object.prototype.propertyIsEnumerable.call(object, key);
}

function isNative(fn: AnyFunction): boolean {
  return /\{\s*\[native code\]\s*\}$/.test(Function.prototype.toString.call(fn));
}

function isRequire(fn: AnyFunction): boolean {
  return fn.name === 'require' && 'resolve' in fn && 'cache' in fn;
}

function isNamespace(value: object): boolean {
  return Reflect.get(value, Symbol.toStringTag) === 'Module' || Object.hasOwn(value, '__esModule');
}

/** Whether reading these members one by one is all that the function can do with the object. A method sees more. */
function isReadByMember(value: unknown, members: ReadonlySet<string>): value is object {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value) || builtinPathOf(value)) return false;
  if (isNamespace(value)) return true;
  return [...members].every((key) => {
    const member: unknown = Object.getOwnPropertyDescriptor(value, key)?.value;
    return member !== undefined && (typeof member !== 'function' || taskDefinition(member) || kernelDefinition(member));
  });
}

/** For the built-in classes whose whole state a constructor call restores. */
function constructorArguments(object: object): (string | number)[] | undefined {
  switch (object.constructor) {
    case Date:
      return objectKinds.isDate(object) ? [object.getTime()] : undefined;
    case RegExp:
      return objectKinds.isRegExp(object) ? [object.source, object.flags] : undefined;
    case URL:
      return [String(object)];
    case TextEncoder:
      return [];
    default:
      return undefined;
  }
}

/** The class, written with `class`, whose prototype an object is. */
function classWithPrototype(object: object): AnyFunction | undefined {
  const owner: unknown = Object.getOwnPropertyDescriptor(object, 'constructor')?.value;
  const isOwner = typeof owner === 'function' && owner.prototype === object && !isNative(owner as AnyFunction);
  return isOwner && analyse(parseFunction(owner as AnyFunction)).isClass ? (owner as AnyFunction) : undefined;
}

/** Refuses an object whose properties are not the whole of it: a socket, a promise, a generator, a `#private` field. */
function checkHasNoHiddenState(object: object, trail: Trail): void {
  if (objectKinds.isGeneratorObject(object)) throw refusal(trail, 'is a running generator');
  if (Reflect.get(object, Symbol.toStringTag) === 'TaskGroup') throw refusal(trail, 'is a task group', USE_OWN_GROUP);
  // The prototype of an old-style class may extend a built-in one, and has no state.
  if (Object.hasOwn(object, 'constructor')) return;
  for (
    let link = Object.getPrototypeOf(object);
    link && link !== Object.prototype;
    link = Object.getPrototypeOf(link)
  ) {
    const owner = classWithPrototype(link);
    if (builtinPathOf(link)) throw refusal(trail, `is ${show(object)}`);
    if (owner && analyse(parseFunction(owner)).hasPrivateMembers)
      throw refusal(trail, `is ${show(object)} with #private members`);
  }
}
