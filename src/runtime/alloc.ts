import { placeInArena } from '../wasm/heap.ts';
import { exportedBy } from './exported.ts';
import { addressOf } from './platform/index.ts';
import { weighDown } from './shared-memory.ts';
import { show } from './show.ts';
import { TYPED_ARRAY_TYPES, type TypedArrayType, viewOf } from './typed-arrays.ts';

const ALIGNMENT = 64;

/**
 * A typed array of zeros in shared memory, aligned to 64 bytes. Tasks, teams, asynchronous calls and Wasm use it in
 * place, where they would copy an ordinary array. Its `buffer` may hold other arrays too, so mind its `byteOffset`.
 */
export function alloc<Type extends TypedArrayType>(Type: Type, length: number): Type['prototype'] {
  if (!TYPED_ARRAY_TYPES.includes(Type)) {
    throw new TypeError(`alloc needs a typed array's constructor, such as Float64Array, but got ${show(Type)}.`);
  }
  if (!Number.isSafeInteger(length) || length < 0) {
    const Problem = typeof length === 'number' ? RangeError : TypeError;
    throw new Problem(`The length for alloc must be an integer of 0 or more, but is ${show(length)}.`);
  }
  const bytes = length * Type.BYTES_PER_ELEMENT;
  try {
    const { buffer, byteOffset } = placeInArena(bytes) ?? placeAlone(bytes);
    const array = viewOf(Type, buffer, byteOffset, length);
    weighDown(array, bytes);
    return array;
  } catch (cause) {
    throw new RangeError(`alloc cannot get ${bytes} bytes for a ${Type.name} of length ${length}.`, { cause });
  }
}

/** Whether all threads can use a view in place, as they can one from `alloc` and its subarrays. */
export function isAllocated(view: ArrayBufferView): boolean {
  return view.buffer instanceof SharedArrayBuffer;
}

function placeAlone(bytes: number): { buffer: SharedArrayBuffer; byteOffset: number } {
  const buffer = new SharedArrayBuffer(bytes + ALIGNMENT);
  return { buffer, byteOffset: paddingBefore(buffer) };
}

function paddingBefore(buffer: SharedArrayBuffer): number {
  try {
    return (ALIGNMENT - (addressOf(new Uint8Array(buffer, 0, 1)) % ALIGNMENT)) % ALIGNMENT;
  } catch {
    // Where addons are forbidden no address can be had, and no native code runs that would gain from it.
    return 0;
  }
}

exportedBy(import.meta.url, { alloc });
