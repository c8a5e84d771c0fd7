import { kernel, parallel } from 'lanewise';

/** Iteration i takes i steps, so halving the range would give one thread three quarters of the work. */
export const risingWork = kernel((out) => {
  for (const i of parallel(out.length)) {
    let sum = 0;
    for (let k = 0; k < i; k++) sum += Math.sqrt(k + i);
    out[i] = sum;
  }
});

/** Calls for a while, since a launch does not wait for workers that are still starting. */
export function warmUp(call, out) {
  const start = performance.now();
  while (performance.now() - start < 500) call(out);
}
