import type { Rebuild } from './frontend/leaving.ts';

type Read = Parameters<Rebuild>[1];

/** A plain array of numbers that stands for scattered values during one launch. Anything else is a hole in it. */
export type StandIn = number[] & {
  /** Puts the elements of `packed` that have changed back where they came from. Their indices rise. */
  readonly storeBack: (changed: readonly number[], packed: Float64Array, read: Read) => void;
};

export type Scalar = 'number' | 'boolean';

/** Values of any kind, as `width` numbers each. The first is 0 until a store, and then counts `rebuilds` from 1. */
export interface Records {
  readonly width: number;
  readonly rebuilds: readonly Rebuild[];
}

/** The elements of the table itself. */
export const ELEMENTS = Symbol('elements');
/** The elements of a table's rows, laid end to end. */
export const ROWS = Symbol('rows');

type Owner = Record<PropertyKey, unknown>;

/** A stand-in for `ELEMENTS`, for `ROWS`, or for one property of each of a table's objects. */
export function standInFor(table: readonly unknown[], part: PropertyKey, form: Scalar | Records): StandIn {
  // A copy, because the loop may replace the rows too.
  const rows = (part === ELEMENTS ? [table] : [...table]) as (Owner & ArrayLike<unknown>)[];
  const isProperty = part !== ELEMENTS && part !== ROWS;
  const countOf = (row: ArrayLike<unknown>): number => (isProperty ? 1 : row.length);
  const count = rows.reduce((total, row) => total + countOf(row), 0);
  let [row, start] = [0, 0];
  const put = (place: number, value: unknown): void => {
    while (place >= start + countOf(rows[row]!)) start += countOf(rows[row++]!);
    rows[row]![isProperty ? part : place - start] = value;
  };
  if (typeof form === 'object') return standInForRecords(count, form, put);

  const numbers = new Array<number>(count);
  let index = 0;
  for (const each of rows) {
    for (let k = 0, length = countOf(each); k < length; k++, index++) {
      const value = each[isProperty ? part : k];
      if (typeof value === form) numbers[index] = Number(value);
    }
  }
  const storeBack: StandIn['storeBack'] = (changed, packed) => {
    for (const place of changed) put(place, form === 'number' ? packed[place] : packed[place] !== 0);
  };
  return Object.assign(numbers, { storeBack });
}

function standInForRecords(
  count: number,
  { width, rebuilds }: Records,
  put: (place: number, value: unknown) => void,
): StandIn {
  const storeBack: StandIn['storeBack'] = (changed, packed, read) => {
    for (const index of changed.filter((each) => each % width === 0)) {
      put(index / width, rebuilds[packed[index]! - 1]!(packed.subarray(index, index + width), read));
    }
  };
  return Object.assign(new Array<number>(count * width).fill(0), { storeBack });
}
