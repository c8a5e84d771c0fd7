import { splitIndex } from '../analysis/access-patterns.ts';
import { asCounted, Cfg, type Loop } from '../analysis/cfg.ts';
import { type Construct, structure } from '../analysis/structure.ts';
import { SmallTables } from '../analysis/tables.ts';
import type { Compilation } from '../compilation.ts';
import { incoming, instrsIn, usesIn } from '../ir/edit.ts';
import { type ArrayRef, type Block, type Callee, type FaultId, GIVE_UP, type Phi, type Value } from '../ir/ir.ts';
import { Calls } from './calls.ts';
import type { GangCallee, GangFunction, Label, Operand } from './code.ts';
import { Lanes } from './lanes.ts';
import { Lookups } from './lookups.ts';
import { Polls } from './polls.ts';
import { remarkOnScalarCode } from './remarks.ts';
import { Scalars } from './scalars.ts';
import { speculate } from './speculation.ts';
import { tidy } from './tidy.ts';
import { type Surroundings, writeOneGang, writeWidenedLoop } from './widened-loop.ts';
import { type Cell, int, Writer } from './writer.ts';

const UNROLLED_TRIPS = 4;
const MAX_UNROLLED_SIZE = 20;

/** Turns a function into gang code. The loops that the cost model chose run on lanes; the rest stays scalar. */
export function widen(c: Compilation): GangFunction {
  const cfg = new Cfg(c.fn);
  const w = new Writer(c.facts.registerBytes);
  const gang = writeFunction({
    c,
    cfg,
    w,
    polls: new Polls(w, c, cfg),
    tables: { small: new SmallTables(c), lookups: new Lookups(w) },
  });
  remarkOnScalarCode(c, cfg);
  return gang;
}

function widenCallee(caller: Compilation, { name, fn, exchange }: Callee, interleaveFactor: number): GangCallee {
  const c = { ...caller, fn, results: [], widenings: new Map() };
  const w = new Writer(c.facts.registerBytes);
  const gang = writeFunction({ c, cfg: new Cfg(fn), w, polls: undefined, tables: undefined }, interleaveFactor);
  return { ...gang, name: `${name}x${interleaveFactor * w.lanes || 1}`, exchange: w.memoryOf(exchange) };
}

/** A callee has a `shape`: the registers of the one gang that runs its outermost loop, or 0 for one scalar trip. */
function writeFunction(around: Omit<Surroundings, 'scalars'>, shape?: number): GangFunction {
  const { c, cfg, w } = around;
  const calls = new Calls(w, (callee, interleaveFactor) => widenCallee(c, callee, interleaveFactor));
  const code = new ScalarCode({ ...around, scalars: new Scalars(w, calls) }, shape);
  const rest = w.nested(() => code.write(structure(cfg)));
  const body = [...w.nested(() => around.tables?.lookups.copyTables()), ...rest];
  const { variables, params, memories } = w;
  return tidy({ variables, params, memories, body, results: c.results.length, callees: calls.callees });
}

/** One trip of an unrolled loop. Its counter is `first + ahead`, and `goesOn` stands for the test in its header. */
interface Copy {
  readonly counter: Phi;
  readonly first: Operand;
  readonly ahead: number;
  readonly goesOn: Operand | boolean;
}

/** The code outside the loops on lanes. */
class ScalarCode {
  readonly #around: Surroundings;
  readonly #w: Writer;
  readonly #scalars: Scalars;
  readonly #shape: number | undefined;
  readonly #labels = new Map<Block, Label>();
  readonly #cells = new Map<Phi, Cell>();
  /** Where the copies of an unrolled loop leave the values that are used after it. */
  #results: ReadonlyMap<Value, Cell> = new Map();
  #copy: Copy | undefined;
  #giveUp: Label | undefined;

  constructor(around: Surroundings, shape: number | undefined) {
    this.#shape = shape;
    this.#around = around;
    this.#w = around.w;
    this.#scalars = around.scalars;
  }

  write(constructs: readonly Construct[]): void {
    for (const construct of constructs) this.#construct(construct);
  }

  #construct(construct: Construct): void {
    const w = this.#w;
    switch (construct.kind) {
      case 'code':
        this.#code(construct.block);
        return;
      case 'if':
        this.#branch(construct);
        return;
      case 'block':
        w.block((label) => {
          this.#labels.set(construct.follow, label);
          this.write(construct.body);
        });
        return;
      case 'loop':
        if (this.#shape === undefined || construct.loop.parent) this.#loop(construct);
        else this.#oneTrip(construct, this.#shape);
        return;
      case 'edge':
        this.#jump(construct.from, construct.to);
        return;
      case 'end': {
        const { end } = construct.block;
        if (end.op === 'fail') this.#fail(end.fault, end.args);
        else w.append({ op: 'return', args: this.#doubles(end.args) });
      }
    }
  }

  #branch({ block, yes, no }: Construct & { kind: 'if' }): void {
    const test = block === this.#copy?.counter.block ? this.#copy.goesOn : this.#scalars.of(block.end.args[0]!);
    if (typeof test === 'boolean') {
      this.write(test ? yes : no);
      return;
    }
    const rare = block.end.targets.map((target) => this.#around.cfg.isUnlikely(target));
    this.#w.branch(
      test,
      rare,
      () => this.write(yes),
      () => this.write(no),
    );
  }

  #loop(construct: Construct & { kind: 'loop' }): void {
    const { loop, body } = construct;
    const { header } = loop;
    const widening = this.#around.c.widenings.get(header);
    // Passes after the cost model may have folded the loop's test away.
    const counted = widening && asCounted(loop);
    this.#around.polls?.prepay(loop, this.#scalars);
    const around = { ...this.#around, giveUp: this.#giveUp };
    if (counted && !header.mark?.speculates) {
      writeWidenedLoop(around, construct, widening);
      this.#instructions(header);
      this.#jump(header, counted.exit);
      return;
    }
    this.#setPhis(loop.preheader, header);
    const w = this.#w;
    const trip = (next: Label): void => {
      this.#labels.set(header, next);
      this.write(body);
    };
    const skipAhead = counted && speculate(around, construct, widening, (phi) => this.#cell(phi));
    if (!skipAhead && this.#unrolls(loop)) this.#unrolled(loop, trip);
    else
      w.loop((again) => {
        this.#around.polls?.poll(loop);
        skipAhead?.();
        if (header.strip?.gaveUp) this.#attempt(header.strip.gaveUp, () => trip(again));
        else trip(again);
      });
  }

  /** Starts the trip again if it is given up. Its phis are still as they were. */
  #attempt(gaveUp: ArrayRef, trip: () => void): void {
    const w = this.#w;
    w.loop((again) => {
      w.block((giveUp) => {
        this.#giveUp = giveUp;
        trip();
      });
      w.append({ op: 'store', memory: w.memoryOf(gaveUp), offset: 0, args: [int(0), int(1)] });
      w.goto(again);
    });
  }

  #oneTrip(construct: Construct & { kind: 'loop' }, interleaveFactor: number): void {
    const { loop, body } = construct;
    const { counter, exit } = asCounted(loop)!;
    if (interleaveFactor > 0) {
      const doubles = instrsIn(loop.blocks).some(({ op, args }) => op === 'store' && args[1]!.type === 'f64');
      writeOneGang(this.#around, construct, new Lanes(this.#w, interleaveFactor, doubles ? 'm64' : 'm32'));
    } else {
      this.#copy = { counter, first: int(0), ahead: 0, goesOn: true };
      this.#w.block((next) => {
        this.#labels.set(loop.header, next);
        this.write(body);
      });
    }
    this.#jump(loop.header, exit);
  }

  #unrolls(loop: Loop): boolean {
    const { header, blocks, children } = loop;
    const isSmall = children.length === 0 && instrsIn(blocks).length <= MAX_UNROLLED_SIZE;
    return isSmall && !this.#around.cfg.isRare(header) && asCounted(loop)?.counter.type === 'i32';
  }

  /** Several trips to one test, for as long as that many are left. The rest follow in a row, each with its test. */
  #unrolled(loop: Loop, trip: (next: Label) => void): void {
    const w = this.#w;
    const { counter, init, limit } = asCounted(loop)!;
    const end = w.op('max', this.#scalars.of(init), this.#scalars.of(limit));
    const rest = w.op('and', w.op('sub', end, this.#scalars.of(init)), int(UNROLLED_TRIPS - 1));
    const copies = (first: Operand, goesOn: (ahead: number) => Copy['goesOn']): void => {
      for (let ahead = 0; ahead < UNROLLED_TRIPS; ahead++) {
        this.#copy = { counter, first, ahead, goesOn: goesOn(ahead) };
        w.block(trip);
      }
    };
    const results = new Map(this.#outliving(loop).map((value) => [value, w.cell(value.type)]));
    this.#results = results;
    const stop = w.op('sub', end, rest);
    w.loop((again) => {
      const first = w.read(this.#cell(counter));
      w.if(w.test('ne', first, stop), () => {
        this.#around.polls?.poll(loop);
        copies(first, () => true);
        w.goto(again);
      });
    });
    const first = w.read(this.#cell(counter));
    copies(first, (ahead) => ahead < UNROLLED_TRIPS - 1 && w.test('ltu', int(ahead), rest));
    this.#copy = undefined;
    this.#results = new Map();
    for (const [value, { variable }] of results) this.#scalars.define(value, variable);
  }

  #code(block: Block): void {
    for (const phi of block.phis) this.#scalars.define(phi, this.#w.read(this.#cell(phi)));
    const copy = this.#copy;
    if (copy?.counter.block === block) this.#scalars.defineDisplaced(copy.counter, copy.first, copy.ahead);
    this.#instructions(block);
    for (const value of [...block.phis, ...block.instrs]) this.#keep(value as Value);
  }

  #outliving({ blocks }: Loop): Value[] {
    const outside = this.#around.c.fn.blocks.filter((block) => !blocks.has(block));
    // An access reads the root of its index, and adds the constant itself.
    const used = [...usesIn(outside).keys()].flatMap((value) => [value, splitIndex(value)[0]]);
    return [...new Set(used)].filter((value) => blocks.has(value.block));
  }

  #keep(value: Value): void {
    const cell = this.#results.get(value);
    if (cell) this.#w.assign(cell, this.#scalars.of(value));
  }

  #instructions({ instrs }: Block): void {
    const w = this.#w;
    for (const instr of instrs) {
      if (instr.op !== 'assert') this.#scalars.run(instr);
      else
        w.rarely(w.test('not', this.#scalars.of(instr.args[0]!)), () => this.#fail(instr.fault, instr.args.slice(1)));
    }
  }

  #fail(fault: FaultId, values: readonly Value[]): void {
    if (fault === GIVE_UP) {
      this.#w.goto(this.#giveUp!);
      return;
    }
    this.#w.append({ op: 'report', fault, args: this.#doubles(values) });
    this.#w.append({ op: 'fail' });
  }

  #doubles(values: readonly Value[]): Operand[] {
    return values.map((value) => this.#w.toDouble(this.#scalars.of(value)));
  }

  #jump(from: Block, to: Block): void {
    this.#setPhis(from, to);
    this.#w.goto(this.#labels.get(to)!);
  }

  #setPhis(from: Block, to: Block): void {
    for (const phi of to.phis) this.#w.assign(this.#cell(phi), this.#scalars.of(incoming(phi, from)));
  }

  #cell(phi: Phi): Cell {
    if (!this.#cells.has(phi)) this.#cells.set(phi, this.#w.cell(phi.type));
    return this.#cells.get(phi)!;
  }
}
