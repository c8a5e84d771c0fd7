import { constantOf, type Value } from '../ir/ir.ts';
import { LIMITS } from '../limits.ts';
import { ELEMENTS } from '../stand-ins.ts';
import { toNumber } from './conversions.ts';
import { checkBounds, raiseMissing } from './faults.ts';
import { hostProperty, lengthAt } from './host-values.ts';
import { localElement, localHas, storeInLocal } from './local-arrays.ts';
import { pinSmallParams } from './loops.ts';
import { fieldsOf } from './objects.ts';
import { rowElement, rowLength, storeInRow } from './rows.ts';
import { storedColumn } from './stored-columns.ts';
import { fixedElement, isTableOfArrays, storeInTable, tableElement, tableHas, writtenView } from './tables.ts';
import type { Translator } from './translator.ts';
import { isNullish, known, type LocalObject, type Row, type Val } from './values.ts';
import { storeInView, viewElement, viewHas, viewLength } from './views.ts';

/**
 * An array takes one of four forms: a `view` of memory, a local `object` whose elements are scalars, a plain `host`
 * array, or a `row` of a table. These functions serve them all.
 */

export function isArrayLike(value: Val): boolean {
  if (value.kind === 'object') return value.arrayType !== undefined;
  if (value.kind === 'row') return isTableOfArrays(value.table);
  return value.kind === 'view' || (value.kind === 'host' && Array.isArray(value.path.sample));
}

export function lengthOf(t: Translator, array: Val): Value {
  switch (array.kind) {
    case 'view':
      return viewLength(t, array);
    case 'host':
      return lengthAt(t, array.path);
    case 'row':
      return rowLength(t, array);
    default:
      return toNumber(t, fieldsOf(t, array as LocalObject).get('length')!);
  }
}

/** A size, if it is known now. One that is fixed for the launch becomes a constant of this variant. */
export function constantSize(t: Translator, size: Value, largest: number = LIMITS.localElements): number | undefined {
  pinSmallParams(t, [size], largest);
  const value = constantOf(size);
  return value !== undefined && value <= largest ? value : undefined;
}

/** The elements of an array whose length is known. */
export function elementsOf(t: Translator, array: Val, name: string): Val[] {
  if (array.kind === 'primitive' && typeof array.value === 'string') {
    return [...array.value].map((letter) => t.literal(letter));
  }
  if (isNullish(array)) raiseMissing(t, `'${name}' is ${known(array)!.value as undefined}, so it is not iterable`);
  if (!isArrayLike(array)) {
    t.refuse(`'${name}' is not an array`, 'Kernels can spread and iterate arrays, strings, maps, sets and generators.');
  }
  const length = constantSize(t, lengthOf(t, array), LIMITS.varyingLength);
  if (length === undefined) {
    t.refuse(
      `'${name}' can be spread only if it has the same length in every iteration, and at most ${LIMITS.varyingLength} elements`,
      'Pass the array itself, or read it in a for loop.',
    );
  }
  return Array.from({ length }, (_, k) => elementAt(t, array, t.b.f64(k), name));
}

export function elementAt(t: Translator, array: Val, index: Value, name: string): Val {
  switch (array.kind) {
    case 'view':
      return viewElement(t, array, index, name);
    case 'host': {
      const { path } = array;
      if (t.decisions.written.has(path.sample)) return viewElement(t, writtenView(t, path), index, name);
      const constant = constantOf(index);
      const isStored = storedColumn(t, path, ELEMENTS);
      if (!isStored && constant !== undefined && constant in (path.sample as unknown[])) {
        t.env.inputs.readDirectly.add(path);
        return hostProperty(t, path, constant + 0, array);
      }
      const fixed = !isStored && fixedElement(t, path, index);
      if (fixed) return fixed;
      checkBounds(t, name, index, lengthAt(t, path));
      return tableElement(t, path, index);
    }
    case 'row':
      return rowElement(t, array, index, name);
    default:
      return localElement(t, array as LocalObject, index, name);
  }
}

/** Whether `array[index]` is no hole. The index is in bounds. */
export function hasElement(t: Translator, array: Val, index: Value): Value {
  if (array.kind === 'view') return viewHas(t, array, index);
  if (array.kind === 'host') return tableHas(t, array.path, index);
  return array.kind === 'object' ? localHas(t, array, index) : t.b.bool(true);
}

export function storeElement(t: Translator, array: Val, index: Value, value: Val, name: string): void {
  if (array.kind === 'view') storeInView(t, array, index, value, name);
  else if (array.kind === 'host') storeInTable(t, array.path, index, value, name);
  else if (array.kind === 'object') storeInLocal(t, array, index, value, name);
  else storeInRow(t, array as Row, index, value, name);
}
