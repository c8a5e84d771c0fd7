/** `explain` has to run the code around the loops to learn what they are given. This takes back what that code stores. */
import type { AnyNode } from 'acorn';
import { walk } from '../../compiler/frontend/scope.ts';
import type { KernelLoop } from '../kernel-loop.ts';
import { equalBytes } from '../platform.ts';

type Undo = () => void;

/** Remembers the arrays and properties that can be reached from `roots`, and the arrays that the kernel captures. */
export function rememberState(loops: readonly KernelLoop[], roots: readonly unknown[]): Undo {
  if (!hostMayStore(loops)) return () => {};
  const undos: Undo[] = [];
  const reached = new Set([...roots, ...capturedData(loops[0]!)].filter(isObject));
  for (const object of reached) {
    if (ArrayBuffer.isView(object)) {
      if (object.byteLength > 0) undos.push(rememberBytes(object));
      continue;
    }
    const properties = Object.getOwnPropertyDescriptors(object) as Record<PropertyKey, PropertyDescriptor>;
    undos.push(() => restoreProperties(object, properties));
    for (const { value } of Object.values(properties)) if (isObject(value)) reached.add(value);
  }
  return () => {
    for (const undo of undos) undo();
  };
}

function isObject(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** Whether a call, or a store into an object, can come before the last launch. Most kernels have neither. */
function hostMayStore(loops: readonly KernelLoop[]): boolean {
  const outlines = loops.map(({ outline }) => outline);
  let found = false;
  const visit = (node: AnyNode): boolean => {
    const outline = outlines.find((each) => each.node === node);
    for (const bound of outline?.bounds ?? []) walk(bound, visit);
    const target = node.type === 'AssignmentExpression' ? node.left : 'argument' in node ? node.argument : undefined;
    const stores =
      /^(Assignment|Update)Expression$/.test(node.type) || ('operator' in node && node.operator === 'delete');
    found ||= /^(Call|New|TaggedTemplate)Expression$/.test(node.type) || (stores && target?.type !== 'Identifier');
    return !outline;
  };
  walk(outlines[0]!.source.node as AnyNode, visit);
  return found;
}

function capturedData({ outline: { fn, source }, reflector }: KernelLoop): unknown[] {
  const names = new Set(source.freeReferences.map(({ name }) => name));
  const values = reflector.batch(() =>
    [...names].filter((name) => !(name in globalThis)).map((name) => reflector.binding(fn, name)?.read()),
  );
  const isPlain = (value: object): boolean => Object.getPrototypeOf(value) === Object.prototype;
  return values.filter(
    (value) => isObject(value) && (ArrayBuffer.isView(value) || Array.isArray(value) || isPlain(value)),
  );
}

function rememberBytes({ buffer, byteOffset, byteLength }: ArrayBufferView): Undo {
  const bytes = new Uint8Array(buffer, byteOffset, byteLength);
  const before = bytes.slice();
  return () => {
    if (bytes.length === before.length && !equalBytes(bytes, before)) bytes.set(before);
  };
}

function restoreProperties(object: object, properties: Record<PropertyKey, PropertyDescriptor>): void {
  for (const key of Reflect.ownKeys(object)) if (!Object.hasOwn(properties, key)) Reflect.deleteProperty(object, key);
  for (const key of Reflect.ownKeys(properties)) Reflect.defineProperty(object, key, properties[key]!);
}
