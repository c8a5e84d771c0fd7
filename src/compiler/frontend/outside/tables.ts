import { remembered } from '../../../base/remembered.ts';
import { type Derivation, evaluate } from '../../guards/launch-functions.ts';
import {
  ARRAY,
  BIGINT,
  type Contents,
  contentsOf,
  flatten,
  GAP,
  isMarkable,
  isObject,
  kindOf,
  MAX_DISTINCT_ELEMENTS,
  NUMBER,
} from '../../guards/tables.ts';
import type { Value } from '../../ir/ir.ts';
import { ELEMENTS, ROWS } from '../../marshalling-buffers.ts';
import type { Path } from '../../symbolic/paths.ts';
import { bigIntInTable } from '../bigints/memory.ts';
import { checkBounds } from '../faults.ts';
import { storeInView } from '../heap/views.ts';
import type { Translator } from '../translator.ts';
import { toBoolean } from '../values/conversions.ts';
import { boolean, number, optionsOf, type Row, UNDEFINED, type Val, type View } from '../values/values.ts';
import { holds, lengthAt, valueAt, wholeView } from './host-values.ts';
import { linkedTable } from './links.ts';
import { representativesOf, requireNoProxyRows, requirePlainElements, storeWhere } from './plain-data.ts';
import { addColumn, loadColumn, requireUnchangedPresence, storeColumn, storedColumn } from './stored-columns.ts';
import { typedRow } from './typed-rows.ts';

/**
 * Plain arrays from outside the loop, under a computed index. Each launch copies what the loop reads into typed
 * arrays.
 */

const knownContents = new WeakMap<Path, Contents>();

export function contentsAt(table: Path): Contents {
  return remembered(knownContents, table, () => contentsOf(table.sample as unknown[]));
}

export function isTableOfArrays(table: Path): boolean {
  return contentsAt(table) === 'arrays';
}

/** Derives a path once if the table is constant, and otherwise at each launch. */
export function derive(t: Translator, from: Path | Path[], derivation: Derivation, ownName?: string): Path {
  const all = [from].flat();
  const name = ownName ?? all[0]!.name;
  if (t.inLibrary)
    return t.env.inputs.fixed(
      evaluate(
        derivation,
        all.map(({ sample }) => sample),
      ),
      name,
    );
  return t.env.inputs.derived(from, derivation, name);
}

/** A copy of a table that stays the same object while the table keeps its elements, so that launches remember answers. */
export function snapshotAt(t: Translator, table: Path): Path {
  let owner = table;
  while (owner.kind === 'derived' && owner.from[0] && 'name' in owner.from[0]) owner = owner.from[0];
  return t.env.inputs.derived([table, owner], ['snapshotOf', owner === table ? '' : `${table.name} ${table.id}`]);
}

const knownElements = new WeakMap<Path, Map<PropertyKey, 'i32' | 'f64' | null>>();

/** The narrowest element for `part` of all the table's rows, which is `ROWS` or a key with no getter. Null unless all are numbers. */
export function elementForNumbers(table: Path, part: PropertyKey): 'i32' | 'f64' | null {
  const rows = table.sample as unknown[][];
  return remembered(
    remembered(knownElements, table, () => new Map()),
    part,
    () => {
      const values = part === ROWS ? flatten(rows) : Array.from(rows, (row) => row[part as never]);
      return values.every((value) => typeof value === 'number') ? (values.every(isInt32) ? 'i32' : 'f64') : null;
    },
  );
}

const isInt32 = (value: number): boolean => Object.is(value, value | 0);

/** Element `index` of that part. Where it is all numbers, a launch packs them with no array in between. */
export function columnElement(t: Translator, table: Path, part: PropertyKey, index: Value, name: string): Val {
  const element = !t.inLibrary && elementForNumbers(table, part);
  if (!element)
    return tableElement(t, derive(t, table, part === ROWS ? ['flatten'] : ['map', 'property', part], name), index);
  const array = t.env.inputs.packedArray(derive(t, table, ['numberColumn', part], name), element);
  return number(t.b.convert('f64', t.b.load(array, index)));
}

/** The packed copy of a plain array of numbers. */
function packedView(t: Translator, table: Path): View {
  const { inputs } = t.env;
  const numbers = table.sample as number[];
  // One array under two names needs one copy, or a store through one would not show through the other.
  const twin = [...inputs.arrays.values()].find(({ path, packed }) => packed && path.sample === numbers)?.path;
  const path = twin && inputs.areSame(twin, table) ? twin : table;
  const whole = !takesNumbers(t, table) && numbers.every(isInt32);
  return wholeView(t, inputs.packedArray(path, whole ? 'i32' : 'f64'), Array);
}

/** `table[index] = value`, for a plain array from outside the loop. */
export function storeInTable(t: Translator, table: Path, index: Value, value: Val, name: string): void {
  requirePlainElements(t, table);
  const store = (): void => storeWritable(t, table, index, value, name);
  if (holds(t, table, 'areWritable', t.env.reflector)) store();
  else {
    checkBounds(t, name, index, lengthAt(t, table));
    const flags = derive(t, table, ['writableElements']);
    storeWhere(t, toBoolean(t, tableElement(t, flags, index)), `an element of '${name}'`, store);
  }
}

function storeWritable(t: Translator, table: Path, index: Value, value: Val, name: string): void {
  const { written } = t.decisions;
  // A library's scratch array stays one of numbers, whatever else a value might be.
  const isNumber =
    index.op === 'const' ? optionsOf(value).some(({ kind }) => kind === 'number') : value.kind === 'number';
  if (!isNumber || storedColumn(t, table, ELEMENTS) || contentsAt(table) !== 'numbers') {
    checkBounds(t, name, index, lengthAt(t, table));
    storeColumn(t, table, ELEMENTS, index, value, name);
    return;
  }
  if (!written.has(table.sample)) {
    written.add(table.sample);
    t.decisions.revise();
  }
  storeInView(t, packedView(t, table), index, value, name);
}

/** Whether the loop stores to the array, and nothing but numbers. */
export function takesNumbers(t: Translator, table: Path): boolean {
  return t.decisions.written.has(table.sample) && !storedColumn(t, table, ELEMENTS);
}

/** The packed copy of an array that the loop stores numbers to, for reading. Holes need a copy with tags. */
export function writtenView(t: Translator, table: Path): View {
  if (isDense(t, table)) return packedView(t, table);
  addColumn(t, [table], ELEMENTS, [{ kind: 'number' }]);
  return t.decisions.restart();
}

/** The array or object at an index that is the same throughout a launch, which is then used in place. */
export function fixedElement(t: Translator, table: Path, index: Value): Val | undefined {
  const first = Object.getOwnPropertyDescriptor(table.sample, 0)?.value;
  const place = isObject(first) && t.env.assumptions.exprs.ofValue(index);
  if (!place) return undefined;
  const element = t.env.inputs.derived([table, place], ['ownValue'], `${table.name}[]`);
  return holds(t, element, 'isObject') ? valueAt(t, element) : undefined;
}

/** `table[index]`, where the index is in bounds. */
export function tableElement(t: Translator, table: Path, index: Value): Val {
  return storedOr(t, table, ELEMENTS, index, () => unchangedElement(t, table, index));
}

/** A value from the copy of a part that the loop stores to, or else `original`. */
export function storedOr(t: Translator, table: Path, part: PropertyKey, index: Value, original: () => Val): Val {
  const column = storedColumn(t, table, part);
  return column ? loadColumn(t, column, table, index, original) : original();
}

function unchangedElement(t: Translator, table: Path, index: Value): Val {
  const { b } = t;
  const load = (path: Path): Value => loadNumber(t, path, index);
  const linked = linkedTable(t, table, true);
  if (linked) return unchangedElement(t, linked, index);
  const contents = contentsAt(table);
  if (contents === 'numbers') {
    // A launch notices a hole while it packs the table, so a dense one needs no guard.
    const mayHaveHoles = storedColumn(t, table, ELEMENTS) || (table.sample as unknown[]).includes(undefined);
    const hasHoles = mayHaveHoles && !isDense(t, table);
    return hasHoles ? mixedElement(t, table, index) : number(load(table));
  }
  // Its start is loaded here, so that the loops along the row find it loaded.
  if (contents === 'arrays' && typedRow(t, { table, index })) return { kind: 'row', table, index };
  const hasClasses = contents === 'arrays' || contents === 'objects';
  // Its own guard lists the kinds of element.
  if (contents === 'mixed') return mixedElement(t, table, index);
  valueAt(t, derive(t, hasClasses ? representativesOf(t, table) : table, ['contentsOf']));
  if (contents === 'booleans') return boolean(b.op('ne', load(derive(t, table, ['map', 'number'])), b.f64(0)));
  if (contents !== 'texts') requireNoProxyRows(t, table);
  return { kind: 'row', table, index, isText: contents === 'texts' };
}

export function loadNumber(t: Translator, table: Path, index: Value): Value {
  return t.b.convert('f64', t.b.load(packedView(t, table).array, index));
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
  const isSparse = kinds.length === 2 && kinds.includes(NUMBER) && kinds.includes(undefined);
  if (isSparse && (table.sample as unknown[]).every(isMarkable)) return integerOrUndefined(t, table, index);
  const tags = derive(t, table, ['kindTags', ...kinds]);
  holds(t, tags, 'includes', -1);
  const kindTag = t.b.op('toint32', loadNumber(t, tags, index));
  // A union has one option for all booleans.
  const flag =
    kinds.includes(true) && kinds.includes(false) && boolean(t.b.op('eq', kindTag, t.b.i32(kinds.indexOf(true))));
  const options = kinds.map((kind, tag) => {
    if (flag && typeof kind === 'boolean') return flag;
    if (kind === NUMBER) return number(loadNumber(t, derive(t, table, ['numbersOrZero']), index));
    if (kind === BIGINT) return bigIntInTable(t, table, index);
    if (kind !== ARRAY && !isObject(kind)) return valueAt(t, t.env.inputs.fixed(kind, table.name));
    const members = derive(t, [table, tags], ['ofKind', tag]);
    return tableElement(t, members, loadNumber(t, derive(t, tags, ['placesInKind']), index));
  });
  return options.length === 1 ? options[0]! : { kind: 'union', tag: kindTag, options };
}

/** A look-up table with gaps takes one load, since a number can stand for them. */
function integerOrUndefined(t: Translator, table: Path, index: Value): Val {
  const { b } = t;
  const marked = loadNumber(t, derive(t, table, ['withGapsMarked']), index);
  const tag = b.op('select', b.op('eq', marked, b.f64(GAP)), b.i32(1), b.i32(0));
  return { kind: 'union', tag, options: [number(marked), UNDEFINED] };
}

/** Whether a row is the same object or string as another, or as the value at a path. */
export function isSameRow(t: Translator, { table, index }: Row, other: Row | Path): Value {
  const { inputs } = t.env;
  if (other.kind !== 'row')
    return toBoolean(t, tableElement(t, inputs.derived([table, other], ['map', 'equals']), index));
  const identity = (row: Omit<Row, 'kind'>): Value =>
    loadNumber(t, inputs.derived([snapshotAt(t, row.table), snapshotAt(t, other.table)], ['lastPlaces']), row.index);
  return t.b.op('eq', identity({ table, index }), identity(other));
}

function isDense(t: Translator, table: Path): boolean {
  return !holds(t, table, 'includes', undefined);
}

/** Whether `table[index]` is no hole. The index is in bounds. */
export function tableHas(t: Translator, table: Path, index: Value): Value {
  requirePlainElements(t, table);
  if (isDense(t, table)) return t.b.bool(true);
  if (takesNumbers(t, table)) writtenView(t, table);
  requireUnchangedPresence(t, table, ELEMENTS);
  return toBoolean(t, tableElement(t, derive(t, table, ['presentElements']), index));
}
