export const TYPED_ARRAY_TYPES = [
  Int8Array,
  Uint8Array,
  Uint8ClampedArray,
  Int16Array,
  Uint16Array,
  Int32Array,
  Uint32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  BigUint64Array,
] as const;

export type TypedArrayType = (typeof TYPED_ARRAY_TYPES)[number];
export type TypedArray = TypedArrayType['prototype'];

const TYPE_INDEX_BY_NAME = new Map<unknown, number>(TYPED_ARRAY_TYPES.map((Type, index) => [Type.name, index]));

/** The place of a value's type in `TYPED_ARRAY_TYPES`, or -1. It sees through subclasses and other realms. */
export function typeIndexOf(value: unknown): number {
  if (!ArrayBuffer.isView(value)) return -1;
  return TYPE_INDEX_BY_NAME.get((value as TypedArray)[Symbol.toStringTag]) ?? -1;
}

export function viewOf(Type: TypedArrayType, buffer: ArrayBufferLike, byteOffset: number, length: number): TypedArray {
  return new Type(buffer as ArrayBuffer, byteOffset, length);
}
