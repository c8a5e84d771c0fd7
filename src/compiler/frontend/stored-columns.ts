import type { Value } from '../ir/ir.ts';
import { ELEMENTS, ROWS, type Scalar, standInFor } from '../stand-ins.ts';
import type { Path } from '../symbolic/paths.ts';
import { typedArrayTypeOf } from '../typed-arrays.ts';
import { toNumber } from './conversions.ts';
import { RESTART } from './decisions.ts';
import { holds } from './host-values.ts';
import { noteStored } from './leaving.ts';
import { includes } from './outer-properties.ts';
import { type Layout, readShapes, rebuildsOf, slotAt, widened, widthOf, writeShaped } from './shapes.ts';
import type { Translator } from './translator.ts';
import { boolean, number, type Row, type Val } from './values.ts';

/**
 * A part of a table from outside that the loop stores to. Each launch copies it into one array, and back.
 *
 *     points[i].x += dx;        matrix[y][x] = sum;        flags[i] = true;
 *
 * Every other way to the same values has to lead to that copy, or be refused.
 */
export interface StoredColumn {
  readonly table: Path;
  /** `ELEMENTS`, `ROWS` or the key of a property. */
  readonly part: PropertyKey;
  /** With a layout, each value has a tag and then its slots. The tag counts shapes from 1, and is 0 until a store. */
  readonly type: Scalar | Layout;
  readonly copy: Path;
}

/** The column that holds `part` of `table`, if the loop stores to it. */
export function storedColumn(t: Translator, table: Path, part: PropertyKey): StoredColumn | undefined {
  const { inputs } = t.env;
  const candidates = t.decisions.columns.filter((column) => column.part === part);
  const own = candidates.find((column) => inputs.areSame(column.table, table));
  const clash =
    part !== ELEMENTS && candidates.find((other) => other !== own && inputs.relate(other.table, table, shareRows));
  if (clash) refuseSharing(t, clash, table);
  return own;
}

function refuseSharing(t: Translator, { table }: StoredColumn, other: Path): never {
  t.refuse(
    `This loop stores into the elements of '${table.name}', and reaches some of them through '${other.name}' too`,
    `Index '${table.name}' itself, or keep the numbers in typed arrays.`,
  );
}

/** `original` reads the value from before the loop. */
export function loadColumn(t: Translator, column: StoredColumn, index: Value, original: () => Val): Val {
  const { b } = t;
  const { table, part, type, copy } = column;
  const hasOtherValues = (numbers: unknown[]): boolean => numbers.includes(undefined);
  if (typeof type === 'string' && holds(t, copy, 'has other values', hasOtherValues))
    addColumn(t, table, part, [{ kind: type }], column);
  const array = t.env.inputs.packedArray(copy, 'f64');
  if (type === 'number') return number(b.load(array, index));
  if (type === 'boolean') return boolean(b.op('ne', b.load(array, index), b.f64(0)));
  const load = (slot: number): Value => b.load(array, slotAt(t, index, 1 + widthOf(type), slot));
  const tag = b.op('sub', b.op('toint32', load(0)), b.i32(1));
  return t.flow.conditional(b.op('lt', tag, b.i32(0)), original, () => {
    const options = readShapes(t, type, load, 1);
    return options.length > 1 ? { kind: 'union', tag, options } : options[0]!;
  });
}

/** `name` is the user's text for what is stored to. The index is in bounds. */
export function storeColumn(
  t: Translator,
  table: Path,
  part: PropertyKey,
  index: Value,
  value: Val,
  name: string,
): void {
  const { b } = t;
  const column = storedColumn(t, table, part);
  const isScalar = (value.kind === 'number' || value.kind === 'boolean') && value.kind === (column?.type ?? value.kind);
  const type = isScalar ? value.kind : widened(t, typeof column?.type === 'object' ? column.type : [], value, name);
  if (type !== column?.type) addColumn(t, table, part, type, column);
  const array = t.env.inputs.packedArray(column.copy, 'f64');
  if (typeof type === 'string') {
    b.store(array, index, toNumber(t, value));
    return;
  }
  noteStored(t, value);
  const store = (slot: number, part: Value): void => b.store(array, slotAt(t, index, 1 + widthOf(type), slot), part);
  store(0, b.convert('f64', b.op('add', writeShaped(t, type, value, store, 1), b.i32(1))));
}

export function addColumn(
  t: Translator,
  table: Path,
  part: PropertyKey,
  type: StoredColumn['type'],
  outgrown?: StoredColumn,
): never {
  if (part !== ELEMENTS && !holds(t, table, 'distinct', areDistinct)) {
    t.refuse(
      `This loop stores into the elements of '${table.name}', but two of them are the same object or share memory`,
      'Give each its own, as with Array.from({ length: n }, () => …) in place of fill().',
    );
  }
  const name = part === ELEMENTS ? table.name : `${table.name}[]${part === ROWS ? '' : `.${String(part)}`}`;
  const { inputs } = t.env;
  const { columns, properties, scratch } = t.decisions;
  const form = typeof type === 'string' ? type : { width: 1 + widthOf(type), rebuilds: rebuildsOf(t, type, 1) };
  if (outgrown) {
    columns.splice(columns.indexOf(outgrown), 1);
    inputs.retire(outgrown.copy);
  }
  const label = `stand-in ${inputs.paths.length}`;
  const copy = inputs.derived(table, label, name, (all: unknown[]) => standInFor(all, part, form));
  inputs.elementNames.set(copy, elementNamer(table.name, part, typeof form === 'string' ? 1 : form.width));
  columns.push({ table, part, type, copy });
  // What was taken for a single object may now be a row.
  properties.length = 0;
  scratch.clear();
  throw RESTART;
}

function elementNamer(table: string, part: PropertyKey, width: number): (index: number) => string {
  return (index) => {
    const place = Math.floor(index / width);
    if (part === ROWS) return `${table}.flat()[${place}]`;
    return part === ELEMENTS ? `${table}[${place}]` : `${table}[${place}].${String(part)}`;
  };
}

/** After a translation: an array that the loop stores to must not also be read as a row, which is a copy. */
export function checkColumns(t: Translator): void {
  const { inputs } = t.env;
  for (const column of t.decisions.columns.filter(({ part }) => part === ELEMENTS)) {
    const holder = [...inputs.copiedRows].find((rows) => inputs.relate(rows, column.table, includes));
    if (holder) refuseSharing(t, column, holder);
  }
}

/** Refuses to ask whether a place exists that a store of the loop may have made. */
export function requireUnchangedPresence(t: Translator, table: Path, part: PropertyKey): void {
  if (!storedColumn(t, table, part)) return;
  t.refuse(`This loop adds to '${table.name}', so it cannot test what is there`, 'Compare the value with undefined.');
}

/** The object at `path` as a row, if it is an element of a table that the loop stores into. */
export function asStoredRow(t: Translator, path: Path): Row | undefined {
  const { inputs } = t.env;
  for (const column of t.decisions.columns.filter(({ part }) => part !== ELEMENTS)) {
    const { table } = column;
    const find = (rows: unknown[], row: unknown): number => rows.indexOf(row);
    const place = inputs.computed([table, path], 'place', path.name, find);
    if (holds(t, place, 'is found', (index: number) => index >= 0))
      return { kind: 'row', table, index: t.numberAt(place) };
    if (ArrayBuffer.isView(path.sample) && inputs.relate(table, path, holdsBytesOf)) refuseSharing(t, column, path);
  }
  return undefined;
}

const isView = (value: unknown): value is ArrayBufferView => typedArrayTypeOf(value) !== undefined;

/** Whether any two of the lists hold one object, or views that overlap. */
function meet(lists: readonly (readonly unknown[])[]): boolean {
  const owners = new Map<unknown, number>();
  const buffers = new Map<unknown, { start: number; end: number; list: number }[]>();
  for (const [list, rows] of lists.entries()) {
    for (const row of rows) {
      if ((owners.get(row) ?? list) !== list) return true;
      owners.set(row, list);
      if (!ArrayBuffer.isView(row) || row.byteLength === 0) continue;
      if (!buffers.has(row.buffer)) buffers.set(row.buffer, []);
      buffers.get(row.buffer)!.push({ start: row.byteOffset, end: row.byteOffset + row.byteLength, list });
    }
  }
  return [...buffers.values()].some((spans) => {
    let furthest = { end: 0, list: -1 };
    return spans
      .sort((a, b) => a.start - b.start)
      .some((span) => {
        if (span.start < furthest.end && span.list !== furthest.list) return true;
        if (span.end > furthest.end) furthest = span;
        return false;
      });
  });
}

function areDistinct(rows: unknown[]): boolean {
  return rows.some(isView) ? !meet(rows.map((row) => [row])) : new Set(rows).size === rows.length;
}

function shareRows(first: unknown[], second: unknown[]): boolean {
  return meet([first, second]);
}

function holdsBytesOf(rows: unknown[], view: ArrayBufferView): boolean {
  return meet([rows, [view]]);
}
