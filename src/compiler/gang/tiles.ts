import { isStreamed, type Rows } from '../analysis/access-patterns.ts';
import { ELEMENT_BYTES, elementType, type Load } from '../ir/ir.ts';
import type { Memory, Operand } from './code.ts';
import { transpose } from './interleave.ts';
import { spill } from './lane-by-lane.ts';
import { type Lanes, times, type Wide } from './lanes.ts';
import type { Scalars } from './scalars.ts';
import { type Cell, int } from './writer.ts';

/** A tile has to stay in the first-level cache, beside the rows that stream through it. */
const TILE_BYTES = 16_384;
/** One that is read once is small, so that the processor can overlap its filling with its use. */
const STREAMING_TILE_BYTES = 2048;

/**
 * A window on the rows that the lanes walk along, transposed, so that each step is a plain load and not a gather.
 * It moves on when a step leaves it. A short row fits whole, and is then transposed once however often it is walked.
 */
export class Tile {
  readonly #lanes: Lanes;
  readonly #load: Load;
  readonly #rows: Rows;
  /** The lanes that may ever read from it. */
  readonly #readers: Wide | undefined;
  readonly #memory: Memory;
  readonly #capacity: number;
  /** The columns that one transposition takes. */
  readonly #side: number;
  readonly #start: Cell;
  readonly #filled: Cell;

  /** Stands before the loop `rows.within`, whose lanes are `readers`. */
  constructor(lanes: Lanes, load: Load, rows: Rows, readers: Wide | undefined) {
    const type = elementType(load.array.element) as 'i32' | 'f32' | 'f64';
    this.#lanes = lanes;
    this.#load = load;
    this.#rows = rows;
    this.#readers = readers;
    this.#side = lanes.lanesIn(lanes.kindOf(type));
    const bytes = isStreamed(rows) ? STREAMING_TILE_BYTES : TILE_BYTES;
    this.#capacity = Math.max(bytes / ELEMENT_BYTES[type] / lanes.width, this.#side);
    this.#memory = lanes.w.scratch(`tile ${load.id}`, type, this.#capacity * lanes.width);
    this.#start = lanes.w.cell('i32', int(0));
    this.#filled = lanes.w.cell('i32', int(0));
  }

  /** `gather` loads the same elements one by one, for the last steps before the array's end. */
  read(scalars: Scalars, indices: Wide, gather: () => Wide): Wide {
    const lanes = this.#lanes;
    const { w } = lanes;
    const column = this.#rows.columns.map((term) => scalars.of(term)).reduce((a, b) => w.op('add', a, b));
    const place = (): Operand => w.op('sub', column, w.read(this.#start));
    w.if(w.test('not', w.test('ltu', place(), w.read(this.#filled))), () => {
      w.assign(this.#start, column);
      this.#fill(indices);
      w.if(w.test('eq', w.read(this.#filled), int(0)), () => {
        for (const [k, register] of gather().registers.entries()) this.#put(int(0), k * this.#side, register);
      });
    });
    const base = w.op('mul', place(), int(lanes.width));
    return lanes.build(this.#load.type, (offset, kind) =>
      w.evaluate(kind, { op: 'load', memory: this.#memory, offset, args: [base] }),
    );
  }

  /** Transposes squares of columns from `indices` on, while they lie in the array and the loop may want them. */
  #fill(indices: Wide): void {
    const lanes = this.#lanes;
    const { w } = lanes;
    const { array } = this.#load;
    const { trips } = this.#rows.along.header;
    const starts = this.#readers ? lanes.select(this.#readers, indices, int(0)) : indices;
    const rowOf = spill(lanes, 0, starts);
    const length = w.param('i32', array.length);
    const wanted =
      trips && trips.sample < 2 ** 31 ? w.op('min', w.param('i32', trips), int(this.#capacity)) : int(this.#capacity);
    w.assign(this.#filled, int(0));
    w.loop((again) => {
      const filled = w.read(this.#filled);
      const next = w.op('add', filled, int(this.#side));
      const room = w.op('max', w.op('sub', w.op('add', length, int(1)), next), int(0));
      w.if(lanes.all(lanes.op('ltu', starts, room)), () => {
        w.count(lanes.width, this.#side, (lane) => this.#square(rowOf, lane, filled));
        w.assign(this.#filled, next);
        w.if(w.test('lt', next, wanted), () => w.goto(again));
      });
    });
  }

  #square(rowOf: (lane: Operand) => Operand, firstLane: Operand, firstColumn: Operand): void {
    const lanes = this.#lanes;
    const { w, width } = lanes;
    const memory = w.memoryOf(this.#load.array);
    const rows = times(this.#side, (k) => {
      const index = w.op('add', rowOf(w.op('add', firstLane, int(k))), firstColumn);
      return w.evaluate(lanes.kindOf(this.#load.type), { op: 'load', memory, offset: 0, args: [index] });
    });
    const corner = w.op('add', w.op('mul', firstColumn, int(width)), firstLane);
    for (const [k, column] of transpose(lanes, rows).entries()) this.#put(corner, k * width, column);
  }

  #put(index: Operand, offset: number, register: Operand): void {
    this.#lanes.w.append({ op: 'store', memory: this.#memory, offset, args: [index, register] });
  }
}
