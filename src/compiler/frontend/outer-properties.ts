import type { Value } from '../ir/ir.ts';
import type { Path } from '../symbolic/paths.ts';
import { RESTART } from './decisions.ts';
import { holds, valueAt } from './host-values.ts';
import { describe, type Rebuild } from './leaving.ts';
import type { Cell } from './scope.ts';
import type { Translator } from './translator.ts';
import type { Val } from './values.ts';
import { readCell } from './variables.ts';

/**
 * A property of an outer object that the loop assigns. It is treated as a variable of the kernel, which the launch
 * reads first and writes back last. So `stats.hits++` is a reduction, and the scratch vector that a library keeps
 * between calls is private to each iteration.
 */
export interface AssignedProperty {
  readonly owner: Path;
  readonly key: PropertyKey;
  readonly cell: Cell;
}

/** The variable that stands for `owner[key]`, if the loop assigns it. */
export function cellOfProperty(t: Translator, owner: Path, key: PropertyKey): Cell | undefined {
  return t.decisions.properties.find((each) => each.key === key && t.env.inputs.areSame(each.owner, owner))?.cell;
}

/** Whether the loop assigns any property of `owner`. */
export function isAssigned(t: Translator, owner: Path): boolean {
  return t.decisions.properties.some((each) => t.env.inputs.areSame(each.owner, owner));
}

export function addProperty(t: Translator, owner: Path, key: PropertyKey): void {
  t.decisions.properties.push({ owner, key, cell: { name: t.env.inputs.property(owner, key).name } });
}

/** False if the property is not one that a launch can write back. */
export function assignProperty(t: Translator, owner: Path, key: PropertyKey, value: Val): boolean {
  const cell = cellOfProperty(t, owner, key);
  if (cell) {
    t.flow.set(cell, value);
    return true;
  }
  const isWritable = (object: object): boolean => Object.getOwnPropertyDescriptor(object, key)?.writable === true;
  if (Array.isArray(owner.sample) || !holds(t, owner, `writable ${String(key)}`, isWritable)) return false;
  addProperty(t, owner, key);
  throw RESTART;
}

export function readProperties(t: Translator): void {
  for (const { owner, key, cell } of t.decisions.properties)
    t.flow.set(cell, valueAt(t, t.env.inputs.property(owner, key)));
}

/** Appends the properties' last values to `results`. Each returned function stores one. */
export function writeProperties(t: Translator, results: Value[]): Rebuild[] {
  return t.decisions.properties.map(({ owner, key, cell }) => {
    const rebuild = describe(t, readCell(t, cell), results);
    return (numbers, read) => Reflect.set(read(owner) as object, key, rebuild(numbers, read));
  });
}

/** A table's columns are copied before the loop, so they would miss an assignment to one of its objects. */
export function refuseAssignedRows(t: Translator, table: Path, key: PropertyKey): void {
  for (const property of t.decisions.properties) {
    if (property.key !== key || !t.env.inputs.relate(table, property.owner, includes)) continue;
    t.refuse(
      `This loop assigns '${property.cell.name}', and also reads that object as an element of '${table.name}'`,
      'Assign a variable of the kernel instead, and update the object after the loop.',
    );
  }
}

export function includes(table: readonly unknown[], element: unknown): boolean {
  return table.includes(element);
}
