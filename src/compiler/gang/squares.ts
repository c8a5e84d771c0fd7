import { remembered } from '../../base/remembered.ts';
import { type RowWalk, sideOf } from '../analysis/row-walks.ts';
import { ELEMENT_BYTES, type Instr, type Load, type Store } from '../ir/ir.ts';
import type { Operand } from './code.ts';
import { transposed } from './interleave.ts';
import { firstLane, spill } from './lane-by-lane.ts';
import { type Lanes, times, type Wide } from './lanes.ts';
import type { GangValues } from './values.ts';
import { int } from './writer.ts';

/**
 * Serves the row accesses of a loop that is unrolled by the side of a register. Each lane's row gives or takes a whole
 * register, and a square of those is transposed without leaving the registers.
 */
export class Squares {
  readonly #lanes: Lanes;
  readonly #values: GangValues;
  /** The index of each lane's first access. Idle lanes read along with an active one. */
  readonly #starts = new Map<Instr, readonly Operand[]>();
  readonly #isActive: readonly Operand[] | undefined;
  readonly #loaded = new Map<Load, ((column: number) => Operand)[]>();
  readonly #stored = new Map<Store, Wide[]>();
  #done: Operand = int(0);
  #trip = 0;

  /** Stands before the loop, which the lanes of `mask` enter. */
  constructor(lanes: Lanes, values: GangValues, { starts, init, body }: RowWalk, mask: Wide | undefined) {
    this.#lanes = lanes;
    this.#values = values;
    const leader = mask && firstLane(lanes, mask);
    for (const [access, terms] of starts) {
      const own = [init, ...terms].map((term) => values.wide(term, body)).reduce((a, b) => lanes.op('add', a, b));
      const all = this.#scalarsOf(mask ? lanes.select(mask, own, spill(lanes, 0, own)(leader!)) : own);
      // This changes no index that is used, and shows a back end that it may keep a pointer to each row.
      this.#starts.set(
        access,
        all.map((start) => lanes.w.op('and', start, int(2 ** 31 - 1))),
      );
    }
    this.#isActive =
      mask && this.#scalarsOf(lanes.select(mask, int(1), int(0))).map((flag) => lanes.w.test('ne', flag, int(0)));
  }

  /** Stands before the copy of the body that follows `done + trip` trips. */
  startTrip(done: Operand, trip: number): void {
    this.#done = done;
    this.#trip = trip;
  }

  /**
   * Stands after each trip, and prefetches its share of the rows. The hardware falls behind on so many, above all where
   * they are not aligned. Past the end of its row, a lane goes on in the one that it will have in the next gang.
   * A loop that stores rows is held up by those instead.
   */
  prefetch(bytes: number, side: number, trips: Operand): void {
    const { w, width } = this.#lanes;
    const loads = [...this.#starts.keys()];
    if (!loads.every((access) => access.op === 'load')) return;
    for (const load of loads) {
      const [memory, starts] = [w.memoryOf(load.array), this.#starts.get(load)!];
      const ahead = w.op('add', this.#done, int(bytes / ELEMENT_BYTES[load.array.element]));
      const inNextRow = w.op('add', ahead, w.op('sub', this.#toNextGang(starts), trips));
      const column = w.select(w.test('lt', ahead, trips), ahead, inNextRow);
      for (let lane = this.#trip; lane < width; lane += side)
        w.append({ op: 'prefetch', memory, offset: 0, args: [w.op('add', starts[lane]!, column)] });
    }
  }

  /** Tells whether the instruction is one of its own. */
  run(instr: Instr): boolean {
    if (!this.#starts.has(instr)) return false;
    if (instr.op === 'load') this.#load(instr);
    else this.#store(instr as Store);
    return true;
  }

  #scalarsOf({ registers }: Wide): Operand[] {
    const { w } = this.#lanes;
    return registers.flatMap((register) =>
      times(w.lanes, (lane) => w.pure('i32', { op: 'lane', lane, args: [register] })),
    );
  }

  /** How much later the next gang's rows probably start. It is 0 unless the first two rows' spacing leads to the last. */
  #toNextGang(starts: readonly Operand[]): Operand {
    const { w, width } = this.#lanes;
    const spacing = w.op('sub', starts[1]!, starts[0]!);
    const distance = w.op('mul', spacing, int(width));
    const isEven = w.test('eq', w.op('add', starts[0]!, distance), w.op('add', starts.at(-1)!, spacing));
    return w.select(isEven, distance, int(0));
  }

  #index(access: Load | Store, lane: number): Operand {
    return this.#lanes.w.op('add', this.#starts.get(access)![lane]!, this.#done);
  }

  #load(load: Load): void {
    const lanes = this.#lanes;
    const { w } = lanes;
    const [side, offset] = [sideOf(load, 4 * w.lanes), this.#trip];
    const square = (place: number) => (lane: number) =>
      w.evaluate(lanes.kindOf(load.type), {
        op: 'load',
        memory: w.memoryOf(load.array),
        offset,
        args: [this.#index(load, place * side + lane)],
      });
    if (offset % side === 0)
      this.#loaded.set(
        load,
        times(lanes.width / side, (place) => transposed(lanes, side, square(place))),
      );
    const registers = this.#loaded.get(load)!.map((column) => column(offset % side));
    this.#values.define(load, { type: load.type, registers });
  }

  #store(store: Store): void {
    const lanes = this.#lanes;
    const { w } = lanes;
    const side = sideOf(store, 4 * w.lanes);
    const columns = remembered(this.#stored, store, () => []);
    if (columns.push(this.#values.wide(store.args[1]!, store.block)) < side) return;
    this.#stored.delete(store);
    const place = { memory: w.memoryOf(store.array), offset: this.#trip + 1 - side };
    for (let first = 0; first < lanes.width; first += side) {
      const rowOf = transposed(lanes, side, (column) => columns[column]!.registers[first / side]!);
      for (let lane = first; lane < first + side; lane++) {
        const args = [this.#index(store, lane), rowOf(lane - first)];
        const write = (): void => w.append({ op: 'store', ...place, args });
        if (this.#isActive) w.if(this.#isActive[lane]!, write);
        else write();
      }
    }
  }
}
