import type { Binding } from './reflector.ts';

/** A variable that is a property of an object, as globals are. Even `Math` can be replaced, but reading it is cheap. */
export function propertyBinding(object: object, name: string): Binding {
  const descriptor = Object.getOwnPropertyDescriptor(object, name);
  const frozen = descriptor?.writable === false && !descriptor.configurable;
  return { mutable: !frozen, read: () => Reflect.get(object, name) };
}
