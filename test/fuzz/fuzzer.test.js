import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { findDifference, functionOf } from '../../tools/fuzz/compare.js';
import { randomKernels } from '../../tools/fuzz/kernels.js';
import { Sandbox } from '../../tools/fuzz/sandbox.js';
import { cpuTargets, trySeed } from '../../tools/fuzz/search.js';
import { trialsFor } from '../../tools/fuzz/trials.js';
import { temporaryFolder } from '../support/programs.js';

const QUICK_RUN = 40;
const choice = { targets: cpuTargets(), shrinkSeconds: 30 };
const sandbox = new Sandbox({ LANEWISE_CACHE: temporaryFolder() });
afterAll(() => sandbox.close());

test(`${QUICK_RUN} random kernels give the answers of plain JavaScript`, async () => {
  for (let seed = 0; seed < QUICK_RUN; seed++) expect(await trySeed(sandbox, seed, choice)).toBeUndefined();
});

test('a crash is survived, shrunk and reported', async () => {
  const crashing = new Sandbox({}, new URL('fixtures/crashing-child.js', import.meta.url));
  const sourceOf = (seed) => fc.sample(trialsFor(seed, choice), { seed, numRuns: 1 })[0].kernel.source;
  const seeds = Array.from({ length: 50 }, (_, seed) => seed);
  const [bad] = seeds.filter((seed) => sourceOf(seed).includes('switch'));
  const report = await trySeed(crashing, bad, { ...choice, shrinkSeconds: 1 });
  expect(report).toMatch(new RegExp(`^Seed ${bad}. The process ended with SIGKILL.*switch`, 's'));
  expect(report).not.toContain(sourceOf(bad));
  const good = seeds.find((seed) => !sourceOf(seed).includes('switch'));
  expect(await trySeed(crashing, good, choice)).toBeUndefined();
  crashing.close();
});

test('shrinking leaves little but the cause', () => {
  const property = fc.property(randomKernels(), ({ source }) => !source.includes('while'));
  const [{ source }] = fc.check(property, { seed: 1 }).counterexample;
  expect(source).toContain('while');
  expect(source.split('\n').length).toBeLessThan(16);
});

describe('the comparison', () => {
  const array = { name: 'out', type: 'Float64Array', length: 4, offset: 1, fill: 'small', seed: 1 };
  const caseOf = (n) => ({
    source: '(out, n) => { for (const i of parallel(n)) out[i] = -i; return [n]; }',
    calls: [[array, { name: 'n', value: n }]],
    owned: ['out'],
  });
  const plain = functionOf(caseOf(0));
  const then = (change) => (out, n) => {
    const result = plain(out, n);
    return change(out) ?? result;
  };
  const missing = (index) => () => {
    throw new RangeError(`Index ${index} is out of bounds for 'out', whose length is 4`);
  };

  test('accepts the right answer and the right error', async () => {
    expect(await findDifference(caseOf(4), plain)).toBeUndefined();
    expect(await findDifference(caseOf(6), then(missing(4)))).toBeUndefined();
  });

  test.each([
    ['out[0] is 0, but should be -0', 4, then((out) => void out.fill(0, 0, 1))],
    ['out[4] is 7', 4, then((out) => void new Float64Array(out.buffer, out.byteOffset).fill(7, 4, 5))],
    ['result 0 is 5, but should be 4', 4, then(() => [5])],
    ['but got no error', 6, plain],
    ['expected RangeError: a miss at 4', 6, then(missing(5))],
    ['should be -0', 6, missing(4)],
  ])('notices that %s', async (message, n, run) => {
    expect(await findDifference(caseOf(n), run)).toContain(message);
  });
});
