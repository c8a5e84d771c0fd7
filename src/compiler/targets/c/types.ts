/** The C types of gang code, which have the names of its kinds and elements. No header is read: it would cost more than all else. */
import type { TargetFacts } from '../facts.ts';
import { macro } from './hints.ts';

const SCALARS = {
  i8: 'signed char',
  u8: 'unsigned char',
  i16: 'short',
  u16: 'unsigned short',
  i32: 'int',
  u32: 'unsigned',
  i64: 'long long',
  f32: 'float',
  f64: 'double',
};

const LANE_BYTES = { u8: 1, i16: 2, u16: 2, i32: 4, u32: 4, i64: 8, f32: 4, f64: 8 };
const UNALIGNED = ['i32', 'i64', 'f32', 'f64', 'i16x', 'i32x', 'f32x', 'f64x'];

export function declareTypes({ registerBytes, maskRegisters }: TargetFacts): string[] {
  const splat = (lane: keyof typeof LANE_BYTES): string => {
    const lanes = new Array(registerBytes / LANE_BYTES[lane]).fill('x');
    return `#define ${lane}x_of(x) ((${lane}x){${lanes.join(',')}})`;
  };
  return [
    // A macro, since C23 has made `bool` a keyword.
    '#define bool _Bool',
    ...Object.entries(SCALARS).map(([name, type]) => `typedef ${type} ${name};`),
    ...Object.keys(LANE_BYTES).map(
      (lane) => `typedef ${lane} ${lane}x __attribute__((vector_size(${registerBytes})));`,
    ),
    ...UNALIGNED.map((type) => `typedef ${type} any_${type} __attribute__((aligned(1)));`),
    maskRegisters ? 'typedef u32 m16;\ntypedef u16 m32;\ntypedef u8 m64;' : 'typedef i32x m16, m32, m64;',
    ...(['i16', 'i32', 'f32', 'f64'] as const).map(splat),
    macro('SHUFFLE(picks, a, b, ...)', {
      gcc: '__builtin_shuffle(a, b, (picks){__VA_ARGS__})',
      clang: '__builtin_shufflevector(a, b, __VA_ARGS__)',
    }),
  ];
}
