import { Cfg } from '../analysis/cfg.ts';
import { orderBlocks, type Replacements, removePred, replaceUses, rewrite } from '../ir/edit.ts';
import { type Block, type Instr, type IrFunction, isMemory, type Value, writesMemory } from '../ir/ir.ts';
import { factsOf, isPureOp } from '../ir/ops.ts';
import { removeDeadCode } from './dead-code.ts';

/**
 * Folds constants and constant branches, applies the algebraic rules, and numbers values: an instruction that repeats
 * one that dominates it is dropped. That covers checks, and loads with no store to their memory in between.
 *
 *     check i, n;  a = load x[i];  check i, n;  b = load x[i];  c = a * b
 *     =>  check i, n;  a = load x[i];  c = a * a
 */
export function simplify(fn: IrFunction): void {
  do {
    removeTrivialPhis(fn);
    numberValues(fn);
  } while (foldBranches(fn));
  removeTrivialPhis(fn);
  removeDeadCode(fn);
}

function removeTrivialPhis(fn: IrFunction): void {
  const replacements: Replacements = new Map();
  const resolve = (value: Value): Value => (replacements.has(value) ? resolve(replacements.get(value)!) : value);
  for (let known = -1; known < replacements.size; ) {
    known = replacements.size;
    for (const block of fn.blocks) {
      block.phis = block.phis.filter((phi) => {
        const sources = new Set(phi.args.map(resolve));
        sources.delete(phi);
        if (sources.size === 1) replacements.set(phi, [...sources][0]!);
        return sources.size !== 1;
      });
    }
  }
  replaceUses(fn.blocks, replacements);
}

function numberValues(fn: IrFunction): void {
  const cfg = new Cfg(fn);
  const memory = new MemoryVersions(cfg);
  const seen = new Map<string, Instr[]>();
  rewrite(fn, (instr, b) => {
    const [first, second] = instr.args;
    if (instr.type !== 'void' && isPureOp(instr.op)) {
      const simpler = b.simplified(instr.op, instr.type, instr.args);
      if (simpler) return simpler;
    }
    if (instr.op === 'assert' && first === b.bool(true)) return 'remove';
    if (instr.op === 'check' && first?.op === 'const' && second?.op === 'const') {
      if (Number.isInteger(first.value) && first.value >= 0 && first.value < second.value) return 'remove';
    }
    if (writesMemory(instr) || instr.op === 'total') return undefined;
    const key = keyOf(instr, memory);
    const earlier = seen.get(key)?.findLast((other) => cfg.dominates(other.block, instr.block));
    if (earlier) return earlier.type === 'void' ? 'remove' : earlier;
    seen.set(key, [...(seen.get(key) ?? []), instr]);
    return undefined;
  });
}

function keyOf(instr: Instr, memory: MemoryVersions): string {
  const ids = (instr.op === 'assert' ? instr.args.slice(0, 1) : instr.args).map(({ id }) => id);
  if (isPureOp(instr.op) && factsOf(instr.op).commutes) ids.sort();
  const detail =
    instr.op === 'math' ? instr.fn : instr.op === 'load' ? `${instr.array.id} ${memory.before(instr)}` : instr.type;
  return `${instr.op} ${detail} ${ids}`;
}

/** Names the state of each alias class at each load. Two loads with one name read the same memory. */
class MemoryVersions {
  readonly #versions = new Map<Instr, number>();

  constructor(cfg: Cfg) {
    const atEnd = new Map<Block, Map<number, number>>();
    for (const block of cfg.fn.blocks) {
      const inputs = block.preds.flatMap((pred) => atEnd.get(pred) ?? []);
      const state = new Map(inputs[0]);
      for (const input of inputs) {
        for (const key of input.keys())
          if (inputs.some((other) => other.get(key) !== input.get(key))) state.set(key, block.id);
      }
      for (const { instrs } of cfg.loopHeadedBy(block)?.blocks ?? []) {
        for (const instr of instrs) if (writesMemory(instr)) state.set(instr.array.aliasClass, block.id);
      }
      for (const instr of block.instrs) {
        if (writesMemory(instr)) state.set(instr.array.aliasClass, instr.id);
        else if (isMemory(instr)) this.#versions.set(instr, state.get(instr.array.aliasClass) ?? -1);
      }
      atEnd.set(block, state);
    }
  }

  before(load: Instr): number {
    return this.#versions.get(load)!;
  }
}

function foldBranches(fn: IrFunction): boolean {
  let folded = false;
  for (const block of fn.blocks) {
    const { op, args, targets, loc } = block.end;
    const condition = args[0];
    if (op !== 'branch') continue;
    if (condition!.op === 'not') block.end = { op, args: [condition!.args[0]!], targets: targets.toReversed(), loc };
    if (condition!.op !== 'const') continue;
    const [taken, dropped] = condition!.value ? targets : targets.toReversed();
    removePred(dropped!, block);
    block.end = { op: 'jump', args: [], targets: [taken!], loc };
    folded = true;
  }
  if (folded) {
    orderBlocks(fn);
    for (const block of fn.blocks) if (block.preds.length < 2 || block.end.op !== 'branch') block.mark = undefined;
  }
  return folded;
}
