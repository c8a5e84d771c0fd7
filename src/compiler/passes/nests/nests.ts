import { Cfg, type Loop } from '../../analysis/cfg.ts';
import { Uniformity } from '../../analysis/uniformity.ts';
import type { Compilation, Remark, TileSizes } from '../../compilation.ts';
import { instrsIn } from '../../ir/edit.ts';
import { type Block, type Instr, isMemory } from '../../ir/ir.ts';
import { canTakeLanes } from '../choose-lanes.ts';
import { runsAheadOnThreads } from '../distribute/distribute.ts';
import { hoistInvariants } from '../hoist.ts';
import { simplify } from '../simplify.ts';
import { type Core, coreOf } from './core.ts';
import { interchange } from './interchange.ts';
import { asIrregularNest, type Obstacle } from './irregular.ts';
import { isolateCore } from './isolate-core.ts';
import { asLevel, isIndependent, type Level, perfectNest, runsAtLeast } from './levels.ts';
import { costOfTiling, fillsTile, fitsNarrowLanes, isWorthIsolating, sizesFor, type TiledNest } from './model.ts';
import { tile } from './tile.ts';

interface Choice {
  readonly nest: TiledNest;
  readonly sizes: TileSizes;
  readonly cost: number;
}

const OBSTACLES: Record<Obstacle, Pick<Remark, 'message' | 'advice'>> = {
  exit: {
    message: 'This loop gets no tiles, because it or a loop around it can end early',
    advice: 'Store all the results, and search them in a loop of its own.',
  },
  overlap: {
    message: 'This loop gets no tiles, because the loops around it may store what it reads',
    advice: 'Store the results into another array.',
  },
  check: {
    message: 'This loop gets no tiles, because an index has to be checked at each of its steps',
    advice: 'Copy the elements into rows of one length first.',
  },
  branch: {
    message: 'This loop gets no tiles, because of a branch in it or around it',
    advice: 'If few results are left out, work all of them out and test afterwards.',
  },
  bounds: { message: 'This loop gets no tiles, because its nest is neither a rectangle nor a triangle' },
};

/**
 * Finds the nests in which many results are folded from the same operands, as in a matrix product, a table of distances
 * or a bank of filters. Of the loops around such a core, one takes the lanes and one the rows of a register tile.
 * Where the loops are too irregular for that, `isolate-core.ts` first gives the core regular ones of its own.
 * `model.ts` picks them, `interchange.ts` puts them in that order, and `tile.ts` writes the loops.
 */
export function tileNests(c: Compilation): void {
  const headers = new Cfg(c.fn).loops
    .filter(({ parent, children }) => parent && children.length > 0)
    .map(({ header }) => header);
  for (const header of headers.reverse()) {
    const cfg = new Cfg(c.fn);
    const loop = c.fn.blocks.includes(header) && !isOnLanes(c, cfg, header) ? cfg.loopHeadedBy(header) : undefined;
    if (!loop || loop.children.some((core) => fitsNarrowLanes(c, cfg, core, 8))) continue;
    if (!tileAround(c, cfg, loop)) isolateAndTile(c, cfg, loop);
  }
}

function isolateAndTile(c: Compilation, cfg: Cfg, columns: Loop): void {
  const [core, rows] = [columns.children[0], columns.parent!];
  const isUntouched =
    core &&
    !rows.header.blockSize &&
    !cfg.isRare(core.header) &&
    ![...rows.blocks].some((block) => c.widenings.has(block));
  const pays = isUntouched && isWorthIsolating(c, core) && !fitsNarrowLanes(c, cfg, core, 16);
  const nest = pays && asIrregularNest(c, cfg, core);
  if (typeof nest === 'string') c.remarks.push({ kind: 'lanes', loc: core!.header.end.loc, ...OBSTACLES[nest] });
  if (typeof nest !== 'object' || runsAheadOnThreads(c, cfg, rows)) return;
  const header = isolateCore(c, nest);
  if (!header) return;
  const isolated = new Cfg(c.fn);
  const loop = c.fn.blocks.includes(header) && isolated.loopHeadedBy(header);
  if (loop) tileAround(c, isolated, loop);
}

function isOnLanes({ widenings }: Compilation, cfg: Cfg, block: Block): boolean {
  return cfg.loopsAround(block).some(({ header }) => widenings.has(header));
}

/** `loop` holds the core. Tells whether the nest has changed. */
function tileAround(c: Compilation, cfg: Cfg, loop: Loop): boolean {
  const inner = asLevel(c, loop);
  const core = inner && coreOf(c, cfg, inner);
  if (!core) return false;
  const perfect = perfectNest(c, cfg, inner);
  const band = perfect.slice(perfect.findLastIndex((level) => !isIndependent(level)) + 1);
  const choices = pairsAround(c, inner, band).flatMap(([lanes, rows]): Choice[] => {
    const nest = nestOf(cfg, core, rows, lanes);
    const sizes = sizesFor(c, cfg, nest);
    const cost = sizes ? costOfTiling(c, cfg, nest, sizes) : Infinity;
    return sizes && cost < Infinity ? [{ nest, sizes, cost }] : [];
  });
  const choice = choices
    .sort((a, b) => a.cost - b.cost)
    .find(({ nest }) => fillsTile(c, nest.rows, nest.lanes, core, core.loop, core.loop.children.length > 0));
  if (!choice) return false;
  const { nest, sizes } = choice;
  if (nest.rows !== inner || nest.lanes.loop !== loop.parent)
    return band.every((level) => runsAtLeast(c, level, 1)) && interchangeAndApply(c, band, choice);
  apply(c, cfg, nest, sizes);
  return true;
}

/** The loops that could take the lanes and the rows. */
function pairsAround(c: Compilation, inner: Level, band: readonly Level[]): (readonly [lanes: Level, rows: Level])[] {
  const around = inner.loop.parent!;
  const outer = canTakeLanes(around) && isFree(c, around) && asLevel(c, around);
  if (band.length < 2) return outer ? [[outer, inner]] : [];
  if (!isFree(c, band[0]!.loop)) return [];
  // Ranks divide the iterations of the outlined loop among themselves, so it has to stay outermost.
  const movable = band.filter(({ loop }) => !c.rankCells || loop.header.mark !== c.root);
  if (movable.length < 2) return outer ? [[outer, inner]] : [];
  return movable.flatMap((lanes) => movable.flatMap((rows) => (rows === lanes ? [] : [[lanes, rows] as const])));
}

/** Whether nothing in the loop has lanes yet, or arrays that each lane would need a copy of. */
function isFree({ widenings }: Compilation, { blocks, header }: Loop): boolean {
  const needsCopies = (instr: Instr): boolean =>
    isMemory(instr) &&
    instr.array.local &&
    instr.op !== 'load' &&
    (instr.op !== 'store' || !header.apart?.has(instr.array.aliasClass));
  return ![...blocks].some((block) => widenings.has(block)) && !instrsIn(blocks).some(needsCopies);
}

function interchangeAndApply(c: Compilation, band: readonly Level[], { nest, sizes }: Choice): boolean {
  if (!interchange(c, band, nest, sizes)) return false;
  hoistInvariants(c.fn);
  simplify(c.fn);
  const cfg = new Cfg(c.fn);
  // The blocks have stayed where they were.
  const [lanes, rows] = band.slice(-2).map(({ loop }) => asLevel(c, cfg.loopHeadedBy(loop.header)!));
  const core = rows && coreOf(c, cfg, rows);
  if (core && lanes) apply(c, cfg, nestOf(cfg, core, rows, lanes), sizes);
  return true;
}

function nestOf(cfg: Cfg, core: Core, rows: Level, lanes: Level): TiledNest {
  return {
    core,
    rows,
    lanes,
    shapes: { rows: new Uniformity(cfg, rows.loop), lanes: new Uniformity(cfg, lanes.loop) },
  };
}

function apply(c: Compilation, cfg: Cfg, nest: TiledNest, sizes: TileSizes): void {
  const { interleaveFactor, rows } = sizes;
  const doubles = nest.core.variables.some(({ type }) => type === 'f64');
  tile(c, cfg, nest, sizes);
  nest.lanes.loop.header.mark!.isTiled = true;
  c.widenings.set(nest.lanes.loop.header, { lanes: c.facts.registerBytes / 4, interleaveFactor, doubles });
  c.remarks.push({
    kind: 'lanes',
    loc: nest.core.loop.header.end.loc,
    message: `This loop runs for ${rows} rows of results at a time, on blocks that stay in the cache`,
  });
  hoistInvariants(c.fn);
  simplify(c.fn);
}
