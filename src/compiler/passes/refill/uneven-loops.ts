import { type Cfg, countsTrips, initialValue, isInvariant, type Loop, nextValue } from '../../analysis/cfg.ts';
import type { Compilation } from '../../compilation.ts';
import { instrsIn, usesIn } from '../../ir/edit.ts';
import { type Block, constantOf, type Instr, isMemory, isPure, type Phi, type Value } from '../../ir/ir.ts';
import { sliceOf } from '../nests/irregular.ts';
import { asPlainLoop, type PlainLoop } from '../nests/levels.ts';

/** A loop on lanes, and one inside it that they leave at different times. */
export interface UnevenLoop {
  readonly outer: PlainLoop;
  readonly inner: Loop;
  /** The blocks of `inner` and of the ways out of it, which meet at `join`. */
  readonly blocks: readonly Block[];
  readonly join: Block;
  /** What those read from the trip around them, and the instructions that compute it. */
  readonly operands: readonly Value[];
  readonly slice: readonly Instr[];
  /** The variables that only count trips, by each value that gives their count. */
  readonly tallies: ReadonlyMap<Value, Phi>;
}

export function asUnevenLoop(c: Compilation, cfg: Cfg, inner: Loop): UnevenLoop | undefined {
  const loop = inner.parent!;
  const { mark } = loop.header;
  const isPlain = !mark?.speculates && !mark?.isTiled && !loop.parent?.header.strip && !cfg.isRare(inner.header);
  const outer = isPlain && cfg.runsEveryTrip(inner.preheader, loop) && asPlainLoop(c, loop);
  if (!outer) return undefined;
  const all = [...loop.blocks];
  const later = all.filter((block) => cfg.dominates(inner.header, block));
  const join = later.find((block) => cfg.loopOf(block) === loop && cfg.runsEveryTrip(block, loop));
  if (!join || cfg.loopHeadedBy(join)) return undefined;
  const ahead = all.filter((block) => !cfg.dominates(join, block));
  const blocks = ahead.filter((block) => later.includes(block));

  // All up to the join runs ahead of earlier iterations. It must have no effect, and must end if one of those may fail.
  if (!instrsIn(ahead).every((instr) => isPure(instr) || instr.op === 'load')) return undefined;
  const mayFail = all.some(({ end, instrs }) => end.op === 'fail' || instrs.some(({ op }) => op === 'assert'));
  const mayHang = cfg.loops.some(({ header }) => blocks.includes(header) && !header.trips && !cfg.isRare(header));
  if (ahead.some(({ end }) => end.op === 'fail') || (mayFail && mayHang)) return undefined;

  const readers = [...blocks.flatMap(({ phis, instrs, end }) => [...phis, ...instrs, end]), ...join.phis];
  const isOperand = (value: Value): boolean => !isInvariant(value, loop) && !blocks.includes(value.block);
  const operands = readers
    .flatMap((user) => (inner.header.phis.includes(user as Phi) ? nextValue(user as Phi, inner) : user.args))
    .filter(isOperand);
  const slice = sliceOf(outer, [...operands, ...inner.header.phis.map((phi) => initialValue(phi, inner))]);
  if (!slice || [...slice, ...instrsIn(blocks)].some((instr) => isMemory(instr) && instr.array.local)) return undefined;

  return {
    outer,
    inner,
    blocks,
    join,
    operands: [...new Set(operands)],
    slice,
    tallies: talliesOf(inner, blocks, join),
  };
}

function talliesOf(inner: Loop, blocks: readonly Block[], join: Block): Map<Value, Phi> {
  const uses = usesIn(blocks);
  return new Map(
    inner.header.phis.flatMap((phi) => {
      const [start, next] = [constantOf(initialValue(phi, inner)), nextValue(phi, inner)];
      const isCount = (value: Value): boolean => value === phi || value === next;
      const merges = join.phis.filter(({ args }) => args.some(isCount));
      // A sum of doubles may be regrouped if it is whole.
      const isExact = phi.type !== 'f32' && start !== undefined && Object.is(start, start | 0);
      const onlyCounts =
        countsTrips(phi, inner) &&
        [phi, next].every((value) => uses.get(value)!.length === 1) &&
        merges.every(({ args }) => args.every(isCount));
      return isExact && onlyCounts ? [phi, next, ...merges].map((value) => [value, phi] as const) : [];
    }),
  );
}
