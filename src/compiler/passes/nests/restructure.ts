import { initialValue } from '../../analysis/cfg.ts';
import { Builder } from '../../ir/builder.ts';
import type { Span } from '../../ir/counted-loop.ts';
import { atStart, moveInstr, type Replacements, replacePred, replaceUses, splitEdge } from '../../ir/edit.ts';
import type { Block, Instr, IrFunction, Value } from '../../ir/ir.ts';
import type { Level, PlainLoop } from './levels.ts';

type Notes = Pick<Block, 'mark' | 'trips' | 'blockSize' | 'apart'>;

/** One copy of some code: what each of the original's values has become. */
export class Copy extends Map<Value, Value> {
  of(value: Value): Value {
    return this.get(value) ?? value;
  }

  /** Copies the instructions that it has no value for yet. */
  append(b: Builder, instrs: readonly Instr[]): void {
    for (const instr of instrs) {
      if (this.has(instr as Value)) continue;
      b.loc = instr.loc;
      const args = instr.args.map((arg) => this.of(arg));
      this.set(instr as Value, b.clone(instr, args) as Value);
    }
  }
}

/** Puts the loop where the builder stands, with these first values for its variables. Returns their last values. */
export type PlaceLoop = (start: readonly Value[]) => readonly Value[];

/** Builds code around a loop. `build` is given the first values of the loop's variables, and returns the last. */
export function surround(
  fn: IrFunction,
  { loop, variables, exit, counter, init, limit }: PlainLoop,
  build: (b: Builder, start: readonly Value[], place: PlaceLoop) => readonly Value[],
): void {
  const { header, preheader } = loop;
  const outside = fn.blocks.filter((block) => !loop.blocks.has(block));
  const entering = header.preds.indexOf(preheader);
  const first = variables.map((phi) => initialValue(phi, loop));
  const b = new Builder(fn, splitEdge(fn, preheader, header), header.end.loc);
  const results = build(b, first, (start) => {
    for (const [k, phi] of variables.entries()) phi.args[entering] = start[k]!;
    header.preds[entering] = b.block;
    b.block.end = { op: 'jump', args: [], targets: [header], loc: b.loc };
    b.block = header.end.targets[1] = fn.addBlock();
    b.block.preds.push(header);
    return variables;
  });
  const end = b.op('max', init, limit);
  b.block.end = { op: 'jump', args: [], targets: [exit], loc: b.loc };
  replacePred(exit, header, b.block);
  replaceUses(outside, new Map([[counter, end], ...variables.map((phi, k): [Value, Value] => [phi, results[k]!])]));
}

/** Gives a loop a new counter, and returns it. The old one's users are left to the caller. */
export function recount(fn: IrFunction, { loop: { header, latch }, counter }: Level, { from, to }: Span): Value {
  const own = fn.addPhi(header, 'i32', [from, from], counter.loc);
  header.phis = header.phis.filter((phi) => phi !== counter);
  header.instrs = [];
  const b = new Builder(fn, header, header.end.loc);
  header.end.args = [b.op('lt', own, to)];
  b.block = latch;
  own.args[header.preds.indexOf(latch)] = b.op('add', own, b.i32(1));
  return own;
}

/** What a level of a perfect nest becomes. */
export interface NewLevel extends Span, Notes {
  readonly level: Level;
}

export function unchanged(level: Level): NewLevel {
  const { mark, trips, blockSize, apart } = level.loop.header;
  return { level, from: level.init, to: level.limit, mark, trips, blockSize, apart };
}

/**
 * Interchanges the loops of a perfect nest, none of which is empty. The blocks stay where they are, and count for other
 * levels. What stood between the loops moves to the outermost place at which its operands are known.
 */
export function permute(fn: IrFunction, levels: readonly Level[], order: readonly NewLevel[]): void {
  const innermost = levels.at(-1)!;
  const headers = levels.map(({ loop }) => loop.header);
  const between = [...levels[0]!.loop.blocks]
    .filter((block) => !innermost.loop.blocks.has(block) && !headers.includes(block))
    .flatMap(({ instrs }) => instrs.splice(0));

  const counters: Replacements = new Map();
  const depths = new Map<Value, number>();
  for (const [depth, { level, from, to, ...notes }] of order.entries()) {
    Object.assign(headers[depth]!, notes);
    counters.set(level.counter, recount(fn, levels[depth]!, { from, to }));
    depths.set(level.counter, depth);
  }
  atStart(new Builder(fn), innermost.body, () => {
    for (const instr of between) {
      const depth = Math.max(0, ...instr.args.map((arg) => depths.get(arg) ?? 0));
      depths.set(instr as Value, depth);
      moveInstr(instr, levels[depth + 1]?.loop.preheader ?? innermost.body);
    }
  });
  for (const { instrs } of levels[0]!.loop.blocks)
    for (const instr of instrs) if (instr.op === 'load') instr.safeIn = undefined;
  replaceUses(fn.blocks, counters);
}
