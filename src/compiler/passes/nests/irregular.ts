import { asCounted, type Cfg, exitEdges, isInvariant, type Loop } from '../../analysis/cfg.ts';
import { Uniformity } from '../../analysis/uniformity.ts';
import type { Compilation } from '../../compilation.ts';
import { instrsIn, usesIn } from '../../ir/edit.ts';
import { type Block, type Instr, isPure, type Load, type Value, writesMemory } from '../../ir/ir.ts';
import { type CounterCheck, checksOnCounter } from '../version-loops.ts';
import { isShortEnough } from './core.ts';
import { asPlainLoop, type PlainLoop, tripsOf } from './levels.ts';
import { mayRunAnywhere } from './speculated-loads.ts';

/** An edge that moves further from row to row would leave too much of a strip unused. */
export const MAX_SLOPE = 2;

/** A column is on the inner side of the sum of `terms` and `offset`, or at it. */
export interface Edge {
  readonly side: 'first' | 'last';
  readonly terms: readonly Value[];
  readonly offset: number;
  /** By how much it moves from one row to the next. */
  readonly slope: number;
}

/** A core in two loops that may be triangular, run in order, have checks, or do anything else before and after it. */
export interface IrregularNest {
  readonly rows: PlainLoop;
  readonly columns: PlainLoop;
  readonly core: PlainLoop;
  /** The only way in which the core depends on the counter of `columns`: that counter, or it plus a shift. */
  readonly column: Value;
  /** What works the core's operands out of the row and the column. */
  readonly slice: readonly Instr[];
  /** The core runs for no column outside these. */
  readonly edges: readonly Edge[];
  readonly checks: readonly CounterCheck[];
}

/** What the user could change to have a nest tiled. */
export type Obstacle = 'exit' | 'overlap' | 'check' | 'branch' | 'bounds';

/** Nothing for a loop that tiles would be of no use to, since it is no fold or its results share no operand. */
export function asIrregularNest(c: Compilation, cfg: Cfg, loop: Loop): IrregularNest | Obstacle | undefined {
  const [core, columns, rows] = [loop, loop.parent!, loop.parent!.parent!].map((each) => asPlainLoop(c, each));
  if (!core || !columns || !rows || !onlyFolds(core)) return undefined;
  const column = columnOf(rows, columns, core);
  const operands = [...loop.blocks].flatMap(({ phis, instrs }) => [...phis, ...instrs]).flatMap(({ args }) => args);
  const slice = sliceOf(rows, operands, (value) => value === column || loop.blocks.has(value.block));
  if (!slice || !sharesOperands(rows, column, slice, core)) return undefined;

  const ends = ({ loop }: PlainLoop): boolean => exitEdges(loop).length > 1;
  if ([rows, columns, core].some(ends) || instrsIn(rows.loop.blocks).some(({ op }) => op === 'leave')) return 'exit';
  const loads = [...slice, ...instrsIn(loop.blocks)].filter((instr) => instr.op === 'load');
  if (!loads.every((load) => mayRunAhead(cfg, rows, columns, load))) return 'overlap';
  const checks = checksOnCounter(loop);
  const isHoisted = (instr: Instr): boolean => instr.op !== 'assert' || checks.some(({ assert }) => assert === instr);
  if (!instrsIn(loop.blocks).every(isHoisted) || !loads.every((load) => mayRunAnywhere(c, load))) return 'check';

  const shapes = new Uniformity(cfg, rows.loop);
  const slopeOf = (terms: readonly Value[]): number =>
    terms.every((term) => isInvariant(term, columns.loop)) && sliceOf(rows, terms)?.every(isPure)
      ? terms.reduce((sum, term) => sum + Number(shapes.shape(term)), 0)
      : Number.NaN;
  const guards = guardsOf(cfg, columns, core, column);
  if (!guards || !cfg.runsEveryTrip(columns.loop.header, rows.loop) || !hasFixedPath(cfg, core, rows)) return 'branch';
  const shift = column.op === 'add' ? column.args.filter((arg) => arg !== columns.counter) : [];
  const own: Guard[] = [
    { side: 'first', terms: [columns.init, ...shift], offset: 0 },
    { side: 'last', terms: [columns.limit, ...shift], offset: -1 },
  ];
  const edges = [...own, ...guards].map((edge) => ({ ...edge, slope: slopeOf(edge.terms) }));
  const isGentle = (slope: number): boolean => Math.abs(slope) <= MAX_SLOPE;
  const isData = (term: Value): boolean => slopeOf([term]) === 0 && !c.env.assumptions.exprs.ofValue(term);
  const isTriangle =
    edges.every(({ slope, terms }) => (slope === 0 ? !terms.some(isData) : isGentle(slope))) &&
    new Set(edges.flatMap(({ side, slope }) => (slope === 0 ? [] : side))).size < 2 &&
    isInvariant(core.init, rows.loop) &&
    (isInvariant(core.limit, rows.loop) ? !!tripsOf(c, core) : checks.length === 0 && isGentle(slopeOf([core.limit])));
  return isTriangle ? { rows, columns, core, column, slice, edges, checks } : 'bounds';
}

function onlyFolds({ loop, variables }: PlainLoop): boolean {
  const instrs = instrsIn(loop.blocks);
  return (
    variables.length > 0 &&
    variables.every(({ type }) => type !== 'bool') &&
    isShortEnough(loop) &&
    instrs.every((instr) => isPure(instr) || instr.op === 'load' || instr.op === 'assert')
  );
}

/** Closing a cursor makes `for (j = i + 1; …)` count from 0, and adds the start back. */
function columnOf(rows: PlainLoop, { loop, counter }: PlainLoop, core: PlainLoop): Value {
  const operands = instrsIn(core.loop.blocks).flatMap(({ args }) => args);
  const shifted = usesIn(loop.blocks)
    .get(counter)!
    .map(({ user }) => user as Value)
    .filter(({ op, args }) => op === 'add' && args.some((arg) => arg !== counter && isInvariant(arg, loop)))
    .filter(({ args }) => args.every((arg) => !isInvariant(arg, rows.loop)));
  const isOnlyWay = (column: Value): boolean =>
    !core.loop.blocks.has(column.block) &&
    !!sliceOf(rows, operands, (value) => value === column || core.loop.blocks.has(value.block))?.some(({ args }) =>
      args.includes(column),
    );
  return shifted.find(isOnlyWay) ?? counter;
}

/** In their order, the instructions that compute `values` from the row and what is `given`, unless they need more. */
export function sliceOf(
  { loop, counter }: PlainLoop,
  values: readonly Value[],
  isGiven: (value: Value) => boolean = () => false,
): Instr[] | undefined {
  const isNeeded = (value: Value): boolean => value !== counter && !isInvariant(value, loop) && !isGiven(value);
  const needed = new Set(values.filter(isNeeded));
  for (const { op, args } of needed) {
    if (op === 'phi' || op === 'total') return undefined;
    for (const arg of args.filter(isNeeded)) needed.add(arg);
  }
  return instrsIn(loop.blocks).filter((instr) => needed.has(instr as Value));
}

/**
 * Whether the core reads something that depends on only one of the row and the column, and something on the other. What
 * depends on both cannot be packed, and has to lie along the columns.
 */
function sharesOperands(rows: PlainLoop, column: Value, slice: readonly Instr[], { loop }: PlainLoop): boolean {
  const instrs = instrsIn(loop.blocks);
  const [byRow, byColumn] = [rows.counter, column].map((source) => {
    const followers = new Set<Value | Instr>([source]);
    for (const instr of [...slice, ...instrs]) if (instr.args.some((arg) => followers.has(arg))) followers.add(instr);
    return instrs.filter((instr) => instr.op === 'load' && followers.has(instr));
  }) as [Instr[], Instr[]];
  const differ = (these: Instr[], those: Instr[]): boolean => these.some((load) => !those.includes(load));
  const liesAlong = (index: Value): boolean => index === column || (index.op === 'add' && index.args.some(liesAlong));
  return (
    byRow.length > 0 &&
    byColumn.length > 0 &&
    (differ(byRow, byColumn) || differ(byColumn, byRow)) &&
    byRow.every((load) => !byColumn.includes(load) || liesAlong(load.args[0]!))
  );
}

/** Whether nothing stores to the element between the start of a strip and the load. */
function mayRunAhead(cfg: Cfg, rows: PlainLoop, columns: PlainLoop, { array, block }: Load): boolean {
  const isApart = [rows, columns].every(({ loop }) => loop.header.apart?.has(array.aliasClass));
  return instrsIn(rows.loop.blocks).every(
    (instr) =>
      !writesMemory(instr) ||
      instr.array.aliasClass !== array.aliasClass ||
      (isApart &&
        [block, instr.block].every((each) => columns.loop.blocks.has(each)) &&
        cfg.order(instr.block) > cfg.order(block)),
  );
}

/** Whether the core's only branches are the tests of counted loops, whose bounds no row or column changes. */
function hasFixedPath(cfg: Cfg, { loop }: PlainLoop, rows: PlainLoop): boolean {
  return [...loop.blocks].every((block) => {
    const inner = cfg.loopHeadedBy(block);
    if (!inner || inner === loop) return !!inner || block.end.op === 'jump';
    const counted = asCounted(inner);
    return !!counted && isInvariant(counted.init, rows.loop) && isInvariant(counted.limit, rows.loop);
  });
}

type Guard = Omit<Edge, 'slope'>;

/** The edges that the tests on the way to the core set, unless one of them may leave out most columns in another way. */
function guardsOf(cfg: Cfg, { loop }: PlainLoop, core: PlainLoop, column: Value): Guard[] | undefined {
  const guardsIn = ({ op, args }: Value, truth: boolean): (Guard | undefined)[] => {
    if (op === 'not') return guardsIn(args[0]!, !truth);
    if (op === (truth ? 'and' : 'or')) return args.flatMap((arg) => guardsIn(arg, truth));
    const other = args.find((arg) => arg !== column);
    if (!args.includes(column) || !other || !isInvariant(other, loop)) return [undefined];
    if (op === (truth ? 'ne' : 'eq')) return [];
    if (op !== 'lt' && op !== 'le') return [undefined];
    const gap = +((op === 'lt') === truth);
    const isBelow = (args[0] === column) === truth;
    return [{ side: isBelow ? 'last' : 'first', terms: [other], offset: isBelow ? -gap : gap }];
  };
  const guards: (Guard | undefined)[] = [];
  for (let block: Block = core.loop.preheader; !cfg.runsEveryTrip(block, loop); block = cfg.idom(block)!) {
    const { op, args, targets } = cfg.idom(block)!.end;
    if (block.preds.length > 1) return undefined;
    if (op === 'branch' && !targets.some((target) => cfg.isDoomed(target)))
      guards.push(...guardsIn(args[0]!, targets[0] === block));
  }
  return guards.every((guard) => guard !== undefined) ? guards : undefined;
}
