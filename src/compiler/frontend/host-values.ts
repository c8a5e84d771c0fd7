import { functionText, parseFunction } from '../../closures/function-source.ts';
import type { AnyFunction } from '../../diagnostics/location.ts';
import type { Value } from '../ir/ir.ts';
import type { Path } from '../symbolic/paths.ts';
import { typedArrayName, typedArrayTypeOf } from '../typed-arrays.ts';
import { call } from './calls.ts';
import { isHidden, keyName } from './objects.ts';
import { cellOfProperty } from './outer-properties.ts';
import { walk } from './scope.ts';
import { asStoredRow } from './stored-columns.ts';
import { asText } from './texts.ts';
import type { Translator } from './translator.ts';
import { type Host, number, type Primitive, type Val, type View } from './values.ts';
import { readCell } from './variables.ts';

/** The value at `path`. Records what later launches must find there. */
export function valueAt(t: Translator, path: Path): Val {
  const { sample } = path;
  if (typeof sample === 'number') return number(t.numberAt(path));
  if (typeof sample === 'function') {
    // Until one of its captures is used, any function with the same text will do.
    path.expect ??= isNative(sample as AnyFunction)
      ? { kind: 'same' }
      : { kind: 'function', text: functionText(sample as AnyFunction) };
    return { kind: 'host', path };
  }
  if (typeof sample !== 'object' || sample === null) return asText(t, path) ?? constantAt(t, path);
  const row = asStoredRow(t, path);
  if (row) return row;
  const type = typedArrayTypeOf(sample);
  if (type) return wholeView(t, t.env.inputs.typedArray(path, type), type);
  if (typedArrayName(sample)) {
    t.refuse(
      `'${path.name}' is a ${typedArrayName(sample)}, which kernels do not support`,
      'Use a typed array of numbers, such as Float64Array or Int32Array.',
    );
  }
  path.expect ??= { kind: 'instance' };
  return { kind: 'host', path };
}

/** The primitive at `path`. Later launches must find the same. */
export function constantAt(t: Translator, path: Path): Val {
  path.expect = { kind: 'same' };
  return t.literal(path.sample as Primitive | boolean);
}

/** Whether the value at `path` passes `test`. Later launches must agree. */
export function holds(t: Translator, path: Path, label: string, test: (value: never) => boolean): boolean {
  const answer = t.env.inputs.derived(path, label, path.name, test);
  answer.expect = { kind: 'same' };
  return answer.sample as boolean;
}

export function wholeView(t: Translator, array: View['array'], type: View['type']): View {
  return { kind: 'view', array, type, offset: t.b.f64(0), length: t.param(array.length, `${array.name}.length`) };
}

export function lengthAt(t: Translator, path: Path): Value {
  if (t.inLibrary || (path.kind === 'fixed' && Object.isFrozen(path.sample)))
    return t.b.f64((path.sample as unknown[]).length);
  return t.param(t.env.inputs.lengthOf(path), `${path.name}.length`);
}

export function isNative(fn: AnyFunction): boolean {
  return /\{\s*\[native code\]\s*\}$/.test(functionText(fn).slice(-40));
}

export function findDescriptor(object: object | null, key: PropertyKey): PropertyDescriptor | undefined {
  if (object === null) return undefined;
  return Object.getOwnPropertyDescriptor(object, key) ?? findDescriptor(Object.getPrototypeOf(object), key);
}

/** The getter or setter that the object at `path` has or inherits. Each launch looks it up again. */
export function accessorAt(t: Translator, path: Path, kind: 'get' | 'set', key: PropertyKey): Val {
  const find = (object: object): unknown => (key in object ? findDescriptor(object, key)?.[kind] : undefined);
  return valueAt(t, t.env.inputs.derived(path, `${kind} ${String(key)}`, String(key), find));
}

/** The prototype of the object at `path`. Later launches must find the same. */
export function prototypeAt(t: Translator, path: Path): Host {
  const prototype = t.env.inputs.derived(path, 'prototype', path.name, Object.getPrototypeOf);
  prototype.expect = { kind: 'same' };
  return t.fixed(prototype.sample as object, `${path.name}'s parent`);
}

/** `object[key]` for an object outside the loop. Its getters see `receiver`. */
export function hostProperty(t: Translator, path: Path, key: PropertyKey, receiver: Val): Val {
  const { inputs, reflector } = t.env;
  const object = path.sample as object;
  if (typeof object === 'function') path.expect = { kind: 'same' };
  const assigned = cellOfProperty(t, path, key);
  if (assigned) return readCell(t, assigned);
  if (isHidden(key)) {
    const name = keyName(key);
    const member = reflector.privateMember(object, name);
    if (member?.kind === 'method') return t.fixed(member.value, name);
    if (member?.kind === 'accessor' && member.get) return call(t, t.fixed(member.get, name), receiver, []);
    const field = (owner: object): unknown =>
      (reflector.privateMember(owner, name) as { value?: unknown } | undefined)?.value;
    return valueAt(t, inputs.derived(path, name, `${path.name}.${name}`, field));
  }
  const descriptor = findDescriptor(object, key);
  if (descriptor?.get && !isPlainGetter(t, descriptor.get))
    return call(t, accessorAt(t, path, 'get', key), receiver, []);
  if (descriptor?.get && (receiver.kind !== 'host' || receiver.path !== path) && isNative(descriptor.get)) {
    t.refuse(`'${String(key)}' is not available on values made inside a kernel`, 'Read it before the parallel loop.');
  }
  const frozen = descriptor?.writable === false && !descriptor.configurable;
  if (path.kind === 'fixed' && (frozen || t.inLibrary)) {
    return valueAt(t, inputs.fixed(descriptor?.value, `${path.name}.${String(key)}`));
  }
  return valueAt(t, inputs.property(path, key));
}

/** A getter that a launch can call once in place of the loop: a built-in one, or one that forwards a module's export. */
function isPlainGetter(t: Translator, getter: AnyFunction): boolean {
  if (isNative(getter)) return true;
  const isAssigned = (name: string): boolean =>
    t.assignedLocals.has(name) || t.decisions.properties.some(({ key }) => key === name);
  let plain = true;
  walk(parseFunction(getter).node as never, (node) => {
    const computes = /^(This|Call|New|Update|Assignment)Expression$/.test(node.type);
    const changes = node.type === 'Identifier' && isAssigned(node.name);
    if (computes || changes || (node.type === 'MemberExpression' && node.computed)) plain = false;
    return plain;
  });
  return plain;
}
