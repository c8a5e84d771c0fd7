import type { Element, Type } from '../ir/ir.ts';
import type { Memory, Operand } from './code.ts';
import { isWide, type Lanes, type Wide } from './lanes.ts';
import { int } from './writer.ts';

const WORD_BITS = 32;

function park({ w, width }: Lanes, slot: number, { type, registers }: Wide): Memory {
  const memory = w.scratch(`lanes ${slot}`, type as Element, width);
  for (const [place, register] of registers.entries()) {
    w.append({ op: 'store', memory, offset: (place * width) / registers.length, args: [int(0), register] });
  }
  return memory;
}

/** Parks a value on the stack, and returns the way to read one lane of it. A `bool` reads as 0 or 1. */
export function spill(lanes: Lanes, slot: number, value: Wide | Operand): (lane: Operand) => Operand {
  if (!isWide(value)) return () => value;
  const numbers = value.type === 'bool' ? lanes.select(value, int(1), int(0)) : value;
  const memory = park(lanes, slot, numbers);
  return (lane) => lanes.w.evaluate(numbers.type as Type, { op: 'load', memory, offset: 0, args: [lane] });
}

/** The lanes of `mask` as the bits of one or more words. */
function maskWords(lanes: Lanes, mask: Wide): Operand[] {
  const { w } = lanes;
  const words: Operand[] = [];
  const registers = lanes.testable(mask);
  for (const [place, register] of registers.entries()) {
    const first = (place * lanes.width) / registers.length;
    const bits = w.pure('i32', { op: 'bitmask', args: [register] });
    words.push(first % WORD_BITS === 0 ? bits : w.op('or', words.pop()!, w.op('shl', bits, int(first % WORD_BITS))));
  }
  return words;
}

export function countLanes(lanes: Lanes, mask: Wide): Operand {
  const { w } = lanes;
  return maskWords(lanes, mask)
    .map((word): Operand => w.op('popcount', word))
    .reduce((sum, count) => w.op('add', sum, count));
}

/** The lowest lane of a mask that is not empty. */
export function firstLane(lanes: Lanes, mask: Wide): Operand {
  const { w } = lanes;
  const words = maskWords(lanes, mask);
  const lowest = (k: number): Operand => w.op('add', w.op('ctz', words[k]!), int(k * WORD_BITS));
  const lane = w.cell('i32');
  const search = (k: number): void => {
    if (k === words.length - 1) w.assign(lane, lowest(k));
    else
      w.if(
        w.test('ne', words[k]!, int(0)),
        () => w.assign(lane, lowest(k)),
        () => search(k + 1),
      );
  };
  search(0);
  return w.read(lane);
}

/** Runs scalar code for each lane of `mask` in order, with that lane's `values`. The code is compact, and slow. */
export function forEachLane(
  lanes: Lanes,
  mask: Wide | undefined,
  values: readonly (Wide | Operand)[],
  body: (scalars: Operand[], lane: Operand) => void,
): void {
  const { w } = lanes;
  const readers = values.map((value, slot) => spill(lanes, slot, value));
  const visit = (lane: Operand): void =>
    body(
      readers.map((read) => read(lane)),
      lane,
    );
  if (!mask) {
    w.count(lanes.width, 1, visit);
    return;
  }
  for (const [k, word] of maskWords(lanes, mask).entries()) {
    const remaining = w.cell('i32', word);
    w.loop((again) => {
      const bits = w.read(remaining);
      w.if(w.test('ne', bits, int(0)), () => {
        visit(w.op('add', w.op('ctz', bits), int(k * WORD_BITS)));
        w.assign(remaining, w.op('and', bits, w.op('add', bits, int(-1))));
        w.goto(again);
      });
    });
  }
}

export function loadLaneByLane(lanes: Lanes, type: Type, memory: Memory, indices: Wide, mask: Wide | undefined): Wide {
  const { w } = lanes;
  const loaded = park(lanes, 1, lanes.constant(type, 0));
  forEachLane(lanes, mask, [indices], (args, lane) => {
    w.append({
      op: 'store',
      memory: loaded,
      offset: 0,
      args: [lane, w.evaluate(type, { op: 'load', memory, offset: 0, args })],
    });
  });
  return lanes.build(type, (offset, kind) => w.evaluate(kind, { op: 'load', memory: loaded, offset, args: [int(0)] }));
}
