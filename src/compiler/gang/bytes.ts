import { remembered } from '../../base/remembered.ts';
import type { ByteLoop, Bytes, ByteTerm } from '../analysis/byte-loops.ts';
import { instrsIn } from '../ir/edit.ts';
import type { Instr, Load, Store } from '../ir/ir.ts';
import type { Label, Operand, Place } from './code.ts';
import { times } from './lanes.ts';
import type { WidenedLoop } from './region.ts';
import { type Cell, everyByte, int, literal, type Writer } from './writer.ts';

/** The registers that one step takes from each array while the loop has that much left. */
const WIDE_STEP = 4;

/**
 * Runs the iterations with a byte for each, and goes to `done` unless it leaves `next` at a few that fill no register. A
 * loop that only sums has none left if it fills one: its last register ends with it, and leaves out what has been counted.
 */
export function runOnBytes(
  w: Writer,
  region: WidenedLoop,
  loop: ByteLoop,
  next: Cell,
  [start, end]: readonly [Operand, Operand],
  done: Label,
): void {
  const size = 4 * w.lanes;
  for (const registers of [WIDE_STEP, 1]) {
    const stop = w.lastStop(start, end, registers * size);
    w.if(w.test('ne', w.read(next), stop), () =>
      w.advance(next, stop, registers * size, (first) => {
        region.polls?.poll(region.shapes.region, registers * size);
        new Step(w, region, first, registers).write(loop);
      }),
    );
    w.if(w.test('eq', stop, end), () => w.goto(done));
  }
  if (loop.stores.size > 0) return;
  const stop = w.lastStop(start, end, size);
  w.if(w.test('ne', stop, start), () => {
    const places = literal(
      'i32x',
      times(w.lanes, (word) => 0x03020100 + 0x04040404 * word),
    );
    const counted = splatByte(w, w.op('add', w.op('sub', stop, end), int(size)));
    new Step(w, region, w.op('sub', end, int(size)), 1).write(
      loop,
      w.op('eq8', w.op('min8', counted, places), counted),
    );
    w.goto(done);
  });
}

function splatByte(w: Writer, scalar: Operand): Operand {
  const word =
    scalar.kind === 'bool'
      ? w.select(scalar, int(-1), int(0))
      : w.op('mul', w.op('and', scalar, int(255)), int(0x01010101));
  return w.pure('i32x', { op: 'splat', args: [word] });
}

/** The iterations from `first` on that fill so many registers. */
class Step {
  readonly #w: Writer;
  readonly #region: WidenedLoop;
  readonly #registers: number;
  readonly #loaded = new Map<Instr, Operand[]>();
  readonly #computed = new Map<Bytes, Operand[]>();

  constructor(w: Writer, region: WidenedLoop, first: Operand, registers: number) {
    this.#w = w;
    this.#region = region;
    this.#registers = registers;
    region.scalars.define(region.counter, first);
  }

  /** Only the bytes of `mask` are summed. */
  write({ stores, sums }: ByteLoop, mask?: Operand): void {
    const w = this.#w;
    const { shapes, scalars, accumulators } = this.#region;
    for (const instr of instrsIn(shapes.region.blocks)) {
      if (instr.op === 'store') {
        for (const [k, value] of this.#of(stores.get(instr)!).entries())
          w.append({ op: 'store', ...this.#place(instr, k), args: [scalars.of(instr.args[0]!), value] });
      } else if (instr.op === 'load' && shapes.shape(instr.args[0]!) === 1) {
        const args = [scalars.of(instr.args[0]!)];
        this.#loaded.set(
          instr,
          times(this.#registers, (k) => w.evaluate('i32x', { op: 'load', ...this.#place(instr, k), args })),
        );
      } else if (instr.type !== 'void' && shapes.shape(instr) !== 'varying') scalars.run(instr);
    }
    const masked = (bytes: Bytes): Operand[] => this.#of(bytes).map((each) => (mask ? w.op('and', each, mask) : each));
    const totalOf = ({ op, args: [a, b] }: ByteTerm): Operand =>
      masked(a)
        .map((each, k): Operand => w.op(op, each, masked(b)[k]!))
        .reduce((sum, each) => w.op('add', sum, each));
    for (const [phi, terms] of sums) {
      const cell = accumulators.firstCellOf(phi);
      const add = (sum: Operand, term: ByteTerm): Operand =>
        w.op(term.isSubtracted ? 'sub' : 'add', sum, totalOf(term));
      w.assign(cell, terms.reduce(add, w.read(cell)));
    }
  }

  #place({ array }: Load | Store, register: number): Place {
    return { memory: this.#w.memoryOf(array), offset: 4 * this.#w.lanes * register, as: 'i32' };
  }

  #of(bytes: Bytes): Operand[] {
    return remembered(this.#computed, bytes, () => times(this.#registers, (k) => this.#register(bytes, k)));
  }

  #register(bytes: Bytes, k: number): Operand {
    const w = this.#w;
    switch (bytes.op) {
      case 'constant':
        return everyByte(bytes.byte);
      case 'uniform':
        return splatByte(w, this.#region.scalars.of(bytes.value));
      case 'load':
        return this.#loaded.get(bytes.load)![k]!;
      case 'lookup':
        return this.#region.tables!.lookups.bytes(bytes.table, this.#of(bytes.index)[k]!);
      case 'shl':
      case 'shr':
        return w.op(bytes.op, this.#of(bytes.word)[k]!, int(bytes.count));
      default:
        return w.op(bytes.op, ...bytes.args.map((arg) => this.#of(arg)[k]!));
    }
  }
}
