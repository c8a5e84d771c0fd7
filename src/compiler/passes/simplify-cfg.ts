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
} from '../ir/edit.ts';
import { type Block, type IrFunction, isPure } from '../ir/ir.ts';

/** The most work that may run on a path that did not ask for it, to save a branch. */
const MAX_SPECULATED_COST = 10;

/**
 * Brings the graph to its canonical form: chains of blocks become one block, and a branch around a few pure
 * instructions becomes selects. It copies nothing, so it needs to know nothing about divergence.
 *
 *     if (c) t = a + 1; else t = b;   =>   t = c ? a + 1 : b
 *
 * Every step removes a block, so it ends.
 */
export function simplifyCfg(fn: IrFunction): void {
  const cfg = new Cfg(fn);
  const headers = new Set(cfg.loops.map(({ header }) => header));
  const replacements: Replacements = new Map();
  const removed = new Set<Block>();
  for (const block of fn.blocks.toReversed()) {
    while (!removed.has(block)) {
      const gone = absorbSuccessor(block, headers, replacements) ?? flattenBranch(fn, block, headers);
      if (!gone) break;
      for (const each of gone) removed.add(each);
    }
  }
  fn.blocks = fn.blocks.filter((block) => !removed.has(block));
  replaceUses(fn.blocks, replacements);
}

function absorbSuccessor(block: Block, headers: ReadonlySet<Block>, replacements: Replacements): Block[] | undefined {
  const [next] = block.end.targets;
  if (block.end.op !== 'jump' || next!.preds.length > 1 || headers.has(next!)) return undefined;
  for (const phi of next!.phis) replacements.set(phi, phi.args[0]!);
  for (const instr of next!.instrs) moveInstr(instr, block);
  moveTerminator(next!, block);
  return [next!];
}

function flattenBranch(fn: IrFunction, block: Block, headers: ReadonlySet<Block>): Block[] | undefined {
  const { op, args, targets, loc } = block.end;
  if (op !== 'branch' || block.mark) return undefined;
  const isArm = (arm: Block): boolean =>
    arm.preds.length === 1 && arm.phis.length === 0 && arm.end.op === 'jump' && arm.instrs.every(isPure);
  const [yes, no] = targets.map((target) =>
    isArm(target) ? { from: target, to: target.end.targets[0]! } : { from: block, to: target },
  );
  const join = yes!.to;
  if (join !== no!.to || headers.has(join)) return undefined;
  const arms = [yes!.from, no!.from].filter((arm) => arm !== block);
  const instrs = arms.flatMap((arm) => arm.instrs);
  if (instrs.reduce((sum, instr) => sum + costOf(instr), 0) > MAX_SPECULATED_COST) return undefined;

  for (const instr of instrs) moveInstr(instr, block);
  const b = new Builder(fn, block, loc);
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
