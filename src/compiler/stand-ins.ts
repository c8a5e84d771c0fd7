/** A plain array of numbers that stands for scattered values during one launch. Anything else is a hole in it. */
export type StandIn = number[] & {
  /** Puts a changed element back where it came from. The indices of successive calls rise. */
  readonly storeBack: (index: number, value: number) => void;
};

export type Scalar = 'number' | 'boolean';

/** The elements of the table itself. */
export const ELEMENTS = Symbol('elements');
/** The elements of a table's rows, laid end to end. */
export const ROWS = Symbol('rows');

type Owner = Record<PropertyKey, unknown>;

/** A stand-in for `ELEMENTS`, for `ROWS`, or for one property of each of a table's objects. */
export function standInFor(table: readonly unknown[], part: PropertyKey, type: Scalar): StandIn {
  const rows = (part === ELEMENTS ? [table] : table) as (Owner & ArrayLike<unknown>)[];
  const isProperty = part !== ELEMENTS && part !== ROWS;
  const widthOf = (row: ArrayLike<unknown>): number => (isProperty ? 1 : row.length);
  const numbers = new Array<number>(rows.reduce((total, row) => total + widthOf(row), 0));
  let index = 0;
  for (const row of rows) {
    for (let k = 0, width = widthOf(row); k < width; k++, index++) {
      const value = row[isProperty ? part : k];
      if (typeof value === type) numbers[index] = Number(value);
    }
  }

  let [row, start] = [0, 0];
  const storeBack = (place: number, value: number): void => {
    while (place >= start + widthOf(rows[row]!)) start += widthOf(rows[row++]!);
    rows[row]![isProperty ? part : place - start] = type === 'number' ? value : value !== 0;
  };
  return Object.assign(numbers, { storeBack });
}
