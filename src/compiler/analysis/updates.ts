/** Tells the loops that update shared cells, as `bins[k] += v` does, from those that only store to them. */
import type { Load, Store, Value } from '../ir/ir.ts';
import { type Cfg, isInvariant, type Loop } from './cfg.ts';
import type { Conflicts } from './conflicts.ts';

type Access = Load | Store;

/** Whether the store writes back an element that the same iteration read. */
export function modifies(store: Access, accesses: readonly Access[]): boolean {
  return accesses.some(({ op, array, args }) => op === 'load' && array === store.array && args[0] === store.args[0]);
}

/** Like `modifies`, also where the index is worked out twice, so that it is only likely to be the same. */
export function mayModify(
  cfg: Cfg,
  loop: Loop,
  conflicts: Conflicts,
  store: Access,
  accesses: readonly Access[],
): boolean {
  if (modifies(store, accesses)) return true;
  const [index, value] = store.args as [Value, Value];
  const isRead = (load: Access): boolean => {
    if (conflicts.haveOneIndex(load, store) || areComputedAlike(load.args[0]!, index)) return true;
    if (isCopied(value) || !loadsBehind(value, loop).includes(load as Load)) return false;
    const data = loadsBehind(index, loop);
    return loadsBehind(load.args[0]!, loop).some((each) => data.includes(each));
  };
  return accesses.some(
    (each) => each.op === 'load' && cfg.loopOf(each.block) === cfg.loopOf(store.block) && isRead(each),
  );
}

/** Whether each element that is read is given a new value, and no other, as in `f[i] += d; f[i + 1] -= d`. */
export function areAllUpdates(accesses: readonly Access[]): boolean {
  const stores = accesses.filter(({ op }) => op === 'store');
  return (
    stores.every((store) => modifies(store, accesses) && !isCopied(store.args[1]!)) &&
    accesses.every(({ args }) => stores.some((store) => store.args[0] === args[0]))
  );
}

function isCopied({ op }: Value): boolean {
  return op === 'load' || op === 'phi';
}

/** The loop's loads whose elements go into `value`. */
export function loadsBehind(value: Value, loop: Loop): Load[] {
  const sources = new Set([value]);
  for (const source of sources)
    if (source.op !== 'load' && !isInvariant(source, loop)) for (const arg of source.args) sources.add(arg);
  return [...sources].filter((source): source is Load => source.op === 'load' && !isInvariant(source, loop));
}

/**
 * Whether two values come from the same operations on the same inputs, as the two indices do in
 *
 *     bins[binOf(v)] = bins[binOf(v)] + 1;
 *
 * Value numbering keeps them apart if `binOf` branches, or reads memory that may have changed. This looks at neither,
 * so it tells that they are probably equal, and may only be a reason for caution.
 */
function areComputedAlike(first: Value, second: Value): boolean {
  const partners = new Map<Value, Set<Value>>();
  const pending: [Value, Value][] = [[first, second]];
  for (const [a, b] of pending) {
    if (a === b || partners.get(a)?.has(b)) continue;
    if (!isSameOperation(a, b)) return false;
    partners.set(a, (partners.get(a) ?? new Set<Value>()).add(b));
    pending.push(...a.args.map((arg, k): [Value, Value] => [arg, b.args[k]!]));
  }
  return true;
}

/** Constants and parameters have no operands, and equal ones are one value. */
function isSameOperation(a: Value, b: Value): boolean {
  if (a.op !== b.op || a.args.length !== b.args.length || a.args.length === 0) return false;
  if (a.op === 'load' && b.op === 'load') return a.array === b.array || (a.array.local && b.array.local);
  return a.op !== 'math' || b.op !== 'math' || a.fn === b.fn;
}
