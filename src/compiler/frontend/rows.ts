import { constantOf, type Value } from '../ir/ir.ts';
import { ROWS } from '../stand-ins.ts';
import type { Path } from '../symbolic/paths.ts';
import { typedArrayTypeOf } from '../typed-arrays.ts';
import { call } from './calls.ts';
import { roundTrip, toNumber } from './conversions.ts';
import { checkBounds } from './faults.ts';
import { findDescriptor, holds, isNative, valueAt } from './host-values.ts';
import { isHidden, keyName } from './objects.ts';
import { refuseAssignedRows } from './outer-properties.ts';
import { storeColumn } from './stored-columns.ts';
import { contentsAt, contentsOf, derive, loadNumber, storedOr, tableElement } from './tables.ts';
import type { Translator } from './translator.ts';
import { number, type Row, type Val } from './values.ts';

/** The objects and arrays in a table: `points[i].x` reads a column of all the `x`, and `rows[i][j]` the rows laid end to end. */

export function rowProperty(t: Translator, row: Row, key: PropertyKey): Val {
  refuseAssignedRows(t, row.table, key);
  return storedOr(t, row.table, key, row.index, () => unchangedProperty(t, row, key));
}

function unchangedProperty(t: Translator, row: Row, key: PropertyKey): Val {
  const { table, index } = row;
  const { reflector } = t.env;
  const first = (table.sample as object[])[0]!;
  const name = `${table.name}[].${keyName(key)}`;
  const member = isHidden(key) ? reflector.privateMember(first, keyName(key)) : undefined;
  const getter = member?.kind === 'accessor' ? member.get : findDescriptor(first, key)?.get;
  if (getter && !isNative(getter)) {
    const shared = (rows: object[]): boolean =>
      rows.every((each) => member || findDescriptor(each, key)?.get === getter);
    if (holds(t, table, `getter ${String(key)}`, shared)) return call(t, t.fixed(getter, name), row, []);
  }
  const read = (object: object): unknown =>
    member ? (reflector.privateMember(object, keyName(key)) as { value?: unknown }).value : object[key as never];
  return tableElement(
    t,
    derive(t, table, `column ${String(key)}`, (rows: object[]) => rows.map(read), name),
    index,
  );
}

/** `row[key] = value`. False if the property is not one that a launch can write back. */
export function setRowProperty(t: Translator, row: Row, key: PropertyKey, value: Val, name: string): boolean {
  const { table, index } = row;
  if (isHidden(key) || contentsAt(table) !== 'objects') return false;
  const setterOf = (rows: object[]): unknown => rows[0] && findDescriptor(rows[0], key)?.set;
  const setter = valueAt(t, derive(t, table, `setter ${String(key)}`, setterOf));
  if (setter.kind !== 'host') storeColumn(t, table, key, index, value, `${name}.${String(key)}`);
  else if (Object.hasOwn((table.sample as object[])[0]!, key)) return false;
  else call(t, setter, row, [value]);
  return true;
}

export function rowLength(t: Translator, row: Row): Value {
  const { table, index } = row;
  const commonLength = (rows: unknown[][]): number =>
    rows.every(({ length }) => length === rows[0]!.length) ? (rows[0]?.length ?? 0) : -1;
  const common = derive(t, table, 'common length', commonLength, `${table.name}[].length`);
  if ((common.sample as number) >= 0) return t.numberAt(common);
  const lengths = derive(t, table, 'lengths', (rows: unknown[][]) => rows.map(({ length }) => length));
  return loadNumber(t, lengths, index);
}

/** Where `row[index]` lies when the rows are laid end to end. */
function flatIndex(t: Translator, row: Row, index: Value, name: string): Value {
  const length = rowLength(t, row);
  checkBounds(t, name, index, length);
  const starts = (): Path =>
    derive(t, row.table, 'starts', (rows: unknown[][]) => {
      const places = [0];
      for (const { length } of rows) places.push(places.at(-1)! + length);
      return places;
    });
  const start = length.op === 'convert' ? loadNumber(t, starts(), row.index) : t.b.op('mul', row.index, length);
  t.env.inputs.copiedRows.add(row.table);
  return t.b.op('add', start, index);
}

function flatten(rows: readonly ArrayLike<unknown>[]): unknown[] {
  const flat: unknown[] = [];
  for (const row of rows) for (let k = 0; k < row.length; k++) flat.push(row[k]);
  return flat;
}

export function rowElement(t: Translator, row: Row, index: Value, name: string): Val {
  const { table } = row;
  const place = flatIndex(t, row, index, name);
  return storedOr(t, table, ROWS, place, () => {
    const k = constantOf(index);
    const isTuple = k !== undefined && contentsOf(flatten((table.sample as unknown[][]).slice(0, 2))) === 'mixed';
    if (!isTuple) return tableElement(t, derive(t, table, 'flat', flatten, `${table.name}[]`), place);
    // In pairs such as a map's entries, each position has a type of its own.
    const column = derive(
      t,
      table,
      `column ${k}`,
      (rows: unknown[][]) => rows.map((each) => each[k]),
      `${table.name}[]`,
    );
    return tableElement(t, column, row.index);
  });
}

export function storeInRow(t: Translator, row: Row, index: Value, value: Val, name: string): void {
  const { table } = row;
  const type = typedArrayTypeOf((table.sample as unknown[])[0]);
  if (
    !holds(t, table, `rows of ${type?.name}`, (rows: unknown[]) =>
      rows.every((each) => typedArrayTypeOf(each) === type),
    )
  ) {
    t.refuse(`This loop stores into the rows of '${table.name}', which are of different types`, 'Give them one type.');
  }
  const stored = type ? number(roundTrip(t.b, type, toNumber(t, value))) : value;
  storeColumn(t, table, ROWS, flatIndex(t, row, index, name), stored, name);
}
