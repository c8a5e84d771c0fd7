import type { GangFunction } from '../gang/code.ts';
import type { ArrayRef } from '../ir/ir.ts';
import type { Term } from '../symbolic/terms.ts';

/**
 * The arguments block of a loop on a CPU target is a row of doubles, addresses included. The first two belong to the
 * scheduler. A call runs units `start` to below `end`, which are the iterations from `start * unit` to below
 * `min(end * unit, count)`. A loop with results runs one unit at a time, and stores the results of unit `u` as doubles
 * from `partials[u * results]` on.
 */
export const SLOTS = { count: 2, unit: 3, partials: 4, fault: 5, faultValues: 6 } as const;

export interface BlockLayout {
  /** The slot of each launch-time number. */
  readonly terms: ReadonlyMap<Term, number>;
  /** The slot of each array's address. */
  readonly arrays: ReadonlyMap<ArrayRef, number>;
  readonly results: number;
  readonly slots: number;
}

/** `others` are numbers that only the launcher reads. */
export function layOutBlock(
  { params, memories, results, faultValues }: GangFunction,
  others: readonly Term[] = [],
): BlockLayout {
  let slots = SLOTS.faultValues + faultValues;
  const number = <T>(items: T[]): Map<T, number> => new Map([...new Set(items)].map((item) => [item, slots++]));
  const terms = number([...params.values(), ...others].filter((source) => typeof source !== 'string'));
  const arrays = number(memories.flatMap((memory) => ('array' in memory ? [memory.array] : [])));
  return { terms, arrays, results, slots };
}
