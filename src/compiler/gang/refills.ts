import { asCounted, type Loop } from '../analysis/cfg.ts';
import { instrsIn } from '../ir/edit.ts';
import type { ArrayRef, Element, Instr, Phi, Type } from '../ir/ir.ts';
import type { Memory, Operand } from './code.ts';
import { countLanes, forEachLane } from './lane-by-lane.ts';
import type { Lanes, Wide, WideCell } from './lanes.ts';
import type { WidenedLoop } from './region.ts';
import type { GangValues } from './values.ts';
import { type Cell, int, type Writer } from './writer.ts';

/** In additions: to interrupt a gang, to move one value of one lane, and the work between two counts of the idle lanes. */
const PAUSE_COST = 250;
const MOVE_COST = 4;
const CHECK_INTERVAL = 200;

export function countTrip(w: Writer, trips: ArrayRef): void {
  const place = { memory: w.memoryOf(trips), offset: 0 };
  const before = w.evaluate('i32', { op: 'load', ...place, args: [int(0)] });
  w.append({ op: 'store', ...place, args: [int(0), w.op('add', before, int(1))] });
}

/**
 * Runs the middle stage of `passes/refill`. Its gang keeps what it reads from and writes to the buffers in
 * registers. Once lanes have idled for as long as it takes to refill them, the others pause. Each idle lane then hands in
 * its results and takes the next iteration, and the gang starts again from where its lanes stand.
 *
 * Lanes that have never been refilled hold neighbouring iterations, and move all at once.
 */
export class Refills {
  readonly #region: WidenedLoop;
  readonly #lanes: Lanes;
  readonly #inner: Loop;
  readonly #count: Operand;
  readonly #inputs = new Map<ArrayRef, WideCell>();
  readonly #outputs = new Map<ArrayRef, WideCell>();
  /** The iteration in each lane, and the first that none has taken. */
  readonly #slots: WideCell;
  readonly #next: Cell;
  readonly #paused: WideCell;
  /** The idle lanes that checks may still find, and the trips until the next one. */
  readonly #patience: Cell;
  readonly #untilCheck: Cell;
  readonly #tripCost: number;
  readonly #tripsPerCheck: number;

  constructor(region: WidenedLoop, lanes: Lanes) {
    const { c, shapes, scalars } = region;
    const { w } = lanes;
    const loop = shapes.region;
    this.#region = region;
    this.#lanes = lanes;
    this.#inner = loop.children[0]!;
    this.#count = scalars.of(asCounted(loop)!.limit);
    for (const instr of instrsIn(loop.blocks)) {
      if ((instr.op !== 'load' && instr.op !== 'store') || !instr.array.local) continue;
      const type = instr.array.element as Type;
      (instr.op === 'load' ? this.#inputs : this.#outputs).set(instr.array, lanes.cell(type, lanes.constant(type, 0)));
    }
    this.#slots = lanes.cell('i32');
    this.#next = w.cell('i32', int(0));
    this.#paused = lanes.cell('bool');
    this.#patience = w.cell('i32');
    this.#untilCheck = w.cell('i32');
    this.#tripCost = loop.header.mark!.refills!.tripCost;
    this.#tripsPerCheck = c.tuning.refillAfter ?? Math.ceil(CHECK_INTERVAL / this.#tripCost);
  }

  /** `writeGang` writes one trip of the stage for the given lanes, and calls `run` and `mayPause`. */
  write(writeGang: (active: Wide) => void): void {
    const lanes = this.#lanes;
    const { w, width } = lanes;
    const [count, next] = [this.#count, this.#next];
    const busy = (): Wide => lanes.op('lt', lanes.read(this.#slots), count);
    w.loop((nextGang) => {
      const first = w.read(next);
      w.if(w.test('lt', first, count), () => {
        for (const [array, cell] of this.#inputs) lanes.assign(cell, this.#load(w.memoryOf(array), first));
        lanes.assign(this.#slots, lanes.spread(first, 1));
        const following = w.op('add', first, int(width));
        w.assign(next, following);
        this.#waitFor(PAUSE_COST + width * MOVE_COST * (this.#inputs.size + this.#outputs.size + 1));
        w.loop((resume) => {
          lanes.assign(this.#paused, lanes.constant('bool', 0));
          w.assign(this.#untilCheck, int(this.#tripsPerCheck));
          writeGang(busy());
          const paused = lanes.read(this.#paused);
          w.ifAll([w.test('eq', w.read(next), following), w.test('not', lanes.any(paused))], () => {
            for (const [array, cell] of this.#outputs) this.#store(w.memoryOf(array), first, lanes.read(cell));
            w.goto(nextGang);
          });
          this.#refill(lanes.without(busy(), paused));
          this.#waitFor(PAUSE_COST);
          w.if(lanes.any(busy()), () => w.goto(resume));
        });
      });
    });
  }

  /** Tells whether the instruction is an access to one of its buffers. */
  run(instr: Instr, values: GangValues): boolean {
    const lanes = this.#lanes;
    if (instr.op === 'load' && instr.array.local) values.define(instr, lanes.read(this.#inputs.get(instr.array)!));
    else if (instr.op === 'store')
      lanes.assign(this.#outputs.get(instr.array)!, values.wide(instr.args[1]!, instr.block));
    else return false;
    return true;
  }

  /** Stands at the start of each trip of a loop, which the lanes of `running` are about to make. */
  mayPause(loop: Loop, running: Wide, values: GangValues, leave: () => void): void {
    if (loop !== this.#inner) return;
    const lanes = this.#lanes;
    const { w } = lanes;
    const left = w.op('sub', w.read(this.#untilCheck), int(1));
    w.assign(this.#untilCheck, left);
    w.rarely(w.test('eq', left, int(0)), () => {
      w.assign(this.#untilCheck, int(this.#tripsPerCheck));
      w.if(w.test('lt', w.read(this.#next), this.#count), () => {
        const patience = w.op('add', w.read(this.#patience), w.op('sub', countLanes(lanes, running), int(lanes.width)));
        w.assign(this.#patience, patience);
        w.if(w.test('lt', patience, int(0)), () => {
          for (const phi of loop.header.phis) this.#keep(phi, values);
          lanes.assign(this.#paused, running);
          leave();
        });
      });
    });
  }

  /** Makes a variable's value the one that it starts from. A tally always starts from 0, and is added to its buffer's. */
  #keep(phi: Phi, values: GangValues): void {
    const lanes = this.#lanes;
    const { buffer, isTally } = this.#region.shapes.region.header.mark!.refills!.variables.get(phi)!;
    const cell = this.#inputs.get(buffer)!;
    const value = values.wide(phi, phi.block);
    const number = phi.type === 'bool' ? lanes.select(value, int(1), int(0)) : value;
    lanes.assign(cell, isTally ? lanes.op('add', lanes.read(cell), number) : number);
  }

  #waitFor(cost: number): void {
    const { w, width } = this.#lanes;
    const idleLanes = Math.floor((cost * width) / (this.#tripCost * this.#tripsPerCheck));
    w.assign(this.#patience, int(this.#region.c.tuning.refillAfter ? 0 : idleLanes));
  }

  #refill(finished: Wide): void {
    const lanes = this.#lanes;
    const { w } = lanes;
    const park = (name: string, cell: WideCell): Memory => {
      const memory = w.scratch(`refill ${name}`, cell.type as Element, lanes.width);
      this.#store(memory, int(0), lanes.read(cell));
      return memory;
    };
    const slots = park('slots', this.#slots);
    const parked = new Map(
      [...this.#inputs, ...this.#outputs].map(([array, cell]) => [array, park(`${array.id}`, cell)]),
    );
    const get = (memory: Memory, index: Operand): Operand =>
      w.evaluate(memory.element as Type, { op: 'load', memory, offset: 0, args: [index] });
    const set = (memory: Memory, ...args: Operand[]): void => w.append({ op: 'store', memory, offset: 0, args });
    forEachLane(lanes, finished, [], (_, lane) => {
      const [old, next] = [get(slots, lane), w.read(this.#next)];
      for (const array of this.#outputs.keys()) set(w.memoryOf(array), old, get(parked.get(array)!, lane));
      for (const array of this.#inputs.keys()) set(parked.get(array)!, lane, get(w.memoryOf(array), next));
      set(slots, lane, next);
      w.assign(this.#next, w.op('add', next, int(1)));
    });
    lanes.assign(this.#slots, this.#load(slots, int(0)));
    for (const [array, cell] of this.#inputs) lanes.assign(cell, this.#load(parked.get(array)!, int(0)));
  }

  #load(memory: Memory, index: Operand): Wide {
    const { w } = this.#lanes;
    return this.#lanes.build(memory.element as Type, (offset, kind) =>
      w.evaluate(kind, { op: 'load', memory, offset, args: [index] }),
    );
  }

  #store(memory: Memory, index: Operand, { registers }: Wide): void {
    const { w, width } = this.#lanes;
    for (const [place, register] of registers.entries())
      w.append({ op: 'store', memory, offset: (place * width) / registers.length, args: [index, register] });
  }
}
