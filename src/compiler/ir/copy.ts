import { Builder } from './builder.ts';
import type { Block, IrFunction, Value } from './ir.ts';

export interface Copies {
  readonly blocks: ReadonlyMap<Block, Block>;
  readonly values: ReadonlyMap<Value, Value>;
}

/**
 * Copies blocks that are in reverse postorder, with the edges between them. The copies keep the edges that lead out,
 * which their targets do not list yet, and have none that lead in.
 */
export function copyBlocks(fn: IrFunction, originals: Iterable<Block>): Copies {
  const blocks = new Map([...originals].map((block) => [block, fn.addBlock()]));
  const values = new Map<Value, Value>();
  const mapped = (args: readonly Value[]): Value[] => args.map((arg) => values.get(arg) ?? arg);
  for (const [block, copy] of blocks) {
    const { id: _, preds, phis, instrs, end, ...notes } = block;
    Object.assign(copy, notes);
    copy.phis = phis.map((phi) => ({ ...phi, id: fn.nextId(), block: copy }));
    for (const [k, phi] of phis.entries()) values.set(phi, copy.phis[k]!);
    for (const instr of instrs) {
      const clone = new Builder(fn, copy, instr.loc).clone(instr, mapped(instr.args));
      if (clone.op === 'load' && clone.safeIn) clone.safeIn = blocks.get(clone.safeIn) ?? clone.safeIn;
      if (instr.type !== 'void') values.set(instr, clone as Value);
    }
    copy.end = { ...end, args: mapped(end.args), targets: end.targets.map((target) => blocks.get(target) ?? target) };
    copy.preds = preds.flatMap((pred) => blocks.get(pred) ?? []);
  }
  for (const copy of blocks.values()) for (const phi of copy.phis) phi.args = mapped(phi.args);
  return { blocks, values };
}

/** Jumps to the header of a copied loop, as the predecessor at `place`, for which its phis still have an argument. */
export function enterCopy(b: Builder, header: Block, place: number): void {
  header.preds.splice(place, 0, b.block);
  b.block.end = { op: 'jump', args: [], targets: [header], loc: b.loc };
}
