import type { Element } from './ir/ir.ts';

// biome-ignore format: one type a line
const TYPES = [
  [Int8Array, 'i8'],
  [Uint8Array, 'u8'],
  [Uint8ClampedArray, 'u8'],
  [Int16Array, 'i16'],
  [Uint16Array, 'u16'],
  [Int32Array, 'i32'],
  [Uint32Array, 'u32'],
  [Float32Array, 'f32'],
  [Float64Array, 'f64'],
] as const;

export type TypedArrayType = (typeof TYPES)[number][0];
export type TypedArray = TypedArrayType['prototype'];

export const TYPED_ARRAY_TYPES: readonly TypedArrayType[] = TYPES.map(([type]) => type);
export const typedArrayPrototype: TypedArray = Object.getPrototypeOf(Int8Array.prototype);

/** The built-in getters, which no subclass or own property can deceive. They work across realms. */
function getter<T>(key: PropertyKey): (array: unknown) => T {
  return Function.prototype.call.bind(Object.getOwnPropertyDescriptor(typedArrayPrototype, key)!.get!);
}

/** 'Float64Array' and so on; undefined for anything but a typed array. */
export const typedArrayName = getter<string | undefined>(Symbol.toStringTag);
export const typedArrayLength = getter<number>('length');
export const typedArrayBuffer = getter<ArrayBufferLike>('buffer');
export const typedArrayOffset = getter<number>('byteOffset');

export function typedArrayTypeOf(value: unknown): TypedArrayType | undefined {
  const name = typedArrayName(value);
  return TYPED_ARRAY_TYPES.find((type) => type.name === name);
}

export function elementOf(type: TypedArrayType | ArrayConstructor): Element {
  return TYPES.find(([candidate]) => candidate === type)?.[1] ?? 'f64';
}
