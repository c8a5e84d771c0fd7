import { type Combine, ELEMENT_BYTES, type Element, elementType } from '../ir/ir.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import type { TargetFacts } from '../target-facts.ts';
import type { Memory, Operand, Place, VectorKind } from './code.ts';
import { deinterleave, interleave, permute } from './interleave.ts';
import { forEachLane, loadLaneByLane } from './lane-by-lane.ts';
import { Lanes, type LaneType, maskFor, times, type Wide } from './lanes.ts';
import { pickLanes } from './lookups.ts';
import { int, type Writer } from './writer.ts';

/** Lane `k` is at element `base + offset + k * stride`. */
export interface Run extends Place {
  readonly base: Operand;
  readonly stride: number;
}

const hasGaps = (memory: Memory): boolean => 'array' in memory && !!memory.array.hasGaps;

/** A gang's loads and stores, in the best form that the target has. A missing mask means every lane. */
export class Accesses {
  readonly #lanes: Lanes;
  readonly #w: Writer;
  readonly #facts: TargetFacts;
  readonly #assumptions: Assumptions;
  /** The lanes that integers take. */
  readonly #word: 'i16' | 'i32';
  readonly #wordBits: number;

  /** With a `word` of 16 bits, it only takes whole records that are in bounds, and no mask. */
  constructor(lanes: Lanes, facts: TargetFacts, assumptions: Assumptions, word: 'i16' | 'i32' = 'i32') {
    this.#word = word;
    this.#wordBits = 8 * ELEMENT_BYTES[word];
    this.#lanes = lanes;
    this.#w = lanes.w;
    this.#facts = facts;
    this.#assumptions = assumptions;
  }

  /**
   * The given fields of each lane's record, where a record is `|stride|` elements long. `inBounds` tells that the
   * records of all lanes, idle ones included, lie whole in the array.
   */
  loadFields(run: Run, fields: readonly number[], mask: Wide | undefined, inBounds: boolean): Wide[] {
    const lanes = this.#lanes;
    const { memory, stride } = run;
    if (inBounds) return this.#wholeRecords(run, fields);
    const type = elementType(memory.element);
    if (stride === 1 && this.#canMask(run)) return [{ type, registers: this.#loadRow(run, 1, mask) }];
    const oneByOne = (field: number): Wide => loadLaneByLane(lanes, type, memory, this.#indices(run, field), mask);
    // Between rows in place, only the records of active lanes are sure to exist, up to the last field that they use.
    if (hasGaps(memory) && !(mask && fields.includes(Math.abs(stride) - 1)))
      return fields.map((field) => this.gather(memory, this.#indices(run, field), mask));
    return lanes.unless(
      hasGaps(memory) ? this.#w.test('not', lanes.all(mask!)) : this.#reachesOut(run),
      () => fields.map(oneByOne),
      () => this.#wholeRecords(run, fields),
    );
  }

  /**
   * A run of neighbours as it is from each of `shifts` on, which are less than a register apart and include 0. Most
   * loads of whole registers span two cache lines, so shuffles are quicker.
   */
  loadShifted(run: Run, shifts: readonly number[]): Wide[] {
    const most = Math.max(...shifts);
    const [first, last] = [0, most].map(
      (shift) => this.#wholeRecords({ ...run, offset: run.offset + shift }, [0])[0]!,
    ) as [Wide, Wide];
    const { type, registers } = first;
    const size = this.#lanes.width / registers.length;
    const shifted = (shift: number, place: number): Operand => {
      const next = registers[place + 1];
      if (!next && shift === most) return last.registers[place]!;
      const sources = times(size, (lane) => lane + shift + (next || lane + shift < size ? 0 : size - most));
      return this.#lanes.shuffle(registers[place]!, next ?? last.registers[place]!, sources);
    };
    return shifts.map((shift) =>
      shift === 0 ? first : { type, registers: registers.map((_, place) => shifted(shift, place)) },
    );
  }

  /** Without mask registers a masked store is slow, so a mask that `isOftenFull` is tested first. */
  storeFields(run: Run, fields: ReadonlyMap<number, Wide>, mask: Wide | undefined, isOftenFull = false): void {
    const lanes = this.#lanes;
    const oneByOne = (): void => {
      for (const [field, value] of fields) this.scatter(run.memory, this.#indices(run, field), value, mask);
    };
    const whole = fields.size === Math.abs(run.stride);
    const words = whole ? this.#asWords(run) : undefined;
    const [place, values] = words ? [words, this.#packed(run, fields)] : [run, fields];
    const masked = this.#canMask(place) ? () => this.#storeRecords(place, values, mask) : oneByOne;
    const unmasked = (): void => this.#storeRecords(place, values, undefined);
    if (whole && !mask) unmasked();
    else if (whole && (masked === oneByOne || (isOftenFull && !this.#facts.maskRegisters)))
      this.#w.if(lanes.all(mask!), unmasked, masked);
    else masked();
  }

  /** With a mask, at least one lane must be active. */
  gather(memory: Memory, indices: Wide, mask: Wide | undefined): Wide {
    const [lanes, w] = [this.#lanes, this.#w];
    const type = elementType(memory.element);
    if (indices.type !== 'i32') return loadLaneByLane(lanes, type, memory, indices, mask);
    if (this.#facts.gathers && ELEMENT_BYTES[memory.element] >= 4) return this.#gatherWords(memory, indices, mask);
    if (this.#facts.gathers && this.#holdsWord(memory)) return this.#gatherNarrow(memory, indices, mask);
    // An active lane has passed its bounds check, so element 0 exists.
    const { registers } = mask ? lanes.select(mask, indices, int(0)) : indices;
    const element = (lane: number): Operand => {
      const index = w.pure('i32', { op: 'lane', lane: lane % w.lanes, args: [registers[Math.floor(lane / w.lanes)]!] });
      return w.evaluate(type, { op: 'load', memory, offset: 0, args: [index] });
    };
    return lanes.build(type, (first, kind) =>
      w.pure(kind, { op: 'vector', args: times(lanes.lanesIn(kind), (lane) => element(first + lane)) }),
    );
  }

  scatter(memory: Memory, indices: Wide, value: Wide, mask: Wide | undefined): void {
    const w = this.#w;
    if (!this.#facts.scatters || ELEMENT_BYTES[memory.element] < 4 || indices.type !== 'i32') {
      forEachLane(this.#lanes, mask, [indices, value], (args) => w.append({ op: 'store', memory, offset: 0, args }));
      return;
    }
    for (const [place, register] of value.registers.entries()) {
      const { index, half, masks } = this.#operandsAt(value.type === 'f64', place, indices, mask);
      w.append({ op: 'scatter', memory, half, args: [index, register, ...masks] });
    }
  }

  update(
    memory: Memory,
    combine: Combine,
    indices: Wide | Operand,
    value: Wide | Operand,
    mask: Wide | undefined,
  ): void {
    const w = this.#w;
    forEachLane(this.#lanes, mask, [indices, value], ([index, operand]) => {
      const old = w.evaluate(elementType(memory.element), { op: 'load', memory, offset: 0, args: [index!] });
      w.append({ op: 'store', memory, offset: 0, args: [index!, w.op(combine, old, operand!)] });
    });
  }

  /** One load for each register whose lanes turn out to be neighbours, and a gather for each of the others. */
  loadNeighbours(memory: Memory, indices: Wide, mask: Wide | undefined): Wide {
    const part = new Lanes(this.#w, 1, 'm32');
    const accesses = new Accesses(part, this.#facts, this.#assumptions);
    const masks = mask && this.#lanes.maskAs('m32', mask);
    const registers = indices.registers.flatMap((register, place) => {
      const own: Wide = { type: 'i32', registers: [register] };
      const active: Wide | undefined = masks && { type: 'bool', registers: [masks[place]!] };
      const base = this.#w.pure('i32', { op: 'lane', lane: 0, args: [register] });
      const strays = part.op('ne', own, part.spread(base, 1));
      return part.unless(
        part.any(active ? part.op('and', active, strays) : strays),
        () => [accesses.gather(memory, own, active)],
        () => accesses.loadFields({ memory, base, offset: 0, stride: 1 }, [0], active, !active),
      )[0]!.registers;
    });
    return { type: elementType(memory.element), registers };
  }

  /** Two loads and a permutation for each register, if its lanes turn out to lie that close behind its first. */
  loadNearby(memory: Memory, indices: Wide, mask: Wide | undefined): Wide {
    const [lanes, w] = [this.#lanes, this.#w];
    const type = elementType(memory.element);
    if (!this.#facts.permutes || type === 'f64') return this.gather(memory, indices, mask);
    const lastStart = w.op('add', this.#length(memory), int(-2 * w.lanes));
    const starts = indices.registers.map((register) =>
      w.op('max', w.op('min', w.pure('i32', { op: 'lane', lane: 0, args: [register] }), lastStart), int(0)),
    );
    const places = lanes.op(
      'sub',
      indices,
      lanes.build('i32', (_, kind, k) => w.pure(kind, { op: 'splat', args: [starts[k]!] })),
    );
    const anyBits: Wide = { type: 'i32', registers: [places.registers.reduce((a, b) => w.op('or', a, b))] };
    const part = new Lanes(w, 1, 'm32');
    const strays = part.any(part.op('ne', part.op('and', anyBits, int(-2 * w.lanes)), int(0)));
    const window = (kind: VectorKind, start: Operand): Operand[] =>
      [0, w.lanes].map((offset) => w.evaluate(kind, { op: 'load', memory, offset, args: [start] }));
    return lanes.unless(
      w.test('or', strays, w.test('lt', lastStart, int(0))),
      () => [this.gather(memory, indices, mask)],
      () => [lanes.build(type, (_, kind, k) => pickLanes(w, window(kind, starts[k]!), places.registers[k]!))],
    )[0]!;
  }

  #typeOf(element: Element): LaneType {
    return element === 'f32' || element === 'f64' ? element : this.#word;
  }

  #canMask({ memory, as = memory.element }: Place): boolean {
    return ELEMENT_BYTES[as] >= this.#facts.maskedBytes;
  }

  #length(memory: Memory): Operand {
    return 'length' in memory ? int(memory.length) : this.#w.param('i32', memory.array.length);
  }

  #indices({ base, offset, stride }: Run, field: number): Wide {
    return this.#lanes.spread(this.#w.op('add', base, int(offset + field)), stride);
  }

  /** The offset of the lowest element of the gang's records. */
  #lowest({ offset, stride }: Run): number {
    return offset + Math.min(stride, 0) * (this.#lanes.width - 1);
  }

  #reachesOut(run: Run): Operand {
    const w = this.#w;
    const starts = w.op(
      'max',
      w.op('add', this.#length(run.memory), int(1 - Math.abs(run.stride) * this.#lanes.width)),
      int(0),
    );
    return w.test('not', w.test('ltu', w.op('add', run.base, int(this.#lowest(run))), starts));
  }

  /** The same records as words, where narrow fields fill whole words. */
  #asWords(run: Run): Run | undefined {
    const perWord = ELEMENT_BYTES[this.#word] / ELEMENT_BYTES[run.memory.element];
    return perWord > 1 && run.stride % perWord === 0
      ? { ...run, as: this.#word, stride: run.stride / perWord }
      : undefined;
  }

  /** Where each register of `count` records for each lane starts. */
  #row(run: Run, count: number): Place[] {
    const { memory, as = memory.element } = run;
    const lanes = this.#lanes.lanesIn(this.#lanes.kindOf(this.#typeOf(as)));
    const step = (lanes * ELEMENT_BYTES[as]) / ELEMENT_BYTES[memory.element];
    return times((count * this.#lanes.width) / lanes, (k) => ({
      memory,
      as: run.as,
      offset: this.#lowest(run) + k * step,
    }));
  }

  #loadRow(run: Run, count: number, mask?: Wide): Operand[] {
    const type = this.#typeOf(run.memory.element);
    const masks = mask && this.#lanes.maskAs(maskFor(type), mask);
    return this.#row(run, count).map((place, k) =>
      this.#w.evaluate(this.#lanes.kindOf(type), {
        op: 'load',
        ...place,
        args: masks ? [run.base, masks[k]!] : [run.base],
      }),
    );
  }

  #reversed(row: readonly Operand[]): Operand[] {
    return permute(this.#lanes, row, row.length, (element) => this.#lanes.width - 1 - element);
  }

  #wholeRecords(run: Run, fields: readonly number[]): Wide[] {
    const { element } = run.memory;
    const type = this.#typeOf(element);
    if (run.stride === -1) return [{ type, registers: this.#reversed(this.#loadRow(run, 1)) }];
    const words = this.#asWords(run);
    const { stride } = words ?? run;
    const row = this.#loadRow(words ?? run, stride);
    const column = (k: number): Wide => ({ type, registers: deinterleave(this.#lanes, row, stride, k) });
    if (!words) return fields.map(column);
    const bits = 8 * ELEMENT_BYTES[element];
    return fields.map((field) =>
      this.#extract(run.memory, column(Math.floor((field * bits) / this.#wordBits)), (field * bits) % this.#wordBits),
    );
  }

  /** The narrow element that starts at bit `position` of each word. */
  #extract({ element }: Memory, words: Wide, position: number): Wide {
    const lanes = this.#lanes;
    const bits = 8 * ELEMENT_BYTES[element];
    const above = this.#wordBits - bits - position;
    if (element[0] === 'i')
      return lanes.op('sar', above ? lanes.op('shl', words, int(above)) : words, int(this.#wordBits - bits));
    const lowered = position ? lanes.op('shr', words, int(position)) : words;
    return above ? lanes.op('and', lowered, lanes.constant(words.type, 2 ** bits - 1)) : lowered;
  }

  #packed({ memory }: Run, fields: ReadonlyMap<number, Wide>): Map<number, Wide> {
    const lanes = this.#lanes;
    const bits = 8 * ELEMENT_BYTES[memory.element];
    const words = new Map<number, Wide>();
    for (const [field, value] of fields) {
      const [word, position] = [Math.floor((field * bits) / this.#wordBits), (field * bits) % this.#wordBits];
      const cut =
        position + bits < this.#wordBits ? lanes.op('and', value, lanes.constant(value.type, 2 ** bits - 1)) : value;
      const placed = position ? lanes.op('shl', cut, int(position)) : cut;
      words.set(word, words.has(word) ? lanes.op('or', words.get(word)!, placed) : placed);
    }
    return words;
  }

  #storeRecords(run: Run, fields: ReadonlyMap<number, Wide>, mask: Wide | undefined): void {
    const lanes = this.#lanes;
    const count = Math.abs(run.stride);
    const some = [...fields.values()][0]!;
    const arrange = (field: (k: number) => Wide): readonly Operand[] => {
      const row = interleave(
        lanes,
        times(count, (k) => field(k).registers),
      );
      return run.stride < 0 ? this.#reversed(row) : row;
    };
    const row = arrange((k) => fields.get(k) ?? some);
    let masks = mask && lanes.maskAs(maskFor(some.type), mask);
    if (run.stride !== 1 && (mask || fields.size < count)) {
      // Masks cannot be shuffled, so they travel as numbers.
      const [zero, one] = [lanes.constant(some.type, 0), lanes.constant(some.type, 1)];
      const active = mask ? lanes.select(mask, one, zero) : one;
      masks = arrange((k) => (fields.has(k) ? active : zero)).map((flags) =>
        this.#w.pure(maskFor(some.type), { op: 'ne', args: [flags, zero.registers[0]!] }),
      );
    }
    for (const [k, place] of this.#row(run, count).entries()) {
      this.#w.append({ op: 'store', ...place, args: [run.base, row[k]!, ...(masks ? [masks[k]!] : [])] });
    }
  }

  #operandsAt(
    doubles: boolean,
    place: number,
    indices: Wide,
    mask: Wide | undefined,
  ): { index: Operand; half: 0 | 1 | undefined; masks: Operand[] } {
    return {
      index: indices.registers[doubles ? place >> 1 : place]!,
      half: doubles ? ((place % 2) as 0 | 1) : undefined,
      masks: mask ? [this.#lanes.maskAs(doubles ? 'm64' : 'm32', mask)[place]!] : [],
    };
  }

  #gatherWords(memory: Memory, indices: Wide, mask: Wide | undefined): Wide {
    return this.#lanes.build(elementType(memory.element), (_, kind, place) => {
      const { index, half, masks } = this.#operandsAt(kind === 'f64x', place, indices, mask);
      return this.#w.evaluate(kind, { op: 'gather', memory, half, args: [index, ...masks] });
    });
  }

  #holdsWord(memory: Memory): boolean {
    if (hasGaps(memory)) return false;
    return 'length' in memory || this.#assumptions.atMost(this.#assumptions.exprs.constant(4), memory.array.length);
  }

  /** Gathers the word that starts at each element, or the array's last word, and shifts the element down. */
  #gatherNarrow(memory: Memory, indices: Wide, mask: Wide | undefined): Wide {
    const lanes = this.#lanes;
    const bytes = ELEMENT_BYTES[memory.element];
    const starts = lanes.op('min', indices, this.#w.op('add', this.#length(memory), int(-4 / bytes)));
    const positions = lanes.op('and', lanes.op('shl', lanes.op('sub', indices, starts), int(2 + bytes)), int(31));
    return this.#extract(memory, lanes.op('shr', this.#gatherWords(memory, starts, mask), positions), 0);
  }
}
