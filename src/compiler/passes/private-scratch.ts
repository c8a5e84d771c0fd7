import { asCounted, Cfg, exitEdges, isInvariant, type Loop } from '../analysis/cfg.ts';
import type { Ranges } from '../analysis/ranges.ts';
import { StoredStretches, type Stretch } from '../analysis/stored-stretches.ts';
import { areAllUpdates } from '../analysis/updates.ts';
import { analyseRanges, type Compilation } from '../compilation.ts';
import { rebuild } from '../guards/rebuilds.ts';
import { Builder } from '../ir/builder.ts';
import { appendCountedLoop } from '../ir/counted-loop.ts';
import { atStart, instrsIn, replacePred, rewrite, splitEdge } from '../ir/edit.ts';
import {
  type ArrayRef,
  elementType,
  type FaultId,
  type Instr,
  isMemory,
  type Load,
  type Store,
  type Value,
  writesMemory,
} from '../ir/ir.ts';
import { LIMITS } from '../limits.ts';
import type { SymExpr } from '../symbolic/expressions.ts';
import { sharedAccesses } from './dependences.ts';
import { throwsAt } from './throws.ts';

type Access = Load | Store;

/** Launches with a shorter array share a variant. */
const LEAST_ROOM = 16;
/** A launch clears and searches last-write indices, which pays only for enough iterations, in all and for its size. */
const LEAST_ITERATIONS = 32;
const MAX_ELEMENTS_PER_ITERATION = 16;

/**
 * Array privatisation: gives each iteration its own copy of an array that it stores to before it reads.
 *
 *     for (i…) { for (k < n) s[k] = …;  … s[j] … }
 *     =>  for (i…) { for (k < n) own[k] = …;  … own[j] …;  if (i is the last) for (k < n) s[k] = own[k]; }
 *
 * That takes a proof that every iteration stores the same elements, and reads no others. Without one, the outlined loop
 * keeps a last-write index beside each element of a copy. A load checks that it is its own iteration's, and the launch
 * ends by taking each element from the copy with the latest. If a check fails, the launch is made again without copies.
 *
 * A loop that can throw or leave keeps the array itself, so that it holds what JavaScript leaves there.
 */
export function privatiseScratch(c: Compilation): void {
  let analysed: ReturnType<typeof analyseRanges> | undefined;
  let cfg = new Cfg(c.fn);
  for (const { header } of cfg.loops) {
    for (const array of scratchOf(c, cfg, cfg.loopHeadedBy(header)!)) {
      analysed ??= analyseRanges(c);
      if (!privatise(c, analysed.cfg, analysed.cfg.loopHeadedBy(header)!, array, analysed.ranges)) continue;
      [cfg, analysed] = [new Cfg(c.fn), undefined];
    }
  }
}

/** The arrays that look like scratch space: an iteration stores where the one before did, and may do so first. */
function scratchOf(c: Compilation, cfg: Cfg, loop: Loop): ArrayRef[] {
  const still = sharedAccesses(loop).filter(
    (accesses) =>
      accesses.some(({ op }) => op === 'load') &&
      standsStill(accesses.find(writesMemory)!, loop) &&
      !areAllUpdates(accesses),
  );
  const isScratch = (accesses: Access[]): boolean =>
    mayStoreFirst(cfg, loop, accesses) &&
    accesses.every(
      ({ array, block }) => array === accesses[0]!.array && !array.isKept && !array.rows && block !== loop.header,
    );
  const found = still.filter(isScratch);
  if (found.length === 0 || !asCounted(loop) || cfg.isRare(loop.header) || mayEndEarly(c, loop)) return [];
  // Time steps that work through a second buffer would still run in order.
  const { mark } = loop.header;
  return found.length < still.length && (!mark || mark.isInferred) ? [] : found.map(([first]) => first!.array);
}

/** A load may stand first in an inner loop whose first trip skips it, as in an insertion sort. */
function mayStoreFirst(cfg: Cfg, loop: Loop, [first, ...others]: Access[]): boolean {
  const inner = loop.children.find(({ blocks }) => blocks.has(first!.block));
  const isAlike = (each: Loop): boolean =>
    !!asCounted(each) && isInvariant(asCounted(each)!.limit, loop) && exitEdges(each).length === 1;
  const mayBeSkipped = (): boolean => !cfg.runsEveryTripThrough(first!.block, inner!, isAlike);
  return (
    first!.op === 'store' ||
    (others.some(({ op, block }) => op === 'store' && inner?.blocks.has(block)) && mayBeSkipped())
  );
}

function standsStill({ args }: Instr, loop: Loop): boolean {
  const sources = new Set([args[0]!]);
  for (const source of sources) {
    if (source.op === 'phi' && source.block === loop.header) return false;
    if (loop.blocks.has(source.block)) for (const arg of source.args) sources.add(arg);
  }
  return true;
}

function mayEndEarly(c: Compilation, loop: Loop): boolean {
  const leaves = instrsIn(loop.blocks).some(({ op }) => op === 'leave');
  return leaves || exitEdges(loop).length > 1 || [...loop.blocks].some((block) => throwsAt(c, block));
}

function privatise(c: Compilation, cfg: Cfg, loop: Loop, array: ArrayRef, ranges: Ranges): boolean {
  const { assumptions, inputs } = c.env;
  const { exprs } = assumptions;
  const accesses = instrsIn(loop.blocks).filter((instr): instr is Access => isMemory(instr) && instr.array === array);
  const stores = accesses.filter((access) => access.op === 'store');
  const stored = new StoredStretches(cfg, loop, stores, ranges, assumptions);
  const unproved = accesses.filter((access) => access.op === 'load' && !stored.covers(access));
  const stretches = unproved.length === 0 ? stored.ofEveryIteration() : undefined;

  const reach = accesses.map(({ args, block }) => ranges.at(args[0]!, block).high).reduce((a, b) => exprs.max(a, b));
  const size = exprs.min(array.length, exprs.plus(reach, 1));
  if (!(size.sample <= LIMITS.localArrayLength)) return false;
  if (!stretches && !mayKeepLastWrites(c, loop, array, size, unproved.length > 0)) return false;
  stored.rely();
  const room = size.op === 'const' ? size.sample : (inputs.answer([size], 'room', LEAST_ROOM) as number);
  const own = inputs.localArray(array.name, array.element, Math.max(Math.ceil(room), 1));
  startInEachTrip(c, loop, own);
  if (stretches) copyOutInLastTrip(c, loop, own, array, stretches);
  else keepLastWrites(c, loop, own, accesses, unproved);
  for (const access of accesses) Object.assign(access, { array: own, safeIn: undefined, reach: undefined });
  return true;
}

function startInEachTrip({ fn }: Compilation, loop: Loop, array: ArrayRef): void {
  const b = new Builder(fn, loop.header, loop.header.end.loc);
  const args = [fn.constant(elementType(array.element), 0)];
  atStart(b, asCounted(loop)!.body, () => b.append({ op: 'fill', type: 'void', array, args, isBare: true }));
}

function copyOutInLastTrip(c: Compilation, loop: Loop, own: ArrayRef, array: ArrayRef, stretches: Stretch[]): void {
  const { fn } = c;
  const { header } = loop;
  const { counter, limit } = asCounted(loop)!;
  const numberOf = (expr: SymExpr): Value => fn.bound('f64', expr);
  const [test, copies, latch] = [splitEdge(fn, loop.latch, header), fn.addBlock(), fn.addBlock()];
  latch.end = test.end;
  replacePred(header, test, latch);

  const b = new Builder(fn, test, header.end.loc);
  // The outlined loop runs in pieces.
  const end = limit.op === 'param' && limit.source === 'last' ? numberOf(limit.high) : limit;
  b.branch(b.op('lt', b.op('add', counter, b.f64(1)), end), latch, copies);
  b.block = copies;
  copies.rare = true;
  for (const stretch of stretches) {
    appendCountedLoop(b, numberOf(stretch.start), numberOf(stretch.end), (k) =>
      b.append({ op: 'store', type: 'void', array, args: [k, b.load(own, k)], inLastTripOf: header }),
    );
  }
  b.jump(latch);
}

const guessAbout = ({ name }: ArrayRef): string => `the scratch array ${name}`;

function mayKeepLastWrites(c: Compilation, loop: Loop, array: ArrayRef, size: SymExpr, isGuess: boolean): boolean {
  const { assumptions, setbacks } = c.env;
  const { exprs } = assumptions;
  const { count } = c.size;
  const all = instrsIn(c.fn.blocks).filter(isMemory);
  const isUsedOutside = all.some((each) => each.array.aliasClass === array.aliasClass && !loop.blocks.has(each.block));
  if (loop.header.mark !== c.root || array.local || isUsedOutside || (isGuess && setbacks.has(guessAbout(array))))
    return false;
  return (
    assumptions.atMost(exprs.constant(LEAST_ITERATIONS), count) &&
    assumptions.atMost(size, exprs.mul(count, exprs.constant(MAX_ELEMENTS_PER_ITERATION))) &&
    assumptions.atMost(count, exprs.constant(2 ** 31 - 2))
  );
}

function keepLastWrites(c: Compilation, loop: Loop, own: ArrayRef, accesses: Access[], unproved: Access[]): void {
  const { fn, env } = c;
  const { array, loc } = accesses[0]!;
  const lastWrites = env.inputs.localArray(array.name, 'i32', own.length.sample);
  own.isKept = lastWrites.isKept = true;
  c.keptScratch.push({ array, values: own, lastWrites });
  startInEachTrip(c, loop, lastWrites);
  const guess = { place: guessAbout(array), attempt: 0 };
  const message = `An iteration reads an element of '${array.name}' that an earlier one stored`;
  const fault = (env.faults.push({ kind: 'limit', loc, guess, rebuild: rebuild('constant', message) }) - 1) as FaultId;
  const { counter } = asCounted(loop)!;
  const [stores, checked] = [new Set<Instr>(accesses.filter(writesMemory)), new Set<Instr>(unproved)];
  rewrite(fn, (instr, b) => {
    // 0 stands for no iteration.
    const iteration = (): Value => b.op('toint32', b.op('add', counter, b.f64(1)));
    const index = instr.args[0]!;
    if (stores.has(instr)) b.store(lastWrites, index, iteration());
    if (checked.has(instr))
      b.append({ op: 'assert', type: 'void', fault, args: [b.op('eq', b.load(lastWrites, index), iteration())] });
    return undefined;
  });
}
