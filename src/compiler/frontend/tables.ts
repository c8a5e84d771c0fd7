import type { Value } from '../ir/ir.ts';
import type { Path } from '../symbolic/paths.ts';
import { typedArrayTypeOf } from '../typed-arrays.ts';
import { call } from './calls.ts';
import { toBoolean } from './conversions.ts';
import { RESTART } from './decisions.ts';
import { checkBounds } from './faults.ts';
import { findDescriptor, holds, isNative, valueAt, wholeView } from './host-values.ts';
import { isHidden, keyName } from './objects.ts';
import { refuseAssignedRows } from './outer-properties.ts';
import type { Translator } from './translator.ts';
import { boolean, number, type Row, type Val, type View } from './values.ts';

/**
 * Plain arrays from outside the loop, under a computed index. Each launch copies what the loop reads into typed
 * arrays: `points[i].x` reads a column of all the `x`, and `rows[i][j]` reads the rows laid end to end.
 */

const MAX_DISTINCT_ELEMENTS = 64;

const isArray = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || typedArrayTypeOf(value) !== undefined;
const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

type Contents = 'numbers' | 'booleans' | 'arrays' | 'objects' | 'mixed';

function contentsOf(table: readonly unknown[]): Contents {
  if (table.every((element) => typeof element === 'number')) return 'numbers';
  if (table.includes(undefined)) return 'mixed';
  if (table.every((element) => typeof element === 'boolean')) return 'booleans';
  if (table.every(isArray)) return 'arrays';
  const prototype = isObject(table[0]) && Object.getPrototypeOf(table[0]);
  return table.every((element) => isObject(element) && Object.getPrototypeOf(element) === prototype)
    ? 'objects'
    : 'mixed';
}

export function isTableOfArrays(table: Path): boolean {
  return contentsOf(table.sample as unknown[]) === 'arrays';
}

/** Derives a path once if the table is constant, and otherwise at each launch. */
function derive(t: Translator, table: Path, label: string, make: (table: never) => unknown, name = table.name): Path {
  return t.inLibrary
    ? t.env.inputs.fixed(make(table.sample as never), name)
    : t.env.inputs.derived(table, label, name, make);
}

/** The packed copy of a plain array of numbers. */
export function packedView(t: Translator, table: Path): View {
  const { inputs } = t.env;
  const { written } = t.decisions;
  const numbers = table.sample as number[];
  // One array under two names needs one copy, or a store through one would not show through the other.
  const twin = [...inputs.arrays.values()].find(({ path, packed }) => packed && path.sample === numbers)?.path;
  const path = twin && inputs.areSame(twin, table) ? twin : table;
  const whole = !written.has(numbers) && numbers.every((element) => Object.is(element, element | 0));
  return wholeView(t, inputs.packedArray(path, whole ? 'i32' : 'f64'), Array);
}

/** The view to store through, for a plain array from outside the loop. */
export function writableView(t: Translator, table: Path): View {
  if (contentsOf(table.sample as unknown[]) !== 'numbers') refuseStore(t, table.name);
  if (t.decisions.written.has(table.sample)) return packedView(t, table);
  t.decisions.written.add(table.sample);
  throw RESTART;
}

export function refuseStore(t: Translator, name: string): never {
  t.refuse(
    `'${name}' holds objects or arrays, which a parallel loop can only read`,
    'Store into one flat typed array, at row * width + column.',
  );
}

/** `table[index]`, where the index is in bounds. */
export function tableElement(t: Translator, table: Path, index: Value): Val {
  const { b } = t;
  const load = (path: Path): Value => b.convert('f64', b.load(packedView(t, path).array, index));
  const contents = contentsOf(table.sample as unknown[]);
  if (contents === 'numbers') return number(load(table));
  valueAt(t, derive(t, table, 'contents', contentsOf));
  if (contents === 'booleans')
    return boolean(b.op('ne', load(derive(t, table, 'bits', (all: boolean[]) => all.map(Number))), b.f64(0)));
  if (contents !== 'mixed') return { kind: 'row', table, index };

  // Numbers count as one kind of element, and everything else as its own.
  const kindOf = (element: unknown): unknown => (typeof element === 'number' ? 0 : element);
  const kinds = [...new Set(Array.from(table.sample as unknown[], kindOf))];
  if (kinds.length > MAX_DISTINCT_ELEMENTS) {
    t.refuse(
      `'${table.name}' holds more than ${MAX_DISTINCT_ELEMENTS} different things that are not alike`,
      'Use a table of numbers, of arrays, or of objects of one class.',
    );
  }
  const tags = derive(t, table, 'kinds', (all: unknown[]) =>
    Array.from(all, (element) => kinds.indexOf(kindOf(element))),
  );
  valueAt(
    t,
    derive(t, tags, 'known kinds', (all: number[]) => all.includes(-1)),
  );
  const options = kinds.map((kind) => {
    if (kind !== 0) return valueAt(t, t.env.inputs.fixed(kind, table.name));
    return number(
      load(
        derive(t, table, 'numbers', (all: unknown[]) =>
          Array.from(all, (element) => (typeof element === 'number' ? element : 0)),
        ),
      ),
    );
  });
  return options.length === 1 ? options[0]! : { kind: 'union', tag: b.op('toint32', load(tags)), options };
}

/** Whether `table[index]` is no hole. The index is in bounds. */
export function tableHas(t: Translator, table: Path, index: Value): Value {
  const isDense = (all: unknown[]): boolean => !all.includes(undefined);
  if (t.decisions.written.has(table.sample) || holds(t, table, 'dense', isDense)) return t.b.bool(true);
  const present = derive(t, table, 'present', (all: unknown[]) => Array.from(all, (_, k) => k in all));
  return toBoolean(t, tableElement(t, present, index));
}

export function rowProperty(t: Translator, row: Row, key: PropertyKey): Val {
  const { table, index } = row;
  const { reflector } = t.env;
  const first = (table.sample as object[])[0]!;
  const name = `${table.name}[].${keyName(key)}`;
  refuseAssignedRows(t, table, key);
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

export function rowLength(t: Translator, row: Row): Value {
  const { table, index } = row;
  const commonLength = (rows: unknown[][]): number =>
    rows.every(({ length }) => length === rows[0]!.length) ? (rows[0]?.length ?? 0) : -1;
  const common = derive(t, table, 'common length', commonLength, `${table.name}[].length`);
  if ((common.sample as number) >= 0) return t.numberAt(common);
  const lengths = derive(t, table, 'lengths', (rows: unknown[][]) => rows.map(({ length }) => length));
  return t.b.convert('f64', t.b.load(packedView(t, lengths).array, index));
}

export function rowElement(t: Translator, row: Row, index: Value, name: string): Val {
  const length = rowLength(t, row);
  checkBounds(t, name, index, length);
  const starts = (): Path =>
    derive(t, row.table, 'starts', (rows: unknown[][]) => {
      const places = [0];
      for (const { length } of rows) places.push(places.at(-1)! + length);
      return places;
    });
  const flat = derive(
    t,
    row.table,
    'flat',
    (rows: unknown[][]) => rows.flatMap((each) => Array.from(each)),
    `${row.table.name}[]`,
  );
  const start =
    length.op === 'convert'
      ? t.b.convert('f64', t.b.load(packedView(t, starts()).array, row.index))
      : t.b.op('mul', row.index, length);
  t.env.inputs.copiedRows.add(row.table);
  return tableElement(t, flat, t.b.op('add', start, index));
}
