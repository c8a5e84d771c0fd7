/** Keeps a load inside its array where it runs for iterations that the program leaves out. Nobody uses those results. */
import { analyseRanges, type Compilation } from '../../compilation.ts';
import { rewrite } from '../../ir/edit.ts';
import type { Load, Value } from '../../ir/ir.ts';
import type { SymExpr } from '../../symbolic/expressions.ts';

/** An index is `start` and the sum of `terms`, which has to be below `length`. */
interface Place {
  readonly start?: Value;
  readonly terms: readonly Value[];
  readonly length: SymExpr;
}

function placeOf({ array: { rows, length }, args }: Load): Place | undefined {
  const index = args[0]!;
  if (index.type !== 'i32') return undefined;
  if (!rows) return { terms: [index], length };
  const termsOf = (value: Value): Value[] => (value.op === 'add' ? value.args.flatMap(termsOf) : [value]);
  const terms = termsOf(index);
  const start = terms.find((term) => term.op === 'load' && term.array === rows.starts);
  return start && !rows.lengths
    ? { start, terms: terms.toSpliced(terms.indexOf(start), 1), length: rows.longest }
    : undefined;
}

/** Whether there is always an element for it to read instead. */
export function mayRunAnywhere({ env: { assumptions } }: Compilation, load: Load): boolean {
  const place = placeOf(load);
  return !!place && assumptions.atMost(assumptions.exprs.constant(1), place.length);
}

/** Clamps the indices of those `loads` that ranges do not prove. All of them `mayRunAnywhere`. */
export function confineLoads(c: Compilation, loads: ReadonlySet<Load>): void {
  const { fn, env, extents } = c;
  const { exprs } = env.assumptions;
  const { ranges } = analyseRanges(c);
  const { intervals } = ranges;
  const ofIndex = (load: Load) =>
    placeOf(load)!.terms.reduce((sum, term) => intervals.add(sum, ranges.at(term, load.block)), intervals.exactly(0));
  const known = new Map([...loads].map((load) => [load, { ...placeOf(load)!, range: ofIndex(load) }]));
  rewrite(fn, (load, b) => {
    if (load.op !== 'load' || !known.has(load)) return undefined;
    const { start, terms, length, range } = known.get(load)!;
    const last = exprs.plus(length, -1);
    const isProved = ranges.fits(range, [0, last]);
    const extent = !start && isProved && extents.get(load.array);
    if (extent) extents.set(load.array, [exprs.min(extent[0], range.low), exprs.max(extent[1], range.high)]);
    else extents.delete(load.array);
    load.reach = extent ? range.high : undefined;
    load.safeIn = undefined;
    if (isProved) return undefined;
    const index = terms.reduce((sum, term) => b.op('add', sum, term), b.i32(0));
    const clamped = b.op('max', b.op('min', index, fn.bound('i32', last)), b.i32(0));
    load.args = [start ? b.op('add', start, clamped) : clamped];
    return undefined;
  });
}
