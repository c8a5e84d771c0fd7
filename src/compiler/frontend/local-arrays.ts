import type { AnyNode } from 'acorn';
import { type ArrayRef, constantOf, type Element, elementType, type Value } from '../ir/ir.ts';
import { LIMITS } from '../limits.ts';
import { elementOf } from '../typed-arrays.ts';
import { ARRAY_HELPERS } from './array-methods.ts';
import { lengthOf } from './arrays.ts';
import { callBody } from './calls.ts';
import { roundTrip, selectOver, toNumber } from './conversions.ts';
import { checkBounds, raiseError, refuseIfReached, when } from './faults.ts';
import { firstValue } from './formulas.ts';
import { wholeView } from './host-values.ts';
import { pinSmallParams } from './loops.ts';
import { fieldsOf, newObject, setField, setFields } from './objects.ts';
import { widthOf } from './shapes.ts';
import { tableElement } from './tables.ts';
import type { Translator } from './translator.ts';
import { ABSENT, type ArrayType, known, type LocalObject, number, UNDEFINED, type Val, type View } from './values.ts';
import { markHole, storeInView, Tag } from './views.ts';

/** Longer arrays of numbers live in memory from the start. */
export const MAX_SCALAR_ELEMENTS = 64;
/** A computed index into an array this short is a chain of selects, which beats a gather. */
const MAX_SELECTED_ELEMENTS = 4;

/** An array made inside the loop. Missing elements are zero in a typed array, and holes in a plain one. */
export function newArray(
  t: Translator,
  node: AnyNode,
  type: ArrayType,
  elements: readonly Val[],
  length = elements.length,
): Val {
  const { b } = t;
  const plain = type === Array;
  const small = length <= MAX_SCALAR_ELEMENTS || (plain && length === elements.length);
  if (!small || t.decisions.needs(t.siteOf(node), 'memory'))
    return newArrayInMemory(t, node, type, elements, b.f64(length));
  const element = (k: number): Val =>
    plain ? (elements[k] ?? ABSENT) : number(roundTrip(b, type, toNumber(t, elements[k] ?? t.number(0))));
  const fields = new Map<PropertyKey, Val>(Array.from({ length }, (_, k) => [k, element(k)]));
  return newObject(t, node, t.fixed(type.prototype, type.name), fields.set('length', t.number(length)), type);
}

/** `new type(size)` */
export function newBlankArray(t: Translator, node: AnyNode, type: ArrayType, size: Value): Val {
  const { b } = t;
  pinSmallParams(t, [size], LIMITS.localElements);
  const length = type === Array ? size : b.op('select', b.op('eq', size, size), b.op('trunc', size), b.f64(0));
  const invalid = b.op('or', b.op('lt', length, b.f64(0)), b.op('ne', length, b.op('trunc', length)));
  when(t, invalid, () => raiseError(t, RangeError, 'Invalid array length'));
  const constant = constantOf(length);
  if (constant !== undefined) return newArray(t, node, type, [], constant + 0);
  const room = roomFor(t, length);
  refusePastCapacity(t, length, room);
  return newArrayInMemory(t, node, type, [], b.op('abs', length), room);
}

/** The elements to reserve for a length that varies. The first iteration's is the best guess, as with a matrix's rows. */
function roomFor(t: Translator, length: Value): number {
  const first = firstValue(t, length);
  const roundUp = (size: number): number => Math.max(2 ** Math.ceil(Math.log2(size)) || 0, LIMITS.varyingLength);
  const room = first && t.env.inputs.derived(first, 'room', first.name, roundUp);
  if (room) room.expect = { kind: 'same' };
  return (room?.sample as number | undefined) ?? LIMITS.varyingLength;
}

export function countLocalElements(t: Translator, count: number): void {
  t.localElements += count;
  if (t.localElements <= LIMITS.localElements) return;
  t.refuseNow(
    `The local arrays of this loop hold more than ${LIMITS.localElements} elements`,
    'Pass a scratch array with a part for each iteration.',
  );
}

export function refusePastCapacity(t: Translator, length: Value, capacity: number): void {
  when(t, t.b.op('lt', t.b.f64(capacity), length), () =>
    refuseIfReached(
      t,
      `A local array whose length varies can hold at most ${capacity} elements`,
      'Make a typed array of the largest size that can occur, and keep a count.',
    ),
  );
}

/** An empty array that is known to grow, which spares finding that out. */
export function newList(t: Translator, node: AnyNode, label: string, room: number): View {
  const site = `${t.siteOf(node)} ${label}`;
  t.decisions.note([site], 'growth');
  return newArrayInMemory(t, node, Array, [], t.b.f64(0), room, site);
}

function newArrayInMemory(
  t: Translator,
  node: AnyNode,
  type: ArrayType,
  elements: readonly Val[],
  length: Value,
  room: number = LIMITS.varyingLength,
  site = t.siteOf(node),
): View {
  const { b, decisions } = t;
  const grows = decisions.needs(site, 'growth');
  const size = constantOf(length);
  const capacity = size !== undefined && !grows ? size : (size ?? 0) + room;
  const layout = decisions.layouts.get(site);
  const slots = capacity * (layout ? widthOf(layout) || 1 : 1);
  countLocalElements(t, slots);
  const allocate = (element: Element, count: number, blank: Value): ArrayRef => {
    const array = t.env.inputs.localArray(t.inBuiltIn ? 'a new array' : t.textOf(node), element, count);
    b.append({ op: 'fill', type: 'void', array, args: [blank] });
    return array;
  };
  const hasHoles = type === Array && (size !== elements.length || elements.includes(ABSENT));
  const tagged = hasHoles || grows || layout || decisions.needs(site, 'tags');
  const array = allocate(elementOf(type), slots, b.fn.constant(elementType(elementOf(type)), 0));
  const view: View = {
    ...wholeView(t, array, type),
    length,
    site,
    tags: tagged ? allocate('i32', capacity, b.i32(Tag.hole)) : undefined,
  };
  for (const [k, element] of elements.entries()) {
    if (element !== ABSENT) storeInView(t, view, b.f64(k), element, array.name);
  }
  return grows ? { ...view, count: allocate('i32', 1, b.op('toint32', length)) } : view;
}

/** The elements of a dissolved array that are there on some path. */
function elementsIn(t: Translator, array: LocalObject): Val[] {
  const entries = [...fieldsOf(t, array)].filter(([key]) => typeof key === 'number');
  return entries.sort(([a], [b]) => (a as number) - (b as number)).map(([, value]) => value);
}

const holdsOnlyNumbers = (elements: readonly Val[]): boolean =>
  elements.every((element) => element.kind === 'number' || element === ABSENT);

/** Runs `access` with the constant that `index` equals, which is below `count`. */
function forIndex(t: Translator, index: Value, count: number, access: (k: number) => Val, first = 0): Val {
  if (count <= 1) return access(first);
  const half = count >> 1;
  return t.flow.conditional(
    t.b.op('lt', index, t.b.f64(first + half)),
    () => forIndex(t, index, half, access, first),
    () => forIndex(t, index, count - half, access, first + half),
  );
}

export function localElement(t: Translator, array: LocalObject, index: Value, name: string): Val {
  const fields = fieldsOf(t, array);
  const at = (k: number): Val => t.flow.cases(fields.get(k) ?? ABSENT, (each) => (each === ABSENT ? UNDEFINED : each));
  if (index.op === 'const' && (array.arrayType === Array || fields.has(index.value))) return at(index.value);
  checkBounds(t, name, index, lengthOf(t, array));
  const elements = elementsIn(t, array);
  if (elements.length <= MAX_SELECTED_ELEMENTS || !holdsOnlyNumbers(elements)) {
    return forIndex(t, index, elements.length, at);
  }
  const constants = elements.map((element) => known(element)?.value);
  if (constants.includes(undefined)) t.decisions.require(array.sites, 'memory');
  return tableElement(t, t.env.inputs.fixed(constants, name), index);
}

/** Whether `array[index]` is no hole. The index is in bounds. */
export function localHas(t: Translator, array: LocalObject, index: Value): Value {
  const { b } = t;
  const there = elementsIn(t, array).map((element) => selectOver(t, element, (option) => b.bool(option !== ABSENT)));
  return there.reduce((rest, flag, k) => b.op('select', b.op('eq', index, b.f64(k)), flag, rest), b.bool(true));
}

export function storeInLocal(t: Translator, array: LocalObject, index: Value, value: Val, name: string): void {
  const { b } = t;
  const type = array.arrayType!;
  const length = constantOf(lengthOf(t, array));
  const place = constantOf(index);
  const store = (k: number): Val => {
    setField(t, array, k, type === Array ? value : number(roundTrip(b, type, toNumber(t, value))));
    return value;
  };
  if (length === undefined || (type === Array && place === undefined && appends(index, length))) {
    t.decisions.require(array.sites, 'growth');
  }
  if (place !== undefined && Number.isInteger(place) && place >= 0) {
    if (type === Array && place >= length) setLength(t, array, b.f64(place + 1));
    if (type === Array || place < length) {
      store(place + 0);
      return;
    }
  }
  const onlyScalars = [...elementsIn(t, array), value].every(isScalar);
  if (length > MAX_SELECTED_ELEMENTS && (onlyScalars || type !== Array)) t.decisions.require(array.sites, 'memory');
  checkBounds(t, name, index, b.f64(length));
  if (length > 0) forIndex(t, index, length, store);
}

/** Whether a computed index starts at the end of an array, as in `row = [1]; for (k = 1; …) row[k] = …`. */
export function appends(index: Value, length: number): boolean {
  const startOf = ({ op, args }: Value): number => {
    const [x = NaN, y = NaN] = args.map((arg) => constantOf(arg.op === 'phi' ? arg.args[0] : arg) ?? NaN);
    return op === 'phi' ? x : op === 'add' ? x + y : NaN;
  };
  return length === 0 || startOf(index) >= length;
}

/** Whether an array in memory can hold it. */
export function isScalar(value: Val): boolean {
  if (value.kind === 'union') return value.options.every(isScalar);
  return 'ir' in value || (value.kind === 'primitive' && value.value === undefined);
}

/** `array.length = length`, for a plain array that the loop made. */
export function setLength(t: Translator, array: LocalObject | View, length: Value): void {
  const { b } = t;
  const invalid = b.op('or', b.op('lt', length, b.f64(0)), b.op('ne', length, b.op('trunc', length)));
  when(t, invalid, () => raiseError(t, RangeError, 'Invalid array length'));
  if (array.kind === 'view') {
    if (!array.count) t.decisions.require([array.site!], 'growth');
    refusePastCapacity(t, length, array.tags!.length.sample);
    callBody(t, ARRAY_HELPERS.clearFrom, array, [number(length)]);
    b.store(array.count, b.f64(0), b.op('toint32', length));
    return;
  }
  const [before, after] = [constantOf(lengthOf(t, array)), constantOf(length)];
  if (before === undefined || after === undefined || after > before + MAX_SCALAR_ELEMENTS) {
    t.decisions.require(array.sites, 'growth');
  }
  const fields = new Map([...fieldsOf(t, array)].filter(([key]) => typeof key !== 'number' || key < after));
  for (let k = before; k < after; k++) fields.set(k, ABSENT);
  setFields(t, array, fields.set('length', number(length)));
}

/** `delete array[index]`, for a plain array that the loop made. */
export function deleteElement(t: Translator, array: LocalObject | View, index: Value): void {
  if (array.kind === 'view') markHole(t, array, index);
  else if (index.op !== 'const') t.decisions.require(array.sites, 'tags');
  else if (fieldsOf(t, array).has(index.value)) setField(t, array, index.value + 0, ABSENT);
}
