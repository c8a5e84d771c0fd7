import type { AnyNode } from 'acorn';
import type { Translator } from './translator.ts';
import { type ArrayType, type Fields, type Host, type LocalObject, UNDEFINED, type Val } from './values.ts';

export function newObject(
  t: Translator,
  site: AnyNode,
  prototype: Host | undefined,
  fields: Fields = new Map(),
  arrayType?: ArrayType,
): LocalObject {
  const object: LocalObject = { kind: 'object', prototype, arrayType, sites: [t.siteOf(site)], aliases: new Set() };
  t.flow.state.objects.set(object, t.decisions.recordsBirths ? new Map([...fields, ...birthFields(t)]) : fields);
  return object;
}

/** The numbers that tell a new object from every other of its launch. */
function birthFields(t: Translator): [PropertyKey, Val][] {
  return [t.number(t.objectCount++), ...t.trips].map((part, k) => [BIRTH + k, part]);
}

export function newPlainObject(t: Translator, site: AnyNode, fields?: Fields): LocalObject {
  return newObject(t, site, t.fixed(Object.prototype, 'Object.prototype'), fields);
}

export function fieldsOf(t: Translator, object: LocalObject): Fields {
  const fields = t.flow.state.objects.get(object);
  if (fields && fields !== 'stale') return fields;
  return refuseSharedObject(t);
}

export function refuseSharedObject(t: Translator): never {
  return t.refuse(
    'This object may have been changed through another variable, depending on a branch or loop before it',
    'Copy the object instead of sharing it between variables.',
  );
}

export function setFields(t: Translator, object: LocalObject, fields: Fields): void {
  const { objects } = t.flow.state;
  const before = objects.get(object);
  if (before !== 'stale' && before?.has(FROZEN)) t.refuse('This object may be frozen', 'Change a copy of it.');
  if (before !== 'stale' && before?.has(COPIED)) {
    t.refuse(
      'This object is kept in a list or in an array from outside the loop, so it cannot change any more',
      'Finish the object before storing it, and store a new one in its place to change it.',
    );
  }
  for (const alias of object.aliases) if (objects.has(alias)) objects.set(alias, 'stale');
  for (const each of [object, ...object.aliases]) t.lastChanges.set(each, t.size);
  objects.set(object, fields);
}

export function setField(t: Translator, object: LocalObject, key: PropertyKey, value: Val): void {
  setFields(t, object, new Map(fieldsOf(t, object)).set(key, value));
}

/** Notes that memory holds a copy of the object, under each name that it may have. */
export function markCopied(t: Translator, object: LocalObject): void {
  const { objects } = t.flow.state;
  for (const each of [object, ...object.aliases]) {
    const fields = objects.get(each);
    if (fields && fields !== 'stale' && fields.get(COPIED) !== UNDEFINED) {
      objects.set(each, new Map(fields).set(COPIED, UNDEFINED));
    }
  }
}

export function isCopy(t: Translator, value: Val): boolean {
  return value.kind === 'object' && fieldsOf(t, value).has(COPIED);
}

/** Keys that no script can write begin so: `#private` names, accessors, and notes of the translator's own. */
const HIDDEN = '\0';

/** The field that `Object.freeze` leaves on a local object. */
export const FROZEN = hiddenKey('frozen');

/** The field of an object that has been copied into memory, or out of it. */
export const COPIED = hiddenKey('copied');
/** The field that every iterator has, and the one that it gets when it is used. */
export const [ITERATOR, SPENT] = [hiddenKey('iterator'), hiddenKey('spent')];

/** The field of an object that stands for an equal one from outside the loop. It holds that one. */
export const ORIGINAL = hiddenKey('original');
const BIRTH = hiddenKey('birth ');

export function isBirthKey(key: PropertyKey): boolean {
  return typeof key === 'string' && key.startsWith(BIRTH);
}

/** Whether a field only says something about its object, and holds none of its contents. */
export function isNote(key: PropertyKey): boolean {
  return key === COPIED || key === FROZEN || key === ORIGINAL || isBirthKey(key);
}

export function hiddenKey(name: string): string {
  return HIDDEN + name;
}

export function isHidden(key: PropertyKey): boolean {
  return typeof key === 'string' && key.startsWith(HIDDEN);
}

/** The user's name for a key. */
export function keyName(key: PropertyKey): string {
  return String(key).replace(HIDDEN, '');
}

/** The field that marks a property as not enumerable. */
export function unlistedKey(key: PropertyKey): string {
  return hiddenKey(`unlisted ${String(key)}`);
}

/** The property that a field stands for: its own key, or that of the accessor that it holds. */
export function propertyOfField(key: PropertyKey): PropertyKey {
  return typeof key === 'string' && isHidden(key) ? key.replace(/^.[gs]et /s, '') : key;
}

/** Where a local object keeps an accessor of its own. */
export function accessorKey(kind: 'get' | 'set', key: PropertyKey): string {
  return hiddenKey(`${kind} ${String(key)}`);
}
