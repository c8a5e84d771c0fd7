import type { Value } from '../ir/ir.ts';
import { toNumber } from './conversions.ts';
import { RESTART } from './decisions.ts';
import { holds } from './host-values.ts';
import { describe, type Rebuild } from './leaving.ts';
import { COPIED, fieldsOf, isNote, ORIGINAL } from './objects.ts';
import { isAssigned } from './outer-properties.ts';
import type { OutlinedLoop } from './outline.ts';
import { namedProperty, propertyKey } from './properties.ts';
import type { Cell } from './scope.ts';
import type { Translator } from './translator.ts';
import { type Host, type LocalObject, number, optionsOf, UNDEFINED, type Val } from './values.ts';
import { readCell } from './variables.ts';

/**
 * A variable that starts as one kind of value and becomes another would depend on whether it has been assigned yet.
 *
 *     changed = false;  …  changed |= a[i] !== b[i];        sum = { x: 0 };  …  sum = add(sum, p);
 *
 * So the loop starts from an equal value of the later kind, and is then seen to be a reduction. The code after the
 * loop gets the original back if no iteration assigned the variable.
 */
export class StartValues {
  readonly #t: Translator;
  readonly #loop: OutlinedLoop;
  readonly #originals = new Map<string, { value: Val; wasAssigned?: Cell }>();

  /** The loop's variables have to be declared. */
  constructor(t: Translator, loop: OutlinedLoop) {
    this.#t = t;
    this.#loop = loop;
    for (const name of loop.assigned) {
      const cell = t.scope.lookUp(name)!;
      const value = readCell(t, cell);
      const model = t.decisions.startModels?.get(name);
      const wasAssigned = model && { name };
      this.#originals.set(name, { value, ...(wasAssigned && { wasAssigned }) });
      if (!wasAssigned) continue;
      t.flow.set(cell, model === 'number' ? number(toNumber(t, value)) : copyOf(t, value as Host, model));
      t.flow.set(wasAssigned, t.literal(false));
      cell.onAssign = () => t.flow.set(wasAssigned, t.literal(true));
    }
  }

  /** After the loop: starts again if it showed variables of that sort. */
  settle(): void {
    const t = this.#t;
    const models = t.decisions.startModels;
    if (!models) return;
    const { size } = models;
    for (const [name, { value }] of this.#originals) {
      const options = optionsOf(t.flow.state.variables.get(t.scope.lookUp(name)!) ?? UNDEFINED);
      const becomesNumber = value.kind === 'boolean' && options.some(({ kind }) => kind === 'number');
      const twin = options.find((option): option is LocalObject => isTwin(t, value, option));
      if (becomesNumber && this.#loop.onlyUpdated.has(name)) models.set(name, 'number');
      else if (twin) models.set(name, twin);
    }
    if (models.size > size) throw RESTART;
  }

  /** Like `describe`, for a variable after the loop. */
  output(name: string, results: Value[]): Rebuild {
    const t = this.#t;
    const { value, wasAssigned } = this.#originals.get(name)!;
    const last = describe(t, readCell(t, t.scope.lookUp(name)!), results);
    if (!wasAssigned) return last;
    const [flag, first] = [describe(t, readCell(t, wasAssigned), results), describe(t, value, results)];
    return (numbers, read) => (flag(numbers, read) ? last : first)(numbers, read);
  }
}

/** Whether `object` has the class and the keys of a record of numbers from outside, which the loop leaves alone. */
function isTwin(t: Translator, outer: Val, object: Val): boolean {
  if (outer.kind !== 'host' || object.kind !== 'object') return false;
  const { path } = outer;
  if (object.prototype?.path.sample !== Object.getPrototypeOf(path.sample)) return false;
  if (isAssigned(t, path) || t.decisions.written.has(path.sample)) return false;
  const keys = [...fieldsOf(t, object).keys()].filter((key) => !isNote(key)).map(String);
  return holds(t, path, `is a record of ${keys}`, (record: object) => {
    const own = Object.entries(Object.getOwnPropertyDescriptors(record));
    return (
      own.length === keys.length && own.every(([key, { value }]) => keys.includes(key) && typeof value === 'number')
    );
  });
}

function copyOf(t: Translator, outer: Host, model: LocalObject): LocalObject {
  const keys = Object.getOwnPropertyNames(outer.path.sample).map((key) => propertyKey(t, t.literal(key))!);
  const fieldAt = (key: PropertyKey): Val =>
    key === 'length' && model.arrayType ? t.number(keys.length - 1) : namedProperty(t, outer, key);
  const copy: LocalObject = { ...model, aliases: new Set() };
  t.flow.state.objects.set(
    copy,
    new Map(keys.map((key) => [key, fieldAt(key)])).set(COPIED, UNDEFINED).set(ORIGINAL, outer),
  );
  return copy;
}
