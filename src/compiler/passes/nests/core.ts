import { type Cfg, isInvariant, type Loop } from '../../analysis/cfg.ts';
import type { Uniformity } from '../../analysis/uniformity.ts';
import type { Compilation } from '../../compilation.ts';
import { instrsIn, usesIn } from '../../ir/edit.ts';
import { type Block, type Instr, isPure, type Value } from '../../ir/ir.ts';
import { asLevel, classesWrittenIn, type Level } from './levels.ts';

/** A longer body has work enough for each of its loads. */
const MAX_CORE_WORK = 100;
/** With the arithmetic of its indices. A tile has a copy of each instruction for each row. */
const MAX_CORE_SIZE = 250;

export function isShortEnough({ blocks }: Loop): boolean {
  const instrs = instrsIn(blocks);
  if (instrs.length > MAX_CORE_SIZE) return false;
  const inIndices = new Set(instrs.flatMap(({ op, args }) => (op === 'load' ? args : [])));
  for (const value of inIndices)
    if (blocks.has(value.block) && isPure(value as Instr)) for (const arg of value.args) inIndices.add(arg);
  return instrs.filter((instr) => instr.op === 'load' || !inIndices.has(instr as Value)).length <= MAX_CORE_WORK;
}

/** A loop that only folds what it reads into its variables, and that each trip of the loop around begins with. */
export interface Core extends Level {
  /** What that trip does before. */
  readonly prologue: readonly Instr[];
}

/** The core of `outer`, if those of several trips can run ahead of the rest of their trips. */
export function coreOf(c: Compilation, cfg: Cfg, outer: Level): Core | undefined {
  const [loop] = outer.loop.children;
  const level = loop && asLevel(c, loop);
  if (!level || level.variables.length === 0 || level.variables.some(({ type }) => type === 'bool')) return undefined;
  const lead = [...outer.loop.blocks].filter(
    (block) => block !== outer.loop.header && cfg.order(block) < cfg.order(loop.header),
  );
  if (lead.some(({ phis, end }) => phis.length > 0 || end.op !== 'jump')) return undefined;

  const [prologue, instrs] = [instrsIn(lead), instrsIn(loop.blocks)];
  const written = classesWrittenIn(outer.loop);
  const mayRunAhead = (instr: Instr): boolean =>
    isPure(instr) ||
    (instr.op === 'load' &&
      (!written.has(instr.array.aliasClass) || !!outer.loop.header.apart?.has(instr.array.aliasClass)));
  const uses = usesIn(outer.loop.blocks);
  const isUsedIn = (value: Value, holds: (block: Block) => boolean): boolean =>
    !!uses.get(value)?.some(({ block }) => holds(block));
  const isCore =
    isShortEnough(loop) &&
    [...prologue, ...instrs].every(mayRunAhead) &&
    [level.init, level.limit].every((bound) => isInvariant(bound, outer.loop)) &&
    !isUsedIn(level.counter, (block) => !loop.blocks.has(block)) &&
    !outer.variables.some((phi) => isUsedIn(phi, (block) => loop.blocks.has(block) || lead.includes(block)));
  // Only lanes along the core would need to know when it last assigned a variable.
  const variables = level.variables.filter(
    (phi) => phi.reduction?.kind !== 'last-write' || isUsedIn(phi, (block) => !loop.blocks.has(block)),
  );
  return isCore && variables.length > 0 ? { ...level, variables, prologue } : undefined;
}

/** How the values of a nest change from one row of a tile to the next, and from one lane to the next. */
export interface TileShapes {
  readonly rows: Uniformity;
  readonly lanes: Uniformity;
}

/** The loads in `loop` that the rows of a tile have in common. A tile reads each of them once for all its rows. */
export function sharedLoads(loop: Loop, { rows, lanes }: TileShapes): Value[] {
  return instrsIn(loop.blocks).flatMap((instr) =>
    instr.op === 'load' && rows.isUniform(instr) && !lanes.isUniform(instr) ? instr : [],
  );
}

/** What a core works out alike in every row, whatever its variables are. It can be done once, and packed. */
export class Packing {
  /** Those that the rest of the core reads. */
  readonly packed: readonly Value[];
  readonly #common = new Set<Value>();

  constructor(cfg: Cfg, { loop, counter }: Core, shapes: TileShapes) {
    const common = this.#common;
    const loaded = new Set<Value>(sharedLoads(loop, shapes));
    const isKnown = (value: Value): boolean => value === counter || common.has(value) || isInvariant(value, loop);
    for (const instr of instrsIn(loop.blocks)) {
      const isSure = cfg.loopOf(instr.block) === loop && cfg.runsEveryTrip(instr.block, loop);
      if (instr.type === 'void' || instr.type === 'bool' || !isSure) continue;
      if (!shapes.rows.isUniform(instr) || !instr.args.every(isKnown)) continue;
      common.add(instr);
      if (instr.args.some((arg) => loaded.has(arg))) loaded.add(instr);
    }
    const uses = usesIn(loop.blocks);
    this.packed = [...common].filter(
      (value) => loaded.has(value) && uses.get(value)?.some(({ user }) => !common.has(user as Value)),
    );
  }

  covers(value: Value): boolean {
    return this.#common.has(value);
  }
}
