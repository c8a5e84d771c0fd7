import type { Value } from '../ir/ir.ts';
import { ELEMENTS } from '../stand-ins.ts';
import type { Path } from '../symbolic/paths.ts';
import { typedArrayTypeOf } from '../typed-arrays.ts';
import { toBoolean } from './conversions.ts';
import { RESTART } from './decisions.ts';
import { checkBounds } from './faults.ts';
import { launchValue } from './formulas.ts';
import { holds, lengthAt, valueAt, wholeView } from './host-values.ts';
import { addColumn, loadColumn, requireUnchangedPresence, storeColumn, storedColumn } from './stored-columns.ts';
import { MAX_FLAG_LENGTH } from './texts.ts';
import type { Translator } from './translator.ts';
import { boolean, number, optionsOf, type Row, type Val, type View } from './values.ts';
import { storeInView } from './views.ts';

/**
 * Plain arrays from outside the loop, under a computed index. Each launch copies what the loop reads into typed
 * arrays.
 */

const MAX_DISTINCT_ELEMENTS = 64;

const isArray = (value: unknown): value is ArrayLike<unknown> =>
  Array.isArray(value) || typedArrayTypeOf(value) !== undefined;
const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

type Contents = 'numbers' | 'booleans' | 'arrays' | 'objects' | 'texts' | 'mixed';

export function contentsOf(table: readonly unknown[]): Contents {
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

export function contentsAt(table: Path): Contents {
  if (!knownContents.has(table)) knownContents.set(table, contentsOf(table.sample as unknown[]));
  return knownContents.get(table)!;
}

export function isTableOfArrays(table: Path): boolean {
  return contentsAt(table) === 'arrays';
}

/** Derives a path once if the table is constant, and otherwise at each launch. */
export function derive(
  t: Translator,
  table: Path,
  label: string,
  make: (table: never) => unknown,
  name = table.name,
): Path {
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
export function storedOr(t: Translator, table: Path, part: PropertyKey, index: Value, original: () => Val): Val {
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

export function loadNumber(t: Translator, table: Path, index: Value): Value {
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
