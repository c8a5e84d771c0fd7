/** Not a multiple of any vector's width. */
export const N = 1003;

export const make = (Type, length, at) => Type.from({ length }, (_, i) => at(i));

/** Element `i` of a fixed sequence in [0, 1). */
export function unit(i, seed = 0) {
  const mixed = Math.imul((i + 1) ^ Math.imul(seed, 0x632be5ab), 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

export const reals = (seed, low, high, length = N, Type = Float64Array) =>
  make(Type, length, (i) => low + (high - low) * unit(i, seed));

export const integers = (seed, low, high, length = N, Type = Int32Array) =>
  make(Type, length, (i) => low + Math.floor((high - low) * unit(i, seed)));

export const bytes = (seed, length = N) => integers(seed, 0, 256, length, Uint8Array);

export const blank = (length = N) => new Float64Array(length);

export const image = (seed, width = 37, height = 23) => ({
  width,
  height,
  data: integers(seed, 0, 256, 4 * width * height, Uint8ClampedArray),
});

// biome-ignore format: a short list
export const EDGES = [
  0, -0, 1, -1, 0.5, -0.5, 2.5, 3, 7, -7.25, 255, 256, 1e-9, 0.49999999999999994, NaN, Infinity, -Infinity, 2 ** 31,
  -(2 ** 31), 2 ** 32 + 1, 2 ** 53, 1e15 + 0.5, 5e-324, -1e300,
];

/** Two arrays that hold every pair of edge values, and then ordinary numbers. */
export function edgePairs() {
  const [xs, ys] = [reals(1, -10, 10), reals(2, -10, 10)];
  xs.set(EDGES.flatMap(() => EDGES));
  ys.set(EDGES.flatMap((y) => EDGES.map(() => y)));
  return [xs, ys];
}

export const unitPairs = () => [reals(1, 0, 1), reals(2, 0, 1)];
