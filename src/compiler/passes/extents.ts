import type { Ranges } from '../analysis/ranges.ts';
import type { Compilation } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';

/**
 * Notes the lowest and highest index that the loop can use in each array, so that a target which copies arrays need
 * copy no more.
 *
 *     for (x of parallel(w)) out[y * w + x] = 0      =>  out: from y * w to y * w + w - 1
 *
 * Later passes move and merge accesses, but which elements matter to the loop stays as it is.
 */
export function findExtents({ fn, env, extents }: Compilation, ranges: Ranges): void {
  const { terms } = env.assumptions;
  for (const instr of instrsIn(fn.blocks)) {
    if ((instr.op !== 'load' && instr.op !== 'store' && instr.op !== 'update') || instr.array.local) continue;
    const { low, high } = ranges.at(instr.args[0]!, instr.block);
    const [lowest, highest] = extents.get(instr.array) ?? [low, high];
    extents.set(instr.array, [terms.min(lowest, low), terms.max(highest, high)]);
  }
}
