/** Arithmetic on whole arrays of shared cells. */
import { type Combine, type Element, elementType } from '../compiler/ir/ir.ts';
import { identityOf } from '../compiler/ir/ops.ts';
import type { TypedArray } from '../compiler/typed-arrays.ts';

// biome-ignore format: a short table
const TYPES = {
  i8: Int8Array, u8: Uint8Array, i16: Int16Array, u16: Uint16Array, i32: Int32Array, u32: Uint32Array, f32: Float32Array, f64: Float64Array,
} as const;

/** The same memory as wrapping elements, never clamped ones. */
export function asElements(element: Element, { buffer, byteOffset, byteLength }: ArrayBufferView): TypedArray {
  const Type = TYPES[element];
  return new Type(buffer as ArrayBuffer, byteOffset, byteLength / Type.BYTES_PER_ELEMENT);
}

export function clearCells(cells: TypedArray, element: Element, combine: Combine): void {
  cells.fill(identityOf(combine, elementType(element)));
}

/** For cells that were cleared, which those that keep a least or greatest value never are. */
export function mergeCells(into: TypedArray, from: TypedArray, combine: Combine): void {
  const { length } = from;
  if (combine === 'add') for (let k = 0; k < length; k++) into[k]! += from[k]!;
  else if (combine === 'mul') for (let k = 0; k < length; k++) into[k]! *= from[k]!;
  else if (combine === 'and') for (let k = 0; k < length; k++) into[k]! &= from[k]!;
  else if (combine === 'or') for (let k = 0; k < length; k++) into[k]! |= from[k]!;
  else for (let k = 0; k < length; k++) into[k]! ^= from[k]!;
}
