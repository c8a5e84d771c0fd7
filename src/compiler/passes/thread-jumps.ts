import { Cfg } from '../analysis/cfg.ts';
import { Uniformity } from '../analysis/uniformity.ts';
import type { Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { incoming, removePred } from '../ir/edit.ts';
import { type Block, constantOf, type IrFunction, type Value } from '../ir/ir.ts';
import { mergeDefinitions } from '../ir/ssa-repair.ts';
import { simplify } from './simplify.ts';
import { simplifyCfg } from './simplify-cfg.ts';

const MAX_COPIED_INSTRUCTIONS = 24;
const MAX_THREADINGS = 32;

type Context = Pick<Compilation, 'fn' | 'facts' | 'tuning' | 'widenings'>;

/**
 * Where a predecessor already decides a block's branch, gives it a copy of the block that goes straight on.
 *
 *     if (c) A;  B;  if (c) C;   =>   if (c) { A; B; C } else B
 *
 * That saves a test, unless lanes disagree about `c`: then both copies of B run. So this pass comes late, takes a fresh
 * look at uniformity before each step, and under a divergent branch threads only through a block with nothing to copy.
 * Each step removes an edge into a merge or settles a branch, and the steps are counted.
 */
export function threadJumps(c: Context): void {
  if (c.tuning.threading === 'never') return;
  let steps = 0;
  while (steps < MAX_THREADINGS && threadOne(c)) steps++;
  if (steps === 0) return;
  simplify(c.fn);
  simplifyCfg(c.fn);
}

function threadOne(c: Context): boolean {
  const cfg = new Cfg(c.fn);
  const wary = c.tuning.threading !== 'always' && c.facts.branchesDiverge;
  let all: Uniformity[] | undefined;
  for (const block of c.fn.blocks) {
    const { preds, instrs, end } = block;
    if (end.op !== 'branch' || end.args[0]!.op === 'const' || cfg.loopHeadedBy(block)) continue;
    const pred = preds.find((each) => decidedTarget(cfg, block, each));
    if (!pred) continue;
    const target = decidedTarget(cfg, block, pred)!;
    if (preds.length === 1) {
      end.args = [c.fn.constant('bool', +(target === end.targets[0]))];
      return true;
    }
    if (instrs.length > MAX_COPIED_INSTRUCTIONS || instrs.some(({ op }) => op === 'fill')) continue;
    if (wary && instrs.length > 0) {
      all ??= uniformities(c, cfg);
      if (all.some((shapes) => shapes.isJoin(block))) continue;
    }
    thread(c.fn, pred, block, target);
    return true;
  }
  return false;
}

export function uniformities(c: Pick<Compilation, 'widenings'>, cfg: Cfg): Uniformity[] {
  return cfg.loops.filter(({ header }) => c.widenings.has(header)).map((loop) => new Uniformity(cfg, loop));
}

/** Where `block` must go when it is entered from `pred`. */
function decidedTarget(cfg: Cfg, block: Block, pred: Block): Block | undefined {
  const { args, targets } = block.end;
  const own = args[0]!;
  const condition = own.op === 'phi' && own.block === block ? incoming(own, pred) : own;
  let truth = constantOf(condition);
  for (
    let [from, to]: (Block | undefined)[] = [pred, block];
    from && truth === undefined;
    [from, to] = [cfg.idom(from), from]
  ) {
    const direct = to === block || to!.preds.length === 1;
    if (direct && from.end.op === 'branch' && from.end.args[0] === condition) truth = +(from.end.targets[0] === to);
  }
  const target = truth === undefined ? undefined : targets[truth ? 0 : 1];
  return target && cfg.loopOf(pred) === cfg.loopOf(block) && !cfg.loopHeadedBy(target) ? target : undefined;
}

function thread(fn: IrFunction, pred: Block, block: Block, target: Block): void {
  const copy = fn.addBlock();
  const b = new Builder(fn, copy);
  const copies = new Map<Value, Value>(block.phis.map((phi) => [phi, incoming(phi, pred)]));
  for (const instr of block.instrs) {
    b.loc = instr.loc;
    const clone = b.clone(
      instr,
      instr.args.map((arg) => copies.get(arg) ?? arg),
    );
    if (instr.type !== 'void') copies.set(instr, clone as Value);
  }
  for (const phi of target.phis) phi.args.push(incoming(phi, block));
  b.jump(target);
  removePred(block, pred);
  pred.end.targets[pred.end.targets.indexOf(block)] = copy;
  copy.preds.push(pred);
  for (const [original, clone] of copies) mergeDefinitions(fn, original, copy, clone);
}
