import { powerOfTwoAtLeast } from '../../base/bits.ts';
import type { Site } from '../../base/diagnostics/location.ts';
import type { NumberArray } from '../../base/typed-arrays.ts';
import { blockSize, MAX_JOINED_BLOCK } from '../../compiler/blocks.ts';
import type { CompiledLoop } from '../../compiler/compile.ts';
import type { Executable, LaunchArray, LaunchData, Note, Policy, Runner, TargetName } from '../../kernel/backend.ts';
import { LoopHistory } from '../../runtime/loops.ts';
import { findShortage } from '../../runtime/pool/shortage.ts';
import { traced } from '../../runtime/trace/hooks.ts';
import type { AddressSpace, BuiltLoop } from './address-space.ts';
import type { BlockLayout } from './block-layout.ts';
import { Phases, type PhasesShape } from './phases.ts';
import { CpuRunner } from './runner.ts';
import { reachedBytes } from './staging.ts';
import type { HeapLayout } from './thread-memory.ts';

/** Of one byte, in additions. */
const COPY_COST = 0.3;

/** A loop as bytes, not yet loaded. */
export interface PrintedLoop {
  readonly listings: Executable['listings'];
  /** Machine code, which another process can load too. */
  readonly bytes?: Uint8Array;
  load(): BuiltLoop;
}

/** An array that the code reaches through an address in the block. */
export interface PlacedArray extends LaunchArray {
  /** Its place in `LaunchData.arrays`. */
  readonly index: number;
  readonly slot: number;
  /** Where the block has the lowest and highest index that the loop can use. */
  readonly extentSlots: { readonly lowSlot: number; readonly highSlot: number } | undefined;
  readonly gapsSlot: number | undefined;
}

/** What launches have to know of a loop's code. It survives JSON. */
export interface LoopShape
  extends Pick<
    CompiledLoop,
    'ordered' | 'mayRunAhead' | 'joinsBlocks' | 'leastUnit' | 'iterationCost' | 'hasInnerLoops'
  > {
  readonly layout: Pick<BlockLayout, 'slots' | 'results'>;
  readonly arrays: readonly PlacedArray[];
  readonly heap: HeapLayout;
  readonly lanes: number;
  readonly interleaveFactor: number;
  readonly phases?: PhasesShape | undefined;
}

const NANOS_PER_ADDITION = 0.25;
/** A block that takes this long hides the cost of folding its lanes. */
const WORTHWHILE_BLOCK_NANOS = 1000;
/** What running ahead costs: for each byte that is copied out and back, and for sharing the loop at all. */
const RUN_AHEAD_NANOS = { perByte: 0.5, fixed: 50_000 };

export class CpuExecutable implements Executable {
  readonly listings: Executable['listings'];
  readonly layout: LoopShape['layout'];
  readonly space: AddressSpace;
  readonly site: Site;
  readonly target: string;
  readonly arrays: readonly PlacedArray[];
  /** Those of `arrays` that are reduced. */
  readonly cells: readonly PlacedArray[];
  readonly heap: HeapLayout;
  readonly ordered: boolean;
  readonly #mayRunAhead: boolean;
  readonly phases: Phases | undefined;
  readonly #printed: PrintedLoop;
  readonly #lanes: number;
  readonly #gang: number;
  readonly #nanosPerIteration: number;
  readonly #hasInnerLoops: boolean;
  readonly #leastUnit: number;
  /** By the size of a unit, since a history knows only what a unit costs. */
  readonly #histories: (LoopHistory | undefined)[] = new Array(32).fill(undefined);
  #code: BuiltLoop | undefined;

  constructor(target: TargetName, loop: LoopShape, printed: PrintedLoop, space: AddressSpace, site: Site) {
    const { layout, lanes, interleaveFactor } = loop;
    this.listings = printed.listings;
    this.layout = layout;
    this.space = space;
    this.site = site;
    this.target = target;
    this.arrays = loop.arrays;
    this.cells = this.arrays.filter(({ combine }) => combine);
    this.heap = loop.heap;
    this.ordered = loop.ordered;
    this.#mayRunAhead = loop.mayRunAhead;
    this.phases = loop.phases && new Phases(loop.phases.saved, loop.phases.cost * NANOS_PER_ADDITION);
    this.#printed = printed;
    this.#lanes = lanes;
    this.#gang = lanes * interleaveFactor;
    this.#nanosPerIteration = loop.iterationCost * NANOS_PER_ADDITION;
    this.#hasInnerLoops = loop.hasInnerLoops;
    const worthwhile = Math.min(Math.ceil(WORTHWHILE_BLOCK_NANOS / this.#nanosPerIteration), MAX_JOINED_BLOCK);
    this.#leastUnit = loop.joinsBlocks ? powerOfTwoAtLeast(worthwhile) : loop.leastUnit;
  }

  /** The iterations that the scheduler never splits: a power of two. */
  unitFor(count: number, threads: number): number {
    if (this.layout.results > 0) return Math.max(blockSize(count), this.#leastUnit);
    // A short loop gives up its wide gangs for the threads, but a part of a register takes as long as a whole one.
    let unit = this.#gang;
    while (unit > this.#lanes && unit * threads > count) unit >>= 1;
    return Math.max(unit, this.#leastUnit);
  }

  threadsFor(count: number, policy: Policy): ReturnType<Executable['threadsFor']> {
    const { threads, grain } = policy;
    const unit = this.unitFor(count, threads);
    const piece = unit * Math.max(Math.ceil(grain / unit), 1);
    const isShared = !this.ordered || this.#mayRunAhead || this.phases?.pays(count, policy);
    const wanted = isShared ? Math.min(threads, Math.ceil(count / piece)) : 1;
    return findShortage(wanted) ?? { threads: wanted };
  }

  paysToRunAhead({ count, arrays }: LaunchData, { threads }: Policy): boolean {
    if (!this.#mayRunAhead || threads < 2) return false;
    const unit = this.unitFor(count, threads);
    const units = Math.ceil(count / unit);
    const saved = (units - Math.ceil(units / threads)) * this.historyFor(unit).nanosPerUnit;
    const bytes = this.arrays.reduce((sum, { index, written }) => sum + (written ? arrays[index]!.byteLength : 0), 0);
    return saved > RUN_AHEAD_NANOS.fixed + bytes * RUN_AHEAD_NANOS.perByte;
  }

  historyFor(unit: number): LoopHistory {
    const place = Math.clz32(unit);
    this.#histories[place] ??= new LoopHistory(unit * this.#nanosPerIteration, !this.#hasInnerLoops);
    return this.#histories[place];
  }

  copiesIn(arrays: readonly NumberArray[], numbers: Float64Array): Note[] {
    const notes: Note[] = [];
    const whenAsynchronous: string[] = [];
    for (const { index, array, written, gapsSlot } of this.arrays.filter(({ packed }) => !packed)) {
      const ways = written ? 'in and back' : 'in';
      const reason = this.space.copyReason(arrays[index]!, false, arrays);
      if (reason) {
        const isReplaced = gapsSlot !== undefined && numbers[gapsSlot] === 0;
        notes.push({
          message: `Each launch copies '${array.name}' ${isReplaced ? 'back' : ways}, because ${reason}`,
          cost: arrays[index]!.byteLength * COPY_COST * (written && !isReplaced ? 2 : 1),
        });
      } else if (this.space.copyReason(arrays[index]!, true, arrays)) whenAsynchronous.push(`'${array.name}' ${ways}`);
    }
    if (whenAsynchronous.length === 0) return notes;
    const message = `Only an asynchronous call copies ${whenAsynchronous.join(', ')}`;
    return [...notes, { message, advice: 'Arrays from alloc() are never copied.', cost: 0 }];
  }

  reachedBytes(index: number, array: NumberArray, numbers: Float64Array): [from: number, to: number] {
    // The code does not reach a scratch array that each thread has copies of.
    const placed = this.arrays.find((use) => use.index === index);
    return placed ? reachedBytes(placed, array, numbers) : [0, 0];
  }

  code(): BuiltLoop {
    this.#code ??= traced('compile', this.site, () => this.#printed.load(), { detail: this.target });
    return this.#code;
  }

  newRunner(): Runner {
    return new CpuRunner(this);
  }
}
