import { AffineForms } from '../analysis/affine.ts';
import { type Carried, findCarried } from '../analysis/carried.ts';
import { asCounted, type Cfg, exitEdges, isInvariant, type Loop } from '../analysis/cfg.ts';
import { Conflicts, type Pair } from '../analysis/conflicts.ts';
import type { Ranges } from '../analysis/ranges.ts';
import { areAllUpdates, loadsBehind, mayModify, modifies } from '../analysis/updates.ts';
import type { Compilation } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';
import { type Block, isPure, type Load, type Store } from '../ir/ir.ts';
import { ShownConflict } from '../refusal.ts';
import { addressTerm } from './aliases.ts';
import { findUpdates, type UpdateSite, useUpdates } from './shared-cells.ts';

type Access = Load | Store;

/**
 * Decides for each loop whether its iterations can touch the same memory.
 *
 *     a[i] = a[i - 1]       the text shows a conflict: refused
 *     a[i] = a[i + k]       it depends on `k`: decided at launch, and run in order if need be
 *     a[i] = a[(i + 1) % n] the same, as far as the ranges of the indices tell
 *     bins[v[i]] += 1       a shared cell: becomes an update, or runs in order if its rounding would show
 *     out[order[i]] = x     the user's to keep apart
 *
 * An ordinary inner loop that proves to have no conflict at all is marked, so that it may take the lanes.
 */
export function checkDependences(c: Compilation, cfg: Cfg, ranges: Ranges): void {
  const forms = new AffineForms(cfg, ranges);
  const updates: UpdateSite[] = [];
  for (const loop of cfg.loops) {
    const conflicts = (): Conflicts => new Conflicts(loop, forms, c.env.assumptions, (array) => addressTerm(c, array));
    if (loop.header.mark) updates.push(...checkParallel(c, cfg, loop, conflicts(), ranges));
    else if (couldTakeLanes(c, cfg, loop, ranges) && !conflicts().find(sharedAccesses(loop).flatMap(pairsOf))) {
      loop.header.mark = { kind: 'independent', loc: loop.header.end.loc };
    }
  }
  useUpdates(c.fn, updates);
}

/** The accesses to memory that the loop's iterations share and write, by alias class. */
export function sharedAccesses(loop: Loop): Access[][] {
  const instrs = instrsIn(loop.blocks);
  const own = new Set(instrs.flatMap((instr) => (instr.op === 'fill' ? [instr.array] : [])));
  const classes = new Map<number, Access[]>();
  for (const instr of instrs) {
    if ((instr.op !== 'load' && instr.op !== 'store') || own.has(instr.array)) continue;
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
  for (const accesses of sharedAccesses(loop)) {
    const affine = (pair: Pair): boolean => pair.every((access) => conflicts.isAffine(access));
    const readsNeighbour = (pair: Pair): boolean =>
      !c.checkRaces && pair[1].op === 'load' && pair.every(({ args }) => loadsBehind(args[0]!, loop).length === 0);
    const updating = new Set(
      accesses.filter((each) => each.op === 'store' && mayModify(cfg, loop, conflicts, each, accesses)),
    );
    const ours = (pair: Pair): boolean =>
      affine(pair) || pair[0].array !== pair[1].array || updating.has(pair[0]) || readsNeighbour(pair);
    const crowded = c.checkRaces
      ? undefined
      : accesses.find((each) => !conflicts.isAffine(each) && isCrowded(c, cfg, loop, each, ranges));
    const conflict = conflicts.find(pairsOf(accesses).filter(ours)) ?? (crowded && ([crowded, crowded] as Pair));
    if (!conflict) continue;
    const [store, other] = conflict;
    const { array, loc } = store;

    const sites = findUpdates(c, cfg, loop, accesses, ranges);
    if (sites) {
      updates.push(...sites);
      if (mark !== c.root) continue;
      c.sharedCells.set(array, sites[0]!.combine);
      c.remarks.push({
        kind: 'shared-cell',
        loc,
        message: `Iterations share cells of '${array.name}', so each thread updates a copy of its own, one lane at a time`,
      });
      continue;
    }
    const unconditional = conflict.every(({ block }) => isUnconditional(cfg, ranges, block, loop));
    const sharedCell = (store.args[0] === other.args[0] && modifies(store, accesses)) || areAllUpdates(accesses);
    // A helper's scratch array is not the caller's to move into the loop.
    const isScratch = !!loc.inlinedAt && !conflicts.movesWithLoop(store) && accesses.some(({ op }) => op === 'load');
    const isShown = affine(conflict) && conflicts.isEvident(conflict) && !c.env.inputs.hasTwoNames(array);
    if (unconditional && isShown && !sharedCell && !isScratch) {
      if (!conflicts.movesWithLoop(store)) {
        throw new ShownConflict(
          loc,
          `Every iteration of the parallel loop stores to the same element of '${array.name}'`,
          'Index it by the loop variable. If it is scratch space, declare it inside the loop: that costs no allocation.',
        );
      }
      const verb = other.op === 'load' ? 'reads' : 'also stores';
      throw new ShownConflict(
        loc,
        `One iteration of the parallel loop stores an element of '${array.name}' that another ${verb}`,
        'Store into a second array, or use an ordinary for loop if each step needs the one before.',
      );
    }
    mark.kind = 'ordered';
    const names =
      array === other.array ? `'${array.name}'` : `'${array.name}' and '${other.array.name}', which overlap`;
    c.remarks.push({
      kind: 'in-order',
      loc,
      message: `Two iterations may touch the same element of ${names}, so the loop runs in order`,
      advice: sharedCell
        ? 'Sums into an integer array, or any sums under a fast precision, run in parallel.'
        : 'Store into memory that no other iteration uses.',
    });
  }
  return updates;
}

/** Whether a store of changing values has fewer elements to go to than the launch has iterations, as in `a[i % 7] = v`. */
function isCrowded(c: Compilation, cfg: Cfg, loop: Loop, { op, args, block }: Access, ranges: Ranges): boolean {
  if (op !== 'store' || loop.header.mark !== c.root || isInvariant(args[1]!, loop)) return false;
  const { assumptions } = c.env;
  const { terms } = assumptions;
  const { low, high } = ranges.at(args[0]!, block);
  return (
    isUnconditional(cfg, ranges, block, loop) &&
    assumptions.atMost(terms.plus(terms.sub(high, low), 2), c.translation.count)
  );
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

/** An innermost counting loop with one way out, which carries nothing but reductions that may be regrouped. */
function couldTakeLanes(c: Compilation, cfg: Cfg, loop: Loop, ranges: Ranges): boolean {
  const counted = asCounted(loop);
  if (
    !counted ||
    loop.children.length > 0 ||
    exitEdges(loop).length > 1 ||
    !loop.header.instrs.every(isPure) ||
    c.checkRaces
  )
    return false;
  if (!ranges.at(counted.counter).whole) return false;
  const carried = findCarried(cfg, loop, ranges);
  return Array.isArray(carried) && carried.every((variable) => mayRegroup(c, variable, ranges));
}

function mayRegroup(c: Compilation, { phi, reduction, skips, selectsAt }: Carried, ranges: Ranges): boolean {
  if (reduction.kind !== 'fold' || !reduction.rounds) return !skips && !selectsAt;
  const range = ranges.at(phi);
  if (!range.whole) return c.env.precision !== 'exact';
  // A product that starts from 0 is small, though its parts are not.
  return reduction.combine === 'add' && ranges.fits(range, [-(2 ** 52), 2 ** 52]);
}
