// Prints how long the import and the first call of a kernel take in this process.
import { SETS } from '../loops/workloads.js';

const start = performance.now();
const { kernel, parallel } = await import('lanewise');
const { blackscholes } = await import('../loops/classic.js');
const importMs = performance.now() - start;

function brighten(pixels, gain) {
  let clipped = 0;
  for (const i of parallel(pixels.length)) {
    if (pixels[i] * gain > 255) clipped++;
    pixels[i] *= gain;
  }
  return clipped;
}

const CALLS = {
  brighten: [brighten, 'exact', [new Uint8ClampedArray(1024), 1.2]],
  // It inlines a helper and four Math functions. Only the debugger can find the source of its module.
  blackscholes: [blackscholes, 'fast32', SETS.classic.blackscholes.args(1024)],
};

const [fn, precision, input] = CALLS[process.argv[2]];
const before = performance.now();
kernel(fn, { precision })(...input);
console.log(JSON.stringify({ importMs, callMs: performance.now() - before }));
