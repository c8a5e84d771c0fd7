import { accessPattern, isGathered } from '../analysis/access-patterns.ts';
import type { Cfg, Loop } from '../analysis/cfg.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import { instrsIn } from '../ir/edit.ts';
import { type ArrayRef, ELEMENT_BYTES, type Fill, type Instr, type Load, type Store, type Update } from '../ir/ir.ts';
import { classesWrittenIn } from '../passes/nests/levels.ts';
import type { Assumptions } from '../symbolic/assumptions.ts';
import { Accesses, type Run } from './accesses.ts';
import type { Operand } from './code.ts';
import { isWide, type Lanes, type Wide, type WideCell } from './lanes.ts';
import { type RecordAccess, recordAt } from './records.ts';
import type { GangOptions, WidenedLoop } from './region.ts';
import type { Scalars } from './scalars.ts';
import { Tile } from './tiles.ts';
import type { GangValues } from './values.ts';
import { int } from './writer.ts';

/** Each takes stack and cache. */
const MAX_TILES = 4;

/** Chooses a form for each of a gang's memory instructions, by the shape of its index and the owner of its array. */
export class GangMemory {
  readonly #lanes: Lanes;
  readonly #accesses: Accesses;
  readonly #int16Accesses: Accesses;
  readonly #assumptions: Assumptions;
  readonly #cfg: Cfg;
  readonly #shapes: Uniformity;
  readonly #scalars: Scalars;
  readonly #values: GangValues;
  readonly #residents: ReadonlyMap<ArrayRef, WideCell>;
  readonly #tables: WidenedLoop['tables'];
  /** The lanes that are iterations of the loop, unless all are. */
  readonly #active: Wide | undefined;
  readonly #shiftsLanes: boolean;
  readonly #written: ReadonlySet<number>;
  readonly #tiles = new Map<Load, Tile>();
  /** Loads that have run with the first of their record, and stores that run with the last of theirs. */
  readonly #inRecords = new Set<Instr>();
  readonly #recordsEndingAt = new Map<Instr, RecordAccess<Store>>();

  constructor(
    { c, cfg, shapes, scalars, tables }: WidenedLoop,
    lanes: Lanes,
    values: GangValues,
    { active, residents = new Map() }: Pick<GangOptions, 'active' | 'residents'>,
  ) {
    this.#lanes = lanes;
    this.#assumptions = c.env.assumptions;
    this.#accesses = new Accesses(lanes, c.facts, this.#assumptions);
    this.#int16Accesses = new Accesses(lanes, c.facts, this.#assumptions, 'i16');
    this.#cfg = cfg;
    this.#shapes = shapes;
    this.#scalars = scalars;
    this.#values = values;
    this.#residents = residents;
    this.#tables = tables;
    this.#active = active;
    this.#shiftsLanes = !!c.facts.shiftsLanes;
    this.#written = classesWrittenIn(shapes.region);
  }

  /** Stands before an inner loop, which the lanes of `mask` enter. Squares may leave it only a rest of its trips. */
  openTiles(loop: Loop, mask: Wide | undefined, isForRest: boolean): void {
    for (const load of instrsIn(loop.blocks)) {
      if (load.op !== 'load' || this.#tiles.size === MAX_TILES) continue;
      const rows = accessPattern(load, this.#cfg, this.#shapes);
      if (rows.kind !== 'rows' || rows.within !== loop) continue;
      const lengths = rows.length && this.#values.wide(rows.length, loop.preheader);
      this.#tiles.set(load, new Tile(this.#lanes, load, rows, mask, lengths, isForRest));
    }
  }

  /** Stands before each copy of a block. */
  startBlock(): void {
    this.#inRecords.clear();
  }

  /** At least one lane is active. */
  run(instr: Load | Store | Update | Fill, mask: Wide | undefined): void {
    if (instr.op === 'fill' || this.#shapes.privateArrays.has(instr.array)) this.#private(instr, mask);
    else if (instr.op === 'update' && this.#shapes.shape(instr.args[0]!, instr.block) === 1)
      this.#updateRun(instr, mask);
    else if (instr.op === 'update') this.#update(instr, this.#values.of(instr.args[0]!, instr.block), mask);
    else if (instr.args[0]!.op === 'accumulator') this.#partials(instr, mask);
    else if (instr.args.every((arg) => this.#shapes.isUniform(arg, instr.block))) this.#scalars.run(instr);
    else if (instr.op === 'load') this.#load(instr, mask);
    else this.#store(instr, mask);
  }

  #load(load: Load, mask: Wide | undefined): void {
    if (this.#inRecords.has(load)) return;
    const pattern = accessPattern(load, this.#cfg, this.#shapes);
    if (pattern.kind === 'records') {
      if (pattern.stride !== 1 || mask || !this.#loadWindow(load)) this.#loadRecord(load, pattern.stride, mask);
      return;
    }
    const [memory, indices] = [this.#memory(load.array), this.#values.wide(load.args[0]!, load.block)];
    const gather = (places: Wide): Wide => this.#accesses.gather(memory, places, mask);
    const tile = this.#tiles.get(load);
    const table = isGathered(load, this.#cfg, this.#shapes) && this.#tables?.small.of(load);
    const read = (): Wide => {
      if (tile) return tile.read(this.#scalars, this.#values, gather);
      if (table) return this.#tables!.lookups.onLanes(this.#lanes, table, indices);
      if (pattern.kind === 'nearby') return this.#accesses.loadNearby(memory, indices, mask);
      return pattern.kind === 'mostly-neighbours'
        ? this.#accesses.loadNeighbours(memory, indices, mask)
        : gather(indices);
    };
    this.#values.define(load, read());
  }

  #store(store: Store, mask: Wide | undefined): void {
    const pattern = accessPattern(store, this.#cfg, this.#shapes);
    if (pattern.kind === 'records') this.#storeRecord(store, pattern.stride, mask);
    else this.#scattered(store, this.#values.wide(store.args[0]!, store.block), mask);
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

  /** Neighbouring cells, of which no two lanes share one. */
  #updateRun({ array, combine, args, block }: Update, mask: Wide | undefined): void {
    const run = { memory: this.#memory(array), base: this.#scalars.of(args[0]!), offset: 0, stride: 1 };
    const [old] = this.#accesses.loadFields(run, [0], mask, !mask);
    const updated = this.#lanes.op(combine, old!, this.#values.wide(args[1]!, block));
    this.#accesses.storeFields(run, new Map([[0, updated]]), mask, mask === this.#active);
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
      if (length > 0 && !instr.isBare) w.count(length, width, (base) => this.#owned(instr, base, mask));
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

  #partials(instr: Load | Store, mask: Wide | undefined): void {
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

  #isNarrowed({ fields }: RecordAccess<Load | Store>): boolean {
    return [...fields.values()].some((field) => this.#values.int16Values.has(field));
  }

  /** Serves `a[i - 1]`, `a[i]` and `a[i + 1]` from one pass over their elements, and tells whether it could. */
  #loadWindow(load: Load): boolean {
    const lanes = this.#lanes;
    const { array, type } = load;
    if (!this.#shiftsLanes || ELEMENT_BYTES[array.element] < 4 || this.#written.has(array.aliasClass)) return false;
    const size = lanes.lanesIn(lanes.kindOf(type));
    const window = recordAt(load, size, this.#inRecords);
    if (window.fields.size < 2 || lanes.width < 2 * size) return false;
    const loaded = this.#accesses.loadShifted(this.#runOf(array, window, 1), [...window.fields.keys()]);
    for (const [k, field] of [...window.fields.values()].entries()) {
      this.#inRecords.add(field);
      this.#values.define(field, loaded[k]!);
    }
    return true;
  }

  #loadRecord(load: Load, stride: number, mask: Wide | undefined): void {
    const record = recordAt(load, stride, this.#inRecords);
    const allLanesMay =
      !mask ||
      (!this.#active && [...record.fields.values()].every(({ safeIn }) => safeIn === this.#shapes.region.header));
    const inBounds = allLanesMay && this.#liesInArray(record, Math.abs(stride));
    const loaded = (inBounds && this.#isNarrowed(record) ? this.#int16Accesses : this.#accesses).loadFields(
      this.#runOf(load.array, record, stride),
      [...record.fields.keys()],
      mask,
      inBounds,
    );
    for (const [k, field] of [...record.fields.values()].entries()) {
      this.#inRecords.add(field);
      this.#values.define(field, loaded[k]!);
    }
  }

  /** Whether the fields that nobody loads exist too. */
  #liesInArray({ fields }: RecordAccess<Load>, size: number): boolean {
    const { reach, array } = fields.get(0)!;
    const assumptions = this.#assumptions;
    return fields.has(size - 1) || (!!reach && assumptions.atMost(assumptions.exprs.plus(reach, size), array.length));
  }

  #storeRecord(store: Store, stride: number, mask: Wide | undefined): void {
    if (!this.#inRecords.has(store)) {
      const record = recordAt(store, stride, this.#inRecords);
      const stores = [...record.fields.values()];
      for (const each of stores) this.#inRecords.add(each);
      this.#recordsEndingAt.set(stores.at(-1)!, record);
    }
    const record = this.#recordsEndingAt.get(store);
    if (!record) return;
    const narrowed = !mask && record.fields.size === Math.abs(stride) && this.#isNarrowed(record);
    const stored = (each: Store): Wide =>
      narrowed ? this.#values.int16(each.args[1]!, each.block) : this.#stored(each);
    const fields = new Map([...record.fields].map(([field, each]) => [field, stored(each)]));
    (narrowed ? this.#int16Accesses : this.#accesses).storeFields(
      this.#runOf(store.array, record, stride),
      fields,
      mask,
      mask === this.#active,
    );
  }
}
