import type { Uniformity } from '../analysis/uniformity.ts';
import type { Compilation } from '../compilation.ts';
import type { ArrayRef, Fill, Instr, Load, Store, Update } from '../ir/ir.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import { Accesses, type Run } from './accesses.ts';
import type { Operand } from './code.ts';
import { MAX_INTERLEAVE } from './interleave.ts';
import { isWide, type Lanes, type Wide, type WideCell } from './lanes.ts';
import { type RecordAccess, recordAt } from './records.ts';
import type { Scalars } from './scalars.ts';
import type { GangValues } from './values.ts';
import { int } from './writer.ts';

/** Whether lanes that lie this far apart are served by whole registers. */
export function isContiguous(stride: number | 'varying'): stride is number {
  return stride !== 'varying' && stride !== 0 && stride >= -1 && stride <= MAX_INTERLEAVE;
}

/** Chooses a form for each of a gang's memory instructions, by the shape of its index and the owner of its array. */
export class GangMemory {
  readonly #lanes: Lanes;
  readonly #accesses: Accesses;
  readonly #assumptions: Assumptions;
  readonly #shapes: Uniformity;
  readonly #scalars: Scalars;
  readonly #values: GangValues;
  readonly #residents: ReadonlyMap<ArrayRef, WideCell>;
  /** The loads that have run with the first of their record. */
  readonly #loaded = new Set<Instr>();
  /** The stores that run with the last of their record. */
  readonly #postponed = new Set<Instr>();
  readonly #recordsEndingAt = new Map<Instr, RecordAccess<Store>>();

  /** `residents` are the arrays of strands that are kept in registers, a strand to a lane. */
  constructor(
    { facts, env }: Compilation,
    lanes: Lanes,
    shapes: Uniformity,
    scalars: Scalars,
    values: GangValues,
    residents: ReadonlyMap<ArrayRef, WideCell>,
  ) {
    this.#lanes = lanes;
    this.#accesses = new Accesses(lanes, facts, env.assumptions);
    this.#assumptions = env.assumptions;
    this.#shapes = shapes;
    this.#scalars = scalars;
    this.#values = values;
    this.#residents = residents;
  }

  /** At least one lane is active. */
  run(instr: Load | Store | Update | Fill, mask: Wide | undefined): void {
    if (instr.op === 'fill' || this.#shapes.privateArrays.has(instr.array)) this.#private(instr, mask);
    else if (instr.op === 'update') this.#update(instr, this.#values.of(instr.args[0]!, instr.block), mask);
    else if (instr.args[0]!.op === 'strand') this.#strands(instr, mask);
    else if (instr.args.every((arg) => this.#shapes.isUniform(arg, instr.block))) this.#scalars.run(instr);
    else {
      const stride = this.#shapes.shape(instr.args[0]!, instr.block);
      if (!isContiguous(stride)) this.#scattered(instr, this.#values.wide(instr.args[0]!, instr.block), mask);
      else if (instr.op === 'load') this.#loadRecord(instr, stride, mask);
      else this.#storeRecord(instr, stride, mask);
    }
  }

  #memory(array: ArrayRef): Run['memory'] {
    return this.#lanes.w.memoryOf(array, this.#shapes.privateArrays.has(array) ? this.#lanes.width : 1);
  }

  #stored({ args, block }: Store | Fill): Wide {
    return this.#values.wide(args.at(-1)!, block);
  }

  #update({ array, combine, args, block }: Update, indices: Wide | Operand, mask: Wide | undefined): void {
    this.#accesses.update(this.#memory(array), combine, indices, this.#values.of(args[1]!, block), mask);
  }

  #scattered(instr: Load | Store, indices: Wide, mask: Wide | undefined): void {
    const memory = this.#memory(instr.array);
    if (instr.op === 'load') this.#values.define(instr, this.#accesses.gather(memory, indices, mask));
    else this.#accesses.scatter(memory, indices, this.#stored(instr), mask);
  }

  /** The lanes' copies of each element lie side by side. */
  #private(instr: Load | Store | Update | Fill, mask: Wide | undefined): void {
    const lanes = this.#lanes;
    const { w, width } = lanes;
    if (instr.op === 'fill') {
      const length = instr.array.length.sample * width;
      if (length > 0) w.count(length, width, (base) => this.#owned(instr, base, mask));
      return;
    }
    const element = this.#values.of(instr.args[0]!, instr.block);
    if (!isWide(element) && instr.op !== 'update') {
      this.#owned(instr, w.op('mul', element, int(width)), mask);
      return;
    }
    const indices = lanes.op('add', lanes.op('shl', element, int(Math.log2(width))), lanes.ramp(1));
    if (instr.op === 'update') this.#update(instr, indices, mask);
    else this.#scattered(instr, indices, mask);
  }

  #strands(instr: Load | Store, mask: Wide | undefined): void {
    const resident = this.#residents.get(instr.array);
    if (!resident) this.#owned(instr, this.#scalars.of(instr.args[0]!), mask);
    else if (instr.op === 'load') this.#values.define(instr, this.#lanes.read(resident));
    else this.#lanes.assign(resident, this.#stored(instr), mask);
  }

  /** A row of a local array: it lies in bounds and no other thread sees it, so idle lanes may touch it. */
  #owned(instr: Load | Store | Fill, base: Operand, mask: Wide | undefined): void {
    const run = { memory: this.#memory(instr.array), base, offset: 0, stride: 1 };
    const load = (): Wide => this.#accesses.loadFields(run, [0], undefined, true)[0]!;
    if (instr.op === 'load') {
      this.#values.define(instr, load());
      return;
    }
    const value = this.#stored(instr);
    this.#accesses.storeFields(run, new Map([[0, mask ? this.#lanes.select(mask, value, load()) : value]]), undefined);
  }

  #runOf(array: ArrayRef, { root, offset }: RecordAccess<Load | Store>, stride: number): Run {
    return { memory: this.#memory(array), base: this.#scalars.of(root), offset, stride };
  }

  #loadRecord(load: Load, stride: number, mask: Wide | undefined): void {
    if (this.#loaded.has(load)) return;
    const record = recordAt(load, stride, this.#loaded);
    const inBounds = !mask && this.#liesInArray(record, Math.abs(stride));
    const loaded = this.#accesses.loadFields(
      this.#runOf(load.array, record, stride),
      [...record.fields.keys()],
      mask,
      inBounds,
    );
    for (const [k, field] of [...record.fields.values()].entries()) {
      this.#loaded.add(field);
      this.#values.define(field, loaded[k]!);
    }
  }

  /** Whether the fields that nobody loads exist too. */
  #liesInArray({ fields }: RecordAccess<Load>, size: number): boolean {
    const { reach, array } = fields.get(0)!;
    const assumptions = this.#assumptions;
    return fields.has(size - 1) || (!!reach && assumptions.atMost(assumptions.terms.plus(reach, size), array.length));
  }

  #storeRecord(store: Store, stride: number, mask: Wide | undefined): void {
    if (!this.#postponed.has(store)) {
      const record = recordAt(store, stride, this.#postponed);
      const stores = [...record.fields.values()];
      for (const each of stores) this.#postponed.add(each);
      this.#recordsEndingAt.set(stores.at(-1)!, record);
    }
    const record = this.#recordsEndingAt.get(store);
    if (!record) return;
    const fields = new Map([...record.fields].map(([field, each]) => [field, this.#stored(each)]));
    this.#accesses.storeFields(this.#runOf(store.array, record, stride), fields, mask);
  }
}
