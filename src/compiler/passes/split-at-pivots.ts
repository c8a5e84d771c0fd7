import { AffineForms } from '../analysis/affine.ts';
import { asCounted, Cfg, type CountedLoop, exitEdges, isInvariant, type Loop } from '../analysis/cfg.ts';
import { Conflicts } from '../analysis/conflicts.ts';
import { INT32 } from '../analysis/intervals.ts';
import type { Ranges } from '../analysis/ranges.ts';
import { analyseRanges, type Compilation } from '../compilation.ts';
import { appendLoop } from '../ir/counted-loop.ts';
import { instrsIn, moveInstr, setIncoming, usesIn } from '../ir/edit.ts';
import { isPure, type Load, type Store, type Value } from '../ir/ir.ts';
import { addressExpr } from './aliases.ts';
import { surround } from './nests/restructure.ts';

/** A loop that goes along an array with `store`, and reads one fixed element of it in every trip. */
interface PivotLoop extends CountedLoop {
  readonly loop: Loop;
  readonly store: Store;
  readonly pivot: Load;
  /** What the store's index adds to the counter. */
  readonly base: Value | undefined;
}

/**
 * Index-set splitting. One trip changes the pivot, so the trips up to it are independent, and so are those after it.
 *
 *     for (j = 0; j < n; j++) d[i, j] = min(d[i, j], d[i, k] + d[k, j]);
 *
 *     =>  for (part of [0…k], [k + 1…n - 1]) { pivot = d[i, k]; for (j of part) d[i, j] = min(d[i, j], pivot + d[k, j]); }
 */
export function splitAtPivots(c: Compilation): void {
  const before = new Cfg(c.fn);
  if (!before.loops.some((loop) => asPivotLoop(c, before, loop))) return;
  const { cfg, ranges } = analyseRanges(c);
  const forms = new AffineForms(cfg, ranges);
  const found = cfg.loops.flatMap((loop) => asPivotLoop(c, cfg, loop) ?? []);
  for (const each of found.filter((one) => isOtherwiseIndependent(c, forms, ranges, one))) split(c, each);
}

function asPivotLoop({ fn }: Compilation, cfg: Cfg, loop: Loop): PivotLoop | undefined {
  const { header, blocks, children } = loop;
  const isPlain = !header.mark && children.length === 0 && header.phis.length === 1 && header.instrs.length === 1;
  const counted = isPlain && exitEdges(loop).length === 1 ? asCounted(loop) : undefined;
  const instrs = counted ? instrsIn(blocks) : [];
  const [store, ...others] = instrs.filter((instr) => !isPure(instr) && instr.op !== 'load');
  if (!counted || store?.op !== 'store' || store.inLastTripOf || store.array.local || others.length > 0)
    return undefined;

  const { counter } = counted;
  const index = store.args[0]!;
  const base =
    index.op === 'add' && index.args.includes(counter) ? index.args.find((arg) => isInvariant(arg, loop)) : undefined;
  const pivot = instrs.find(
    (instr): instr is Load => instr.op === 'load' && instr.array === store.array && isInvariant(instr.args[0]!, loop),
  );
  if (!pivot || (!base && index !== counter)) return undefined;
  const isReadFirst =
    cfg.runsEveryTrip(pivot.block, loop) &&
    (pivot.block === store.block
      ? instrs.indexOf(pivot) < instrs.indexOf(store)
      : cfg.dominates(pivot.block, store.block));
  const later = usesIn(fn.blocks.filter((block) => !blocks.has(block)));
  const isUsedLater = [counter, header.end.args[0]!].some((value) => later.has(value));
  return isReadFirst && !isUsedLater ? { ...counted, loop, store, pivot, base } : undefined;
}

function isOtherwiseIndependent(c: Compilation, forms: AffineForms, ranges: Ranges, pivotLoop: PivotLoop): boolean {
  const { loop, store, pivot, base, init, limit } = pivotLoop;
  const { assumptions } = c.env;
  const at = (value: Value) => ranges.at(value, loop.preheader);
  const reads = instrsIn(loop.blocks).filter(
    (instr): instr is Load =>
      instr.op === 'load' && instr !== pivot && instr.array.aliasClass === store.array.aliasClass,
  );
  const conflicts = new Conflicts(loop, forms, assumptions, (array) => addressExpr(c, array));
  return (
    [init, limit, base ?? init].every((value) => value.type === 'f64' && ranges.fits(at(value), INT32)) &&
    // The pivot is only known to exist if a trip reads it.
    assumptions.atMost(assumptions.exprs.plus(at(init).high, 1), at(limit).low) &&
    !conflicts.find(reads.map((load) => [store, load]))
  );
}

function split({ fn }: Compilation, pivotLoop: PivotLoop): void {
  const { loop, store, pivot, base, counter, init, limit } = pivotLoop;
  const { header } = loop;
  surround(fn, { ...pivotLoop, variables: [] }, (b, _, place) => {
    const index = b.convert('f64', pivot.args[0]!);
    const afterPivot = b.op('add', base ? b.op('sub', index, base) : index, b.f64(1));
    const middle = b.op('min', b.op('max', afterPivot, init), limit);
    appendLoop(b, { from: b.f64(0), to: b.f64(2) }, [], (part) => {
      const isFirst = b.op('eq', part, b.f64(0));
      const from = b.op('select', isFirst, init, b.op('max', middle, init));
      header.end.args[0]!.args[1] = b.op('select', isFirst, middle, limit);
      pivot.block.instrs = pivot.block.instrs.filter((instr) => instr !== pivot);
      moveInstr(pivot, b.block);
      const entry = b.block;
      place([]);
      setIncoming(counter, entry, from);
      return [];
    });
    return [];
  });
  header.mark = { kind: 'independent', loc: header.end.loc };
  header.apart = new Set([store.array.aliasClass]);
}
