import { accessPattern } from '../../analysis/access-patterns.ts';
import { Cfg } from '../../analysis/cfg.ts';
import { costOf } from '../../analysis/costs.ts';
import { Uniformity } from '../../analysis/uniformity.ts';
import type { Compilation } from '../../compilation.ts';
import { instrsIn, orderBlocks } from '../../ir/edit.ts';
import type { Instr, Value } from '../../ir/ir.ts';
import { CostModel } from '../choose-lanes.ts';
import { writeStages } from './stages.ts';
import { asUnevenLoop, type UnevenLoop } from './uneven-loops.ts';

const MAX_BUFFERS = 16;
/** A loop that cannot make this many trips never idles a lane for long. */
const MIN_TRIPS = 64;
/** How much more a trip may cost once the lanes no longer share what follows from its number. */
const MAX_ADDED_COST = 1 / 3;
/** With only these, neighbouring iterations mostly make as many trips, as the pixels of a fractal do. */
const SMOOTH = /^(add|sub|mul|div|fma|neg|abs|r?sqrt|min|max|lesser|greater|convert|lt|le|select|not)$/;
/** The trips that a loop inside the uneven one is taken to make. */
const NESTED_TRIPS = 8;

/**
 * Lets a lane that has finished an uneven inner loop go on with another iteration. The loop gets a stage of its own,
 * which touches only buffers, and which `gang/refills.ts` runs in whatever order the lanes come free. Strips run as
 * they were written until one shows that the loop is long enough to pay for the buffers.
 *
 *     for (i…) { x = start(i); while (p(x)) x = step(x); rest(x) }
 *
 *     =>  for each later strip {
 *           for (k…) before[k] = start(from + k);
 *           for (k…) { x = before[k]; while (p(x)) x = step(x); after[k] = x }
 *           for (k…) rest(after[k]);
 *         }
 */
export function refillLanes(c: Compilation): void {
  for (const header of [...c.widenings.keys()]) {
    const cfg = new Cfg(c.fn);
    const loop = c.fn.blocks.includes(header) ? cfg.loopHeadedBy(header) : undefined;
    const uneven = loop?.children
      .map((inner) => asUnevenLoop(c, cfg, inner))
      .find((each) => each && pays(c, cfg, each));
    if (!uneven) continue;
    writeStages(c, uneven, tripCostOf(c, cfg, uneven));
    orderBlocks(c.fn);
    c.remarks.push({
      kind: 'divergence',
      loc: uneven.inner.header.end.loc,
      message: 'Lanes leave this loop at different times, so those that have finished take new iterations',
      cost: 0,
    });
  }
}

/** For a whole gang. */
function tripCostOf({ widenings }: Compilation, cfg: Cfg, { outer, inner }: UnevenLoop): number {
  const weigh = (instr: Instr): number =>
    costOf(instr) * (instr.type === 'f64' ? 2 : 1) * (cfg.loopOf(instr.block) === inner ? 1 : NESTED_TRIPS);
  const usual = instrsIn(inner.blocks).filter(({ block }) => cfg.isUsualIn(block, inner));
  return usual.reduce((sum, instr) => sum + weigh(instr), 1) * widenings.get(outer.loop.header)!.interleaveFactor;
}

function pays(c: Compilation, cfg: Cfg, { outer, inner, operands, slice, tallies }: UnevenLoop): boolean {
  const shapes = new Uniformity(cfg, outer.loop);
  if (!shapes.loopDiverges(inner) || operands.length + inner.header.phis.length > MAX_BUFFERS) return false;
  if (c.tuning.refillAfter !== undefined) return true;

  const instrs = instrsIn(inner.blocks).filter(({ block }) => cfg.isUsualIn(block, inner));
  const parted = new Set<Instr | Value>([...operands, ...inner.header.phis.filter((phi) => !tallies.has(phi))]);
  for (const instr of instrs) if (instr.args.some((arg) => parted.has(arg))) parted.add(instr);
  const costOfAll = (some: readonly Instr[]): number => some.reduce((sum, instr) => sum + costOf(instr), 0);
  const shared = instrs.filter((instr) => parted.has(instr) && shapes.shape(instr as Value) !== 'varying');
  const becomesGather = (instr: Instr): boolean =>
    instr.op === 'load' && parted.has(instr) && accessPattern(instr, cfg, shapes).kind !== 'scattered';
  const isSmooth = ({ op, type }: Instr): boolean => type === 'bool' || SMOOTH.test(op);
  const model = new CostModel(c, cfg);
  const { lanes, interleaveFactor } = c.widenings.get(outer.loop.header)!;
  return (
    ![...slice, ...instrs].every(isSmooth) &&
    !instrs.some(becomesGather) &&
    costOfAll(shared) <= MAX_ADDED_COST * costOfAll(instrs) &&
    !model.isShorter(inner, MIN_TRIPS) &&
    !model.isShorter(outer.loop, 4 * lanes * interleaveFactor)
  );
}
