import { type Carried, findCarried, type Recurrence } from '../analysis/carried.ts';
import { asCounted, type Cfg, initialValue, type Loop, nextValue } from '../analysis/cfg.ts';
import { INT32, type Range, SAFE_INTEGERS, UINT32 } from '../analysis/intervals.ts';
import type { Ranges } from '../analysis/ranges.ts';
import { findTrueRecurrence } from '../analysis/recurrences.ts';
import { MAX_JOINED_BLOCK } from '../blocks.ts';
import { allowsSerialParts, type Compilation, type Result } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { atStart, replaceUses, setIncoming, splitEdge } from '../ir/edit.ts';
import type { Phi, Reduction, Value } from '../ir/ir.ts';
import { identityOf } from '../ir/ops.ts';
import { Refusal } from '../refusal.ts';
import type { SymExpr } from '../symbolic/expressions.ts';
import { mayRegroup } from './dependences.ts';
import { withRestartsChecked } from './restart-searches.ts';
import { addShadow, usesOnWayToFault } from './throws.ts';

type Fold = Extract<Reduction, { kind: 'fold' }>;

/**
 * Marks the variables that a loop carries as reductions, and makes each start from its identity, so that any part of
 * the loop can run by itself. The value from before the loop joins in afterwards.
 *
 *     s = s0; for (…) s += x;   =>   t = 0; for (…) t += x; s = s0 + t
 *
 * Outer loops go first: what they add, such as the last-write index of a `best`, is then carried by the inner ones like
 * the rest.
 */
export function markReductions(c: Compilation, cfg: Cfg, ranges: Ranges): void {
  c.results = returnOf(c).args.map((start) => ({ start, reduction: undefined }));
  for (const loop of cfg.loops) {
    const { mark } = loop.header;
    if (!mark) continue;
    const carried = findCarried(cfg, loop, ranges);
    if (!Array.isArray(carried) && mark.kind === 'independent') {
      loop.header.mark = undefined;
      continue;
    }
    const grouped = withSharedGroups(loop, withSerialVariables(c, cfg, loop, carried, ranges));
    const variables = withRestartsChecked(c, cfg, loop, grouped);
    const search = c.rankCells && mark === c.root && variables.find(({ selectsAt }) => selectsAt);
    // Ranks run their shards at the same time, so none can hand a value on to the next.
    if (search) refuse({ phi: search.phi, readAt: search.selectsAt! });
    separate(c, cfg, loop, variables, ranges);
  }
}

/** A serial variable keeps the loop in order. Each block counts as assigning it, so the last one's value wins. */
interface Variable extends Carried {
  readonly isSerial?: true;
}

/** Refuses a marked loop that is nothing but a recurrence. */
function withSerialVariables(
  c: Compilation,
  cfg: Cfg,
  loop: Loop,
  carried: Carried[] | Recurrence,
  ranges: Ranges,
): Variable[] {
  const mark = loop.header.mark!;
  const keepsOrder = (variable: Carried): boolean =>
    !!mark.isInferred && variable.reduction.kind === 'fold' && !variable.skips && !mayRegroup(c, variable, ranges);
  const reductions = (Array.isArray(carried) ? carried : carried.reductions).filter((each) => !keepsOrder(each));
  const { counter } = asCounted(loop)!;
  const serial = loop.header.phis.filter(
    (phi) => phi !== counter && !phi.isShadow && !phi.isExitFlag && !reductions.some((each) => each.phi === phi),
  );
  // A loop that goes on until a running value says stop is a search, and no mistake.
  const isSearch = loop.header.phis.some(({ isExitFlag }) => isExitFlag);
  if (!Array.isArray(carried) && !mark.isInferred && !isSearch) {
    const phi = findTrueRecurrence(cfg, loop, ranges, [carried.phi, ...serial]);
    if (phi) refuse(phi === carried.phi ? carried : { phi, readAt: nextValue(phi, loop).loc });
    if (!allowsSerialParts(c, mark)) refuse(carried, c.rankCells ? 'across ranks' : 'on a GPU');
  }
  return [
    ...reductions,
    ...serial.map(
      (phi): Variable => ({
        phi,
        chain: new Set([phi]),
        reduction: { kind: 'payload', group: phi.id },
        isSerial: true,
      }),
    ),
  ];
}

/**
 * Lets variables that are always assigned together share a last-write index. Each index is a variable of the inner
 * loops too, so a nest would otherwise double their number at every level.
 */
function withSharedGroups(loop: Loop, variables: Variable[]): Variable[] {
  const leaders: Variable[] = [];
  return variables.map((variable) => {
    const { phi, reduction, isSerial, selectsAt } = variable;
    if (reduction.kind !== 'payload' || reduction.group !== phi.id || isSerial || selectsAt) return variable;
    const leader = leaders.find((other) => areAssignedTogether(loop, variable, other));
    if (!leader) leaders.push(variable);
    return leader ? { ...variable, reduction: leader.reduction } : variable;
  });
}

/** Whether every way through a trip either keeps both variables or assigns both. */
function areAssignedTogether(loop: Loop, a: Variable, b: Variable): boolean {
  const twins = new Map<Value, Value>([[a.phi, b.phi]]);
  const agree = (x: Value, y: Value): boolean => {
    if (!a.chain.has(x) || !b.chain.has(y)) return !a.chain.has(x) && !b.chain.has(y);
    if (twins.has(x)) return twins.get(x) === y;
    twins.set(x, y);
    const areJoins = x.op === 'phi' && y.op === 'phi' && x.block === y.block && x.block !== loop.header;
    return areJoins && x.args.every((arg, k) => agree(arg, y.args[k]!));
  };
  return agree(nextValue(a.phi, loop), nextValue(b.phi, loop));
}

/** `place` is given where the loop would compile elsewhere. */
function refuse({ phi, readAt, takesRemainder }: Omit<Recurrence, 'reductions'>, place?: string): never {
  const name = phi.name ?? 'a variable';
  const cause = `'${name}' carries a value from one iteration of the parallel loop to the next`;
  if (takesRemainder) {
    throw new Refusal(
      readAt,
      `${cause}, and taking its remainder makes each need the one before`,
      `Take the remainder of each term inside the loop, and of '${name}' after it. A total that would pass 2 ** 53 needs an ordinary for loop, or | 0 if the modulus is a power of two.`,
    );
  }
  if (place) {
    throw new Refusal(
      readAt,
      `${cause}, and ${place} no iteration can wait for another`,
      "Compute it from the loop variable. Or store each iteration's share, and pass the shares to scan() before a second loop.",
    );
  }
  const updates = phi.isBigIntPart ? '+ - & | ^' : '+ - * & | ^ && ||, Math.min, Math.max';
  const others = phi.isBigIntPart ? 'A product of BigInts or a true recurrence' : 'A true recurrence';
  throw new Refusal(
    readAt,
    `${cause}, and that value is read here`,
    `Declare '${name}' inside the loop, or only update it with one of ${updates} or if (v < ${name}) ${name} = v, and read it after the loop. A running total can be read inside it if its start and terms are integers, as from an Int32Array. ${others} needs an ordinary for loop.`,
  );
}

function returnOf({ fn }: Compilation): { args: Value[] } {
  return fn.blocks.find(({ end }) => end.op === 'return')?.end ?? { args: [] };
}

function separate(c: Compilation, cfg: Cfg, loop: Loop, carried: Variable[], ranges: Ranges): void {
  const { fn } = c;
  const mark = loop.header.mark!;
  const isRoot = mark === c.root;
  // Such a start lasts until the first assignment, which may never come.
  const unconverted = ({ phi, reduction }: Carried): boolean => {
    if (reduction.kind !== 'fold' || !reduction.wrap) return false;
    const start = ranges.at(initialValue(phi, loop), loop.preheader);
    return start.negativeZero || !ranges.fits(start, reduction.wrap === 'signed' ? INT32 : UINT32);
  };
  const skipper = carried.find(({ skips }) => skips);
  if (skipper) {
    c.remarks.push({
      kind: 'in-order',
      loop: loop.header.id,
      loc: skipper.skips!.loc,
      message: `'${skipper.phi.name}' decides whether this element is read, and it may be out of bounds, so the loop runs in order`,
      advice: 'Read the element into a constant before the test.',
    });
  }
  const searcher = carried.find(({ selectsAt }) => selectsAt);
  if (searcher) {
    c.remarks.push({
      kind: 'in-order',
      loop: loop.header.id,
      loc: searcher.selectsAt!,
      message: 'This search depends on what earlier iterations found, so the loop runs in order',
      advice: 'Keep the best value in a variable, and write if (v < best) { best = v; at = i; }, or use Math.min.',
    });
  }
  const serial = carried.find(({ isSerial }) => isSerial)?.phi;
  if (serial) {
    c.remarks.push({
      kind: 'in-order',
      loop: loop.header.id,
      loc: nextValue(serial, loop).loc.fn ? nextValue(serial, loop).loc : mark.loc,
      message: `Each iteration needs '${serial.name ?? 'a variable'}' as the one before left it, so the loop runs in order`,
    });
  }
  const inOrder = skipper || searcher || serial || (!isRoot && carried.some(unconverted));
  // An exit reads the variables as they are, so they keep their true values.
  const hasSideExits = mark.kind === 'independent' && mark.speculates;
  if (inOrder && hasSideExits) loop.header.mark = undefined;
  if (inOrder) mark.kind = 'ordered';
  if (inOrder && !isRoot) return;
  if (isRoot && carried.length > 0 && c.results.length > 0) {
    mark.joinsBlocks = loop.children.length === 0;
    mark.maxTrips = longestBlock(c, mark.joinsBlocks);
  }

  const b = new Builder(fn, loop.preheader, mark.loc);
  const seenAtThrow = mark.showsVariables ? usesOnWayToFault(cfg, loop) : undefined;
  for (const variable of carried) {
    const { phi, chain } = variable;
    const start = initialValue(phi, loop);
    // The others can be combined with what they started from, so they may start from their true value.
    const needsIdentity =
      variable.reduction.kind === 'fold' && (phi.type !== 'bool' || variable.reduction.combine === 'xor');
    if (needsIdentity && [...chain].some((link) => seenAtThrow?.has(link))) {
      const shadow = addShadow(cfg, loop, phi, chain);
      if (isRoot) setIncoming(shadow, loop.preheader, handedOn(c, loop, shadow, start, ranges.at(phi)));
    }
    const reduction = unconverted(variable) ? { ...variable.reduction, group: phi.id } : variable.reduction;
    phi.reduction =
      reduction.kind === 'fold' && c.env.precision !== 'exact' ? { ...reduction, rounds: false } : reduction;
    if (c.rankCells && phi.isBigIntPart && phi.reduction.kind === 'fold')
      phi.reduction = { ...phi.reduction, partOf: phi.name };
    if (variable.isSerial) {
      const lastWrite = { kind: 'last-write', group: phi.id } as const;
      c.results[returnOf(c).args.push(b.f64(0)) - 1] = { start: b.f64(-1), reduction: lastWrite };
    } else if (reduction.group === phi.id) {
      const lastWrite = addLastWriteIndex(b, loop, phi, chain);
      if (isRoot)
        c.results[returnOf(c).args.push(lastWrite) - 1] = { start: b.f64(-1), reduction: lastWrite.reduction };
    }
    if (isRoot) {
      // The launcher compares the blocks' best values, even where only their index is read afterwards.
      if (reduction.kind === 'best' && !returnOf(c).args.includes(phi))
        c.results[returnOf(c).args.push(phi) - 1] = { start: phi, reduction: undefined };
      c.results = c.results.map(
        (result): Result => (result.start === phi ? { start, reduction: phi.reduction } : result),
      );
      const first =
        variable.skips || variable.selectsAt || variable.isSerial || (mark.showsVariables && !needsIdentity)
          ? handedOn(c, loop, phi, start, ranges.at(phi))
          : b.like(phi, neutralValue(phi, start, ranges));
      setIncoming(phi, loop.preheader, first);
    } else if (
      !hasSideExits &&
      reduction.kind === 'fold' &&
      phi.type === 'f64' &&
      reduction.combine !== 'min' &&
      reduction.combine !== 'max'
    ) {
      setIncoming(phi, loop.preheader, b.f64(neutralValue(phi, start, ranges)));
      const exit = asCounted(loop)!.exit;
      const outside = fn.blocks.filter((block) => !loop.blocks.has(block));
      const placeholder = fn.param('f64', {
        name: '',
        source: 'first',
        low: ranges.intervals.anything.low,
        high: ranges.intervals.anything.high,
        integer: false,
      });
      replaceUses(outside, new Map([[phi, placeholder]]));
      replaceUses(outside, new Map([[placeholder, atStart(b, exit, () => combined(b, reduction, start, phi))]]));
    }
  }
}

/**
 * `start`, or the value with which the block before this one ended, in an outlined loop that runs in order. It travels
 * as two integers, which no precision rounds.
 */
function handedOn({ fn, env, size }: Compilation, loop: Loop, phi: Phi, start: Value, range: Range): Value {
  const { init, exit } = asCounted(loop)!;
  const { path } = size.count as SymExpr & { op: 'input' };
  const scratch = env.inputs.derived(path, ['newWords'], phi.name ?? 'a variable', { fresh: true });
  const words = env.inputs.typedArray(scratch, Int32Array);
  const isFlag = phi.type === 'bool';
  const wordsOf = (at: Builder, value: Value): Value[] => {
    const number = isFlag ? at.op('select', value, at.f64(1), at.f64(0)) : at.convert('f64', value);
    return [at.op('highword', number), at.op('lowword', number)];
  };

  const after = new Builder(fn, exit, phi.loc);
  for (const [k, word] of wordsOf(after, phi).entries()) after.store(words, after.f64(k), word);
  const b = new Builder(fn, loop.preheader, phi.loc);
  const isFirst = b.op('eq', init, b.f64(0));
  const handed = b.op(
    'fromwords',
    ...wordsOf(b, start).map((word, k) => b.op('select', isFirst, word, b.load(words, b.f64(k)))),
  );
  if (isFlag) return b.op('ne', handed, b.f64(0));
  // Later passes have to see that an integer is one, or the fast precisions would treat it as real.
  if (phi.type === 'i32') return b.op('toint32', handed);
  if (!range.whole) return handed;
  const whole = b.op('trunc', handed);
  if (range.nan || range.negativeZero || !env.assumptions.within(range, ...SAFE_INTEGERS)) return whole;
  // This changes no value. It hands on the range, by which a counter stays an integer, and that it is never -0.
  const [low, high] = [range.low, range.high].map((bound, k) =>
    fn.bound('f64', env.assumptions.exprs.apply(k === 0 ? 'floor' : 'ceil', bound)),
  );
  return b.op('add', b.op('lesser', b.op('greater', whole, low!), high!), b.f64(0));
}

function neutralValue({ reduction, type }: Phi, start: Value, ranges: Ranges): number {
  if (reduction!.kind === 'best') {
    if (reduction!.restarts) return Number.NaN;
    const [low, high] = type !== 'i32' ? [-Infinity, Infinity] : reduction!.isUnsigned ? UINT32 : INT32;
    return reduction!.least ? high : low;
  }
  if (reduction!.kind !== 'fold') return 0;
  const { combine, wrap } = reduction!;
  if (wrap) return wrap === 'unsigned' ? identityOf(combine, 'i32') >>> 0 : identityOf(combine, 'i32');
  // +0 is an integer, and is as good as -0 unless the sum starts from -0.
  return combine === 'add' && !ranges.at(start).negativeZero ? 0 : identityOf(combine, type);
}

function combined(b: Builder, { combine, wrap }: Fold, start: Value, part: Value): Value {
  if (!wrap) return b.op(combine, start, part);
  return b.convert(
    'f64',
    b.op(combine, b.op('toint32', start), b.op('toint32', part)),
    wrap === 'signed' ? 'convert' : 'convertu',
  );
}

/** Adds a variable that takes the trip's number wherever `phi`'s variable is assigned, and is -1 until then. */
function addLastWriteIndex(b: Builder, loop: Loop, phi: Phi, chain: ReadonlySet<Value>): Phi {
  const { counter, init } = asCounted(loop)!;
  // A parallel loop counts from 0, but an ordinary one may count from below it.
  const isOrdinary = loop.header.mark!.kind === 'independent';
  const trip = isOrdinary ? new Builder(b.fn, loop.header, phi.loc).op('sub', counter, init) : counter;
  const links = [...chain].filter((link) => link.op === 'phi');
  const lastWrites = new Map<Value, Phi>(links.map((link) => [link, b.fn.addPhi(link.block, 'f64', [], link.loc)]));
  for (const [link, lastWrite] of lastWrites) lastWrite.args = link.args.map((arg) => lastWrites.get(arg) ?? trip);
  const lastWrite = lastWrites.get(phi)!;
  setIncoming(lastWrite, loop.preheader, b.f64(-1));
  setIncoming(lastWrite, loop.latch, lastWrites.get(nextValue(phi, loop)) ?? trip);
  lastWrite.reduction = { kind: 'last-write', group: phi.id };
  return lastWrite;
}

/** Gives each marked loop an exit block of its own, for the code that follows a reduction. */
export function isolateExits(cfg: Cfg): void {
  for (const loop of cfg.loops) {
    const exit = asCounted(loop)?.exit;
    if (exit?.preds.some((pred) => !loop.blocks.has(pred))) splitEdge(cfg.fn, loop.header, exit);
  }
}

function longestBlock({ size: { count, blockSize }, env }: Compilation, joins: boolean): SymExpr {
  const { exprs } = env.assumptions;
  return joins ? exprs.max(blockSize, exprs.min(count, exprs.constant(MAX_JOINED_BLOCK))) : blockSize;
}
