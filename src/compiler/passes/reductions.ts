import { type Carried, findCarried, type Recurrence } from '../analysis/carried.ts';
import { asCounted, type Cfg, initialValue, type Loop, nextValue } from '../analysis/cfg.ts';
import { INT32, UINT32 } from '../analysis/intervals.ts';
import type { Ranges } from '../analysis/ranges.ts';
import { MAX_JOINED_BLOCK } from '../blocks.ts';
import type { Compilation, Result } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { atStart, replaceUses, setIncoming, splitEdge } from '../ir/edit.ts';
import type { Phi, Reduction, Value } from '../ir/ir.ts';
import { identityOf } from '../ir/ops.ts';
import { Refusal } from '../refusal.ts';
import type { Term } from '../symbolic/terms.ts';

type Fold = Extract<Reduction, { kind: 'fold' }>;

/**
 * Marks the variables that a loop carries as reductions, and makes each start from its identity, so that any part of
 * the loop can run by itself. The value from before the loop joins in afterwards.
 *
 *     s = s0; for (…) s += x;   =>   t = 0; for (…) t += x; s = s0 + t
 *
 * Outer loops go first: what they add, such as the stamp of a `best`, is then carried by the inner ones like the rest.
 */
export function markReductions(c: Compilation, cfg: Cfg, ranges: Ranges): void {
  c.results = returnOf(c).args.map((start) => ({ start, reduction: undefined }));
  for (const loop of cfg.loops) {
    const { mark } = loop.header;
    if (!mark) continue;
    const carried = findCarried(cfg, loop, ranges);
    const search = Array.isArray(carried) && c.rankCells && carried.find(({ selectsAt }) => selectsAt);
    // Ranks run their shards at the same time, so none can hand a value on to the next.
    if (search && mark === c.root) refuse({ phi: search.phi, readAt: search.selectsAt! });
    if (Array.isArray(carried)) separate(c, loop, carried, ranges);
    else if (mark.kind === 'independent') loop.header.mark = undefined;
    else refuse(carried);
  }
}

function refuse({ phi, readAt, takesRemainder }: Recurrence): never {
  const name = phi.name ?? 'a variable';
  if (takesRemainder) {
    throw new Refusal(
      readAt,
      `'${name}' carries a value from one iteration of the parallel loop to the next, and taking its remainder makes each need the one before`,
      `Take the remainder of each term inside the loop, and of '${name}' after it. A total that would pass 2 ** 53 needs an ordinary for loop, or | 0 if the modulus is a power of two.`,
    );
  }
  throw new Refusal(
    readAt,
    `'${name}' carries a value from one iteration of the parallel loop to the next, and that value is read here`,
    `Declare '${name}' inside the loop, or only update it with one of + - * & | ^ && ||, Math.min, Math.max or if (v < ${name}) ${name} = v, and read it after the loop. A true recurrence needs an ordinary for loop.`,
  );
}

function returnOf({ fn }: Compilation): { args: Value[] } {
  return fn.blocks.find(({ end }) => end.op === 'return')?.end ?? { args: [] };
}

function separate(c: Compilation, loop: Loop, carried: Carried[], ranges: Ranges): void {
  const { fn } = c;
  const mark = loop.header.mark!;
  const isRoot = mark === c.root;
  const unconverted = ({ phi, reduction }: Carried): boolean =>
    reduction.kind === 'fold' &&
    !!reduction.wrap &&
    !ranges.fits(ranges.at(initialValue(phi, loop), loop.preheader), reduction.wrap === 'signed' ? INT32 : UINT32);
  const skipper = carried.find(({ skips }) => skips);
  if (skipper) {
    c.remarks.push({
      kind: 'in-order',
      loc: skipper.skips!.loc,
      message: `'${skipper.phi.name}' decides whether this element is read, and it may be out of bounds, so the loop runs in order`,
      advice: 'Read the element into a constant before the test.',
    });
  }
  const searcher = carried.find(({ selectsAt }) => selectsAt);
  if (searcher) {
    c.remarks.push({
      kind: 'in-order',
      loc: searcher.selectsAt!,
      message: 'This search depends on what earlier iterations found, so the loop runs in order',
      advice: 'Keep the best value in a variable, and write if (v < best) { best = v; at = i; }, or use Math.min.',
    });
  }
  const inOrder = skipper || searcher || (!isRoot && carried.some(unconverted));
  if (inOrder) mark.kind = 'ordered';
  if (inOrder && !isRoot) return;
  if (isRoot && carried.length > 0) {
    mark.joinsBlocks = loop.children.length === 0;
    mark.maxTrips = longestBlock(c, mark.joinsBlocks);
  }

  const b = new Builder(fn, loop.preheader, mark.loc);
  for (const variable of carried) {
    const { phi, chain } = variable;
    const start = initialValue(phi, loop);
    const reduction = unconverted(variable) ? { ...variable.reduction, group: phi.id } : variable.reduction;
    phi.reduction =
      reduction.kind === 'fold' && c.env.precision !== 'exact' ? { ...reduction, rounds: false } : reduction;
    if (reduction.group === phi.id) {
      const stamp = addStamp(b, loop, phi, chain);
      if (isRoot) c.results[returnOf(c).args.push(stamp) - 1] = { start: b.f64(-1), reduction: stamp.reduction };
    }
    if (isRoot) {
      // The launcher compares the blocks' best values, even where only their index is read afterwards.
      if (reduction.kind === 'best' && !returnOf(c).args.includes(phi))
        c.results[returnOf(c).args.push(phi) - 1] = { start: phi, reduction: undefined };
      c.results = c.results.map(
        (result): Result => (result.start === phi ? { start, reduction: phi.reduction } : result),
      );
      const first =
        variable.skips || variable.selectsAt
          ? handedOn(c, loop, phi, start)
          : b.like(phi, neutralValue(phi, start, ranges));
      setIncoming(phi, loop.preheader, first);
    } else if (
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
 * The value with which the block before this one ended, in an outlined loop that runs in order. It travels as two
 * integers, which no precision rounds.
 */
function handedOn({ fn, env, translation }: Compilation, loop: Loop, phi: Phi, start: Value): Value {
  const { init, exit } = asCounted(loop)!;
  const { path } = translation.count as Term & { op: 'input' };
  const scratch = env.inputs.derived(path, `hands on ${phi.id}`, phi.name ?? 'a variable', () => new Int32Array(2));
  const words = env.inputs.typedArray(scratch, Int32Array);
  const isFlag = phi.type === 'bool';

  const after = new Builder(fn, exit, phi.loc);
  const number = isFlag ? after.op('select', phi, after.f64(1), after.f64(0)) : after.convert('f64', phi);
  after.store(words, after.f64(0), after.op('highword', number));
  after.store(words, after.f64(1), after.op('lowword', number));
  const b = new Builder(fn, loop.preheader, phi.loc);
  const handed = b.op('fromwords', b.load(words, b.f64(0)), b.load(words, b.f64(1)));
  const typed = isFlag ? b.op('ne', handed, b.f64(0)) : phi.type === 'i32' ? b.op('toint32', handed) : handed;
  return b.op('select', b.op('eq', init, b.f64(0)), start, typed);
}

function neutralValue({ reduction, type }: Phi, start: Value, ranges: Ranges): number {
  if (reduction!.kind === 'best') return reduction!.least ? Infinity : -Infinity;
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
function addStamp(b: Builder, loop: Loop, phi: Phi, chain: ReadonlySet<Value>): Phi {
  const { counter, init } = asCounted(loop)!;
  // A parallel loop counts from 0, but an ordinary one may count from below it.
  const isOrdinary = loop.header.mark!.kind === 'independent';
  const trip = isOrdinary ? new Builder(b.fn, loop.header, phi.loc).op('sub', counter, init) : counter;
  const links = [...chain].filter((link) => link.op === 'phi');
  const stamps = new Map<Value, Phi>(links.map((link) => [link, b.fn.addPhi(link.block, 'f64', [], link.loc)]));
  for (const [link, stamp] of stamps) stamp.args = link.args.map((arg) => stamps.get(arg) ?? trip);
  const stamp = stamps.get(phi)!;
  setIncoming(stamp, loop.preheader, b.f64(-1));
  setIncoming(stamp, loop.latch, stamps.get(nextValue(phi, loop)) ?? trip);
  stamp.reduction = { kind: 'stamp', group: phi.id };
  return stamp;
}

/** Gives each marked loop an exit block of its own, for the code that follows a reduction. */
export function isolateExits(cfg: Cfg): void {
  for (const loop of cfg.loops) {
    const exit = asCounted(loop)?.exit;
    if (exit && exit.preds.length > 1) splitEdge(cfg.fn, loop.header, exit);
  }
}

function longestBlock({ translation: { count, blockSize }, env }: Compilation, joins: boolean): Term {
  const { terms } = env.assumptions;
  return joins ? terms.max(blockSize, terms.min(count, terms.constant(MAX_JOINED_BLOCK))) : blockSize;
}
