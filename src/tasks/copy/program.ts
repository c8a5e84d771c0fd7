import type { AnyFunction, Site } from '../../diagnostics/location.ts';
import { declaredExport } from '../../runtime/exported.ts';
import type { Lease } from '../../runtime/pool/leases.ts';
import type { PoolThread } from '../../runtime/pool/thread.ts';
import { show } from '../../runtime/show.ts';
import { Arena } from '../../wasm/arena.ts';
import type { ErrorOrigin } from '../errors.ts';
import { builtinModule, loadModule, requireFrom } from '../host.ts';
import { makeTask } from '../task-object.ts';
import type { Blueprint, Node, Property, Slot } from './blueprint.ts';
import { instantiate } from './instantiate.ts';

type Callable = (...args: unknown[]) => unknown;
type NodeOf<Kind extends Node['kind']> = Extract<Node, { kind: Kind }>;

const MAX_KEPT_KERNELS = 64;

const programs = new WeakMap<Blueprint, Program>();
/** Oldest first. */
const kernels = new Map<string, unknown>();

/**
 * This thread's copy of a blueprint, built on first use. Every value is first made empty and filled in afterwards, so
 * cycles need no care. Data is frozen: a write to one thread's copy would be lost without a word.
 */
export class Program implements ErrorOrigin {
  readonly #blueprint: Blueprint;
  #values: unknown[] = [];
  #fillers: (() => void)[] = [];
  #isBuilt = false;

  private constructor(blueprint: Blueprint) {
    this.#blueprint = blueprint;
  }

  static of(blueprint: Blueprint): Program {
    let program = programs.get(blueprint);
    if (!program) {
      program = new Program(blueprint);
      programs.set(blueprint, program);
    }
    return program;
  }

  /** Makes it known to the other threads. */
  hold(thread: PoolThread): Lease {
    return thread.leases.hold(this.#blueprint, this.#blueprint.bytes);
  }

  functionAt(node: number): Callable {
    if (!this.#isBuilt) this.#build();
    return this.#values[node] as Callable;
  }

  classNamed(name: string): unknown {
    return this.#values[nodeOfFunction(this.#blueprint, name)];
  }

  relocate(text: string): string {
    return text;
  }

  #build(): void {
    this.#values = [];
    this.#fillers = [];
    this.#valueOf({ node: 0 });
    // The list grows as it is gone through.
    for (const fill of this.#fillers) fill();
    this.#fillers = [];
    this.#isBuilt = true;
  }

  readonly #valueOf = (slot: Slot): unknown => {
    if (typeof slot !== 'object' || slot === null) return slot;
    this.#values[slot.node] ??= this.#make(this.#blueprint.nodes[slot.node]!);
    return this.#values[slot.node];
  };

  #make(node: Node): unknown {
    const value = this.#valueOf;
    switch (node.kind) {
      case 'function':
        return this.#makeFunction(node);
      case 'object':
        return this.#later(Object.create(value(node.prototype) as object | null), (object: object) => {
          this.#define(object, node.properties);
          // Freezing a prototype would forbid its heirs to have properties of the same names.
          if (!node.isPrototype) Object.freeze(object);
        });
      case 'prototypeOf':
        return (value(node.class) as AnyFunction).prototype;
      case 'array':
        return this.#later<unknown[]>([], (array) => {
          for (const item of node.items) array.push(value(item));
          Object.freeze(array);
        });
      case 'set':
        return this.#later(new Set(), (set) => {
          for (const item of node.items) set.add(value(item));
          forbidChanges(set, ['add', 'delete', 'clear']);
        });
      case 'map':
        return this.#later(new Map(), (map) => {
          for (const [key, item] of node.entries) map.set(value(key), value(item));
          forbidChanges(map, ['set', 'delete', 'clear']);
        });
      case 'clone':
        if (node.memory) Arena.adopt(node.memory, node.value as SharedArrayBuffer);
        return node.value;
      case 'new': {
        const object = Reflect.construct(value(node.class) as AnyFunction, node.args.map(value));
        return node.prototype ? Object.setPrototypeOf(object, value(node.prototype) as object) : object;
      }
      case 'bound':
        return (value(node.target) as Callable).bind(value(node.receiver), ...node.args.map(value));
      case 'symbol':
        return node.isRegistered ? Symbol.for(node.description!) : Symbol(node.description);
      case 'builtin':
        return node.path.reduce(
          (owner, key) => Reflect.get(owner as object, key),
          node.module === undefined ? globalThis : builtinModule(node.module),
        );
      case 'require':
        return requireFrom(node.file);
      case 'export':
        return declaredExport(node) ?? loadFunction(node);
      case 'task':
        return this.#makeTask(node);
      case 'kernel':
        return this.#makeKernel(node);
    }
  }

  #later<Value>(empty: Value, fill: (value: Value) => void): Value {
    this.#fillers.push(() => fill(empty));
    return empty;
  }

  #makeFunction({ name, code, bindings, properties, parent, mixins }: NodeOf<'function'>): AnyFunction {
    const names = bindings.map(([variable]) => variable);
    const { fn, bind } = instantiate(code, names, this.#valueOf(parent));
    Object.defineProperty(fn, 'name', { value: name });
    return this.#later(fn, () => {
      bind(bindings.map(([, slot]) => this.#valueOf(slot)));
      this.#define(fn, properties);
      if (mixins) this.#define(fn.prototype, mixins);
      Object.freeze(fn);
    });
  }

  #makeTask({ name, fn }: NodeOf<'task'>): unknown {
    const target = this.#blueprint.nodes[fn.node]!;
    const file = target.kind === 'function' ? target.code.file : target.kind === 'export' ? target.url : name;
    const site: Site = { name, location: () => ({ file, line: 1, column: 1 }) };
    const routine = { site, program: this, node: fn.node };
    return makeTask({ site, source: this.#valueOf(fn) as AnyFunction, prepare: () => routine });
  }

  #makeKernel({ id, fn, options, make }: NodeOf<'kernel'>): unknown {
    const kernel = kernels.get(id) ?? (this.#valueOf(make) as Callable)(Program.of(fn).functionAt(0), options);
    kernels.delete(id);
    kernels.set(id, kernel);
    if (kernels.size > MAX_KEPT_KERNELS) kernels.delete(kernels.keys().next().value!);
    return kernel;
  }

  #define(object: object, properties: readonly Property[]): void {
    const value = this.#valueOf;
    for (const property of properties) {
      const key = value(property.key) as PropertyKey;
      const access =
        'value' in property
          ? { value: value(property.value), writable: true }
          : { get: value(property.get) as () => unknown, set: value(property.set) as () => void };
      // A function comes with a `prototype` that can be assigned, but not configured.
      const configurable = Object.getOwnPropertyDescriptor(object, key)?.configurable ?? true;
      Object.defineProperty(object, key, { ...access, enumerable: property.enumerable, configurable });
    }
  }
}

/** -1 if the blueprint has no function of that name. */
export function nodeOfFunction({ nodes }: Blueprint, name: string): number {
  return nodes.findIndex((node) => node.kind === 'function' && node.name === name);
}

function loadFunction({ url, name }: NodeOf<'export'>): unknown {
  const exports = loadModule(url);
  const isWholeModule = name === 'default' && typeof exports === 'function';
  const value = declaredExport({ url, name }) ?? (isWholeModule ? exports : exports[name]);
  if (typeof value === 'function') return value;
  const offered = Object.keys(exports).filter((key) => typeof exports[key] === 'function');
  throw new TypeError(
    `The export '${name}' of ${url} must be a function, but is ${show(value)}. ` +
      `The module's functions are: ${offered.join(', ') || 'none'}.`,
  );
}

function forbidChanges(collection: object, methods: readonly string[]): void {
  for (const method of methods) {
    Object.defineProperty(collection, method, {
      value() {
        throw new TypeError(`Cannot call ${method}() on a captured ${collection.constructor.name}: it is read only`);
      },
    });
  }
}
