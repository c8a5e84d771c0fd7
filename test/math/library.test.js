import { expect, test } from 'vitest';
import { mathLibrary } from '#dist/compiler/math/library';
import { DOUBLE, MEASURED_FUNCTIONS, sampleInputs } from '../../tools/math/domains.js';
import { fusedLibrary, plainEvaluator } from '../../tools/math/evaluators.js';
import { trueValue, ulpError } from '../../tools/math/ulps.js';
import { checkMathFunctions } from './checks.js';

checkMathFunctions(plainEvaluator('exact', false));
for (const precision of ['fast64', 'fast32']) {
  for (const fused of [false, true]) checkMathFunctions(plainEvaluator(precision, fused));
}

test.each(MEASURED_FUNCTIONS)('exact %s has the same bits with and without FMA', (name) => {
  const inputs = sampleInputs(name, DOUBLE, 2000, 1);
  const results = (fused) => plainEvaluator('exact', fused).evaluate(name, inputs);
  expect(results(true)).toEqual(results(false));
});

test('the stand-ins for FMA round once', () => {
  expect(fusedLibrary.mulAdd(1 + 2 ** -30, 1 - 2 ** -30, -1)).toBe(-(2 ** -60));
  expect(fusedLibrary.mulAdd32(1 + 2 ** -15, 1 - 2 ** -15, -1)).toBe(-(2 ** -30));
});

test('hypotOf is within 2 ULP for any number of values', () => {
  const pairs = sampleInputs('hypot', DOUBLE, 2000);
  for (const [i, [x, y]] of pairs.entries()) {
    const values = Array.from({ length: 3 + (i % 29) }, (_, k) => (k % 2 ? x : y) / (1 + k / 7));
    expect(ulpError(mathLibrary.hypotOf(values), trueValue('hypot', values), DOUBLE)).toBeLessThanOrEqual(2);
  }
  expect(mathLibrary.hypotOf([2, -3, 6])).toBe(7);
  expect(mathLibrary.hypotOf([-0, 0, -0])).toBe(0);
  expect(mathLibrary.hypotOf([1, NaN, 2])).toBe(NaN);
  expect(mathLibrary.hypotOf([1, NaN, -Infinity])).toBe(Infinity);
});

test('the functions work from their source alone', () => {
  const rebuilt = { ...mathLibrary };
  for (const [name, member] of Object.entries(mathLibrary)) {
    if (String(member).startsWith('function')) rebuilt[name] = new Function(`return ${member}`)();
  }
  for (const name of MEASURED_FUNCTIONS) {
    for (const input of sampleInputs(name, DOUBLE, 100)) {
      expect(rebuilt[name](...input)).toBe(mathLibrary[name](...input));
    }
  }
});
