import { forEachUser } from './edit.ts';
import type { Block, IrFunction, Value } from './ir.ts';

/** After `original`'s block has been copied, makes each later use take whichever definition reaches it. */
export function mergeDefinitions(fn: IrFunction, original: Value, copyBlock: Block, copy: Value): void {
  const atEnd = new Map<Block, Value>([
    [original.block, original],
    [copyBlock, copy],
  ]);
  const reaching = (block: Block): Value => {
    const known = atEnd.get(block);
    if (known) return known;
    if (block.preds.length === 1) return reaching(block.preds[0]!);
    const phi = fn.addPhi(block, original.type, [], original.loc);
    atEnd.set(block, phi);
    phi.args = block.preds.map(reaching);
    return phi;
  };
  const uses: { args: Value[]; index: number; place: Block }[] = [];
  forEachUser(fn.blocks, ({ op, args }, block) => {
    args.forEach((arg, index) => {
      const place = op === 'phi' ? block.preds[index]! : block;
      if (arg === original && place !== original.block) uses.push({ args, index, place });
    });
  });
  for (const { args, index, place } of uses) args[index] = reaching(place);
}
