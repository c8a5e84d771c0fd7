import type { Value } from '../ir/ir.ts';
import type { Path } from '../symbolic/paths.ts';
import { RESTART } from './decisions.ts';
import { alike } from './join.ts';
import { FROZEN, fieldsOf, isBirthKey, isCopy, isHidden, isNote, ORIGINAL } from './objects.ts';
import type { Translator } from './translator.ts';
import { ABSENT, type LocalObject, optionsOf, type Val } from './values.ts';

/**
 * How a value that a loop made gets out: as the numbers in it, from which the launch builds it again.
 *
 *     const p = { x };   out[i] = p;   if (x > best.x) best = p;
 *
 * One object may get out by two ways, and has to stay one. Where that can happen, each object carries the place and
 * the trips in which it was made, and a launch builds one object for each such birth.
 */
export type Rebuild = (numbers: ArrayLike<number>, read: (path: Path) => unknown) => unknown;

/** Appends the run-time numbers inside `value` to `numbers`, and returns the way back from them. */
export function describe(t: Translator, value: Val, numbers: Value[], open: readonly LocalObject[] = []): Rebuild {
  const slot = (ir: Value): number => numbers.push(ir) - 1;
  const inner = (part: Val): Rebuild => describe(t, part, numbers, value.kind === 'object' ? [...open, value] : open);
  switch (value.kind) {
    case 'number':
    case 'boolean': {
      const index = slot(value.ir);
      const convert = value.kind === 'number' ? Number : Boolean;
      return (reported) => convert(reported[index]);
    }
    case 'primitive':
      return () => (value.absent ? ABSENT : value.value);
    case 'host':
      return (_, read) => read(value.path);
    case 'row': {
      const index = slot(value.index);
      return rowAt(t, value.table, index, t.decisions.columns.length > 0);
    }
    case 'view': {
      const source = t.env.inputs.arrays.get(value.array);
      if (!source) break;
      const [offset, length] = [slot(value.offset), slot(value.length)];
      return (reported, read) => {
        const whole = read(source.path) as Float64Array;
        const [start, count] = [reported[offset]!, reported[length]!];
        return count === whole.length ? whole : (whole.subarray ?? whole.slice).call(whole, start, start + count);
      };
    }
    case 'union': {
      const tag = slot(value.tag);
      const options = value.options.map(inner);
      return (reported, read) => options[reported[tag]!]!(reported, read);
    }
    case 'deferred': {
      const { rebuild } = value;
      const slots = value.numbers.map(slot);
      return (reported, read) =>
        rebuild(
          slots.map((index) => reported[index]!),
          read,
        );
    }
    case 'object': {
      const fields = t.flow.state.objects.get(value);
      if (!fields || fields === 'stale' || open.includes(value)) break;
      noteDescribed(t, value);
      return assemble(
        t,
        value,
        [...fields].map(([key, field]) => [key, inner(field)]),
      );
    }
    case 'closure':
    case 'lost':
      break;
  }
  return t.refuse('This value cannot leave the parallel loop', 'Keep numbers, or plain objects and arrays of numbers.');
}

/** Before `value` is stored into an array from outside. What memory holds already may have been stored there too. */
export function noteStored(t: Translator, value: Val): void {
  const seen = new Set<Val>();
  const visit = (part: Val): void => {
    const objects = [...new Set(optionsOf(part))].filter((option) => option.kind === 'object');
    for (const object of objects) {
      if (isCopy(t, object) || [object, ...object.aliases].some((each) => seen.has(each))) recordBirths(t);
      seen.add(object);
      for (const field of fieldsOf(t, object).values()) visit(field);
    }
  };
  visit(value);
}

function noteDescribed(t: Translator, object: LocalObject): void {
  const mayBeOne = (other: LocalObject): boolean =>
    other.sites.some((site) => object.sites.includes(site)) || (isCopy(t, object) && alike(object, other));
  const mayBeStored = isCopy(t, object) && t.decisions.columns.some(({ type }) => typeof type === 'object');
  if (mayBeStored || t.describedObjects.some(mayBeOne)) recordBirths(t);
  t.describedObjects.push(object);
}

function recordBirths({ decisions }: Translator): void {
  if (decisions.recordsBirths) return;
  decisions.recordsBirths = true;
  throw RESTART;
}

/** The way back to a local object, from those to its fields. One that gives `ABSENT` is left out. */
export function assemble(
  t: Translator,
  { arrayType, prototype }: LocalObject,
  fields: readonly (readonly [PropertyKey, Rebuild])[],
): Rebuild {
  if (fields.some(([key]) => isHidden(key) && !isNote(key))) {
    t.refuse(
      'A map, a set, a date, an iterator, or an object with #private members or accessors of its own cannot leave the parallel loop',
      'Keep its numbers, and make the object after the loop.',
    );
  }
  const build: Rebuild = (numbers, read) => {
    let isFrozen = false;
    const properties: Record<PropertyKey, unknown> = arrayType === Array ? ([] as never) : {};
    for (const [key, field] of fields) {
      const value = field(numbers, read);
      if (value === ABSENT) continue;
      if (key === ORIGINAL) return value;
      isFrozen ||= key === FROZEN;
      if (!isHidden(key)) properties[key] = value;
    }
    if (arrayType && arrayType !== Array) return (arrayType as Float64ArrayConstructor).from(properties as never);
    Object.setPrototypeOf(properties, prototype ? (read(prototype.path) as object) : null);
    return isFrozen ? Object.freeze(properties) : properties;
  };
  const birth = fields.filter(([key]) => isBirthKey(key)).sort(([a], [b]) => (String(a) < String(b) ? -1 : 1));
  if (birth.length === 0) return build;
  const built = t.env.inputs.computed([], 'built objects', 'the objects', () => new Map());
  return (numbers, read) => {
    const key = birth
      .map(([, field]) => field(numbers, read))
      .filter((part) => part !== ABSENT)
      .join();
    if (key === '') return build(numbers, read);
    const objects = read(built) as Map<string, unknown>;
    if (!objects.has(key)) objects.set(key, build(numbers, read));
    return objects.get(key);
  };
}

/** The way back to the row whose index is in `slot`. A loop that may replace rows needs the table as it was. */
export function rowAt(t: Translator, table: Path, slot: number, mayChange: boolean): Rebuild {
  const rows = mayChange ? t.env.inputs.derived(table, 'as it was', table.name, (all: unknown[]) => [...all]) : table;
  return (numbers, read) => (read(rows) as unknown[])[numbers[slot]!];
}
