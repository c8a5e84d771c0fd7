import { asCounted, type Cfg, type CountedLoop, exitEdges, isInvariant, type Loop } from '../../analysis/cfg.ts';
import { analyseRanges, type Compilation } from '../../compilation.ts';
import { instrsIn, usesIn } from '../../ir/edit.ts';
import { type Block, type Instr, isPure, type Phi, writesMemory } from '../../ir/ir.ts';
import type { SymExpr } from '../../symbolic/expressions.ts';

/** Counting a loop's trips in blocks must not overflow. */
export const MAX_TRIPS = 2 ** 30;

/** A loop that counts in 32 bits, and has nothing but that test in its header. */
export interface PlainLoop extends CountedLoop {
  readonly loop: Loop;
  /** The phis of its header but the counter. */
  readonly variables: readonly Phi[];
}

/** One loop of a nest, which always runs to its end, and whose trips a launch knows. */
export interface Level extends PlainLoop {
  /** For the outlined loop, those of the whole launch. For a loop over one block, those of a whole block. */
  readonly trips: SymExpr;
}

export function asLevel(c: Compilation, loop: Loop): Level | undefined {
  const plain = runsToItsEnd(loop) ? asPlainLoop(c, loop) : undefined;
  const trips = plain && tripsOf(c, plain);
  return trips && { ...plain, trips };
}

/** Also a loop whose bounds differ from run to run. Its `trips` are then only the most that it makes. */
export function asRaggedLevel(c: Compilation, loop: Loop): Level | undefined {
  const plain = runsToItsEnd(loop) ? asPlainLoop(c, loop) : undefined;
  const trips = plain && (tripsOf(c, plain) ?? loop.header.trips);
  return trips && { ...plain, trips };
}

export function isRagged(c: Compilation, level: Level): boolean {
  return !tripsOf(c, level);
}

export function isNeverEmpty(c: Compilation, level: Level): boolean {
  if (!isRagged(c, level)) return runsAtLeast(c, level, 1);
  const { assumptions } = c.env;
  const { ranges } = analyseRanges(c);
  const [init, limit] = [level.init, level.limit].map((bound) => ranges.at(bound, level.loop.preheader));
  return assumptions.atMost(assumptions.exprs.plus(init!.high, 1), limit!.low);
}

export function asPlainLoop({ fn }: Compilation, loop: Loop): PlainLoop | undefined {
  const { header } = loop;
  const counted = asCounted(loop);
  if (counted?.counter.type !== 'i32' || header.instrs.length !== 1) return undefined;
  if (usesIn(fn.blocks).get(header.end.args[0]!)!.length > 1) return undefined;
  return { ...counted, loop, variables: header.phis.filter((phi) => phi !== counted.counter) };
}

export function tripsOf(
  { root, size, env }: Compilation,
  { loop: { header }, init, limit }: PlainLoop,
): SymExpr | undefined {
  const { exprs } = env.assumptions;
  if (header.blockSize) return header.blockSize;
  if (header.mark === root) return init.op === 'param' && init.source === 'first' ? size.count : undefined;
  const [from, to] = [init, limit].map((bound) => exprs.ofValue(bound));
  return from && to && exprs.sub(to, from);
}

/** It has no exit and no fault, so nothing shows how far it has got. */
function runsToItsEnd(loop: Loop): boolean {
  const showsProgress = (instr: Instr): boolean =>
    instr.op === 'assert' || instr.op === 'leave' || (instr.op === 'store' && !!instr.inLastTripOf);
  return (
    exitEdges(loop).length === 1 &&
    [...loop.blocks].every(({ end, instrs }) => end.op !== 'fail' && !instrs.some(showsProgress))
  );
}

/** Whether the code may rely on so many trips. */
export function runsAtLeast({ env: { assumptions } }: Compilation, { trips }: Level, least: number): boolean {
  return assumptions.within({ low: trips, high: trips }, least, MAX_TRIPS);
}

/** Whether its trips may run in any order. */
export function isIndependent({ loop: { header }, variables }: Level): boolean {
  return !!header.mark && header.mark.kind !== 'ordered' && variables.length === 0;
}

export function classesWrittenIn({ blocks }: Loop): Set<number> {
  return new Set(instrsIn(blocks).flatMap((instr) => (writesMemory(instr) ? instr.array.aliasClass : [])));
}

/** The blocks of a trip, without those of inner loops. */
export function ownBlocks(cfg: Cfg, loop: Loop): Block[] {
  return [...loop.blocks].filter((block) => block !== loop.header && cfg.loopOf(block) === loop);
}

/**
 * The perfect nest that ends in `innermost`, from the outside in. It has no variables but its counters, and between its
 * loops it only computes and reads what none of them changes. Unless it `mayBeRagged`, its bounds are fixed throughout.
 */
export function perfectNest(c: Compilation, cfg: Cfg, innermost: Level, mayBeRagged = false): Level[] {
  const uses = usesIn(c.fn.blocks);
  const onlyCounts = ({ loop, counter, variables }: Level): boolean =>
    variables.length === 0 && uses.get(counter)!.every(({ block }) => loop.blocks.has(block));
  const levels = [innermost];
  const written = classesWrittenIn(innermost.loop);
  const mayMove = (instr: Instr): boolean =>
    isPure(instr) || (instr.op === 'load' && !written.has(instr.array.aliasClass));
  for (let loop = innermost.loop.parent; loop?.children.length === 1 && onlyCounts(innermost); loop = loop.parent) {
    const level = (mayBeRagged ? asRaggedLevel : asLevel)(c, loop);
    const isPerfect =
      level &&
      onlyCounts(level) &&
      (mayBeRagged ||
        levels.every(({ init, limit }) => isInvariant(init, level.loop) && isInvariant(limit, level.loop))) &&
      ownBlocks(cfg, loop).every(
        ({ phis, instrs, end }) => phis.length === 0 && end.op === 'jump' && instrs.every(mayMove),
      );
    if (!isPerfect) break;
    levels.unshift(level);
  }
  return levels;
}
