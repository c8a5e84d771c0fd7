import type { Value } from '../ir/ir.ts';
import { ELEMENTS, ROWS, type Scalar, standInFor } from '../stand-ins.ts';
import type { Path } from '../symbolic/paths.ts';
import { typedArrayTypeOf } from '../typed-arrays.ts';
import { toNumber } from './conversions.ts';
import { RESTART } from './decisions.ts';
import { refuseIfReached } from './faults.ts';
import { holds } from './host-values.ts';
import type { Translator } from './translator.ts';
import { boolean, number, optionsOf, type Row, type Val } from './values.ts';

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
  readonly type: Scalar;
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

export function loadColumn({ b, env }: Translator, { copy, type }: StoredColumn, index: Value): Val {
  const loaded = b.load(env.inputs.packedArray(copy, 'f64'), index);
  return type === 'number' ? number(loaded) : boolean(b.op('ne', loaded, b.f64(0)));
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
  const column = storedColumn(t, table, part);
  const kinds = optionsOf(value).map(({ kind }) => kind);
  const type = column?.type ?? (kinds.includes('number') ? 'number' : 'boolean');
  const problem = [
    `'${name}' comes from outside the loop, so it can be given only numbers, or only booleans`,
    'Store numbers, with one array or property for each.',
  ] as const;
  if (!kinds.includes(type)) t.refuse(...problem);
  if (!column) addColumn(t, table, part, type);
  const stored = t.flow.cases(value, (option) => (option.kind === type ? option : refuseIfReached(t, ...problem)));
  t.b.store(t.env.inputs.packedArray(column.copy, 'f64'), index, toNumber(t, stored));
}

function addColumn(t: Translator, table: Path, part: PropertyKey, type: Scalar): never {
  if (part !== ELEMENTS && !holds(t, table, 'distinct', areDistinct)) {
    t.refuse(
      `This loop stores into the elements of '${table.name}', but two of them are the same object or share memory`,
      'Give each its own, as with Array.from({ length: n }, () => …) in place of fill().',
    );
  }
  const name = part === ELEMENTS ? table.name : `${table.name}[]${part === ROWS ? '' : `.${String(part)}`}`;
  const label = `stand-in ${String(part)}`;
  const copy = t.env.inputs.derived(table, label, name, (all: unknown[]) => standInFor(all, part, type));
  const { columns, properties, scratch } = t.decisions;
  columns.push({ table, part, type, copy });
  // What was taken for a single object may now be a row.
  properties.length = 0;
  scratch.clear();
  throw RESTART;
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
