// Edit anything. The default export fills RGBA pixels.
import { kernel, parallel } from 'lanewise';

const CENTRE = { re: -0.7453, im: 0.1127 };
const SPAN = 0.0065;
const LIMIT = 400;

/** How many steps the point takes to escape. */
function escapeTime(re: number, im: number) {
  let x = 0;
  let y = 0;
  let steps = 0;
  while (steps < LIMIT && x * x + y * y <= 4) {
    const next = x * x - y * y + re;
    y = 2 * x * y + im;
    x = next;
    steps++;
  }
  return steps;
}

export default kernel((pixels: Uint8ClampedArray, width: number, height: number) => {
  const step = SPAN / width;
  for (const row of parallel(height)) {
    for (const column of parallel(width)) {
      const re = CENTRE.re + (column - width / 2) * step;
      const im = CENTRE.im - (row - height / 2) * step;
      const t = escapeTime(re, im) / LIMIT;
      const at = 4 * (row * width + column);
      pixels[at] = 2300 * (1 - t) * t * t * t;
      pixels[at + 1] = 3800 * (1 - t) * (1 - t) * t * t;
      pixels[at + 2] = 2100 * (1 - t) * (1 - t) * (1 - t) * t;
      pixels[at + 3] = 255;
    }
  }
});
