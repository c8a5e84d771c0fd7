import { Cfg, isInvariant, type Loop } from '../../analysis/cfg.ts';
import { Reals } from '../../analysis/reals.ts';
import type { Compilation } from '../../compilation.ts';
import { Builder } from '../../ir/builder.ts';
import { instrsIn, rewrite, splitEdge, usesIn } from '../../ir/edit.ts';
import {
  ELEMENT_BYTES,
  elementType,
  type Instr,
  isMemory,
  isPure,
  type MemoryInstr,
  type Update,
  type Value,
  writesMemory,
} from '../../ir/ir.ts';
import { identityOf } from '../../ir/ops.ts';
import { simplifyCfg } from '../simplify-cfg.ts';
import { asRaggedLevel, classesWrittenIn, isNeverEmpty, type Level } from './levels.ts';
import { Copy } from './restructure.ts';

/**
 * Scalar promotion: keeps an element that every trip of an inner loop changes in a variable.
 *
 *     c[p] = 0; for (k…) c[p] += x;      =>      s = 0; for (k…) s += x; c[p] = s;
 *
 * The load and the store then stand in the loop around, which may be next. Each round moves them out, so it ends.
 */
export function promoteCells(c: Compilation): void {
  for (let cfg = new Cfg(c.fn); cfg.loops.toReversed().some((loop) => promoteIn(c, cfg, loop)); cfg = new Cfg(c.fn))
    simplifyCfg(c.fn);
}

function promoteIn(c: Compilation, cfg: Cfg, loop: Loop): boolean {
  if (!loop.parent || loop.header.mark) return false;
  const isPlain = ({ block }: Instr): boolean => cfg.loopOf(block) === loop && cfg.runsEveryTrip(block, loop);
  const cell = cellsOf(loop).find((accesses) => accesses?.every(isPlain) && isInvariant(accesses[0]!.args[0]!, loop));
  const level = cell && asRaggedLevel(c, loop);
  if (!level || !isNeverEmpty(c, level)) return false;
  promote(c, level, cell);
  return true;
}

/** For each alias class that the loop writes: its accesses, if all have one index, and a variable can stand for the element. */
export function cellsOf(loop: Loop): (MemoryInstr[] | undefined)[] {
  const all = instrsIn(loop.blocks).filter(isMemory);
  return [...classesWrittenIn(loop)].map((aliasClass) => {
    const accesses = all.filter(({ array }) => array.aliasClass === aliasClass);
    const { array, args } = accesses[0]!;
    const isSame = (access: MemoryInstr): boolean => access.array === array && access.args[0] === args[0];
    return !array.local && ELEMENT_BYTES[array.element] >= 4 && accesses.every(isSame) ? accesses : undefined;
  });
}

/** An update is one instruction, so nothing has fused it with a product yet. */
function updated({ fn, env, facts }: Compilation, b: Builder, { combine, args }: Update, value: Value): Value {
  const operand = args[1]!;
  const mayFuse =
    combine === 'add' && operand.op === 'mul' && !operand.loc.inLibrary && facts.fma && env.precision !== 'exact';
  return mayFuse && new Reals(fn).has(operand) ? b.op('fma', ...operand.args, value) : b.op(combine, value, operand);
}

/** A select that replaces the loaded value in the first trip, and what works the replacement out. See `fuseStarts`. */
interface FirstValue {
  readonly choice: Value;
  readonly steps: readonly Instr[];
}

function firstValueOf({ loop, counter, init }: Level, load: MemoryInstr): FirstValue | undefined {
  const uses = usesIn(loop.blocks);
  const usersOf = (instr: Instr): unknown[] => uses.get(instr as Value)?.map(({ user }) => user) ?? [];
  const choice = load.block.instrs.find(
    ({ op, args: [test, , later] }) =>
      op === 'select' &&
      later === load &&
      test!.op === 'eq' &&
      test!.args.includes(counter) &&
      test!.args.includes(init),
  );
  if (!choice) return undefined;
  const needed = new Set<unknown>([choice.args[1]]);
  const steps = load.block.instrs.toReversed().filter((instr) => {
    const isStep = instr !== load && needed.has(instr);
    if (isStep) for (const arg of instr.args) needed.add(arg);
    return isStep;
  });
  const own = [load, ...steps];
  const isFixed = (value: unknown): boolean => own.includes(value as Instr) || isInvariant(value as Value, loop);
  const isPrivate = (instr: Instr): boolean =>
    usersOf(instr).every((user) => user === choice || steps.includes(user as Instr));
  return steps.every(isPure) && [...needed].every(isFixed) && own.every(isPrivate)
    ? { choice: choice as Value, steps: steps.reverse() }
    : undefined;
}

const isUpdate = (access: MemoryInstr): access is Update => access.op === 'update';

function promote(c: Compilation, level: Level, accesses: readonly MemoryInstr[]): void {
  const { loop, exit } = level;
  const { fn } = c;
  const { header, preheader, latch } = loop;
  const { array, args, loc } = accesses.find(writesMemory)!;
  const index = args[0]!;
  const before = preheader.instrs.findLast(
    (instr) => instr.op === 'assert' || (isMemory(instr) && instr.array.aliasClass === array.aliasClass),
  );
  const isSet =
    before?.op === 'store' && before.array === array && before.args[0] === index && preheader.end.op === 'jump';
  if (isSet) preheader.instrs = preheader.instrs.filter((instr) => instr !== before);
  const first = firstValueOf(level, accesses[0]!);
  const type = elementType(array.element);
  // The lanes of a loop around may share a cell that is only updated. The variable then holds this loop's part of it.
  const combine = !isSet && accesses.every(isUpdate) ? accesses[0]!.combine : undefined;
  const ahead = new Builder(fn, preheader, loc);
  const held = combine
    ? fn.constant(type, identityOf(combine, type))
    : isSet
      ? before.args[1]!
      : ahead.load(array, index);
  const copy = new Copy([[accesses[0] as Value, held]]);
  copy.append(ahead, first?.steps ?? []);
  const start = first ? copy.of(first.choice.args[1]!) : held;

  const variable = fn.addPhi(header, type, [start, start], loc);
  let value: Value = variable;
  rewrite(fn, (instr, b) => {
    if (instr === first?.choice) return variable;
    if (!isMemory(instr) || !accesses.includes(instr)) return undefined;
    if (instr.op === 'load') return value;
    value = instr.op === 'update' ? updated(c, b, instr, value) : instr.args[1]!;
    return 'remove';
  });
  variable.args[header.preds.indexOf(latch)] = value;
  const after = new Builder(fn, splitEdge(fn, header, exit), loc);
  if (combine) after.append({ op: 'update', type: 'void', array, combine, args: [index, variable] });
  else after.store(array, index, variable);
}
