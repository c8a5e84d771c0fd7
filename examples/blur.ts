// Blurs a PNG with a separable Gaussian: npx tsx examples/blur.ts photo.png out/soft.png --sigma 4
import { kernel, parallel } from 'lanewise';
import { readCommandLine } from './support/command.ts';
import { type Image, readImage, writeImage } from './support/png.ts';

/** One pass of the blur. Neighbours lie `stride` apart: 4 values along a row, a whole row down a column. */
const convolve = kernel(
  (source: Float32Array, weights: Float32Array, stride: number, out: Float32Array) => {
    for (const i of parallel(source.length - (weights.length - 1) * stride)) {
      let sum = 0;
      for (let k = 0; k < weights.length; k++) sum += weights[k] * source[i + k * stride];
      out[i] = sum;
    }
  },
  { precision: 'fast32' },
);

/** Adds a border that repeats the edge, and weighs colours by opacity so that invisible ones do not bleed. */
const pad = kernel((rgba: Uint8ClampedArray, width: number, height: number, border: number, out: Float32Array) => {
  const paddedWidth = width + 2 * border;
  for (const y of parallel(height + 2 * border)) {
    for (const x of parallel(paddedWidth)) {
      const from = 4 * (clamp(y - border, height - 1) * width + clamp(x - border, width - 1));
      const to = 4 * (y * paddedWidth + x);
      for (let channel = 0; channel < 3; channel++) out[to + channel] = rgba[from + channel] * rgba[from + 3];
      out[to + 3] = rgba[from + 3];
    }
  }
});

const crop = kernel((padded: Float32Array, width: number, height: number, border: number, rgba: Uint8ClampedArray) => {
  for (const y of parallel(height)) {
    for (const x of parallel(width)) {
      const from = 4 * (y * (width + 2 * border) + x);
      const to = 4 * (y * width + x);
      // Where nothing is visible this is 0 / 0, and a clamped array stores NaN as 0.
      for (let channel = 0; channel < 3; channel++) rgba[to + channel] = padded[from + channel] / padded[from + 3];
      rgba[to + 3] = padded[from + 3];
    }
  }
});

function clamp(value: number, highest: number): number {
  return Math.min(Math.max(value, 0), highest);
}

function gaussianWeights(sigma: number, radius: number): Float32Array {
  const bell = Float32Array.from({ length: 2 * radius + 1 }, (_, k) => Math.exp(-0.5 * ((k - radius) / sigma) ** 2));
  const total = bell.reduce((sum, weight) => sum + weight);
  return bell.map((weight) => weight / total);
}

function blur({ width, height, rgba }: Image, sigma: number): void {
  const radius = Math.ceil(3 * sigma);
  const weights = gaussianWeights(sigma, radius);
  const rowLength = 4 * (width + 2 * radius);
  const padded = new Float32Array(rowLength * (height + 2 * radius));
  const halfway = new Float32Array(padded.length);
  pad(rgba, width, height, radius, padded);
  convolve(padded, weights, 4, halfway);
  convolve(halfway, weights, rowLength, padded);
  crop(padded, width, height, radius, rgba);
}

const { operands, options } = readCommandLine(['INPUT.png', 'OUTPUT.png'], {
  sigma: { default: 2, min: 0.1, max: 100 },
});
const image = readImage(operands[0]);
blur(image, options.sigma);
writeImage(operands[1], image);
console.log(`Wrote ${operands[1]}`);
