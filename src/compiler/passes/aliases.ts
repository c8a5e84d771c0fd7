import type { Compilation } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';
import { type ArrayRef, ELEMENT_BYTES, isMemory, writesMemory } from '../ir/ir.ts';
import { Refusal } from '../refusal.ts';
import type { Term } from '../symbolic/terms.ts';
import type { TypedArray } from '../typed-arrays.ts';

export function addressTerm({ env }: Compilation, array: ArrayRef): Term {
  const { path } = env.inputs.arrays.get(array)!;
  return env.assumptions.terms.input(path, 'address', env.addressOf(path.sample as TypedArray), 0, 2 ** 53);
}

/** Puts arrays that share bytes in this launch into one alias class. That the others share none becomes a guard. */
export function findAliases(c: Compilation): void {
  const { assumptions, inputs } = c.env;
  const { terms } = assumptions;
  const accesses = instrsIn(c.fn.blocks)
    .filter(isMemory)
    .filter(({ array }) => !array.local);
  const arrays = [...new Set(accesses.map(({ array }) => array))];
  const stores = new Map(accesses.filter(writesMemory).map((store) => [store.array, store]));
  const end = (array: ArrayRef): Term =>
    terms.add(addressTerm(c, array), terms.mul(array.length, terms.constant(ELEMENT_BYTES[array.element])));

  for (const [written, { loc }] of stores) {
    const { path, packed } = inputs.arrays.get(written)!;
    for (const table of inputs.copiedRows) {
      const sharesRow = (rows: TypedArray[], array: TypedArray): boolean =>
        rows.some((row) => row === array || (!packed && row.buffer === array.buffer));
      if (inputs.relate(table, path, sharesRow)) {
        throw new Refusal(
          loc,
          `'${written.name}' shares memory with a row of '${table.name}', which this loop also reads`,
          'Pass the rows as one flat typed array.',
        );
      }
    }
    // Plain arrays that are one object in this launch already share their packed copy.
    const plain = [
      ...inputs.readDirectly,
      ...arrays.map((array) => inputs.arrays.get(array)!).flatMap((source) => (source.packed ? [source.path] : [])),
    ];
    if (packed) for (const other of plain) inputs.areSame(path, other);
    for (const other of packed ? [] : arrays) {
      if (other === written || inputs.arrays.get(other)!.packed || (stores.has(other) && other.id < written.id))
        continue;
      const overlap = terms.sub(
        terms.min(end(written), end(other)),
        terms.max(addressTerm(c, written), addressTerm(c, other)),
      );
      if (assumptions.decide(overlap, terms.constant(0))) continue;
      const [kept, merged] = [written.aliasClass, other.aliasClass];
      for (const array of arrays) if (array.aliasClass === merged) array.aliasClass = kept;
    }
  }
}
