import { Cfg, type Loop } from '../../analysis/cfg.ts';
import type { Compilation } from '../../compilation.ts';
import { instrsIn, rewrite } from '../../ir/edit.ts';
import { isMemory, isPure, type Value } from '../../ir/ir.ts';
import { hoistInvariants } from '../hoist.ts';
import { simplify } from '../simplify.ts';
import { simplifyCfg } from '../simplify-cfg.ts';
import { asRaggedLevel, classesWrittenIn, isIndependent, isNeverEmpty, perfectNest } from './levels.ts';
import { cellsOf } from './promote-cells.ts';
import { Copy } from './restructure.ts';

/**
 * Makes a nest perfect that only a loop of first values keeps from being so.
 *
 *     for (j…) c[j] = f(j);  for (k…) for (j…) c[j] += x;      =>      for (k…) for (j…) c[j] = (first k ? f(j) : c[j]) + x;
 *
 * Once the fold has been sunk and the cell promoted, the choice is the variable's initial value.
 */
export function fuseStarts(c: Compilation): void {
  const cfg = new Cfg(c.fn);
  const fused = cfg.loops.filter(({ children }) => children.length === 2 && fuse(c, cfg, children[0]!, children[1]!));
  if (fused.length === 0) return;
  simplify(c.fn);
  simplifyCfg(c.fn);
  hoistInvariants(c.fn);
}

function fuse(c: Compilation, cfg: Cfg, first: Loop, second: Loop): boolean {
  const [inner] = second.children;
  const start = first.blocks.size === 2 && inner?.blocks.size === 2 && asRaggedLevel(c, first);
  const across = start && asRaggedLevel(c, inner);
  const fold = across && perfectNest(c, cfg, across, true).at(-2);
  if (!fold || start.variables.length > 0 || !isIndependent(across)) return false;
  if (start.exit !== second.preheader || start.exit.phis.length > 0 || !start.exit.instrs.every(isPure)) return false;
  if (start.init !== across.init || start.limit !== across.limit || fold.loop.header.mark) return false;

  const [store, ...others] = start.body.instrs.filter((instr) => instr.type === 'void');
  const [cell, ...otherCells] = cellsOf(second);
  const [load, last] = cell ?? [];
  const written = classesWrittenIn(second);
  const isSame = (a: Value, b: Value): boolean =>
    a === start.counter
      ? b === across.counter
      : a === b ||
        (first.blocks.has(a.block) &&
          a.op === b.op &&
          a.op !== 'load' &&
          a.op !== 'math' &&
          a.type === b.type &&
          a.args.every((arg, k) => isSame(arg, b.args[k]!)));
  const isFused =
    store?.op === 'store' &&
    start.body.instrs.slice(start.body.instrs.indexOf(store) + 1).every((instr) => !isMemory(instr)) &&
    others.length + otherCells.length === 0 &&
    cell?.length === 2 &&
    load?.op === 'load' &&
    last!.op === 'store' &&
    load.array === store.array &&
    load.block === across.body &&
    isSame(store.args[0]!, load.args[0]!) &&
    instrsIn(first.blocks).every(
      (instr) =>
        !isMemory(instr) ||
        !written.has(instr.array.aliasClass) ||
        (instr.array === store.array && instr.args[0] === store.args[0]),
    ) &&
    !instrsIn(c.fn.blocks).some(({ args, block }) => !first.blocks.has(block) && args.includes(start.counter)) &&
    isNeverEmpty(c, fold);
  if (!isFused) return false;

  rewrite(c.fn, (instr, b) => {
    if (instr !== load) return undefined;
    const current = b.load(load.array, load.args[0]!);
    const copy = new Copy([[start.counter, across.counter]]);
    for (const each of start.body.instrs) if (each.op === 'load' && each.array === load.array) copy.set(each, current);
    copy.append(
      b,
      start.body.instrs.filter((each) => each !== store),
    );
    return b.op('select', b.op('eq', fold.counter, fold.init), copy.of(store.args[1]!), current);
  });
  first.header.end.args = [c.fn.constant('bool', 0)];
  return true;
}
