import { constantOf, type Value } from '../ir/ir.ts';
import { ELEMENTS, ROWS } from '../stand-ins.ts';
import type { Path } from '../symbolic/paths.ts';
import { typedArrayTypeOf } from '../typed-arrays.ts';
import { call } from './calls.ts';
import { roundTrip, toBoolean, toNumber } from './conversions.ts';
import { RESTART } from './decisions.ts';
import { checkBounds } from './faults.ts';
import { launchValue } from './formulas.ts';
import { findDescriptor, holds, isNative, lengthAt, valueAt, wholeView } from './host-values.ts';
import { isHidden, keyName } from './objects.ts';
import { refuseAssignedRows } from './outer-properties.ts';
import { addColumn, loadColumn, requireUnchangedPresence, storeColumn, storedColumn } from './stored-columns.ts';
import { MAX_FLAG_LENGTH } from './texts.ts';
import type { Translator } from './translator.ts';
import { boolean, number, optionsOf, type Row, type Val, type View } from './values.ts';
import { storeInView } from './views.ts';

/**
 * Plain arrays from outside the loop, under a computed index. Each launch copies what the loop reads into typed
 * arrays: `points[i].x` reads a column of all the `x`, and `rows[i][j]` reads the rows laid end to end.
 */

const MAX_DISTINCT_ELEMENTS = 64;

const isArray = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || typedArrayTypeOf(value) !== undefined;
const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

type Contents = 'numbers' | 'booleans' | 'arrays' | 'objects' | 'texts' | 'mixed';

function contentsOf(table: readonly unknown[]): Contents {
  if (table.every((element) => typeof element === 'number')) return 'numbers';
  if (table.includes(undefined)) return 'mixed';
  if (table.every((element) => typeof element === 'boolean')) return 'booleans';
  if (table.every(isArray)) return 'arrays';
  if (table.every((element) => typeof element === 'string')) return areFlags(table) ? 'mixed' : 'texts';
  const prototype = isObject(table[0]) && Object.getPrototypeOf(table[0]);
  return table.every((element) => isObject(element) && Object.getPrototypeOf(element) === prototype)
    ? 'objects'
    : 'mixed';
}

/** Whether the strings are few and short enough for the loop to be specialised to each. */
function areFlags(strings: readonly string[]): boolean {
  return strings.every(({ length }) => length <= MAX_FLAG_LENGTH) && new Set(strings).size <= MAX_DISTINCT_ELEMENTS;
}

const knownContents = new WeakMap<Path, Contents>();

function contentsAt(table: Path): Contents {
  if (!knownContents.has(table)) knownContents.set(table, contentsOf(table.sample as unknown[]));
  return knownContents.get(table)!;
}

export function isTableOfArrays(table: Path): boolean {
  return contentsAt(table) === 'arrays';
}

/** Derives a path once if the table is constant, and otherwise at each launch. */
function derive(t: Translator, table: Path, label: string, make: (table: never) => unknown, name = table.name): Path {
  return t.inLibrary
    ? t.env.inputs.fixed(make(table.sample as never), name)
    : t.env.inputs.derived(table, label, name, make);
}

/** The packed copy of a plain array of numbers. */
function packedView(t: Translator, table: Path): View {
  const { inputs } = t.env;
  const { written } = t.decisions;
  const numbers = table.sample as number[];
  // One array under two names needs one copy, or a store through one would not show through the other.
  const twin = [...inputs.arrays.values()].find(({ path, packed }) => packed && path.sample === numbers)?.path;
  const path = twin && inputs.areSame(twin, table) ? twin : table;
  const whole = !written.has(numbers) && numbers.every((element) => Object.is(element, element | 0));
  return wholeView(t, inputs.packedArray(path, whole ? 'i32' : 'f64'), Array);
}

/** `table[index] = value`, for a plain array from outside the loop. */
export function storeInTable(t: Translator, table: Path, index: Value, value: Val, name: string): void {
  const { written } = t.decisions;
  // A library's scratch array stays one of numbers, whatever else a value might be.
  const isNumber =
    index.op === 'const' ? optionsOf(value).some(({ kind }) => kind === 'number') : value.kind === 'number';
  if (!isNumber || storedColumn(t, table, ELEMENTS) || contentsAt(table) !== 'numbers') {
    written.delete(table.sample);
    checkBounds(t, name, index, lengthAt(t, table));
    storeColumn(t, table, ELEMENTS, index, value, name);
  } else if (written.has(table.sample)) storeInView(t, packedView(t, table), index, value, name);
  else {
    written.add(table.sample);
    throw RESTART;
  }
}

/** The packed copy of an array that the loop stores numbers to, for reading. Holes need a copy with tags. */
export function writtenView(t: Translator, table: Path): View {
  if (isDense(t, table)) return packedView(t, table);
  t.decisions.written.delete(table.sample);
  return addColumn(t, table, ELEMENTS, [{ kind: 'number' }]);
}

/** The array or object at an index that is the same throughout a launch, which is then used in place. */
export function fixedElement(t: Translator, table: Path, index: Value): Val | undefined {
  const { inputs } = t.env;
  const place = /^(arrays|objects)$/.test(contentsAt(table)) && launchValue(t, index);
  if (!place) return undefined;
  const element = inputs.computed([table, place], 'element', `${table.name}[]`, (all: unknown[], k: number) => all[k]);
  return holds(t, element, 'is an object', isObject) ? valueAt(t, element) : undefined;
}

/** `table[index]`, where the index is in bounds. */
export function tableElement(t: Translator, table: Path, index: Value): Val {
  return storedOr(t, table, ELEMENTS, index, () => unchangedElement(t, table, index));
}

/** A value from the copy of a part that the loop stores to, or else `original`. */
function storedOr(t: Translator, table: Path, part: PropertyKey, index: Value, original: () => Val): Val {
  const column = storedColumn(t, table, part);
  return column ? loadColumn(t, column, index, original) : original();
}

function unchangedElement(t: Translator, table: Path, index: Value): Val {
  const { b } = t;
  const load = (path: Path): Value => loadNumber(t, path, index);
  const contents = contentsAt(table);
  if (contents === 'numbers') {
    const hasHoles = storedColumn(t, table, ELEMENTS) && !isDense(t, table);
    return hasHoles ? mixedElement(t, table, index) : number(load(table));
  }
  valueAt(t, derive(t, table, 'contents', contentsOf));
  if (contents === 'booleans')
    return boolean(b.op('ne', load(derive(t, table, 'bits', (all: boolean[]) => all.map(Number))), b.f64(0)));
  if (contents !== 'mixed') return { kind: 'row', table, index, isText: contents === 'texts' };
  return mixedElement(t, table, index);
}

function loadNumber(t: Translator, table: Path, index: Value): Value {
  return t.b.convert('f64', t.b.load(packedView(t, table).array, index));
}

const [NUMBER, ARRAY] = [Symbol('a number'), Symbol('an array')];
/** What stands for the objects of each class, since a prototype may itself be an element. */
const classKinds = new WeakMap<object, object>();

/** Numbers count as one kind of element, as do arrays and the objects of a class. Anything else is its own. */
function kindOf(element: unknown): unknown {
  if (!isObject(element)) return typeof element === 'number' ? NUMBER : element;
  if (isArray(element)) return ARRAY;
  const prototype: object = Object.getPrototypeOf(element) ?? classKinds;
  if (!classKinds.has(prototype)) classKinds.set(prototype, {});
  return classKinds.get(prototype);
}

/** A union over the kinds of element. Those of each kind that has many form a table of their own. */
function mixedElement(t: Translator, table: Path, index: Value): Val {
  const kinds = [...new Set(Array.from(table.sample as unknown[], kindOf))];
  if (kinds.length > MAX_DISTINCT_ELEMENTS) {
    t.refuse(
      `'${table.name}' holds more than ${MAX_DISTINCT_ELEMENTS} different things that are not alike`,
      'Use a table of numbers, of strings, of arrays, or of objects.',
    );
  }
  const column = (label: string, at: (element: unknown) => number): Path =>
    derive(t, table, label, (all: unknown[]) => Array.from(all, at));
  const tags = column('kinds', (element) => kinds.indexOf(kindOf(element)));
  holds(t, tags, 'has other kinds', (all: number[]) => all.includes(-1));
  const options = kinds.map((kind, k) => {
    if (kind === NUMBER) {
      const numbers = column('numbers', (element) => (typeof element === 'number' ? element : 0));
      return number(loadNumber(t, numbers, index));
    }
    if (kind !== ARRAY && !isObject(kind)) return valueAt(t, t.env.inputs.fixed(kind, table.name));
    const members = derive(t, table, `kind ${k}`, (all: unknown[]) => all.filter((each) => kindOf(each) === kind));
    const places = derive(t, table, `places in kind ${k}`, (all: unknown[]) => {
      let count = 0;
      return Array.from(all, (each) => (kindOf(each) === kind ? count++ : 0));
    });
    return tableElement(t, members, loadNumber(t, places, index));
  });
  return options.length === 1
    ? options[0]!
    : { kind: 'union', tag: t.b.op('toint32', loadNumber(t, tags, index)), options };
}

/** Whether a row is the same object or string as another, or as the value at a path. */
export function isSameRow(t: Translator, { table, index }: Row, other: Row | Path): Value {
  const { inputs } = t.env;
  if (other.kind !== 'row') {
    const matches = (all: unknown[], wanted: unknown): boolean[] => all.map((each) => each === wanted);
    return toBoolean(t, tableElement(t, inputs.computed([table, other], 'matches', table.name, matches), index));
  }
  const lastPlaces = (all: unknown[], among: unknown[]): number[] => {
    const places = new Map(among.map((each, k) => [each, k]));
    return all.map((each) => places.get(each) ?? -1);
  };
  const identity = (row: Omit<Row, 'kind'>): Value =>
    loadNumber(t, inputs.computed([row.table, other.table], 'identities', row.table.name, lastPlaces), row.index);
  return t.b.op('eq', identity({ table, index }), identity(other));
}

function isDense(t: Translator, table: Path): boolean {
  return holds(t, table, 'dense', (all: unknown[]) => !all.includes(undefined));
}

/** Whether `table[index]` is no hole. The index is in bounds. */
export function tableHas(t: Translator, table: Path, index: Value): Value {
  if (isDense(t, table)) return t.b.bool(true);
  if (t.decisions.written.has(table.sample)) writtenView(t, table);
  requireUnchangedPresence(t, table, ELEMENTS);
  const present = derive(t, table, 'present', (all: unknown[]) => Array.from(all, (_, k) => k in all));
  return toBoolean(t, tableElement(t, present, index));
}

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
