import { asByteLoop } from '../../analysis/byte-loops.ts';
import type { Cfg, Loop } from '../../analysis/cfg.ts';
import { costOf } from '../../analysis/costs.ts';
import { findInt16Values } from '../../analysis/int16-narrowing.ts';
import { SmallTables } from '../../analysis/tables.ts';
import { Uniformity } from '../../analysis/uniformity.ts';
import { analyseRanges, type Compilation, type TileSizes } from '../../compilation.ts';
import { instrsIn } from '../../ir/edit.ts';
import { ELEMENT_BYTES, type Element, type Instr, isMemory, type Value } from '../../ir/ir.ts';
import { canTakeLanes } from '../choose-lanes.ts';
import { type Core, Packing, sharedLoads, type TileShapes } from './core.ts';
import { type Level, MAX_TRIPS, runsAtLeast } from './levels.ts';

/** One row's operand, and a product on its way to a sum. */
const TEMPORARIES = 2;
/** Each row keeps an index in a general register. */
const MAX_ROWS = 6;
const MIN_ROWS = 3;
/** A shorter core does not pay for saving its results. */
const MIN_CORE_COST = 96;
const MIN_ISOLATED_COST = 2 * MIN_CORE_COST;
/** Fewer do not pay for adding up the lanes of each result. */
const MIN_NARROW_REGISTERS = 3;
/** The shares of the second-level cache that the panels and the saved variables take. Rows stream through the rest. */
const PANEL_SHARE = 1 / 8;
const SAVED_SHARE = 1 / 10;
/** Of one register, in additions. */
const PACKING_COST = { neighbours: 8, apart: 20 };
/** Each masked remainder is one register wide, and so waits for its own results. */
const REMAINDER_PENALTY = 1.5;

/** A core, with the loop whose trips become the rows of its register tile and the loop whose trips become its lanes. */
export interface TiledNest {
  readonly core: Core;
  readonly rows: Level;
  readonly lanes: Level;
  readonly shapes: TileShapes;
}

/** Whether the launch has enough trips for a tile. The answer is a guard. */
export function fillsTile(
  c: Compilation,
  rows: Level,
  lanes: Level,
  depth: Level,
  body: Loop,
  isNested: boolean,
): boolean {
  const work = instrsIn(body.blocks).reduce((sum, instr) => sum + costOf(instr), 0);
  const least = [MIN_ROWS, c.facts.registerBytes / 8, isNested ? 1 : Math.ceil(MIN_CORE_COST / work)];
  return [rows, lanes, depth].every((level, k) => runsAtLeast(c, level, c.tuning.tileSizes ? 1 : least[k]!));
}

/** Whether a core is long enough to pay for a trip of its results through a table. The answer is a guard. */
export function isWorthIsolating(
  { env: { assumptions }, tuning }: Compilation,
  { header, blocks, children }: Loop,
): boolean {
  const work = instrsIn(blocks).reduce((sum, instr) => sum + costOf(instr), 0);
  const least = tuning.tileSizes || children.length > 0 ? 1 : Math.ceil(MIN_ISOLATED_COST / work);
  return !!header.trips && assumptions.within({ low: header.trips, high: header.trips }, least, MAX_TRIPS);
}

/**
 * Whether a core is long, and fits lanes of so many bits. Those of 8 do more at a time than a tile can. Those of 16 do
 * as much, and need no table.
 */
export function fitsNarrowLanes(c: Compilation, cfg: Cfg, loop: Loop, bits: 8 | 16): boolean {
  const { facts, env, tuning } = c;
  const { trips } = loop.header;
  if (tuning.tileSizes || !trips || !canTakeLanes(loop)) return false;
  const [shapes, ranges] = [new Uniformity(cfg, loop), () => analyseRanges(c).ranges];
  const fits =
    bits === 8
      ? asByteLoop(cfg, shapes, new SmallTables(c), facts, ranges)
      : facts.int16Lanes && findInt16Values(cfg, shapes, ranges);
  return (
    !!fits && env.assumptions.atMost(env.assumptions.exprs.constant(MIN_NARROW_REGISTERS * facts.registerBytes), trips)
  );
}

/** The largest tile that the registers hold, and blocks that keep its operands in the second-level cache. */
export function sizesFor({ facts, tuning }: Compilation, cfg: Cfg, { core, shapes }: TiledNest): TileSizes | undefined {
  if (tuning.tileSizes) return tuning.tileSizes;
  const { registers, registerBytes, cacheBytes } = facts;
  const bytesOf = (values: readonly Value[]): number =>
    values.reduce((sum, { type }) => sum + ELEMENT_BYTES[type as Element], 0);
  const widest = Math.max(...core.variables.map((variable) => bytesOf([variable])));
  const operands = Math.min(sharedLoads(core.loop, shapes).length, core.variables.length);
  const common = core.variables.filter((variable) => shapes.rows.isUniform(variable));
  const own = core.variables.filter((variable) => !common.includes(variable));
  // Each row loads one scalar, so the tile that is nearest a square loads the least for its work.
  for (
    let interleaveFactor = Math.max(2 ** Math.floor(Math.log2(registers / widest / 1.75)), 1);
    interleaveFactor >= 1;
    interleaveFactor /= 2
  ) {
    const registersFor = (values: readonly Value[]): number =>
      values.reduce(
        (sum, value) => sum + (shapes.lanes.isUniform(value) ? 1 : (bytesOf([value]) * interleaveFactor) / 4),
        0,
      );
    const free = registers - TEMPORARIES - (operands * widest * interleaveFactor) / 4 - registersFor(common);
    const rows = Math.min(Math.floor(free / registersFor(own)), MAX_ROWS);
    if (rows < MIN_ROWS) continue;
    const lanes = (interleaveFactor * registerBytes) / 4;
    const fitting = (share: number, values: readonly Value[]): number =>
      Math.floor((cacheBytes * share) / (lanes * Math.max(bytesOf(values), widest)));
    const rowBlock = Math.min(fitting(SAVED_SHARE, core.variables), 512);
    return {
      interleaveFactor,
      rows,
      rowBlock: rowBlock - (rowBlock % rows),
      depthBlock: Math.min(fitting(PANEL_SHARE, new Packing(cfg, core, shapes).packed), 1024),
    };
  }
  return undefined;
}

/** What the nest would cost for each result, in this launch. Infinity if the tile would diverge or gather. */
export function costOfTiling(
  { facts }: Compilation,
  cfg: Cfg,
  { core, rows, lanes, shapes }: TiledNest,
  sizes: TileSizes,
): number {
  const packing = new Packing(cfg, core, shapes);
  const isApart = (instr: Instr): boolean =>
    isMemory(instr) && shapes.lanes.shape(instr.args[0]!) !== 1 && !shapes.lanes.isUniform(instr.args[0]!);
  const inCore = instrsIn(core.loop.blocks);
  const diverges = [...core.loop.blocks].some((block) => shapes.rows.branchDiverges(block));
  const shared = sharedLoads(core.loop, shapes);
  if (diverges || shared.length === 0 || inCore.some((instr) => isApart(instr) && !packing.covers(instr as Value)))
    return Infinity;

  const register = facts.registerBytes / 4;
  const [height, width, depth] = [rows, lanes, core].map(({ trips }) => Math.max(trips.sample, 1)) as [
    number,
    number,
    number,
  ];
  const packs = shared.reduce((sum, load) => sum + PACKING_COST[isApart(load as Instr) ? 'apart' : 'neighbours'], 0);
  const work = inCore.reduce(
    (sum, instr) => sum + (isMemory(instr) || shapes.lanes.shape(instr as Value) !== 'varying' ? 0 : costOf(instr)),
    0,
  );
  const around = instrsIn(core.loop.parent!.blocks).filter((instr) => !core.loop.blocks.has(instr.block));
  const scattered = around.filter(isApart).length * facts.gatherCost * register;
  const remainder = width % (register * sizes.interleaveFactor);
  const paddedWidth = width - remainder + Math.ceil(remainder / register) * register * REMAINDER_PENALTY;
  const paddedHeight = Math.ceil(height / sizes.rows) * sizes.rows;
  return (
    (paddedWidth / width) *
    (depth * ((work * paddedHeight) / height + packs / Math.min(height, sizes.rowBlock)) + scattered)
  );
}
