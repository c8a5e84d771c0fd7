import { powerOfTwoAtLeast } from '../../bits/index.ts';
import { blockSize, MAX_JOINED_BLOCK } from '../../compiler/blocks.ts';
import type { ArrayUse, CompiledLoop } from '../../compiler/compile.ts';
import type { Term } from '../../compiler/symbolic/terms.ts';
import type { BlockLayout } from '../../compiler/targets/block-layout.ts';
import type { TypedArray } from '../../compiler/typed-arrays.ts';
import type { Site } from '../../diagnostics/location.ts';
import { LoopHistory } from '../../runtime/loops.ts';
import { traced, tracedAsync } from '../../trace/hooks.ts';
import type { Executable, Policy, Runner } from '../backend.ts';
import type { AddressSpace, BuiltLoop } from './address-space.ts';
import { CpuRunner } from './runner.ts';

/** A loop as text or bytes, not yet built. */
export interface PrintedLoop {
  readonly listings: Executable['listings'];
  load(): BuiltLoop;
  /** The same, while the event loop goes on. */
  loadAsync(): Promise<BuiltLoop>;
}

/** An array that the code reaches through an address in the block. */
export interface PlacedArray extends ArrayUse {
  /** Its place in `Launch.arrays`. */
  readonly index: number;
  readonly slot: number;
  /** Where the block has the lowest and highest index that the loop can use. */
  readonly extentSlots: { readonly lowSlot: number; readonly highSlot: number } | undefined;
  readonly gapsSlot: number | undefined;
}

const NANOS_PER_ADDITION = 0.25;
/** A block that takes this long hides the cost of folding its lanes. */
const WORTHWHILE_BLOCK_NANOS = 1000;

export class CpuExecutable implements Executable {
  readonly terms: ReadonlyMap<Term, number>;
  readonly listings: Executable['listings'];
  readonly layout: BlockLayout;
  readonly space: AddressSpace;
  readonly site: Site;
  readonly target: string;
  readonly arrays: readonly PlacedArray[];
  readonly ordered: boolean;
  readonly #printed: PrintedLoop;
  readonly #lanes: number;
  readonly #gang: number;
  readonly #nanosPerIteration: number;
  readonly #leastBlock: number;
  /** By the size of a unit, since a history knows only what a unit costs. */
  readonly #histories: (LoopHistory | undefined)[] = new Array(32).fill(undefined);
  #code: BuiltLoop | undefined;
  #loading: Promise<BuiltLoop> | undefined;

  constructor(
    loop: CompiledLoop,
    layout: BlockLayout,
    printed: PrintedLoop,
    space: AddressSpace,
    site: Site,
    target: string,
  ) {
    const { lanes = 1, parts = 1 } = loop.rootWidening ?? {};
    this.terms = layout.terms;
    this.listings = printed.listings;
    this.layout = layout;
    this.space = space;
    this.site = site;
    this.target = target;
    this.arrays = loop.arrays.flatMap((use, index) => {
      const slot = layout.arrays.get(use.array);
      const [lowSlot, highSlot] = use.extent?.map((term) => layout.terms.get(term)) ?? [];
      const extentSlots = lowSlot && highSlot ? { lowSlot, highSlot } : undefined;
      const gapsSlot = extentSlots && use.gaps && layout.terms.get(use.gaps);
      return slot === undefined ? [] : [{ ...use, index, slot, extentSlots, gapsSlot }];
    });
    this.ordered = loop.ordered;
    this.#printed = printed;
    this.#lanes = lanes;
    this.#gang = lanes * parts;
    this.#nanosPerIteration = loop.iterationCost * NANOS_PER_ADDITION;
    const worthwhile = Math.min(Math.ceil(WORTHWHILE_BLOCK_NANOS / this.#nanosPerIteration), MAX_JOINED_BLOCK);
    this.#leastBlock = loop.joinsBlocks ? powerOfTwoAtLeast(worthwhile) : 1;
  }

  /** The iterations that the scheduler never splits: a power of two. */
  unitFor(count: number, threads: number): number {
    if (this.layout.results > 0) return Math.max(blockSize(count), this.#leastBlock);
    // A short loop gives up its wide gangs for the threads, but a part of a register takes as long as a whole one.
    let unit = this.#gang;
    while (unit > this.#lanes && unit * threads > count) unit >>= 1;
    return unit;
  }

  threadsFor(count: number, { threads, grain }: Policy): number {
    const unit = this.unitFor(count, threads);
    const piece = unit * Math.max(Math.ceil(grain / unit), 1);
    return this.ordered ? 1 : Math.min(threads, Math.ceil(count / piece));
  }

  historyFor(unit: number): LoopHistory {
    const place = Math.clz32(unit);
    this.#histories[place] ??= new LoopHistory(unit * this.#nanosPerIteration);
    return this.#histories[place];
  }

  copyReason(array: TypedArray, asynchronous: boolean, arrays: readonly TypedArray[]): string | undefined {
    return this.space.copyReason(array, asynchronous, arrays);
  }

  code(): BuiltLoop {
    this.#code ??= traced('compile', this.site, () => this.#printed.load(), { detail: this.target });
    return this.#code;
  }

  /** Calls in flight share one build. A build that fails is tried again by the next call. */
  async codeAsync(): Promise<BuiltLoop> {
    if (this.#code) return this.#code;
    const load = (): Promise<BuiltLoop> => this.#printed.loadAsync();
    this.#loading ??= tracedAsync('compile', this.site, load, { detail: this.target }).finally(() => {
      this.#loading = undefined;
    });
    const code = await this.#loading;
    this.#code ??= code;
    return this.#code;
  }

  newRunner(): Runner {
    return new CpuRunner(this);
  }
}
