import type { Value } from '../ir/ir.ts';
import { typedArrayPrototype } from '../typed-arrays.ts';
import { elementAt, lengthOf, storeElement } from './arrays.ts';
import { call } from './calls.ts';
import { refuseComputedString, selectOver } from './conversions.ts';
import { raiseError } from './faults.ts';
import { findDescriptor, hostProperty, valueAt } from './host-values.ts';
import { fieldsOf, setField } from './objects.ts';
import { equals } from './operators.ts';
import { isTableOfArrays, rowProperty } from './tables.ts';
import type { Translator } from './translator.ts';
import { ABSENT, isNullish, known, type LocalObject, number, optionsOf, UNDEFINED, type Val } from './values.ts';

const MAX_COMPUTED_KEYS = 256;

export function isArrayLike(value: Val): boolean {
  if (value.kind === 'object') return value.arrayType !== undefined;
  if (value.kind === 'row') return isTableOfArrays(value.table);
  return value.kind === 'view' || (value.kind === 'host' && Array.isArray(value.path.sample));
}

/** Array indices are numbers, and other keys strings or symbols. Undefined for a key that is computed at run time. */
export function propertyKey(t: Translator, key: Val): PropertyKey | undefined {
  if (key.kind === 'number' && key.ir.op !== 'const') return undefined;
  const value = known(key)?.value;
  if (!known(key)) refuseComputedString(t);
  if (typeof value === 'symbol') return value;
  return String(Number(value)) === String(value) ? Number(value) + 0 : String(value);
}

/** Runs `access` for each kind of object and key that the operands may be. `name` is the user's text for the object. */
function forEachAccess(
  t: Translator,
  object: Val,
  key: Val,
  name: string,
  access: (object: Val, key: Val) => Val,
): Val {
  return t.flow.cases(object, (owner) =>
    t.flow.cases(key, (option) => {
      if (isNullish(owner))
        raiseError(t, TypeError, `'${name}' is ${known(owner)!.value as undefined}, so it has no properties`);
      if (option.kind !== 'boolean' || known(option)) return access(owner, option);
      return t.flow.conditional(
        option.ir,
        () => access(owner, t.literal(true)),
        () => access(owner, t.literal(false)),
      );
    }),
  );
}

export function getProperty(t: Translator, object: Val, key: Val, name: string): Val {
  return forEachAccess(t, object, key, name, (owner, option) => {
    const constant = propertyKey(t, option);
    if (isArrayLike(owner) && (constant === undefined || typeof constant === 'number')) {
      return elementAt(t, owner, constant === undefined ? (option as Val & { ir: Value }).ir : t.b.f64(constant), name);
    }
    if (constant !== undefined) return namedProperty(t, owner, constant);
    return keysOf(t, owner, name)
      .filter((candidate) => typeof candidate === 'number')
      .reduce<() => Val>(
        (otherwise, candidate) => () =>
          t.flow.conditional(
            equals(t, option, t.number(candidate), true),
            () => namedProperty(t, owner, candidate),
            otherwise,
          ),
        () => UNDEFINED,
      )();
  });
}

export function namedProperty(t: Translator, owner: Val, key: PropertyKey): Val {
  if (key === 'length' && isArrayLike(owner)) return number(lengthOf(t, owner));
  const inherited = (prototype: object): Val => hostProperty(t, t.fixed(prototype, 'prototype').path, key, owner);
  switch (owner.kind) {
    case 'host':
      return hostProperty(t, owner.path, key, owner);
    case 'object':
      return localProperty(t, owner, key);
    case 'row':
      return rowProperty(t, owner, key);
    case 'view':
      if (key === 'byteLength' && 'BYTES_PER_ELEMENT' in owner.type)
        return number(t.b.op('mul', owner.length, t.b.f64(owner.type.BYTES_PER_ELEMENT)));
      if (key in owner.type.prototype && !['buffer', 'byteOffset'].includes(key as string))
        return inherited(owner.type.prototype);
      return viewProperty(t, owner, key);
    case 'primitive':
      return valueAt(t, t.env.inputs.fixed((owner.value as never)[key], String(key)));
    case 'closure':
      return inherited(Function.prototype);
    case 'number':
    case 'boolean':
      return inherited(owner.kind === 'number' ? Number.prototype : Boolean.prototype);
    default:
      return t.throwing ? inherited(String.prototype) : refuseComputedString(t);
  }
}

/** A property that someone added to a typed array. */
function viewProperty(t: Translator, view: Val & { kind: 'view' }, key: PropertyKey): Val {
  const source = t.env.inputs.arrays.get(view.array);
  const whole = view.length === t.param(view.array.length, '');
  if (source && whole) return valueAt(t, t.env.inputs.property(source.path, key));
  if (key in typedArrayPrototype)
    t.refuse(`'${String(key)}' is not available on this array inside a kernel`, 'Index the whole array instead.');
  return UNDEFINED;
}

function localProperty(t: Translator, owner: LocalObject, key: PropertyKey): Val {
  const fields = fieldsOf(t, owner);
  const getter = fields.get(accessorKey('get', key));
  if (getter) return call(t, getter, owner, []);
  const own = fields.get(key) ?? ABSENT;
  if (!optionsOf(own).includes(ABSENT)) return own;
  const isPrivate = String(key).startsWith('#');
  const inherited = (): Val =>
    owner.prototype && !isPrivate ? hostProperty(t, owner.prototype.path, key, owner) : UNDEFINED;
  return t.flow.cases(own, (option) => (option === ABSENT ? inherited() : option));
}

/** Where a local object keeps an accessor of its own. Like a private name, the key holds a `#`. */
export function accessorKey(kind: 'get' | 'set', key: PropertyKey): string {
  return `#${kind} ${String(key)}`;
}

export function setProperty(t: Translator, object: Val, key: Val, value: Val, name: string): void {
  forEachAccess(t, object, key, name, (owner, option) => {
    const constant = propertyKey(t, option);
    if (isArrayLike(owner) && (constant === undefined || typeof constant === 'number')) {
      storeElement(
        t,
        owner,
        constant === undefined ? (option as Val & { ir: Value }).ir : t.b.f64(constant),
        value,
        name,
      );
    } else if (constant === undefined) {
      t.refuse(
        `'${name}' is not an array, so its key has to be known before the loop runs`,
        'Use a typed array for computed indices.',
      );
    } else setNamedProperty(t, owner, constant, value, name);
    return UNDEFINED;
  });
}

function setNamedProperty(t: Translator, owner: Val, key: PropertyKey, value: Val, name: string): void {
  const outer = owner.kind === 'object' ? owner.prototype : owner.kind === 'host' ? owner : undefined;
  const descriptor = outer && findDescriptor(outer.path.sample as object, key);
  const fields = owner.kind === 'object' ? fieldsOf(t, owner) : undefined;
  const setter =
    fields?.get(accessorKey('set', key)) ??
    (descriptor?.set && !fields?.has(key) && t.fixed(descriptor.set, String(key)));
  if (setter) call(t, setter, owner, [value]);
  else if (owner.kind === 'object' && !(owner.arrayType && key === 'length')) setField(t, owner, key, value);
  else if (
    owner.kind !== 'host' ||
    !known(value) ||
    equals(t, namedProperty(t, owner, key), value, true) !== t.b.bool(true)
  ) {
    t.refuse(
      `Every iteration would share '${name}.${String(key)}', so it cannot be assigned in a parallel loop`,
      'Accumulate in a variable of the kernel, store into a typed array, or make the object inside the loop.',
    );
  }
}

/** The own enumerable keys of an object whose shape is known. */
export function keysOf(t: Translator, object: Val, name: string): PropertyKey[] {
  let keys: string[] | undefined;
  if (object.kind === 'object') {
    const fields = [...fieldsOf(t, object)].filter(
      ([key]) => !String(key).startsWith('#') && !(object.arrayType && key === 'length'),
    );
    const certain = fields.every(([, value]) => value.kind !== 'union' || !value.options.includes(ABSENT));
    if (certain) keys = Object.keys(Object.fromEntries(fields.filter(([, value]) => value !== ABSENT)));
  } else if (object.kind === 'host') {
    const list = t.env.inputs.derived(object.path, 'keys', name, (owner: object) => JSON.stringify(Object.keys(owner)));
    keys = JSON.parse(known(valueAt(t, list))!.value as string);
  } else if (isNullish(object)) keys = [];
  if (!keys || keys.length > MAX_COMPUTED_KEYS) {
    t.refuse(
      `The keys of '${name}' are too many, or not known before the loop runs`,
      'Use an array and a counting loop.',
    );
  }
  return keys.map((key) => propertyKey(t, t.literal(key))!);
}

export function hasProperty(t: Translator, object: Val, key: Val): Value {
  const constant = propertyKey(t, key);
  if (constant === undefined || (object.kind !== 'host' && object.kind !== 'object')) {
    t.refuse("'in' needs a constant key and a plain object", 'Compare the index with the length instead.');
  }
  const outer = object.kind === 'host' ? object : object.prototype;
  const has =
    outer &&
    t.env.inputs.derived(outer.path, `in ${String(constant)}`, outer.path.name, (owner: object) => constant in owner);
  if (has && known(valueAt(t, has))!.value) return t.b.bool(true);
  const own = object.kind === 'object' ? fieldsOf(t, object).get(constant) : undefined;
  return selectOver(t, own ?? ABSENT, (option) => t.b.bool(option !== ABSENT));
}

export function isInstance(t: Translator, value: Val, type: Val): boolean {
  if (type.kind !== 'host') t.refuse("'instanceof' needs a class from outside the loop", 'Test a property instead.');
  type.path.expect = { kind: 'same' };
  const prototype: object = (type.path.sample as { prototype: object }).prototype;
  const inherits = (object: unknown): boolean => Object.prototype.isPrototypeOf.call(prototype, object as object);
  const { inputs } = t.env;
  const source = value.kind === 'view' ? inputs.arrays.get(value.array) : undefined;
  if (value.kind === 'row' || source) {
    const path = source?.path ?? (value as Val & { kind: 'row' }).table;
    const test = source
      ? inherits
      : (rows: unknown[]) => (rows.every(inherits) ? true : rows.some(inherits) ? 'some' : false);
    const answer = known(valueAt(t, inputs.derived(path, `instanceof ${type.path.id}`, path.name, test)))!.value;
    if (answer === 'some')
      t.refuse(
        `The elements of '${path.name}' are of different classes`,
        'Give each a numeric field that tells its kind.',
      );
    return answer === true;
  }
  if (value.kind === 'host') return inherits(value.path.sample);
  const own =
    value.kind === 'object'
      ? value.prototype?.path.sample
      : value.kind === 'view'
        ? value.type.prototype
        : value.kind === 'closure'
          ? Function.prototype
          : undefined;
  return own !== undefined && (own === prototype || inherits(own));
}
