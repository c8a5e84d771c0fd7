import { SLOTS } from '../../compiler/targets/block-layout.ts';
import type { TypedArray } from '../../compiler/typed-arrays.ts';
import { formatLocation, type Site } from '../../diagnostics/location.ts';
import { type LoopBlock, type LoopCode, wasmCode } from '../../runtime/loops.ts';
import { RESERVED_BYTES } from '../../wasm/abi.ts';
import { ARENA_BYTES, Arena, isShared } from '../../wasm/arena.ts';
import { currentArena } from '../../wasm/heap.ts';
import { WasmHeader } from '../../wasm/instances.ts';
import { renewScratchArena, scratchArena } from '../../wasm/scratch.ts';
import type { Allocation, BuiltLoop, Workspace } from '../cpu/address-space.ts';

const ALIGNMENT = 64;
/** Enough for the frames and results of most launches. */
const SPARE_BYTES = 2 ** 15;
/** What is left of a new arena after its bookkeeping. */
const MOST_BYTES = ARENA_BYTES - ALIGNMENT;

/** The arena that holds the most bytes of these arrays, if any holds one. */
export function homeOf(arrays: readonly TypedArray[]): Arena | undefined {
  let home: Arena | undefined;
  let most = 0;
  for (const { buffer } of arrays) {
    const arena = isShared(buffer) ? (Arena.behind(buffer) ?? currentArena()) : undefined;
    if (!arena || arena === home) continue;
    const bytes = arrays.reduce((sum, array) => sum + (arena.holds(array.buffer) ? array.byteLength : 0), 0);
    if (bytes > most) [home, most] = [arena, bytes];
  }
  return home;
}

/** One launch's part of an arena: that of its `alloc` arrays, or else the thread's own for copies. */
export class WasmWorkspace implements Workspace {
  readonly #site: Site;
  readonly #regions: number[] = [];
  #arena: Arena;
  /** The unused part of the latest region. */
  #next = 0;
  #end = 0;
  #results: { address: number; partials: Float64Array } | undefined;

  constructor(arrays: readonly TypedArray[], site: Site) {
    this.#site = site;
    this.#arena = homeOf(arrays) ?? scratchArena();
    if (this.#borrow(this.#bytesToCopy(arrays))) return;
    this.#arena = renewScratchArena();
    // Arrays that overlap need less than their sum, so there may be room after all.
    this.#borrow(Math.min(this.#bytesToCopy(arrays), MOST_BYTES));
  }

  addressInPlace(array: TypedArray): number | undefined {
    if (!this.#arena.holds(array.buffer)) return undefined;
    if (array.byteOffset >= RESERVED_BYTES || array.length === 0) return array.byteOffset;
    throw new RangeError(
      `An array of ${this.#kernel()} starts outside the array from alloc() whose buffer it shares. ` +
        'Give the view a place and a length: new Uint8Array(a.buffer, a.byteOffset, a.byteLength).',
    );
  }

  allocate(length: number): Allocation {
    const address = this.#reserve(length);
    return { address, bytes: new Uint8Array(this.#arena.bytes.buffer, address, length) };
  }

  bind(built: BuiltLoop, { f64: block }: LoopBlock, threads: number, partials: Float64Array): LoopCode {
    if (built.kind !== 'module') return built;
    block[WasmHeader.frames] = this.#reserve(threads * built.frameBytes);
    block[WasmHeader.frameBytes] = built.frameBytes;
    if (partials.length > 0) {
      this.#results = { address: this.#reserve(partials.byteLength), partials };
      block[SLOTS.partials] = this.#results.address;
    }
    return wasmCode(built.module, this.#arena.memory);
  }

  close(): void {
    const arena = this.#arena;
    if (this.#results) {
      const { address, partials } = this.#results;
      partials.set(new Float64Array(arena.bytes.buffer, address, partials.length));
    }
    for (const region of this.#regions) arena.giveBack(region);
  }

  #bytesToCopy(arrays: readonly TypedArray[]): number {
    let bytes = SPARE_BYTES;
    for (const { buffer, byteLength } of arrays) if (!this.#arena.holds(buffer)) bytes += byteLength + 2 * ALIGNMENT;
    return bytes;
  }

  #reserve(length: number): number {
    const bytes = Math.ceil(length / ALIGNMENT) * ALIGNMENT;
    if (this.#next + bytes > this.#end && !this.#borrow(bytes)) throw this.#outOfMemory();
    this.#next += bytes;
    return this.#next - bytes;
  }

  #borrow(bytes: number): boolean {
    const address = this.#arena.borrow(bytes);
    if (address === undefined) return false;
    this.#regions.push(address);
    this.#next = address;
    this.#end = address + bytes;
    return true;
  }

  #kernel(): string {
    return `the kernel '${this.#site.name}' (${formatLocation(this.#site.location())})`;
  }

  #outOfMemory(): RangeError {
    return new RangeError(
      `The arrays of ${this.#kernel()} do not fit into WebAssembly's memory, ` +
        'which holds at most 4 GiB. Pass them in parts, or use a native target.',
    );
  }
}
