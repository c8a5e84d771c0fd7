import type { Value } from '../ir/ir.ts';
import { hasElement, isArrayLike, lengthOf } from './arrays.ts';
import { selectOver, toBoolean } from './conversions.ts';
import { raiseError } from './faults.ts';
import { constantAt, holds, valueAt } from './host-values.ts';
import { accessorKey, fieldsOf, isHidden, keyName, propertyOfField, unlistedKey } from './objects.ts';
import { equals } from './operators.ts';
import { elementIndex, propertyKey } from './properties.ts';
import { requireUnchangedPresence, type StoredColumn } from './stored-columns.ts';
import { tableElement } from './tables.ts';
import type { Translator } from './translator.ts';
import { ABSENT, boolean, isNullish, known, typeName, type Val } from './values.ts';

/** What a loop can ask about an object without reading a property: its keys, `in` and `instanceof`. */

const MAX_LISTED_KEYS = 256;

function everyKey(object: object): string[] {
  const keys: string[] = [];
  for (const key in object) keys.push(key);
  return keys;
}

/** The enumerable keys of an object whose shape is known: its own, or as `for…in` gives them. */
export function keysOf(t: Translator, object: Val, name: string, withInherited = false): PropertyKey[] {
  let keys: string[] | undefined;
  if (object.kind === 'object') {
    const all = fieldsOf(t, object);
    const fields = [...all]
      .map(([key, value]) => [propertyOfField(key), value] as const)
      .filter(([key]) => !isHidden(key) && !all.has(unlistedKey(key)) && !(object.arrayType && key === 'length'));
    const certain = fields.every(([, value]) => value.kind !== 'union' || !value.options.includes(ABSENT));
    if (certain) keys = Object.keys(Object.fromEntries(fields.filter(([, value]) => value !== ABSENT)));
    const inherited = withInherited && object.prototype ? keysOf(t, object.prototype, name, true) : [];
    keys?.push(...inherited.filter((key) => !all.has(key)).map(String));
  } else if (object.kind === 'host' || (object.kind === 'row' && !isArrayLike(object) && !object.isText)) {
    const list = (owner: object): string => JSON.stringify(withInherited ? everyKey(owner) : Object.keys(owner));
    const common = (rows: object[]): string => {
      const lists = new Set(rows.map(list));
      return lists.size === 1 ? [...lists][0]! : 'null';
    };
    const [path, ask] = object.kind === 'host' ? [object.path, list] : [object.table, common];
    const listed = constantAt(t, t.env.inputs.derived(path, `keys of ${object.kind} ${withInherited}`, name, ask));
    keys = JSON.parse(known(listed)!.value as string);
    // A property that the loop gives to a row is not among those.
    const isAdded = ({ table, part }: StoredColumn): boolean =>
      table === path && typeof part === 'string' && !keys?.includes(part);
    if (t.decisions.columns.some(isAdded)) keys = undefined;
  } else if (isNullish(object)) keys = [];
  if (!keys || keys.length > MAX_LISTED_KEYS) {
    t.refuse(
      `The keys of '${name}' are too many, or not known before the loop runs`,
      'Use an array and a counting loop.',
    );
  }
  return keys.map((key) => propertyKey(t, t.literal(key))!);
}

/** `key in object`, or with `own`, `Object.hasOwn(object, key)`. */
export function hasProperty(t: Translator, object: Val, key: Val, own = false): Value {
  const { b } = t;
  const index = elementIndex(t, object, key);
  if (index) {
    // The built-in methods ask only about indices in bounds.
    if (t.inBuiltIn) return hasElement(t, object, index);
    const whole = b.op('and', b.op('le', b.f64(0), index), b.op('eq', index, b.op('trunc', index)));
    const inBounds = b.op('and', whole, b.op('lt', index, lengthOf(t, object)));
    return toBoolean(
      t,
      t.flow.conditional(
        inBounds,
        () => boolean(hasElement(t, object, index)),
        () => t.literal(false),
      ),
    );
  }
  const constant = propertyKey(t, key);
  if (constant === undefined) {
    const numbers = keysOf(t, object, 'the object').filter((each) => typeof each === 'number');
    return numbers.reduce<Value>((any, each) => b.op('or', any, equals(t, key, t.number(each), true)), b.bool(false));
  }
  const label = `${own ? 'own' : 'in'} ${String(constant)}`;
  const has = (owner: object): boolean => (own ? Object.hasOwn(owner, constant) : constant in owner);
  switch (object.kind) {
    case 'host':
      if (!isHidden(constant)) return b.bool(holds(t, object.path, label, has));
      break;
    case 'row':
      if (holds(t, object.table, `all ${label}`, (rows: object[]) => rows.every(has))) return b.bool(true);
      requireUnchangedPresence(t, object.table, constant);
      return toBoolean(
        t,
        tableElement(
          t,
          t.env.inputs.derived(object.table, label, object.table.name, (rows: object[]) => rows.map(has)),
          object.index,
        ),
      );
    case 'view':
      return b.bool(!own && constant in object.type.prototype);
    case 'object': {
      if (!own && object.prototype && holds(t, object.prototype.path, label, has)) return b.bool(true);
      const fields = fieldsOf(t, object);
      const field = fields.get(constant) ?? fields.get(accessorKey('get', constant)) ?? ABSENT;
      return selectOver(t, field, (option) => b.bool(option !== ABSENT));
    }
    default:
      if (own) break;
      raiseError(
        t,
        TypeError,
        `Cannot use 'in' operator to search for '${keyName(constant)}' in a ${typeName(object)}`,
      );
  }
  return t.refuse(
    `Whether this has '${keyName(constant)}' cannot be tested in a parallel loop`,
    'Test it before the loop.',
  );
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
  if (value.kind === 'deferred') return !!value.prototype && inherits(Object.create(value.prototype));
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
