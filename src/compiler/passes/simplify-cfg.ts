import { Cfg } from '../analysis/cfg.ts';
import { costOf } from '../analysis/costs.ts';
import { Builder } from '../ir/builder.ts';
import {
  incoming,
  moveInstr,
  moveTerminator,
  type Replacements,
  removePred,
  replacePred,
  replaceUses,
  setIncoming,
} from '../ir/edit.ts';
import { type Block, type Instr, type IrFunction, isPure, type Value } from '../ir/ir.ts';

/** The most work that may run on a path that did not ask for it, to save a branch. */
const MAX_SPECULATED_COST = 10;

/**
 * Brings the graph to its canonical form: chains of blocks become one block, and a branch around a few pure
 * instructions becomes selects. It copies nothing, so it needs to know nothing about divergence.
 *
 *     if (c) t = a + 1; else t = b;   =>   t = c ? a + 1 : b
 *     if (c) { if (a < b) X; }        =>   if (c & (a < b)) X
 *
 * Every step removes a block, so it ends.
 */
export function simplifyCfg(fn: IrFunction): void {
  const cfg = new Cfg(fn);
  const headers = new Set(cfg.loops.map(({ header }) => header));
  const replacements: Replacements = new Map();
  const removed = new Set(fn.blocks.filter((block) => bypass(block, headers)));
  for (const block of fn.blocks.toReversed()) {
    while (!removed.has(block)) {
      const gone =
        absorbSuccessor(block, headers, replacements) ??
        flattenBranch(cfg, block, headers) ??
        joinTests(cfg, block, headers);
      if (!gone) break;
      for (const each of gone) removed.add(each);
    }
  }
  fn.blocks = fn.blocks.filter((block) => !removed.has(block));
  replaceUses(fn.blocks, replacements);
}

/** Sends the jumps into an empty merge straight on to the next. */
function bypass(block: Block, headers: ReadonlySet<Block>): boolean {
  const { preds, phis, instrs, end } = block;
  const next = end.targets[0]!;
  const isEmpty = preds.length > 1 && phis.length + instrs.length === 0 && end.op === 'jump';
  if (!isEmpty || headers.has(block) || headers.has(next) || next.preds.length === 1) return false;
  if (preds.some((pred) => pred.end.op !== 'jump')) return false;
  for (const pred of preds) {
    for (const phi of next.phis) phi.args.push(incoming(phi, block));
    next.preds.push(pred);
    pred.end.targets = [next];
  }
  removePred(next, block);
  return true;
}

function absorbSuccessor(block: Block, headers: ReadonlySet<Block>, replacements: Replacements): Block[] | undefined {
  const [next] = block.end.targets;
  if (block.end.op !== 'jump' || next!.preds.length > 1 || headers.has(next!)) return undefined;
  for (const phi of next!.phis) replacements.set(phi, phi.args[0]!);
  for (const instr of next!.instrs) moveInstr(instr, block);
  moveTerminator(next!, block);
  return [next!];
}

function flattenBranch(cfg: Cfg, block: Block, headers: ReadonlySet<Block>): Block[] | undefined {
  const { op, args, targets, loc } = block.end;
  if (op !== 'branch' || block.mark) return undefined;
  const isArm = (arm: Block): boolean =>
    arm.preds.length === 1 && arm.phis.length === 0 && arm.end.op === 'jump' && maySpeculate(cfg, arm);
  const [yes, no] = targets.map((target) =>
    isArm(target) ? { from: target, to: target.end.targets[0]! } : { from: block, to: target },
  );
  const join = yes!.to;
  if (join !== no!.to || headers.has(join)) return undefined;
  const arms = [yes!.from, no!.from].filter((arm) => arm !== block);
  const instrs = arms.flatMap((arm) => arm.instrs);
  if (costOfAll(instrs) > MAX_SPECULATED_COST) return undefined;

  for (const instr of instrs) moveInstr(instr, block);
  const b = new Builder(cfg.fn, block, loc);
  for (const phi of join.phis) {
    phi.args[join.preds.indexOf(yes!.from)] = b.op(
      'select',
      args[0]!,
      incoming(phi, yes!.from),
      incoming(phi, no!.from),
    );
  }
  removePred(join, no!.from);
  replacePred(join, yes!.from, block);
  block.end = { op: 'jump', args: [], targets: [join], loc };
  return arms;
}

/** Makes one branch of the two that `&&` or `||` leaves, where the second test is cheap and pure. */
function joinTests(cfg: Cfg, block: Block, headers: ReadonlySet<Block>): Block[] | undefined {
  const { op, args, targets, loc } = block.end;
  if (op !== 'branch' || headers.has(block)) return undefined;
  for (const [k, second] of targets.entries()) {
    const isTest = second.preds.length === 1 && second.phis.length === 0 && second.end.op === 'branch';
    if (!isTest || !maySpeculate(cfg, second) || costOfAll(second.instrs) > MAX_SPECULATED_COST) continue;
    const early = routeOf(block, targets[1 - k]!);
    const routes = second.end.targets.map((target) => routeOf(second, target));
    const same = routes.findIndex(({ to }) => to === early.to);
    if (same < 0 || routes[0]!.to === routes[1]!.to || headers.has(early.to)) continue;

    const [late, join] = [routes[same]!, early.to];
    for (const instr of second.instrs) moveInstr(instr, block);
    const b = new Builder(cfg.fn, block, loc);
    const holds = (test: Value, truth: boolean): Value => (truth ? test : b.op('not', test));
    const goesOn = holds(args[0]!, k === 0);
    for (const phi of join.phis) {
      setIncoming(phi, late.from, b.op('select', goesOn, incoming(phi, late.from), incoming(phi, early.from)));
    }
    const passes = b.op('and', goesOn, holds(second.end.args[0]!, same === 1));
    removePred(join, early.from);
    moveTerminator(second, block);
    block.end = { op, args: [passes], targets: [block.end.targets[1 - same]!, block.end.targets[same]!], loc };
    return [second, ...early.through];
  }
  return undefined;
}

/** Where an edge leads, past the empty blocks that only it enters. */
function routeOf(source: Block, target: Block): { through: Block[]; from: Block; to: Block } {
  const through: Block[] = [];
  let to = target;
  while (to.preds.length === 1 && to.phis.length + to.instrs.length === 0 && to.end.op === 'jump') {
    through.push(to);
    to = to.end.targets[0]!;
  }
  return { through, from: through.at(-1) ?? source, to };
}

/** A load may have left the loop in which it is safe, if that loop's back edge has been folded away. */
function maySpeculate(cfg: Cfg, block: Block): boolean {
  const header = cfg.loopOf(block)?.header;
  return block.instrs.every((instr) => isPure(instr) || (instr.op === 'load' && !!header && instr.safeIn === header));
}

function costOfAll(instrs: readonly Instr[]): number {
  return instrs.reduce((sum, instr) => sum + costOf(instr), 0);
}
