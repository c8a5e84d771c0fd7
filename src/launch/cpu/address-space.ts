import type { TypedArray } from '../../compiler/typed-arrays.ts';
import type { LoopBlock } from '../../runtime/loops.ts';

/** The memory that a CPU target's code can reach: the process's, or a Wasm module's. */
export interface AddressSpace {
  /** Real for an array that is used in place. For the others it only has to tell how they overlap. */
  addressOf(view: ArrayBufferView): number;
  /** Why a call has to copy this array in, as a clause. Undefined if it is used in place. */
  copyReason(array: TypedArray, asynchronous: boolean): string | undefined;
  /** Whether synchronous calls copy nothing. */
  readonly reachesEveryArray: boolean;
  newBlock(bytes: number): LoopBlock;
  /** Aligned to 64 bytes. The contents are unspecified. */
  allocate(bytes: number): Allocation;
}

export interface Allocation {
  readonly address: number;
  /** Read anew after each `allocate`, so it may be a getter. */
  readonly bytes: Uint8Array;
  /** A runner keeps its latest allocation for results, and never frees that one. */
  free(): void;
}
