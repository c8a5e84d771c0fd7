import { Cfg } from '../analysis/cfg.ts';
import { costOf } from '../analysis/costs.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import type { Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { incoming, moveInstr, removePred, replacePred } from '../ir/edit.ts';
import { type Block, type Instr, type IrFunction, isMemory, type Value } from '../ir/ir.ts';
import { uniformities } from './thread-jumps.ts';

const MAX_ARM_INSTRUCTIONS = 200;
/** Each run of instructions that stay apart needs a branch of its own. */
const SPLIT_COST = 1;

type Pair = readonly [Instr, Instr];

/**
 * The undo of jump threading. Both sides of a divergent branch run, so what they have in common is done once, on
 * selected operands.
 *
 *     if (c) out[i] = sqrt(a) * k; else out[i] = sqrt(b) * k;   =>   out[i] = sqrt(c ? a : b) * k
 *
 * The two sides are aligned as by `diff`, which keeps the order of effects on each. What is left over stays under the
 * condition. The result has fewer instructions, so nothing is merged twice.
 */
export function mergeDivergentBranches(c: Pick<Compilation, 'fn' | 'facts' | 'widenings'>): void {
  if (!c.facts.branchesDiverge) return;
  for (const shapes of uniformities(c, new Cfg(c.fn))) {
    for (const block of shapes.region.blocks) {
      const [yes, no] = block.end.targets;
      if (!shapes.branchDiverges(block) || !isArm(yes!) || !isArm(no!) || yes!.end.targets[0] !== no!.end.targets[0])
        continue;
      const pairs = align(yes!.instrs, no!.instrs, shapes);
      if (gainOf(pairs, yes!, no!) > 0) merge(c.fn, block, pairs);
    }
  }
}

function isArm({ preds, phis, instrs, end }: Block): boolean {
  return preds.length === 1 && phis.length === 0 && end.op === 'jump' && instrs.length <= MAX_ARM_INSTRUCTIONS;
}

/** Whether one instruction can do the work of both, without a vector load turning into a gather. */
function alike(a: Instr, b: Instr, shapes: Uniformity): boolean {
  if (
    a.op !== b.op ||
    a.type !== b.type ||
    a.args.length !== b.args.length ||
    a.args.some(({ type }, k) => type !== b.args[k]!.type)
  )
    return false;
  const details = (instr: Instr): unknown[] => ['array', 'combine', 'fault', 'fn'].map((key) => instr[key as never]);
  if (details(a).some((detail, k) => detail !== details(b)[k]) || a.op === 'fill' || a.op === 'total') return false;
  const place = isMemory(a) ? 0 : /^(quot|rem|sh|sar)/.test(a.op) ? 1 : -1;
  if (place >= 0 && !equivalent(a.args[place]!, b.args[place]!))
    return isMemory(a) && [a, b].every(({ args }) => shapes.shape(args[0]!) === 'varying');
  return a.type === 'void' || shapes.shape(a) === 'varying' || equivalent(a, b as Value);
}

function equivalent(a: Value, b: Value, depth = 4): boolean {
  if (a === b) return true;
  if (
    depth === 0 ||
    a.op !== b.op ||
    a.type !== b.type ||
    a.args.length === 0 ||
    ['phi', 'load', 'math'].includes(a.op)
  )
    return false;
  return a.args.every((arg, k) => equivalent(arg, b.args[k]!, depth - 1));
}

/** The costliest common subsequence. */
function align(left: readonly Instr[], right: readonly Instr[], shapes: Uniformity): Pair[] {
  const worth = (a: Instr, b: Instr): number =>
    alike(a, b, shapes) ? costOf(a) + a.args.filter((arg, k) => arg === b.args[k]).length / 4 : 0;
  const best = Array.from({ length: left.length + 1 }, () => new Float64Array(right.length + 1));
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      best[i]![j] = Math.max(best[i + 1]![j]!, best[i]![j + 1]!, best[i + 1]![j + 1]! + worth(left[i]!, right[j]!));
    }
  }
  const pairs: Pair[] = [];
  for (let i = 0, j = 0; i < left.length && j < right.length; ) {
    if (best[i]![j] === best[i + 1]![j]) i++;
    else if (best[i]![j] === best[i]![j + 1]) j++;
    else pairs.push([left[i++]!, right[j++]!]);
  }
  return pairs;
}

function gainOf(pairs: readonly Pair[], yes: Block, no: Block): number {
  const partners = new Map<Instr | Value, Instr | Value>(pairs);
  const selects = pairs.flatMap(([a, b]) =>
    a.args.filter((arg, k) => arg !== b.args[k] && partners.get(arg) !== b.args[k]),
  );
  const matched = new Set(pairs.flat());
  const splits = [yes, no].flatMap(({ instrs }) =>
    instrs.filter((instr, k) => !matched.has(instr) && matched.has(instrs[k + 1]!)),
  );
  return pairs.reduce((sum, [a]) => sum + costOf(a), 0) - selects.length - splits.length * SPLIT_COST;
}

/** What was known about one side's index holds for the selected one only if it was known of the other's too. */
function keepSharedFacts(merged: Instr, other: Instr): void {
  if (isMemory(merged) && isMemory(other) && merged.reach !== other.reach) merged.reach = undefined;
  if (merged.op === 'load' && other.op === 'load' && merged.safeIn !== other.safeIn) merged.safeIn = undefined;
}

function merge(fn: IrFunction, block: Block, pairs: readonly Pair[]): void {
  const { args, targets, loc } = block.end;
  const [condition, arms] = [args[0]!, targets as [Block, Block]];
  const join = arms[0].end.targets[0]!;
  const b = new Builder(fn, block, loc);
  const moved = new Map<Value, Value>();
  const now = (value: Value): Value => moved.get(value) ?? value;
  const either = (x: Value, y: Value): Value => b.op('select', condition, now(x), now(y));
  const left = arms.map(({ instrs }) => [...instrs]);

  /** Runs each side's instructions up to the given ones under the condition. */
  function keepApart(until?: Pair): void {
    const runs = left.map((instrs, side) =>
      instrs.splice(0, until ? instrs.indexOf(until[side]!) + 1 : instrs.length).slice(0, until ? -1 : undefined),
    );
    if (runs.every((run) => run.length === 0)) return;
    const [sides, after] = [[fn.addBlock(), fn.addBlock()], fn.addBlock()];
    b.branch(condition, sides[0]!, sides[1]!);
    runs.forEach((run, side) => {
      b.block = sides[side]!;
      // On the other side's lanes, these no longer have the values that made a load safe.
      const altered = new Set<Instr | Value>();
      for (const instr of run) {
        if (instr.args.some((arg) => moved.has(arg) || altered.has(arg))) altered.add(instr);
        if (instr.op === 'load' && altered.has(instr)) instr.safeIn = undefined;
        instr.args = instr.args.map(now);
        moveInstr(instr, b.block);
      }
      b.jump(after);
      for (const instr of run) {
        if (instr.type === 'void') continue;
        const unused = fn.constant(instr.type, 0);
        moved.set(instr, fn.addPhi(after, instr.type, side === 0 ? [instr, unused] : [unused, instr], instr.loc));
      }
    });
    b.block = after;
  }

  for (const pair of pairs) {
    keepApart(pair);
    const [first, second] = pair;
    b.loc = first.loc;
    const merged = b.clone(
      first,
      first.args.map((arg, k) => either(arg, second.args[k]!)),
    );
    keepSharedFacts(merged, second);
    if (merged.type !== 'void') for (const instr of pair) moved.set(instr as Value, merged);
  }
  keepApart();
  for (const phi of join.phis)
    phi.args[join.preds.indexOf(arms[0])] = either(incoming(phi, arms[0]), incoming(phi, arms[1]));
  removePred(join, arms[1]);
  replacePred(join, arms[0], b.block);
  b.block.end = { op: 'jump', args: [], targets: [join], loc };
}
