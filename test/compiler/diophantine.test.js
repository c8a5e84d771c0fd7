import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isSolvable } from '#dist/compiler/analysis/diophantine';

function byTrial([unknown, ...rest], target, taken) {
  if (!unknown) return target === 0;
  const { coefficient, low, high, distinct } = unknown;
  return Array.from({ length: Math.max(high - low + 1, 0) }, (_, k) => low + k).some(
    (x) => !(distinct && x === taken) && byTrial(rest, target - coefficient * x, distinct ? x : taken),
  );
}

test('the solver agrees with trying every value', () => {
  const within = (size) => fc.integer({ min: -size, max: size });
  const unknown = fc.tuple(within(12), within(3), fc.integer({ min: -1, max: 5 }));
  const property = fc.property(
    fc.array(unknown, { maxLength: 4 }),
    fc.boolean(),
    within(30),
    (rows, paired, target) => {
      const unknowns = rows.map(([coefficient, low, span], k) => {
        const distinct = paired && rows.length > 1 && k < 2;
        return distinct ? { coefficient, low: 0, high: rows[0][2], distinct } : { coefficient, low, high: low + span };
      });
      expect(isSolvable(unknowns, target)).toBe(byTrial(unknowns, target));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 3000 });
});

test('it tells the rows of a large volume apart', () => {
  const digits = (width) => [
    { coefficient: 1e8, low: 1, high: 9999 },
    { coefficient: 1e4, low: -9999, high: 9999 },
    { coefficient: 1, low: 1 - width, high: width - 1 },
  ];
  expect([1e4, 1e4 + 1].map((width) => isSolvable(digits(width), 0))).toEqual([false, true]);
});
