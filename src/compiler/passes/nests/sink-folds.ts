import { Cfg } from '../../analysis/cfg.ts';
import { Uniformity } from '../../analysis/uniformity.ts';
import type { Compilation } from '../../compilation.ts';
import { appendLoop } from '../../ir/counted-loop.ts';
import { instrsIn } from '../../ir/edit.ts';
import { isMemory, type MemoryInstr } from '../../ir/ir.ts';
import { hoistInvariants } from '../hoist.ts';
import { simplify } from '../simplify.ts';
import { sharedLoads } from './core.ts';
import { MAX_SLOPE } from './irregular.ts';
import { STRIP_HEIGHT } from './isolate-core.ts';
import {
  asRaggedLevel,
  isIndependent,
  isNeverEmpty,
  isRagged,
  type Level,
  perfectNest,
  runsAtLeast,
} from './levels.ts';
import { fillsTile } from './model.ts';
import { cellsOf } from './promote-cells.ts';
import { type NewLevel, permute, surround, unchanged } from './restructure.ts';

/** The iterations of the outlined loop that one pass over the results takes in. */
const STRIP_LENGTH = 256;

/**
 * Moves the loops that fold into the same elements again and again to the inside of their nest, where it can then be tiled.
 *
 *     for (k…) for (i…) for (j…) c[i, j] += f(i, j, k);      =>      for (i…) for (j…) for (k…) c[i, j] += f(i, j, k);
 *
 * Each element belongs to one trip of the other loops, and meets its terms in the same order.
 */
export function sinkFolds(c: Compilation): void {
  const cfg = new Cfg(c.fn);
  // Perfect nests share no block.
  const nests = cfg.loops.flatMap((loop) => {
    const cells = loop.children.length === 0 && loop.parent?.parent ? cellsOf(loop) : [];
    const isPlain = (accesses?: MemoryInstr[]): accesses is MemoryInstr[] =>
      !!accesses?.every(({ block }) => cfg.runsEveryTrip(block, loop));
    const level = cells.length > 0 && cells.every(isPlain) && asRaggedLevel(c, loop);
    if (!level) return [];
    const accesses = cells.map(([access]) => access!);
    return plan(c, cfg, perfectNest(c, cfg, level, true), accesses) ?? [];
  });
  for (const nest of nests) sink(c, nest);
  if (nests.length === 0) return;
  hoistInvariants(c.fn);
  simplify(c.fn);
}

interface FoldingNest {
  readonly levels: readonly Level[];
  readonly folds: readonly Level[];
}

function plan(
  c: Compilation,
  cfg: Cfg,
  nest: readonly Level[],
  cells: readonly MemoryInstr[],
): FoldingNest | undefined {
  const shapes = new Map(nest.map((level) => [level, new Uniformity(cfg, level.loop)]));
  const isFold = (level: Level): boolean => cells.every(({ args }) => shapes.get(level)!.isUniform(args[0]!));
  const isApart = (level: Level): boolean =>
    isIndependent(level) && cells.every(({ array }) => level.loop.header.apart?.has(array.aliasClass));
  // The loops that keep their order may form a triangle, which `isolate-core.ts` takes on.
  const leavesBounds = (level: Level, place: number): boolean =>
    nest
      .slice(place + 1)
      .flatMap(({ init, limit }) => [init, limit])
      .every((bound) => Math.abs(Number(shapes.get(level)!.shape(bound))) <= (isFold(level) ? 0 : MAX_SLOPE));
  const mayStay = (level: Level, place: number): boolean =>
    (isFold(level) || isApart(level)) && leavesBounds(level, place);
  const levels = nest.slice(nest.findLastIndex((level, place) => !mayStay(level, place)) + 1);
  const [folds, band] = [levels.filter(isFold), levels.filter((level) => !isFold(level))];
  const { loop } = nest.at(-1)!;
  if (folds.length === 0 || instrsIn(loop.blocks).some((instr) => isMemory(instr) && instr.array.local))
    return undefined;
  const isWorthTiling = (lanes: Level, rows: Level): boolean =>
    lanes !== rows &&
    sharedLoads(levels[0]!.loop, { lanes: shapes.get(lanes)!, rows: shapes.get(rows)! }).some(
      (load) => !shapes.get(folds[0]!)!.isUniform(load),
    ) &&
    fillsTile(c, rows, lanes, folds[0]!, loop, folds.length > 1);
  const pays = band.some((lanes) => band.some((rows) => isWorthTiling(lanes, rows)));
  // What stands between the loops may move out of any but the innermost.
  const mayMove = (level: Level): boolean =>
    (!isRagged(c, level) || runsAtLeast(c, level, c.tuning.tileSizes ? 1 : STRIP_HEIGHT)) &&
    ((level.loop === loop && isRagged(c, level)) || isNeverEmpty(c, level));
  return pays && levels.every(mayMove) ? { levels, folds } : undefined;
}

function sink(c: Compilation, { levels, folds }: FoldingNest): void {
  const { fn, root, env } = c;
  const inner = folds.map((level): NewLevel => ({ ...unchanged(level), mark: undefined, apart: undefined }));
  const outermost = levels[0]!;
  // The outlined loop has to stay outside too, since that is where threads divide it.
  if (folds[0]!.loop.header.mark === root) {
    const { init, limit, trips } = outermost;
    const length = env.assumptions.exprs.min(trips, env.assumptions.exprs.constant(STRIP_LENGTH));
    surround(fn, outermost, (b, _, place) => {
      const { header } = appendLoop(b, { from: init, to: limit, step: STRIP_LENGTH }, [], (from) => {
        const to = b.op('min', b.op('add', from, b.i32(STRIP_LENGTH)), limit);
        inner[0] = { ...inner[0]!, from, to, trips: length, blockSize: length };
        return place([]);
      });
      header.mark = root;
      return [];
    });
    root.tripsPerIteration = 1 / STRIP_LENGTH;
  }
  permute(fn, levels, [...levels.filter((level) => !folds.includes(level)).map(unchanged), ...inner]);
}
