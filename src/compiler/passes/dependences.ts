import { AffineForms } from '../analysis/affine.ts';
import { type Carried, findCarried } from '../analysis/carried.ts';
import { asCounted, type Cfg, isInvariant, type Loop } from '../analysis/cfg.ts';
import { Conflicts, type Pair } from '../analysis/conflicts.ts';
import { DataFlow } from '../analysis/data-flow.ts';
import type { Ranges } from '../analysis/ranges.ts';
import { findTrueRecurrence } from '../analysis/recurrences.ts';
import { areAllUpdates, modifies } from '../analysis/updates.ts';
import { allowsSerialParts, type Compilation } from '../compilation.ts';
import { instrsIn, usesIn } from '../ir/edit.ts';
import { type Block, type Combine, isPure, type Load, type Phi, type Store } from '../ir/ir.ts';
import { ShownConflict } from '../refusal.ts';
import { addressExpr } from './aliases.ts';
import { findUpdates, type UpdateSite, useUpdates } from './array-reductions.ts';

type Access = Load | Store;

/** In `Tuning.skip`, it ignores the conflicts that are only suspected. That is wrong, and the fuzzer has to notice. */
const UNPROVED_CONFLICTS = 'unproved-conflicts';

/**
 * Decides for each loop whether its iterations can touch the same memory. What is not proved apart is a conflict.
 *
 *     a[i] = a[i - 1]       the text shows a recurrence: refused, unless the loop has other work too
 *     a[i] = a[i + 1]       a conflict, but no recurrence: in order
 *     a[i] = a[i + k]       it depends on `k`: decided at launch, and run in order if need be
 *     a[order[i]] = x       not proved apart, unless the ranges of the indices tell: run in order
 *     bins[v[i]] += 1       an array reduction: becomes an update, or runs in order if its rounding would show
 *     seen[v[i]] = 1        every store is the same and none is read, so their order cannot show
 *
 * An ordinary loop that proves to have no conflict at all is marked, so that it may take the lanes. One that has to run
 * in order may be distributed later, and notes for that which of its arrays are not the cause.
 */
export function checkDependences(c: Compilation, cfg: Cfg, ranges: Ranges): void {
  const forms = new AffineForms(cfg, ranges);
  const updates: UpdateSite[] = [];
  for (const loop of cfg.loops) {
    const conflicts = (): Conflicts => new Conflicts(loop, forms, c.env.assumptions, (array) => addressExpr(c, array));
    if (loop.header.mark) updates.push(...checkParallel(c, cfg, loop, conflicts(), ranges));
    else if (couldTakeLanes(c, cfg, loop, ranges)) checkOrdinary(c, cfg, loop, conflicts(), ranges);
  }
  useUpdates(c.fn, updates);
}

function checkOrdinary(c: Compilation, cfg: Cfg, loop: Loop, conflicts: Conflicts, ranges: Ranges): void {
  const { header } = loop;
  const carried = findCarried(cfg, loop, ranges);
  const onlyReduces = Array.isArray(carried) && carried.every((variable) => mayRegroup(c, variable, ranges));
  // Each answer costs a guard, and distribution can tell the usual indices of an innermost loop apart by itself.
  if (!onlyReduces && loop.children.length === 0) return;
  const classes = sharedAccesses(loop);
  const apart = classes.filter((accesses) => !conflicts.find(pairsOf(accesses)));
  header.apart = new Set(apart.map(([access]) => access!.array.aliasClass));
  if (onlyReduces && apart.length === classes.length) header.mark = { kind: 'independent', loc: header.end.loc };
}

/** The accesses to memory that the loop's iterations share and write, by alias class. */
export function sharedAccesses(loop: Loop): Access[][] {
  const instrs = instrsIn(loop.blocks);
  const own = new Set(instrs.flatMap((instr) => (instr.op === 'fill' ? [instr.array] : [])));
  const classes = new Map<number, Access[]>();
  for (const instr of instrs) {
    if ((instr.op !== 'load' && instr.op !== 'store') || own.has(instr.array)) continue;
    if (instr.op === 'store' && instr.inLastTripOf === loop.header) continue;
    classes.set(instr.array.aliasClass, [...(classes.get(instr.array.aliasClass) ?? []), instr]);
  }
  return [...classes.values()].filter((accesses) => accesses.some(({ op }) => op === 'store'));
}

function pairsOf(accesses: readonly Access[]): Pair[] {
  return accesses.flatMap((store, k) =>
    store.op === 'store'
      ? accesses.filter((other, j) => other.op === 'load' || j >= k).map((other): Pair => [store, other])
      : [],
  );
}

function checkParallel(c: Compilation, cfg: Cfg, loop: Loop, conflicts: Conflicts, ranges: Ranges): UpdateSite[] {
  const mark = loop.header.mark!;
  const updates: UpdateSite[] = [];
  const apart = new Set<number>();
  const shown = new Map<Store, ShownConflict>();
  loop.header.apart = apart;
  for (const accesses of sharedAccesses(loop)) {
    if (!c.checkRaces && storeOneValue(accesses, loop)) continue;
    const pairs = pairsOf(accesses);
    const isAffine = (pair: Pair): boolean => pair.every((access) => conflicts.isAffine(access));
    const decided = conflicts.find(pairs.filter(isAffine));
    const conflict = decided ?? conflicts.find(pairs.filter((pair) => !isAffine(pair)));
    if (!conflict) {
      apart.add(accesses[0]!.array.aliasClass);
      continue;
    }
    const [store, other] = conflict;

    const sites = findUpdates(c, cfg, loop, accesses, ranges);
    if (sites) {
      updates.push(...sites);
      if (mark === c.root) addArrayReduction(c, store, sites[0]!.combine);
      continue;
    }
    const isUpdate = (store.args[0] === other.args[0] && modifies(store, accesses)) || areAllUpdates(accesses);
    if (!decided && !isUpdate && c.tuning.skip?.includes(UNPROVED_CONFLICTS)) continue;
    // Behind a `throw`, the ranges of the iterations that get past it may hide what the text says.
    const isSure = (): boolean =>
      conflict.every(({ block }) => isUnconditional(cfg, ranges, block, loop)) &&
      (conflicts.movesWithLoop(store) || !followsVariable(cfg, loop, store));
    const refusal =
      decided && !isUpdate && !mark.isInferred && isSure() && showConflict(c, conflicts, conflict, accesses);
    if (refusal && !(conflicts.movesWithLoop(store) && allowsSerialParts(c, mark))) throw refusal;
    if (refusal) shown.set(store, refusal);
    const suspected = !decided && !isUpdate && store.array === other.array;
    if (suspected) mark.suspects = [...(mark.suspects ?? []), store.array];
    mark.kind = 'ordered';
    const names =
      store.array === other.array
        ? `'${store.array.name}'`
        : `'${store.array.name}' and '${other.array.name}', which overlap`;
    c.remarks.push({
      kind: 'in-order',
      loop: loop.header.id,
      loc: store.loc,
      message: `Two iterations may touch the same element of ${names}, so the loop runs in order`,
      advice: isUpdate
        ? 'Sums into an integer array, or any sums under a fast precision, run in parallel.'
        : suspected
          ? 'Store at an index that follows the loop variable, and read from another array. The option checkRaces tells whether two iterations do meet.'
          : 'Store into memory that no other iteration uses.',
    });
  }
  const recurrence = shown.size > 0 && findTrueRecurrence(cfg, loop, ranges, [...shown.keys()]);
  if (recurrence) throw shown.get(recurrence);
  return updates;
}

function storeOneValue(accesses: readonly Access[], loop: Loop): boolean {
  const { array, args } = accesses[0]!;
  const isAlike = (each: Access): boolean => each.op === 'store' && each.array === array && each.args[1] === args[1];
  return accesses.every(isAlike) && isInvariant(args[1]!, loop);
}

function addArrayReduction(c: Compilation, { array, loc }: Store, combine: Combine): void {
  c.arrayReductions.set(array, combine);
  c.remarks.push({
    kind: 'shared-cell',
    loc,
    message: `Iterations share cells of '${array.name}', so each thread updates a copy of its own`,
  });
}

function showConflict(
  c: Compilation,
  conflicts: Conflicts,
  conflict: Pair,
  accesses: readonly Access[],
): ShownConflict | undefined {
  const [store, other] = conflict;
  const { array, loc } = store;
  const moves = conflicts.movesWithLoop(store);
  // A helper's scratch array is not the caller's to move into the loop, and the caller's may be private in other launches.
  const isScratch =
    (!!loc.inlinedAt || accesses[0]!.op === 'store') && !moves && accesses.some(({ op }) => op === 'load');
  if (isScratch || array.isKept || !conflicts.isEvident(conflict) || c.env.inputs.hasTwoNames(array)) return undefined;
  if (!moves) {
    return new ShownConflict(
      loc,
      `Every iteration of the parallel loop stores to the same element of '${array.name}'`,
      'Index it by the loop variable. If it is scratch space, declare it inside the loop: that costs no allocation.',
    );
  }
  return new ShownConflict(
    loc,
    `One iteration of the parallel loop stores an element of '${array.name}' that another ${other.op === 'load' ? 'reads' : 'also stores'}`,
    'Store into a second array, keep a running total of integers in a variable, or use an ordinary for loop if each step needs the one before.',
  );
}

/** Whether the index is computed from the loop's counter, or from a cursor. */
function followsVariable(cfg: Cfg, loop: Loop, { args }: Store): boolean {
  return new DataFlow(cfg, loop).reach(loop.header.phis, () => true).has(args[0]!);
}

/** Whether nothing but the tests of inner loops stands between an iteration of `loop` and `block`. */
function isUnconditional(cfg: Cfg, ranges: Ranges, block: Block, loop: Loop): boolean {
  return cfg.runsEveryTripThrough(block, loop, (inner) => !neverRuns(inner, ranges));
}

/**
 * Whether the loop is empty in this launch. Its counter, or a width of 0, may then have dropped out of an index.
 * The answer needs no guard, since it only chooses between a refusal and running in order.
 */
function neverRuns(loop: Loop, ranges: Ranges): boolean {
  const counted = asCounted(loop);
  return !!counted && ranges.at(counted.limit).high.sample <= ranges.at(counted.init).low.sample;
}

/** A loop that counts in whole numbers. */
function couldTakeLanes(c: Compilation, cfg: Cfg, loop: Loop, ranges: Ranges): boolean {
  const counted = asCounted(loop);
  if (!counted || c.checkRaces || !loop.header.instrs.every(isPure)) return false;
  return ranges.at(counted.counter).whole && !endsWithPartOfTrip(cfg, loop, counted.counter);
}

/**
 * Whether code behind the loop reads what its header computes from a carried variable, as in
 * `for (;;) { s += k; if (k >= n) break; k++ }`. Only the phis get their true values when the parts of a loop are joined.
 */
function endsWithPartOfTrip(cfg: Cfg, loop: Loop, counter: Phi): boolean {
  const { header, blocks } = loop;
  if (header.instrs.length === 1) return false;
  const carried = header.phis.filter((phi) => phi !== counter);
  const computed = new DataFlow(cfg, loop).reach(carried, ({ block }) => block === header);
  const later = usesIn(cfg.fn.blocks.filter((block) => !blocks.has(block)));
  return [...computed].some((value) => value.op !== 'phi' && later.has(value));
}

/** Whether an ordinary loop may work on parts of the variable side by side. */
export function mayRegroup(c: Compilation, { phi, reduction, skips, selectsAt }: Carried, ranges: Ranges): boolean {
  if (reduction.kind !== 'fold' || !reduction.rounds) return !skips && !selectsAt;
  const range = ranges.at(phi);
  if (!range.whole) return c.env.precision !== 'exact';
  // A product that starts from 0 is small, though its parts are not.
  return reduction.combine === 'add' && ranges.fits(range, [-(2 ** 52), 2 ** 52]);
}
