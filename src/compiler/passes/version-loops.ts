import { asCounted, Cfg, type CountedLoop, exitEdges, isInvariant, type Loop } from '../analysis/cfg.ts';
import type { Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { copyBlocks } from '../ir/copy.ts';
import { instrsIn, splitEdge } from '../ir/edit.ts';
import type { Assert, Block, IrFunction, Value } from '../ir/ir.ts';
import { mergeDefinitions } from '../ir/ssa-repair.ts';

const MAX_COPIED_INSTRUCTIONS = 64;
const MAX_VERSIONS = 4;
const MAX_BRIEF_TRIPS = 2 ** 24;

/** A bounds check on `counter + offsets`, where the offsets and the length do not change in the loop. */
export interface CounterCheck {
  readonly assert: Assert;
  readonly offsets: readonly Value[];
  readonly length: Value;
}

/**
 * Checks an inner loop's indices once, where its range is only known as it starts, as in a row of a sparse matrix.
 *
 *     for (k = a; k < b; k++) { check k, n; … }
 *     =>  if (a and b - 1 are both below n) for (k = a; k < b; k++) { … }  else the loop as it was
 *
 * The loop as it was still runs in a launch that faults, so the error stays the same.
 */
export function versionLoops(c: Compilation): void {
  const cfg = new Cfg(c.fn);
  const isScalar = (loop: Loop | undefined): boolean =>
    !loop || (!c.widenings.has(loop.header) && isScalar(loop.parent));
  const loops = cfg.loops.filter((loop) => loop.parent && isScalar(loop.parent) && checksOnCounter(loop).length > 0);
  for (const loop of loops.slice(0, MAX_VERSIONS)) version(c, loop);
}

/** The checks that versioning would take out of the loop. */
export function checksOnCounter(loop: Loop): CounterCheck[] {
  const counted = asCounted(loop);
  const instrs = instrsIn(loop.blocks);
  const isSimple =
    loop.children.length === 0 && instrs.length <= MAX_COPIED_INSTRUCTIONS && exitEdges(loop).length === 1;
  if (!isSimple || counted?.counter.type !== 'i32' || instrs.some(({ op }) => op === 'fill')) return [];
  const termsOf = (value: Value): Value[] =>
    value.op === 'add' && !isInvariant(value, loop) ? value.args.flatMap(termsOf) : [value];
  return instrs.flatMap((assert) => {
    // The header also runs with the counter at its limit.
    if (assert.op !== 'assert' || assert.args[0]!.op !== 'ltu' || assert.block === loop.header) return [];
    const [index, length] = assert.args[0]!.args as [Value, Value];
    const terms = termsOf(index);
    const offsets = terms.filter((term) => isInvariant(term, loop));
    const follows = terms.includes(counted.counter) && offsets.length === terms.length - 1;
    return follows && isInvariant(length, loop) ? [{ assert, offsets, length }] : [];
  });
}

function version({ fn, env }: Compilation, loop: Loop): void {
  const counted = asCounted(loop)!;
  const checks = checksOnCounter(loop);
  const { header } = loop;
  const fork = splitEdge(fn, header.preds.find((pred) => pred !== loop.latch)!, header);
  const copies = copyLoop(fn, loop, splitEdge(fn, fork, header), splitEdge(fn, header, counted.exit));
  const b = new Builder(fn, fork, header.end.loc);
  const inBounds = holdThroughout(b, counted, checks);
  fork.end = { op: 'branch', args: [inBounds], targets: [fork.end.targets[0]!, copies.entry], loc: b.loc };
  copies.entry.preds.push(fork);
  for (const { assert } of checks) assert.block.instrs = assert.block.instrs.filter((instr) => instr !== assert);
  copies.header.rare = true;
  const { assumptions } = env;
  const isShort = ({ length }: CounterCheck): boolean =>
    length.op === 'param' &&
    typeof length.source !== 'string' &&
    assumptions.atMost(length.source, assumptions.exprs.constant(MAX_BRIEF_TRIPS));
  header.brief = checks.some(isShort);
}

/** For each index: `0 <= first <= end <= length`. The checks on one index share their shortest length. */
export function holdThroughout(b: Builder, { init, limit }: CountedLoop, checks: readonly CounterCheck[]): Value {
  const byIndex = new Map(checks.map((check) => [indexOf(check), check]));
  const overruns = [...byIndex].map(([index, { offsets }]) => {
    const lengths = checks.filter((check) => indexOf(check) === index).map(({ length }) => length);
    const [first, end] = [init, limit].map((bound) => offsets.reduce((sum, offset) => b.op('add', sum, offset), bound));
    const shortest = lengths.reduce((x, y) => b.op('select', b.op('ltu', x, y), x, y));
    return b.op('or', b.op('ltu', end!, first!), b.op('ltu', shortest, end!));
  });
  return b.op(
    'not',
    overruns.reduce((x, y) => b.op('or', x, y)),
  );
}

function indexOf({ assert }: CounterCheck): Value {
  return assert.args[0]!.args[0]!;
}

/** A copy of the loop that leaves by the same exit, and the block from which it is entered. */
function copyLoop(fn: IrFunction, loop: Loop, preheader: Block, exit: Block): { entry: Block; header: Block } {
  const { blocks, values } = copyBlocks(fn, [preheader, ...loop.blocks]);
  const header = blocks.get(loop.header)!;
  // The copy runs on one lane, and few launches get there.
  header.mark = undefined;
  header.trips = undefined;
  for (const phi of header.phis) phi.reduction = undefined;
  exit.preds.push(header);
  for (const [original, copy] of values) {
    if (original.block === loop.header) mergeDefinitions(fn, original, header, copy);
  }
  return { entry: blocks.get(preheader)!, header };
}
