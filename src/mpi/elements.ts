/** Typed arrays as MPI sees them: element types, memory, and pieces that fit its counts. */
import koffi from 'koffi';
import type { TypedArray } from '../launch/across.ts';

interface TypedArrayConstructor {
  new (length: number): TypedArray;
  new (buffer: ArrayBuffer): TypedArray;
  readonly BYTES_PER_ELEMENT: number;
}

export interface ElementType {
  /** Stands for the type in messages between ranks. */
  readonly id: number;
  readonly name: string;
  readonly kind: 'wrapping' | 'clamped' | 'bigint' | 'float' | 'half';
  readonly bytes: number;
  /** Open MPI's name for the datatype. */
  readonly datatype: string;
}

const ROWS = [
  ['Int8Array', 'wrapping', 1, 'int8_t'],
  ['Uint8Array', 'wrapping', 1, 'uint8_t'],
  ['Uint8ClampedArray', 'clamped', 1, 'uint8_t'],
  ['Int16Array', 'wrapping', 2, 'int16_t'],
  ['Uint16Array', 'wrapping', 2, 'uint16_t'],
  ['Int32Array', 'wrapping', 4, 'int32_t'],
  ['Uint32Array', 'wrapping', 4, 'uint32_t'],
  ['BigInt64Array', 'bigint', 8, 'int64_t'],
  ['BigUint64Array', 'bigint', 8, 'uint64_t'],
  ['Float16Array', 'half', 2, 'uint16_t'],
  ['Float32Array', 'float', 4, 'float'],
  ['Float64Array', 'float', 8, 'double'],
] as const;

export const ELEMENT_TYPES: readonly ElementType[] = ROWS.map(([name, kind, bytes, datatype], id) => ({
  id,
  name,
  kind,
  bytes,
  datatype,
}));

const TYPES_BY_NAME = new Map(ELEMENT_TYPES.map((type) => [type.name, type]));

/** Looked up on use, because older versions of Node have no Float16Array. */
export function constructorOf(type: ElementType): TypedArrayConstructor {
  return Reflect.get(globalThis, type.name);
}

function bytesOf(array: TypedArray): Uint8Array {
  // A detached array has length 0, and its buffer takes no view.
  return array.length === 0 ? new Uint8Array(0) : new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
}

/** The element type of `value`, or undefined if it is not a typed array. */
export function findElementType(value: unknown): ElementType | undefined {
  return ArrayBuffer.isView(value) ? TYPES_BY_NAME.get((value as TypedArray)[Symbol.toStringTag]) : undefined;
}

const PIECE_BYTES = 2 ** 30;

/** Views that cover `array`, each small enough for one MPI call. An empty array has none. */
export function piecesOf(array: TypedArray): TypedArray[] {
  const step = PIECE_BYTES / array.BYTES_PER_ELEMENT;
  if (array.length <= step) return array.length === 0 ? [] : [array];
  return Array.from({ length: Math.ceil(array.length / step) }, (_, i) => array.subarray(i * step, (i + 1) * step));
}

/** `target.set(source, offset)` for two arrays of one type, skipped where `source` already lies there. */
export function copyInto(target: TypedArray, source: TypedArray, offset: number): void {
  const byteOffset = offset * target.BYTES_PER_ELEMENT;
  if (source.buffer === target.buffer && source.byteOffset === target.byteOffset + byteOffset) return;
  bytesOf(target).set(bytesOf(source), byteOffset);
}

/** Unlike `slice`, this copies a Buffer too. */
export function copyOf(array: TypedArray): TypedArray {
  return new (constructorOf(findElementType(array)!))(bytesOf(array).slice().buffer);
}

/** By address, because two SharedArrayBuffer objects can be one memory. */
export function overlap(first: TypedArray, second: TypedArray): boolean {
  if (first.length === 0 || second.length === 0) return false;
  const distance = Number(koffi.address(second) - koffi.address(first));
  return distance < first.byteLength && -distance < second.byteLength;
}
