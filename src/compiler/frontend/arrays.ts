import type { AnyNode } from 'acorn';
import { constantOf, elementType, type Value } from '../ir/ir.ts';
import { LIMITS } from '../limits.ts';
import { elementOf } from '../typed-arrays.ts';
import { roundTrip, toElement, toNumber } from './conversions.ts';
import { checkBounds } from './faults.ts';
import { hostProperty, lengthAt, wholeView } from './host-values.ts';
import { pinSmallParams } from './loops.ts';
import { fieldsOf, newObject, setField } from './objects.ts';
import { isArrayLike } from './properties.ts';
import { packedView, refuseStore, rowElement, rowLength, tableElement, writableView } from './tables.ts';
import { RESTART, type Translator } from './translator.ts';
import { ABSENT, type ArrayType, known, type LocalObject, number, UNDEFINED, type Val, type View } from './values.ts';

/** Longer arrays of numbers live in memory from the start. */
const MAX_SCALAR_ELEMENTS = 64;
/** A computed index into an array this short is a chain of selects, which beats a gather. */
const MAX_SELECTED_ELEMENTS = 4;

/** An array made inside the loop. Missing elements are zero in a typed array, and holes in a plain one. */
export function newArray(
  t: Translator,
  site: AnyNode,
  type: ArrayType,
  elements: readonly Val[],
  length = elements.length,
): Val {
  const { b } = t;
  const plain = type === Array;
  if (!t.env.inMemory.has(site) && (length <= MAX_SCALAR_ELEMENTS || (plain && length === elements.length))) {
    const element = (k: number): Val =>
      plain ? (elements[k] ?? ABSENT) : number(roundTrip(b, type, toNumber(t, elements[k] ?? t.number(0))));
    const fields = new Map<PropertyKey, Val>(Array.from({ length }, (_, k) => [k, element(k)]));
    return newObject(t, site, t.fixed(type.prototype, type.name), fields.set('length', t.number(length)), type);
  }
  t.localElements += length;
  if (t.localElements > LIMITS.localElements) {
    t.refuse(
      `The local arrays of this loop hold more than ${LIMITS.localElements} elements`,
      'Pass a scratch array with a part for each iteration.',
    );
  }
  const array = t.env.inputs.localArray(t.textOf(site), elementOf(type), length);
  const blank = b.fn.constant(elementType(array.element), plain ? NaN : 0);
  b.append({ op: 'fill', type: 'void', array, args: [blank] });
  const view = wholeView(t, array, type);
  for (const [k, element] of elements.entries()) storeInView(t, view, b.f64(k), element, array.name);
  return view;
}

export function lengthOf(t: Translator, array: Val): Value {
  switch (array.kind) {
    case 'view':
      return array.length;
    case 'host':
      return lengthAt(t, array.path);
    case 'row':
      return rowLength(t, array);
    default:
      return toNumber(t, fieldsOf(t, array as LocalObject).get('length')!);
  }
}

/** A size that has to be known now. One that is fixed for the launch becomes a constant of this variant. */
export function constantSize(t: Translator, size: Value, what: string): number {
  pinSmallParams(t, [size], LIMITS.localElements);
  const value = constantOf(size);
  if (value === undefined)
    t.refuse(`${what} has to be the same for every iteration`, 'Use the largest size that can occur.');
  return value;
}

/** The elements of an array whose length is known. */
export function elementsOf(t: Translator, array: Val, name: string): Val[] {
  if (array.kind === 'primitive' && typeof array.value === 'string')
    return [...array.value].map((letter) => t.literal(letter));
  if (!isArrayLike(array))
    t.refuse(`'${name}' is not an array`, 'Kernels can spread and iterate only arrays and typed arrays.');
  const length = constantSize(t, lengthOf(t, array), `The length of '${name}'`);
  return Array.from({ length }, (_, k) => elementAt(t, array, t.b.f64(k), name));
}

export function elementAt(t: Translator, array: Val, index: Value, name: string): Val {
  const { b } = t;
  const constant = constantOf(index);
  switch (array.kind) {
    case 'view': {
      checkBounds(t, name, index, array.length);
      const element = b.load(array.array, offsetIndex(t, array, index));
      return number(b.convert('f64', element, array.array.element === 'u32' ? 'convertu' : 'convert'));
    }
    case 'host': {
      const { path } = array;
      if (t.env.written.has(path.sample)) return elementAt(t, packedView(t, path), index, name);
      if (constant !== undefined && constant in (path.sample as unknown[])) {
        t.env.inputs.readDirectly.add(path);
        return hostProperty(t, path, constant + 0, array);
      }
      checkBounds(t, name, index, lengthAt(t, path));
      return tableElement(t, path, index);
    }
    case 'row':
      return rowElement(t, array, index, name);
    default:
      return localElement(t, array as LocalObject, index, name);
  }
}

function offsetIndex(t: Translator, { offset }: View, index: Value): Value {
  return constantOf(offset) === 0 ? index : t.b.op('add', offset, index);
}

function localElement(t: Translator, array: LocalObject, index: Value, name: string): Val {
  const { b } = t;
  const fields = fieldsOf(t, array);
  const present = (value: Val = ABSENT): Val =>
    t.flow.cases(value, (option) => (option === ABSENT ? UNDEFINED : option));
  if (index.op === 'const' && (array.arrayType === Array || fields.has(index.value)))
    return present(fields.get(index.value));
  checkBounds(t, name, index, lengthOf(t, array));
  const elements = [...fields].filter(([key]) => typeof key === 'number').map(([, value]) => value);
  const constants = elements.map((element) => known(element)?.value);
  if (elements.length > MAX_SELECTED_ELEMENTS && elements.every(({ kind }) => kind === 'number')) {
    if (constants.includes(undefined)) moveToMemory(t, array);
    return tableElement(t, t.env.inputs.fixed(constants, name), index);
  }
  const pick = (k: number): Val =>
    k >= elements.length - 1
      ? present(fields.get(k))
      : t.flow.conditional(
          b.op('eq', index, b.f64(k)),
          () => present(fields.get(k)),
          () => pick(k + 1),
        );
  return pick(0);
}

export function moveToMemory(t: Translator, array: LocalObject): never {
  if (array.sites.every((site) => t.env.inMemory.has(site))) throw new Error('An array in memory was dissolved');
  for (const site of array.sites) t.env.inMemory.add(site);
  throw RESTART;
}

export function storeElement(t: Translator, array: Val, index: Value, value: Val, name: string): void {
  if (array.kind === 'view') storeInView(t, array, index, value, name);
  else if (array.kind === 'host') storeInView(t, writableView(t, array.path), index, value, name);
  else if (array.kind === 'object') storeInLocal(t, array, index, value);
  else refuseStore(t, name);
}

function storeInView(t: Translator, view: View, index: Value, value: Val, name: string): void {
  if (view.type === Array && value.kind !== 'number') {
    t.refuse(
      `'${name}' has computed indices or comes from outside the loop, so it can hold only numbers`,
      'Store a number, such as 0 or 1 for a flag.',
    );
  }
  const element = toElement(t.b, view.type, toNumber(t, value));
  checkBounds(t, name, index, view.length);
  t.b.store(view.array, offsetIndex(t, view, index), element);
}

function storeInLocal(t: Translator, array: LocalObject, index: Value, value: Val): void {
  const type = array.arrayType!;
  const length = constantOf(lengthOf(t, array));
  if (index.op !== 'const' || length === undefined) moveToMemory(t, array);
  const place = index.value + 0;
  const grows = type === Array && place === length;
  if (!grows && !fieldsOf(t, array).has(place)) moveToMemory(t, array);
  setField(t, array, place, type === Array ? value : number(roundTrip(t.b, type, toNumber(t, value))));
  if (grows) setField(t, array, 'length', t.number(length + 1));
}

/** `view.subarray(begin, end)`. */
export function subarray(t: Translator, view: View, begin: Val = UNDEFINED, end: Val = UNDEFINED): View {
  const { b } = t;
  const place = (bound: Val, fallback: Value): Value => {
    const chosen = t.flow.cases(bound, (option) =>
      known(option) && known(option)!.value === undefined ? number(fallback) : option,
    );
    const given = toNumber(t, chosen);
    if (given === fallback) return given;
    const whole = b.op('add', b.op('select', b.op('eq', given, given), b.op('trunc', given), b.f64(0)), b.f64(0));
    const fromEnd = b.op('max', b.op('add', view.length, whole), b.f64(0));
    return b.op('select', b.op('lt', whole, b.f64(0)), fromEnd, b.op('min', whole, view.length));
  };
  const first = place(begin, b.f64(0));
  const length = b.op('max', b.op('sub', place(end, view.length), first), b.f64(0));
  return { ...view, offset: offsetIndex(t, view, first), length };
}
