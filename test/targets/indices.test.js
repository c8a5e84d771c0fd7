import { kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { printC } from '#dist/compiler/targets/c/print';
import { withTuning } from '#dist/launch/tuning';
import { nativeTargets } from '#dist/native/cpu';
import { requireComponent } from '../support/components.js';

const COUNT = 37;

function moveFarElements(from, start, places, to) {
  for (const i of parallel(places.length)) {
    to[start + i] = from[start + i + 1];
    to[places[i]] = from[places[i]] + from[start];
  }
}

// Only the pages that are touched take memory.
test.for(nativeTargets())('%s reaches elements past 4 GiB, one by one, in runs and scattered', (target, context) => {
  requireComponent(context, 'gcc');
  const start = 2 ** 29 + 5;
  const places = Int32Array.from({ length: COUNT }, (_, k) => start + 2 * COUNT - k);
  const from = new Float64Array(start + 3 * COUNT);
  for (let k = 0; k < 3 * COUNT; k++) from[start + k] = k + 0.5;
  const [to, expected] = [new Float64Array(from.length), new Float64Array(from.length)];
  withTuning(kernel(moveFarElements, { target, threads: 1 }), { parts: 1 })(from, start, places, to);
  moveFarElements(from, start, places, expected);
  expect([...to.subarray(start)]).toEqual([...expected.subarray(start)]);
});

test('a symbol that is no identifier does not reach the text', () => {
  expect(() => printC({}, {}, {}, 'f(){} int g')).toThrow('"f(){} int g" cannot name a C function.');
});
