// Reduces a PNG to a few colours by k-means: npx tsx examples/reduce-colours.ts photo.png out/poster.png --colours 8
import { kernel, parallel } from 'lanewise';
import { readCommandLine } from './support/command.ts';
import { readImage, writeImage } from './support/png.ts';

const MAX_ROUNDS = 50;

function squaredDistance(rgba: Uint8ClampedArray, pixel: number, palette: Uint8ClampedArray, colour: number): number {
  const red = rgba[4 * pixel] - palette[3 * colour];
  const green = rgba[4 * pixel + 1] - palette[3 * colour + 1];
  const blue = rgba[4 * pixel + 2] - palette[3 * colour + 2];
  return red * red + green * green + blue * blue;
}

/** Labels each pixel with its nearest colour. Returns the worst-served pixel, by a reduction. */
const assign = kernel((rgba: Uint8ClampedArray, palette: Uint8ClampedArray, colours: number, labels: Uint8Array) => {
  let worstError = 0;
  let worstPixel = -1;
  for (const pixel of parallel(labels.length)) {
    let least = squaredDistance(rgba, pixel, palette, 0);
    let label = 0;
    for (let colour = 1; colour < colours; colour++) {
      const distance = squaredDistance(rgba, pixel, palette, colour);
      if (distance < least) {
        least = distance;
        label = colour;
      }
    }
    labels[pixel] = label;
    const error = least * rgba[4 * pixel + 3];
    if (error > worstError) {
      worstError = error;
      worstPixel = pixel;
    }
  }
  return worstPixel;
});

/** A histogram: many pixels add to the same cells, and no update is lost. Each counts as much as it is opaque. */
const addUp = kernel((rgba: Uint8ClampedArray, labels: Uint8Array, sums: Float64Array) => {
  for (const pixel of parallel(labels.length)) {
    const weight = rgba[4 * pixel + 3];
    for (let channel = 0; channel < 3; channel++)
      sums[4 * labels[pixel] + channel] += weight * rgba[4 * pixel + channel];
    sums[4 * labels[pixel] + 3] += weight;
  }
});

/** Starts from a visible pixel, and keeps adding the one that the palette serves worst. */
function firstPalette(rgba: Uint8ClampedArray, labels: Uint8Array, wanted: number): Uint8ClampedArray {
  const palette = new Uint8ClampedArray(3 * wanted);
  let colours = 0;
  let pixel = labels.findIndex((_, candidate) => rgba[4 * candidate + 3] > 0);
  while (pixel >= 0 && colours < wanted) {
    palette.set(rgba.subarray(4 * pixel, 4 * pixel + 3), 3 * colours++);
    pixel = assign(rgba, palette, colours, labels);
  }
  return palette.slice(0, 3 * colours);
}

/** Moves each colour to the mean of its pixels, until none moves. */
function refine(rgba: Uint8ClampedArray, palette: Uint8ClampedArray, labels: Uint8Array): void {
  const colours = palette.length / 3;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const sums = new Float64Array(4 * colours);
    addUp(rgba, labels, sums);
    const means = palette.map((value, k) => {
      const at = 4 * Math.floor(k / 3);
      return sums[at + 3] > 0 ? sums[at + (k % 3)] / sums[at + 3] : value;
    });
    if (means.every((value, k) => value === palette[k])) return;
    palette.set(means);
    assign(rgba, palette, colours, labels);
  }
}

const { operands, options } = readCommandLine(['INPUT.png', 'OUTPUT.png'], {
  colours: { default: 8, min: 1, max: 256, integer: true },
});
const image = readImage(operands[0]);
const labels = new Uint8Array(image.width * image.height);
const palette = firstPalette(image.rgba, labels, options.colours);
if (palette.length > 0) {
  refine(image.rgba, palette, labels);
  for (let pixel = 0; pixel < labels.length; pixel++) {
    for (let channel = 0; channel < 3; channel++)
      image.rgba[4 * pixel + channel] = palette[3 * labels[pixel] + channel];
  }
}
writeImage(operands[1], image);
console.log(`Wrote ${operands[1]}. Palette:${Buffer.from(palette).toString('hex').replace(/.{6}/g, ' #$&')}`);
