import { accessPattern } from '../analysis/access-patterns.ts';
import { Cfg, countsTrips, initialValue, isInvariant, type Loop, nextValue } from '../analysis/cfg.ts';
import { costOf } from '../analysis/costs.ts';
import { Uniformity } from '../analysis/uniformity.ts';
import type { Compilation } from '../compilation.ts';
import { Builder } from '../ir/builder.ts';
import { copyBlocks } from '../ir/copy.ts';
import { appendCountedLoop, appendLoop } from '../ir/counted-loop.ts';
import {
  instrsIn,
  moveInstr,
  moveTerminator,
  orderBlocks,
  replacePred,
  replaceUses,
  splitEdge,
  usesIn,
} from '../ir/edit.ts';
import {
  type ArrayRef,
  type Block,
  constantOf,
  ELEMENT_BYTES,
  type Instr,
  isMemory,
  isPure,
  type Phi,
  type Value,
} from '../ir/ir.ts';
import { CostModel } from './choose-lanes.ts';
import { sliceOf } from './nests/irregular.ts';
import { asPlainLoop, type PlainLoop } from './nests/levels.ts';
import { Copy, surround } from './nests/restructure.ts';

/** Every strip ends by waiting for its slowest iteration, so strips are as long as this much memory allows. */
const STRIP_BYTES = 2 ** 17;
const MAX_STRIP_LENGTH = 2 ** 13;
const MAX_BUFFERS = 16;
/** A loop that cannot make this many trips never idles a lane for long. */
const MIN_TRIPS = 64;
/** How much more a trip may cost once the lanes no longer share what follows from its number. */
const MAX_ADDED_COST = 1 / 3;
/** With only these, neighbouring iterations mostly make as many trips, as the pixels of a fractal do. */
const SMOOTH = /^(add|sub|mul|div|fma|neg|abs|r?sqrt|min|max|lesser|greater|convert|lt|le|select|not)$/;

/** A loop on lanes, and one inside it that they leave at different times. */
interface UnevenLoop {
  readonly outer: PlainLoop;
  readonly inner: Loop;
  /** The blocks of `inner` and of the ways out of it, which meet at `join`. */
  readonly blocks: readonly Block[];
  readonly join: Block;
  /** What those read from the trip around them, and the instructions that compute it. */
  readonly operands: readonly Value[];
  readonly slice: readonly Instr[];
  /** The variables that only count trips, by each value that gives their count. */
  readonly tallies: ReadonlyMap<Value, Phi>;
}

/**
 * Lets a lane that has finished an uneven inner loop go on with another iteration. The loop moves into a stage of its
 * own, which touches only buffers, and which `gang/refills.ts` runs in whatever order the lanes come free.
 *
 *     for (i…) { x = start(i); while (p(x)) x = step(x); rest(x) }
 *
 *     =>  for each strip {
 *           for (k…) before[k] = start(from + k);
 *           for (k…) { x = before[k]; while (p(x)) x = step(x); after[k] = x }
 *           for (k…) rest(after[k]);
 *         }
 */
export function refillLanes(c: Compilation): void {
  for (const header of [...c.widenings.keys()]) {
    const cfg = new Cfg(c.fn);
    const loop = c.fn.blocks.includes(header) ? cfg.loopHeadedBy(header) : undefined;
    const uneven = loop?.children
      .map((inner) => asUnevenLoop(c, cfg, inner))
      .find((each) => each && pays(c, cfg, each));
    if (!uneven) continue;
    new Stages(c, uneven).write();
    orderBlocks(c.fn);
    c.remarks.push({
      kind: 'divergence',
      loc: uneven.inner.header.end.loc,
      message: 'Lanes leave this loop at different times, so those that have finished take new iterations',
      cost: 0,
    });
  }
}

function asUnevenLoop(c: Compilation, cfg: Cfg, inner: Loop): UnevenLoop | undefined {
  const loop = inner.parent!;
  const { mark } = loop.header;
  const isPlain = !mark?.speculates && !mark?.isTiled && !loop.parent?.header.strip && !cfg.isRare(inner.header);
  const outer = isPlain && cfg.runsEveryTrip(inner.preheader, loop) && asPlainLoop(c, loop);
  if (!outer) return undefined;
  const all = [...loop.blocks];
  const later = all.filter((block) => cfg.dominates(inner.header, block));
  const join = later.find((block) => cfg.loopOf(block) === loop && cfg.runsEveryTrip(block, loop));
  if (!join || cfg.loopHeadedBy(join)) return undefined;
  const ahead = all.filter((block) => !cfg.dominates(join, block));
  const blocks = ahead.filter((block) => later.includes(block));

  // Nothing up to the join may have an effect, since it runs ahead. Nor may it run past a `throw`: it might never end.
  const mayRunAhead = (instr: Instr): boolean => isPure(instr) || instr.op === 'load';
  if (all.some(({ end }) => end.op === 'fail') || !instrsIn(ahead).every(mayRunAhead)) return undefined;

  const readers = [...blocks.flatMap(({ phis, instrs, end }) => [...phis, ...instrs, end]), ...join.phis];
  const isOperand = (value: Value): boolean => !isInvariant(value, loop) && !blocks.includes(value.block);
  const operands = readers
    .flatMap((user) => (inner.header.phis.includes(user as Phi) ? nextValue(user as Phi, inner) : user.args))
    .filter(isOperand);
  const slice = sliceOf(outer, [...operands, ...inner.header.phis.map((phi) => initialValue(phi, inner))]);
  if (!slice || [...slice, ...instrsIn(blocks)].some((instr) => isMemory(instr) && instr.array.local)) return undefined;

  return {
    outer,
    inner,
    blocks,
    join,
    operands: [...new Set(operands)],
    slice,
    tallies: talliesOf(inner, blocks, join),
  };
}

function talliesOf(inner: Loop, blocks: readonly Block[], join: Block): Map<Value, Phi> {
  const uses = usesIn(blocks);
  return new Map(
    inner.header.phis.flatMap((phi) => {
      const [start, next] = [constantOf(initialValue(phi, inner)), nextValue(phi, inner)];
      const isCount = (value: Value): boolean => value === phi || value === next;
      const merges = join.phis.filter(({ args }) => args.some(isCount));
      // A sum of doubles may be regrouped if it is whole.
      const isExact = phi.type !== 'f32' && start !== undefined && Object.is(start, start | 0);
      const onlyCounts =
        countsTrips(phi, inner) &&
        [phi, next].every((value) => uses.get(value)!.length === 1) &&
        merges.every(({ args }) => args.every(isCount));
      return isExact && onlyCounts ? [phi, next, ...merges].map((value) => [value, phi] as const) : [];
    }),
  );
}

function pays(c: Compilation, cfg: Cfg, { outer, inner, operands, slice, tallies }: UnevenLoop): boolean {
  const shapes = new Uniformity(cfg, outer.loop);
  if (!shapes.loopDiverges(inner) || operands.length + inner.header.phis.length > MAX_BUFFERS) return false;
  if (c.tuning.refillAfter !== undefined) return true;

  const instrs = instrsIn(inner.blocks).filter(({ block }) => cfg.isUsualIn(block, inner));
  const parted = new Set<Instr | Value>([...operands, ...inner.header.phis.filter((phi) => !tallies.has(phi))]);
  for (const instr of instrs) if (instr.args.some((arg) => parted.has(arg))) parted.add(instr);
  const costOfAll = (some: readonly Instr[]): number => some.reduce((sum, instr) => sum + costOf(instr), 0);
  const shared = instrs.filter((instr) => parted.has(instr) && shapes.shape(instr as Value) !== 'varying');
  const becomesGather = (instr: Instr): boolean =>
    instr.op === 'load' && parted.has(instr) && accessPattern(instr, cfg, shapes).kind !== 'scattered';
  const isSmooth = ({ op, type }: Instr): boolean => type === 'bool' || SMOOTH.test(op);
  const model = new CostModel(c, cfg);
  const { lanes, interleaveFactor } = c.widenings.get(outer.loop.header)!;
  return (
    ![...slice, ...instrs].every(isSmooth) &&
    !instrs.some(becomesGather) &&
    costOfAll(shared) <= MAX_ADDED_COST * costOfAll(instrs) &&
    !model.isShorter(inner, MIN_TRIPS) &&
    !model.isShorter(outer.loop, 4 * lanes * interleaveFactor)
  );
}

class Stages {
  readonly #c: Compilation;
  readonly #uneven: UnevenLoop;
  /** The loop's variables and operands, and what the rest of the trip needs of it. */
  readonly #before: ReadonlyMap<Value, ArrayRef>;
  readonly #after: ReadonlyMap<Value, ArrayRef>;
  readonly #length: number;
  /** The block after the phis of the join. */
  readonly #rest: Block;

  constructor(c: Compilation, uneven: UnevenLoop) {
    const { fn, env } = c;
    const { outer, inner, blocks, join, operands } = uneven;
    this.#c = c;
    this.#uneven = uneven;
    this.#rest = fn.addBlock();
    for (const instr of join.instrs.splice(0)) moveInstr(instr, this.#rest);
    moveTerminator(join, this.#rest);
    new Builder(fn, join, this.#rest.end.loc).jump(this.#rest);

    const own = [...blocks, join];
    const inputs = [...inner.header.phis, ...operands];
    const results = [...usesIn(fn.blocks.filter((block) => !own.includes(block))).keys()].filter(({ block }) =>
      own.includes(block),
    );
    const elementOf = ({ type }: Value) => (type === 'bool' ? 'i32' : type);
    const bytes = [...inputs, ...results].reduce((sum, value) => sum + ELEMENT_BYTES[elementOf(value)], 0);
    const { lanes, interleaveFactor } = c.widenings.get(outer.loop.header)!;
    const gang = lanes * interleaveFactor;
    this.#length =
      c.tuning.refillAfter !== undefined
        ? 2 * Math.max(gang, 32)
        : Math.min(2 ** Math.floor(Math.log2(STRIP_BYTES / bytes)), MAX_STRIP_LENGTH);
    // Lanes that find no iteration left read past the last.
    const buffersFor = (values: readonly Value[]): Map<Value, ArrayRef> =>
      new Map(
        values.map((value) => [
          value,
          env.inputs.localArray((value as Phi).name ?? 'a buffer', elementOf(value), this.#length + gang),
        ]),
      );
    this.#before = buffersFor(inputs);
    this.#after = buffersFor(results);
  }

  write(): void {
    const { fn, env, root, widenings } = this.#c;
    const { outer, inner } = this.#uneven;
    const loop = { ...outer.loop, blocks: new Set([...outer.loop.blocks, this.#rest]) };
    const { header, preheader } = loop;
    const [mark, entering] = [header.mark!, header.preds.indexOf(preheader)];
    const length = env.assumptions.exprs.constant(this.#length);
    let start: Value | undefined;
    surround(fn, { ...outer, loop }, (b, variables, place) => {
      const all = b.op('sub', b.op('max', outer.init, outer.limit), outer.init);
      const strips = appendLoop(b, { from: b.i32(0), to: all, step: this.#length }, variables, (done, carried) => {
        const count = b.op('min', b.op('sub', all, done), b.i32(this.#length));
        start = b.op('add', outer.init, done);
        for (const stage of [this.#prepare(b, start, count), this.#run(b, count)]) {
          stage.trips = length;
          widenings.set(stage, widenings.get(header)!);
        }
        outer.counter.args[entering] = start;
        header.end.args[0]!.args[1] = b.op('add', start, count);
        return place(carried);
      });
      Object.assign(strips.header, {
        strip: { length: this.#length },
        trips: header.trips,
        mark: mark === root ? root : undefined,
      });
      return strips.results;
    });
    Object.assign(header, { mark: { ...mark, kind: 'independent' }, trips: length, blockSize: length });

    const b = new Builder(fn, splitEdge(fn, inner.preheader, inner.header), inner.header.end.loc);
    const slot = b.op('sub', outer.counter, start!);
    const results = new Map([...this.#after].map(([value, buffer]) => [value, take(b, buffer, slot, value)]));
    b.block.end.targets = [this.#rest];
    replacePred(this.#rest, this.#uneven.join, b.block);
    replaceUses(loop.blocks, results);
  }

  #prepare(b: Builder, start: Value, count: Value): Block {
    const { outer, inner, slice } = this.#uneven;
    const header = appendCountedLoop(b, b.i32(0), count, (slot) => {
      const copy = new Copy([[outer.counter, b.op('add', start, slot)]]);
      copy.append(b, slice);
      for (const [value, buffer] of this.#before)
        put(b, buffer, slot, copy.of(value.block === inner.header ? initialValue(value as Phi, inner) : value));
    });
    return Object.assign(header, { mark: { kind: 'independent', loc: outer.loop.header.mark!.loc } });
  }

  /** A tally counts from 0, which all lanes share, and its buffer has the trips that were made before. */
  #run(b: Builder, count: Value): Block {
    const { fn } = this.#c;
    const { outer, inner, blocks, join, operands, tallies } = this.#uneven;
    const variables = new Map<Phi, ArrayRef>();
    const header = appendCountedLoop(b, b.i32(0), count, (slot) => {
      const inputs = new Map([...this.#before].map(([value, buffer]) => [value, take(b, buffer, slot, value)]));
      const copies = copyBlocks(fn, [...blocks, join]);
      replaceUses(copies.blocks.values(), new Map(operands.map((value) => [value, inputs.get(value)!])));
      const [first, entering] = [copies.blocks.get(inner.header)!, inner.header.preds.indexOf(inner.preheader)];
      for (const phi of inner.header.phis) {
        const own = copies.values.get(phi) as Phi;
        own.args[entering] = tallies.has(phi) ? b.like(phi, 0) : inputs.get(phi)!;
        variables.set(own, this.#before.get(phi)!);
      }
      first.preds.splice(entering, 0, b.block);
      b.block.end = { op: 'jump', args: [], targets: [first], loc: b.loc };
      b.block = copies.blocks.get(join)!;
      for (const [value, buffer] of this.#after) {
        const own = copies.values.get(value)!;
        put(b, buffer, slot, tallies.has(value) ? b.op('add', inputs.get(tallies.get(value)!)!, own) : own);
      }
    });
    return Object.assign(header, {
      mark: { kind: 'independent', loc: outer.loop.header.mark!.loc, refills: variables },
    });
  }
}

function put(b: Builder, buffer: ArrayRef, slot: Value, value: Value): void {
  b.store(buffer, slot, value.type === 'bool' ? b.op('select', value, b.i32(1), b.i32(0)) : value);
}

function take(b: Builder, buffer: ArrayRef, slot: Value, { type }: Value): Value {
  const number = b.load(buffer, slot);
  return type === 'bool' ? b.op('ne', number, b.i32(0)) : number;
}
