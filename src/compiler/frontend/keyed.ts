import type { Value } from '../ir/ir.ts';
import type { Path } from '../symbolic/paths.ts';
import { builtInBodies } from './bodies.ts';
import type { BuiltIn, BuiltIns } from './built-ins.ts';
import { callBody } from './calls.ts';
import { toNumber } from './conversions.ts';
import { valueAt } from './host-values.ts';
import { tableElement } from './tables.ts';
import { answerWith, isText } from './texts.ts';
import type { Translator } from './translator.ts';
import { boolean, known, number, UNDEFINED, type Val } from './values.ts';

/** Maps, sets and objects from outside the loop. For a computed key, each launch sorts the keys that are numbers. */

type Entries = (table: never) => Iterable<[unknown, unknown]>;

const { search } = builtInBodies({
  /** The place of `key`, or -1. NaN comes last. */
  search(keys: Float64Array, key: number): number {
    if (Number.isNaN(key)) return keys.length > 0 && Number.isNaN(keys[keys.length - 1]) ? keys.length - 1 : -1;
    let low = 0;
    for (let high = keys.length; low < high; ) {
      const middle = (low + high) >>> 1;
      if (keys[middle]! < key) low = middle + 1;
      else high = middle;
    }
    return low < keys.length && keys[low] === key ? low : -1;
  },
});

function placeOf(t: Translator, table: Path, entriesOf: Entries, key: Value): Value {
  const keys = t.env.inputs.derived(table, 'sorted keys', table.name, (owner: never) =>
    Float64Array.from([...entriesOf(owner)].flatMap(([each]) => (typeof each === 'number' ? [each] : []))).sort(),
  );
  return toNumber(t, callBody(t, search, UNDEFINED, [valueAt(t, keys), number(key)]));
}

function lookUp(t: Translator, table: Path, entriesOf: Entries, key: Value): Val {
  const place = placeOf(t, table, entriesOf, key);
  const values = t.env.inputs.derived(table, 'sorted values', table.name, (owner: never) => {
    const entries = new Map([...entriesOf(owner)].filter(([each]) => typeof each === 'number'));
    return Array.from(Float64Array.from(entries.keys() as Iterable<number>).sort(), (each) => entries.get(each));
  });
  return t.flow.conditional(
    t.b.op('le', t.b.f64(0), place),
    () => tableElement(t, values, place),
    () => UNDEFINED,
  );
}

/** `object[key]`, for a number that is computed. */
export function numberedProperty(t: Translator, object: Path, key: Value): Val {
  const entriesOf = (owner: object): [number, unknown][] =>
    Object.entries(owner).flatMap(([name, value]) => (String(Number(name)) === name ? [[Number(name), value]] : []));
  return lookUp(t, object, entriesOf, key);
}

const collectionEntries: Entries = (collection: Map<unknown, unknown>) => collection.entries();

function collectionMethod(name: 'get' | 'has', byNumber: (t: Translator, table: Path, key: Value) => Val): BuiltIn {
  return (t: Translator, [key = UNDEFINED], collection) => {
    if (collection.kind !== 'host') return undefined;
    const { path } = collection;
    return t.flow.cases(key, (option) => {
      if (isText(option))
        return answerWith(t, option, path, name, (all: Map<string, unknown>, text) => all[name](text));
      const constant = known(option);
      if (!constant && option.kind === 'number') return byNumber(t, path, option.ir);
      if (!constant || typeof constant.value === 'symbol') {
        t.refuse(
          `In a parallel loop, a key of '${path.name}' has to be a number or a fixed string`,
          'Number the entries.',
        );
      }
      const { value } = constant;
      const find = (table: Map<unknown, unknown>): unknown => table[name](value);
      return valueAt(t, t.env.inputs.derived(path, `${name} ${typeof value} ${value}`, `${path.name}.${name}()`, find));
    });
  };
}

const has = collectionMethod('has', (t, table, key) =>
  boolean(t.b.op('le', t.b.f64(0), placeOf(t, table, collectionEntries, key))),
);

export const collectionMethods = (): BuiltIns => [
  [Map.prototype.get, collectionMethod('get', (t, table, key) => lookUp(t, table, collectionEntries, key))],
  [Map.prototype.has, has],
  [Set.prototype.has, has],
];
