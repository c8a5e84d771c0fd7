// Math functions run on every lane. Try the fast precisions.
import { kernel, parallel, random } from 'lanewise';

const SEED = 7;
const WAVELENGTH = 22;
const SOURCES = Array.from({ length: 6 }, (_, k) => ({
  x: random(SEED, 2 * k),
  y: random(SEED, 2 * k + 1),
}));

export default kernel((pixels: Uint8ClampedArray, width: number, height: number) => {
  for (const row of parallel(height)) {
    for (const column of parallel(width)) {
      let level = 0;
      for (const { x, y } of SOURCES) {
        const r = Math.sqrt((column - x * width) ** 2 + (row - y * height) ** 2);
        level += Math.cos((2 * Math.PI * r) / WAVELENGTH) * Math.exp(-r / 250);
      }
      const at = 4 * (row * width + column);
      pixels[at] = 30 + 70 * level;
      pixels[at + 1] = 110 + 55 * level;
      pixels[at + 2] = 165 + 40 * level;
      pixels[at + 3] = 255;
    }
  }
});
