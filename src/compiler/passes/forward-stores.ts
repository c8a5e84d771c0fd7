import { Cfg, type Loop } from '../analysis/cfg.ts';
import { instrsIn, replaceUses } from '../ir/edit.ts';
import { ELEMENT_BYTES, type IrFunction, type Value, writesMemory } from '../ir/ir.ts';

/**
 * Gives a load the value that its trip has just stored there. Narrower elements would truncate it.
 *
 *     out[i] = exp(x);  sum += out[i]      =>      t = exp(x);  out[i] = t;  sum += t
 */
export function forwardStores(fn: IrFunction): void {
  const cfg = new Cfg(fn);
  for (const loop of cfg.loops) forwardStoresIn(cfg, loop);
}

export function forwardStoresIn(cfg: Cfg, loop: Loop): void {
  const instrs = instrsIn(loop.blocks);
  const replacements = new Map<Value, Value>();
  const writes = instrs.filter(writesMemory);
  for (const [place, load] of instrs.entries()) {
    if (load.op !== 'load' || ELEMENT_BYTES[load.array.element] < 4) continue;
    const [store, other] = writes.filter(({ array }) => array.aliasClass === load.array.aliasClass);
    if (other || store?.op !== 'store' || store.array !== load.array || store.args[0] !== load.args[0]) continue;
    if (instrs.indexOf(store) < place && cfg.dominates(store.block, load.block)) replacements.set(load, store.args[1]!);
  }
  replaceUses(cfg.fn.blocks, replacements);
  for (const load of replacements.keys()) load.block.instrs = load.block.instrs.filter((instr) => instr !== load);
}
