import { kernel, parallel, targets } from 'lanewise';
import { ceilLog2, highBit, powerOfTwoAbove, powerOfTwoAtLeast } from 'lanewise/bits';
import { expect, test } from 'vitest';

function applyAll(values, results) {
  const count = values.length;
  for (const i of parallel(count)) {
    results[i] = highBit(values[i]);
    results[count + i] = highBit(values[i], i % 35);
    results[2 * count + i] = ceilLog2(values[i]);
    results[3 * count + i] = powerOfTwoAbove(values[i]);
    results[4 * count + i] = powerOfTwoAtLeast(values[i]);
  }
}

const values = Uint32Array.from({ length: 99 }, (_, i) => 2 ** Math.floor(i / 3) + (i % 3) - 1);
const expected = new Float64Array(5 * values.length);
applyAll(values, expected);

test.for(targets())('the bit operations give the same answers in a kernel on %s', (target) => {
  const results = new Float64Array(expected.length);
  kernel(applyAll, { target })(values, results);
  expect(results).toEqual(expected);
});

test('a loop over a bit operation is vectorised', () => {
  const roundUp = kernel((values, results) => {
    for (const i of parallel(values.length)) results[i] = powerOfTwoAtLeast(values[i]);
  });
  expect(roundUp.explain(values, new Float64Array(values.length)).lanes).toBeGreaterThan(1);
});
