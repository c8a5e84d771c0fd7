import { asCounted, type Cfg, exitEdges, type Loop } from '../analysis/cfg.ts';
import { Exits } from '../analysis/exits.ts';
import type { Compilation } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';
import { type Loc, writesMemory } from '../ir/ir.ts';
import { Refusal } from '../refusal.ts';
import { forwardStoresIn } from './forward-stores.ts';
import { findsVariablesAtFault, throwsAt } from './throws.ts';

/** In `Tuning.skip`, it lets later iterations run before a `throw`. That is wrong, and the fuzzer has to notice. */
const EXACT_THROWS = 'exact-throws';

/**
 * Sees to it that no iteration after a `break`, a `return` or a `throw` leaves a trace. A loop speculates if a gang
 * can find its exits before it stores (gang/speculation.ts). Threads need more: that no block stores at all, or
 * that the launch works on copies (kernel/launch/drafts.ts).
 *
 *     if (a[i] < 0) throw e; sum += a[i]            nothing outlives the error: as any other loop
 *     if (a[i] < 0) break; sum += a[i]              speculates, on threads
 *     a[i] += 1; if (b[i] < 0) break                speculates, on one thread or on copies
 *     a[k[i]] = 0; if (a[i] < 0) break              the test needs the stores: in order
 *     if (a[i] < 0) throw e; stats.done++           the `throw` reports the running value: in order
 *
 * Only the loops around an exit are held back. One beside it keeps its lanes.
 */
export function planEarlyExits(c: Compilation, cfg: Cfg): void {
  for (const loop of cfg.loops) if (loop.header.mark) plan(c, cfg, loop);
}

function plan(c: Compilation, cfg: Cfg, loop: Loop): void {
  const { header } = loop;
  const mark = header.mark!;
  const instrs = instrsIn(loop.blocks);
  const showsVariables = findsVariablesAtFault(cfg, loop);
  const thrower = [...loop.blocks].find((block) => throwsAt(c, block));
  const stores = instrs.some((instr) => writesMemory(instr) && !instr.array.local);
  const mayHang = loop.children.some(function isOpenEnded(inner): boolean {
    return !asCounted(inner) || inner.children.some(isOpenEnded);
  });
  // Without a mark, a launch that throws is undone.
  const throwShows = !!thrower && ((stores && !c.isUnmarked) || mayHang) && !c.tuning.skip?.includes(EXACT_THROWS);
  const leaves = exitEdges(loop).length > 1;
  if (!showsVariables && !throwShows && !leaves) return;

  const canSpeculate = c.facts.registerBytes > 0 && !c.checkRaces && mark.kind !== 'ordered';
  // A test then reads the value itself, as in `a[i] += x; if (a[i] > limit) break`.
  if (canSpeculate) forwardStoresIn(cfg, loop);
  const dependent = canSpeculate ? new Exits(cfg, loop).loadAfterStore() : undefined;
  if (mark.kind === 'independent') {
    if (canSpeculate && !dependent) mark.speculates = true;
    else header.mark = undefined;
    return;
  }
  const leave = instrs.find(({ op, block }) => op === 'leave' && cfg.loopOf(block) === loop);
  const loc = (showsVariables ? undefined : leave?.loc) ?? thrower?.end.loc ?? mark.loc;
  const cause = `No later iteration may leave a trace if this ${loc === leave?.loc ? 'ends the loop' : 'throws'}`;
  const remark = (message: string, advice: string): number =>
    c.remarks.push({ kind: 'in-order', loop: header.id, loc, message, advice });
  if (canSpeculate && !dependent && !showsVariables) {
    mark.speculates = true;
    if (!stores || mark !== c.root) return;
    mark.blocksInOrder = true;
    remark(
      `${cause}, so the loop runs on one thread, unless it is worth copying the arrays that it stores to`,
      'Find the place in a loop of its own, which stores nothing.',
    );
    return;
  }
  if (showsVariables && c.rankCells && mark === c.root) refuseAcrossRanks(loc);
  mark.kind = 'ordered';
  mark.showsVariables = showsVariables;
  if (dependent && !showsVariables) {
    remark(
      `${cause}, and '${dependent.array.name}' is read on the way here after it is stored to, so the loop runs in order`,
      'Test first, and store afterwards.',
    );
  } else if (showsVariables || c.facts.registerBytes === 0) {
    remark(
      `${cause}, so the loop runs in order`,
      showsVariables
        ? 'Update a variable that no catch, finally or closure can see, and copy it after the loop.'
        : 'Check the data in a loop of its own, which stores nothing and has no while loop.',
    );
  }
}

function refuseAcrossRanks(loc: Loc): never {
  throw new Refusal(
    loc,
    'The variables and properties that this loop assigns can be read after it throws, and across ranks they would have no value',
    'Check the data in a loop of its own, or sum into a variable that no catch or finally can see.',
  );
}
