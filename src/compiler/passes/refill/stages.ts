import { initialValue } from '../../analysis/cfg.ts';
import type { Compilation } from '../../compilation.ts';
import { Builder } from '../../ir/builder.ts';
import { copyBlocks, enterCopy } from '../../ir/copy.ts';
import { appendCountedLoop, type Span } from '../../ir/counted-loop.ts';
import { moveInstr, moveTerminator, replacePred, replaceUses, splitEdge, usesIn } from '../../ir/edit.ts';
import { type ArrayRef, type Block, ELEMENT_BYTES, type Phi, type Value } from '../../ir/ir.ts';
import { Copy, surround } from '../nests/restructure.ts';
import type { UnevenLoop } from './uneven-loops.ts';

/** A strip in stages ends by waiting for its slowest iteration, so it is as long as this much memory allows. */
const STRIP_BYTES = 2 ** 17;
const MAX_STRIP_LENGTH = 2 ** 13;
/** Of those that run as written. Like all strips, they are multiples of a sum's accumulators. */
const FIRST_STRIP_LENGTH = 64;
const PLAIN_STRIP_LENGTH = 512;
/** The work of one gang in the inner loop, in additions, beside which the buffers cost little. */
const WORTH_BUFFERS = 1000;

/** `tripCost` is that of one trip of the inner loop, for a gang. */
export function writeStages(c: Compilation, uneven: UnevenLoop, tripCost: number): void {
  new Stages(c, uneven, tripCost).write();
}

class Stages {
  readonly #c: Compilation;
  readonly #uneven: UnevenLoop;
  /** The loop's variables and operands, and what the rest of the trip needs of it. */
  readonly #before: ReadonlyMap<Value, ArrayRef>;
  readonly #after: ReadonlyMap<Value, ArrayRef>;
  readonly #length: number;
  readonly #gang: number;
  readonly #tripCost: number;
  /** Which argument of the outer loop's phis comes from outside. */
  readonly #entering: number;
  /** The block after the phis of the join. */
  readonly #rest: Block;

  constructor(c: Compilation, uneven: UnevenLoop, tripCost: number) {
    const { fn, env } = c;
    const { outer, inner, blocks, join, operands } = uneven;
    this.#c = c;
    this.#uneven = uneven;
    this.#tripCost = tripCost;
    this.#entering = outer.loop.header.preds.indexOf(outer.loop.preheader);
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
    this.#gang = lanes * interleaveFactor;
    this.#length =
      c.tuning.refillAfter !== undefined
        ? 2 * FIRST_STRIP_LENGTH
        : Math.min(2 ** Math.floor(Math.log2(STRIP_BYTES / bytes)), MAX_STRIP_LENGTH);
    // Lanes that find no iteration left read past the last.
    const buffersFor = (values: readonly Value[]): Map<Value, ArrayRef> =>
      new Map(
        values.map((value) => [
          value,
          env.inputs.localArray((value as Phi).name ?? 'a buffer', elementOf(value), this.#length + this.#gang),
        ]),
      );
    this.#before = buffersFor(inputs);
    this.#after = buffersFor(results);
  }

  write(): void {
    const { fn, root, env } = this.#c;
    const { outer } = this.#uneven;
    const loop = { ...outer.loop, blocks: new Set([...outer.loop.blocks, this.#rest]) };
    const { mark, trips } = loop.header;
    surround(fn, { ...outer, loop }, (b, start, place) => {
      const [header, top, staged, plain, latch, exit] = Array.from({ length: 6 }, () => fn.addBlock()) as Block[];
      b.jump(header!);
      const phis = [outer.init, b.bool(false), ...start].map((first) => fn.addPhi(header!, first.type, [first], b.loc));
      const [from, isLong, ...carried] = phis as [Phi, Phi, ...Phi[]];
      const merged = phis.map(({ type }) => fn.addPhi(latch!, type, [], b.loc));
      const endStrip = (values: readonly Value[]): void => {
        for (const [k, value] of values.entries()) merged[k]!.args.push(value);
        b.jump(latch!);
      };
      b.block = header!;
      b.branch(b.op('lt', from, outer.limit), top!, exit!);
      b.block = top!;
      b.branch(isLong, staged!, plain!);
      b.block = staged!;
      endStrip(this.#inStages(b, from, carried));
      b.block = plain!;
      endStrip(this.#asWritten(b, from, () => place(carried)));
      b.block = latch!;
      b.jump(header!);
      for (const [k, phi] of phis.entries()) phi.args.push(merged[k]!);
      Object.assign(header!, { strip: { length: this.#length }, trips, mark: mark === root ? root : undefined });
      b.block = exit!;
      return carried;
    });
    const length = env.assumptions.exprs.constant(PLAIN_STRIP_LENGTH);
    Object.assign(loop.header, {
      mark: { ...mark, kind: 'independent' },
      trips: length,
      blockSize: length,
      isFallback: true,
    });
  }

  /** Up to `length` iterations. There may be more than 2^31 left. */
  #stripAt(b: Builder, from: Value, length: Value): Span & { readonly count: Value } {
    const left = b.op('sub', this.#uneven.outer.limit, from);
    const count = b.op('select', b.op('ltu', left, length), left, length);
    return { from, to: b.op('add', from, count), count };
  }

  /** This and `#inStages` give the next strip's start, whether it runs in stages, and the outer loop's variables. */
  #asWritten(b: Builder, from: Value, placeLoop: () => readonly Value[]): Value[] {
    const { env, tuning } = this.#c;
    const { outer, inner } = this.#uneven;
    const { header } = outer.loop;
    const length = b.op('select', b.op('eq', from, outer.init), b.i32(FIRST_STRIP_LENGTH), b.i32(PLAIN_STRIP_LENGTH));
    const { to, count } = this.#stripAt(b, from, length);
    const trips = env.inputs.localArray('the trips of a strip', 'i32', 1);
    inner.header.countsTripsIn = trips;
    b.store(trips, b.i32(0), b.i32(0));
    outer.counter.args[this.#entering] = from;
    header.end.args[0]!.args[1] = to;
    const variables = placeLoop();
    const tripsOfGang = tuning.refillAfter === undefined ? Math.ceil(WORTH_BUFFERS / this.#tripCost) : 0;
    const enough = b.op('quotu', b.op('mul', count, b.i32(tripsOfGang)), b.i32(this.#gang));
    return [to, b.op('ltu', enough, b.load(trips, b.i32(0))), ...variables];
  }

  #inStages(b: Builder, from: Value, start: readonly Value[]): Value[] {
    const { env, widenings } = this.#c;
    const { loop, counter } = this.#uneven.outer;
    const strip = this.#stripAt(b, from, b.i32(this.#length));
    const length = env.assumptions.exprs.constant(this.#length);
    const stages = [this.#prepare(b, from, strip.count), this.#run(b, strip.count), this.#finish(b, strip, start)];
    for (const stage of stages) {
      Object.assign(stage, { trips: length, blockSize: length });
      widenings.set(stage, widenings.get(loop.header)!);
    }
    const last = Object.assign(stages[2]!, { mark: { ...loop.header.mark!, kind: 'independent' } });
    return [strip.to, b.bool(true), ...last.phis.toSpliced(loop.header.phis.indexOf(counter), 1)];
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
    const variables = new Map<Phi, { buffer: ArrayRef; isTally: boolean }>();
    const header = appendCountedLoop(b, b.i32(0), count, (slot) => {
      const inputs = new Map([...this.#before].map(([value, buffer]) => [value, take(b, buffer, slot, value)]));
      const copies = copyBlocks(fn, [...blocks, join]);
      replaceUses(copies.blocks.values(), new Map(operands.map((value) => [value, inputs.get(value)!])));
      const entering = inner.header.preds.indexOf(inner.preheader);
      enterCopy(b, copies.blocks.get(inner.header)!, entering);
      for (const phi of inner.header.phis) {
        const own = copies.values.get(phi) as Phi;
        own.args[entering] = tallies.has(phi) ? b.like(phi, 0) : inputs.get(phi)!;
        variables.set(own, { buffer: this.#before.get(phi)!, isTally: tallies.has(phi) });
      }
      b.block = copies.blocks.get(join)!;
      for (const [value, buffer] of this.#after) {
        const own = copies.values.get(value)!;
        put(b, buffer, slot, tallies.has(value) ? b.op('add', inputs.get(tallies.get(value)!)!, own) : own);
      }
    });
    return Object.assign(header, {
      mark: { kind: 'independent', loc: outer.loop.header.mark!.loc, refills: { variables, tripCost: this.#tripCost } },
    });
  }

  /** A copy of the outer loop, which reads the results of the inner one. */
  #finish(b: Builder, { from, to }: Span, start: readonly Value[]): Block {
    const { fn } = this.#c;
    const { outer, inner, join } = this.#uneven;
    const { loop, counter, variables, exit } = outer;
    const copies = copyBlocks(
      fn,
      [...loop.blocks].flatMap((block) => (block === join ? [join, this.#rest] : block)),
    );
    const copyOf = (block: Block): Block => copies.blocks.get(block)!;
    const header = copyOf(loop.header);
    enterCopy(b, header, this.#entering);
    for (const [k, phi] of [counter, ...variables].entries())
      copies.values.get(phi)!.args[this.#entering] = [from, ...start][k]!;
    header.end.args[0]!.args[1] = to;
    b.block = header.end.targets[header.end.targets.indexOf(exit)] = fn.addBlock();
    b.block.preds.push(header);

    const bypass = new Builder(fn, splitEdge(fn, copyOf(inner.preheader), copyOf(inner.header)), inner.header.end.loc);
    const slot = bypass.op('sub', copies.values.get(counter)!, from);
    const results = [...this.#after].map(([value, buffer]): [Value, Value] => [
      copies.values.get(value)!,
      take(bypass, buffer, slot, value),
    ]);
    bypass.block.end.targets = [copyOf(this.#rest)];
    replacePred(copyOf(this.#rest), copyOf(join), bypass.block);
    replaceUses(copies.blocks.values(), new Map(results));
    return header;
  }
}

function put(b: Builder, buffer: ArrayRef, slot: Value, value: Value): void {
  b.store(buffer, slot, value.type === 'bool' ? b.op('select', value, b.i32(1), b.i32(0)) : value);
}

function take(b: Builder, buffer: ArrayRef, slot: Value, { type }: Value): Value {
  const number = b.load(buffer, slot);
  return type === 'bool' ? b.op('ne', number, b.i32(0)) : number;
}
