import type { Loop } from '../analysis/cfg.ts';
import type { Ranges } from '../analysis/ranges.ts';
import type { Compilation } from '../compilation.ts';
import { rewrite, usesIn } from '../ir/edit.ts';
import { type Combine, elementType, type Instr, type IrFunction, type Load, type Store, type Value } from '../ir/ir.ts';

/** A store of the form `array[k] = combine(array[k], operand)`. */
export interface UpdateSite {
  readonly store: Store;
  readonly combine: Combine;
  readonly operand: Value;
  readonly negated: boolean;
}

const MAX_EXACT_ADDEND = 2 ** 52;

/** The accesses as updates of one kind, if that is all they are, and their order cannot show. */
export function findUpdates(
  c: Compilation,
  loop: Loop,
  accesses: readonly (Load | Store)[],
  ranges: Ranges,
): UpdateSite[] | undefined {
  const uses = usesIn(loop.blocks);
  const private_ = (value: Value): boolean => uses.get(value)?.length === 1;
  const unwrap = (value: Value): Value =>
    /^(convertu?|toint32)$/.test(value.op) && private_(value) ? unwrap(value.args[0]!) : value;
  const { array } = accesses[0]!;
  const wraps = elementType(array.element) === 'i32';

  function asUpdate(store: Store): UpdateSite | undefined {
    const operation = unwrap(store.args[1]!);
    const place = operation.args.findIndex((arg) => {
      const load = unwrap(arg);
      return load.op === 'load' && load.array === array && load.args[0] === store.args[0] && private_(load);
    });
    const operand = operation.args[1 - place];
    const negated = operation.op === 'sub';
    if (!operand || !private_(operation) || (negated && place !== 0)) return undefined;
    const combine = negated ? 'add' : operation.op;
    if (combine === 'and' || combine === 'or' || combine === 'xor')
      return wraps ? { store, combine, operand, negated } : undefined;
    if (combine !== 'add') return undefined;
    const regroups = wraps
      ? ranges.fits(ranges.at(operand, store.block), [-MAX_EXACT_ADDEND, MAX_EXACT_ADDEND])
      : c.env.precision !== 'exact';
    return regroups ? { store, combine, operand, negated } : undefined;
  }

  const sites = accesses.flatMap((access) => (access.op === 'store' ? [asUpdate(access)] : []));
  const alike = sites.every((site) => site?.combine === sites[0]?.combine && site?.store.array === array);
  return alike && !array.local && sites.length * 2 === accesses.length ? (sites as UpdateSite[]) : undefined;
}

export function useUpdates(fn: IrFunction, sites: readonly UpdateSite[]): void {
  const byStore = new Map<Instr, UpdateSite>(sites.map((site) => [site.store, site]));
  if (byStore.size === 0) return;
  rewrite(fn, (instr, b) => {
    const site = byStore.get(instr);
    if (!site) return undefined;
    const { store, combine, operand, negated } = site;
    const type = elementType(store.array.element);
    const value =
      operand.type === type ? operand : type === 'i32' ? b.op('toint32', operand) : b.convert(type, operand);
    b.append({
      op: 'update',
      type: 'void',
      array: store.array,
      combine,
      args: [store.args[0]!, negated ? b.op('neg', value) : value],
    });
    return 'remove';
  });
}
