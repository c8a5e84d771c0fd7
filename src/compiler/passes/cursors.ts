import { once } from '../../base/remembered.ts';
import { asCounted, Cfg, exitEdges, isInvariant, type Loop } from '../analysis/cfg.ts';
import { DataFlow } from '../analysis/data-flow.ts';
import { type Linear, LinearForms, multiple, plus, termsOf } from '../analysis/linear.ts';
import { analyseRanges, type Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { forEachUser, instrsIn, type Replacements, replaceUses, usesIn } from '../ir/edit.ts';
import { type Block, isPure, type Phi, type Value } from '../ir/ir.ts';
import { type Amount, ClosedForms, leaveHeader } from './closed-forms.ts';
import { recount } from './count-loops.ts';
import { removeDeadCode } from './dead-code.ts';
import { hoistInvariants, hoistLoads } from './hoist.ts';
import { simplify } from './simplify.ts';

/** A step that takes more loads and operations than this to work out is not looked into. */
const MAX_STEP_DEPTH = 4;

interface Cursor {
  readonly phi: Phi;
  readonly step: Linear;
}

interface Plan {
  readonly loop: Loop;
  readonly closed: ClosedForms;
  readonly trips: Amount;
  readonly cursors: readonly Cursor[];
}

/**
 * Induction variable substitution: a variable that each trip moves by the same whole amount becomes a function of the
 * trip. An inner loop then moves it by a known amount too, and the next round finds it in the loop around.
 *
 *     for (y …) for (x = 0; x < w; x++) out[k++] = …
 *     =>  for (y …) { for (x …) out[k + x] = …;  k += w; }
 *     =>  for (y …) for (x …) out[k + y * w + x] = …;  k += h * w
 *
 * Each round recounts a loop for the first time, or leaves one cursor fewer, so it ends.
 */
export function closeCursors(c: Compilation): void {
  const recounted = new Set<Block>();
  for (;;) {
    const cfg = new Cfg(c.fn);
    const found = cfg.loops.map((loop) => ({ loop, cursors: cursorsOf(c, cfg, loop) }));
    const escaping = escapingPhis(cfg);
    const toRecount = found.flatMap(({ loop, cursors }) =>
      !recounted.has(loop.header) && needsTripNumber(cfg, loop, cursors, escaping) ? [loop] : [],
    );
    for (const { header } of toRecount) recounted.add(header);
    if (toRecount.length > 0) recount(c, cfg, toRecount);
    else if (found.every(({ cursors }) => cursors.length === 0) || !closeAll(c, found)) return;
  }
}

function cursorsOf(c: Compilation, cfg: Cfg, loop: Loop): Cursor[] {
  const counter = loop.header.phis.length > 1 && asCounted(loop)?.counter;
  const isRoot = loop.header.mark === c.root;
  // No rank knows how far those before it have come.
  if (!counter || (isRoot && c.rankCells)) return [];
  const forms = new LinearForms(cfg, loop);
  const mayBeFixed = (value: Value, depth: number): boolean =>
    isInvariant(value, loop) ||
    (value.op !== 'phi' && depth > 0 && value.args.every((arg) => mayBeFixed(arg, depth - 1)));
  const flow = once(() => new DataFlow(cfg, loop));
  const isRead = (phi: Phi): boolean =>
    flow().reads(
      phi,
      flow().reach([phi], () => true),
    ).length > 0;
  const isResult = (phi: Phi): boolean => c.fn.blocks.some(({ end }) => end.op === 'return' && end.args.includes(phi));
  return loop.header.phis.flatMap((phi) => {
    const step = phi !== counter && forms.stepOf(phi);
    if (!step || ![...step.keys()].every((value) => mayBeFixed(value, MAX_STEP_DEPTH))) return [];
    // The launcher works out the last value of the outlined loop's cursor, and it cannot load.
    if (isRoot && isResult(phi) && [...step.keys()].some((value) => !c.env.assumptions.exprs.ofValue(value))) return [];
    // One that is not read is a sum like any other, but the loop around may need to know its total.
    const hasTotal = !isRoot && termsOf(step).length > 0 && exitEdges(loop).length === 1;
    return hasTotal || isRead(phi) ? [{ phi, step }] : [];
  });
}

/** Whether the counter has to give way to one from 0: its start is not known at launch, or it is a cursor itself. */
function needsTripNumber(cfg: Cfg, loop: Loop, cursors: readonly Cursor[], escaping: ReadonlySet<Value>): boolean {
  const counted = loop.header.mark ? undefined : asCounted(loop);
  if (counted?.counter.type !== 'f64') return false;
  if (cursors.length > 0 && counted.init.block !== cfg.fn.entry) return true;
  if (!escaping.has(counted.counter) || !loop.parent || exitEdges(loop).length > 1) return false;
  // Its last value is of use to a later loop only as its start and an amount that does not depend on that.
  const forms = new LinearForms(cfg, loop.parent);
  const distance = plus(forms.of(counted.limit), forms.of(counted.init), -1);
  return counted.init.block === cfg.fn.entry || termsOf(distance).length < distance.size;
}

/** The phis of loops that are read behind their loop. */
function escapingPhis(cfg: Cfg): Set<Value> {
  const escaping = new Set<Value>();
  forEachUser(cfg.fn.blocks, ({ args }, block) => {
    for (const arg of args)
      if (arg.op === 'phi' && cfg.loopHeadedBy(arg.block)?.blocks.has(block) === false) escaping.add(arg);
  });
  return escaping;
}

/** True if any of them proved to be exact. */
function closeAll(c: Compilation, found: readonly { loop: Loop; cursors: readonly Cursor[] }[]): boolean {
  const hasLoads = found.some(({ loop, cursors }) =>
    cursors.some(({ step }) => [...step.keys()].some((value) => !isInvariant(value, loop))),
  );
  const analysed = analyseRanges(c);
  if (hasLoads) hoistLoads(analysed.cfg, analysed.ranges);
  const { cfg, ranges } = hasLoads ? analyseRanges(c) : analysed;

  const plans = found.flatMap(({ loop, cursors }): Plan[] => {
    const closed = new ClosedForms(c, cfg, ranges, loop);
    const trips = cursors.length > 0 && tripsOf(c, loop, closed);
    const exact = trips ? cursors.filter(({ phi, step }) => closed.exactMagnitude(phi, step, trips.range.high)) : [];
    return trips && exact.length > 0 ? [{ loop, closed, trips, cursors: exact }] : [];
  });
  if (plans.length === 0) return false;
  // An inner loop may start from a cursor of the loop around, and so has to be done while that is still a phi.
  for (const plan of plans.reverse()) substitute(c, cfg, plan);
  removeDeadCode(c.fn);
  for (const { loop } of plans) skipIfIdle(c, loop);
  simplify(c.fn);
  hoistInvariants(c.fn);
  return true;
}

/** Its cursors may have been all that a loop was for. It is known to end. */
function skipIfIdle({ fn }: Compilation, { header, latch, blocks }: Loop): void {
  const onlyCounts = blocks.size === 2 && !header.mark && header.phis.length === 1 && instrsIn(blocks).every(isPure);
  if (!onlyCounts || latch.end.op !== 'jump') return;
  const uses = usesIn(fn.blocks.filter((block) => !blocks.has(block)));
  if (![...header.phis, ...header.instrs].some((value) => uses.has(value as Value)))
    header.end.args = [fn.constant('bool', 0)];
}

/** Those of the outlined loop are counted over the whole launch. */
function tripsOf(c: Compilation, loop: Loop, closed: ClosedForms): Amount | undefined {
  if (loop.header.mark === c.root) return closed.atLaunch(c.size.count);
  const { init, limit } = asCounted(loop)!;
  const distance = plus(multiple(closed.rounded(limit, 'ceil')), multiple(init), -1);
  if (!closed.isExact(closed.magnitudeOf(distance))) return undefined;
  return closed.stepsIn(closed.amountOf(distance), closed.atLaunch(c.env.assumptions.exprs.constant(1)));
}

function substitute({ fn, root }: Compilation, cfg: Cfg, { loop, closed, trips, cursors }: Plan): void {
  const { header, preheader } = loop;
  const { counter, init } = asCounted(loop)!;
  const first = header.mark === root ? fn.constant('f64', 0) : init;
  const b = new Builder(fn, preheader, header.end.loc);
  const replacements: Replacements = new Map(
    cursors.map(({ phi, step }) => [phi, closed.close(phi, step, counter, first)]),
  );
  // An iteration that leaves may stop short of a whole step, so the phi stays, to keep the last value.
  if (header.phis.some(({ isExitFlag }) => isExitFlag)) {
    replaceUses(loop.blocks, replacements);
    header.phis.push(...cursors.map(({ phi }) => phi));
  } else replaceUses(fn.blocks, replacements);
  leaveHeader(cfg, loop, b.op('add', trips.value, first));
}
