import type { TypedArray } from '../../compiler/typed-arrays.ts';
import type { Site } from '../../diagnostics/location.ts';
import type { LoopBlock, LoopCode } from '../../runtime/loops.ts';
import type { WasmModule } from '../../wasm/engine.ts';

/** Native code is ready to run. A Wasm module still has to be given each launch's memory. */
export type BuiltLoop =
  LoopCode | { readonly kind: 'module'; readonly module: WasmModule; readonly frameBytes: number };

/** The memory that a CPU target's code can reach: the process's, or Wasm's. */
export interface AddressSpace {
  /** Tells how views overlap. It is the address that the code uses if the space `reachesEveryArray`. */
  addressOf(view: ArrayBufferView): number;
  /** Whether two buffers whose views seem to overlap really do. */
  canOverlap(a: ArrayBufferLike, b: ArrayBufferLike): boolean;
  /** Why a launch on `arrays` has to copy this one, as a clause. Undefined if it is used in place. */
  copyReason(array: TypedArray, asynchronous: boolean, arrays: readonly TypedArray[]): string | undefined;
  /** Whether synchronous calls copy nothing. */
  readonly reachesEveryArray: boolean;
  newBlock(bytes: number): LoopBlock;
  open(arrays: readonly TypedArray[], asynchronous: boolean, site: Site): Workspace;
}

/** The memory of one launch. */
export interface Workspace {
  /** Where the code finds an array, unless it has to be copied. */
  addressInPlace(array: TypedArray): number | undefined;
  /** Aligned to 64 bytes. The contents are unspecified. */
  allocate(bytes: number): Allocation;
  /** Makes the code ready for up to `threads` threads. What it stores as results is in `partials` after `close`. */
  bind(built: BuiltLoop, block: LoopBlock, threads: number, partials: Float64Array): LoopCode;
  /** Ends all its allocations. */
  close(): void;
}

export interface Allocation {
  readonly address: number;
  readonly bytes: Uint8Array;
}
