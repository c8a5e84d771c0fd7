// Each file in passes/ names its passes, gives their input, and then what they should make of it.
import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printIr } from '#dist/compiler/ir/print';
import { runInLockStep } from './support/lock-step.js';
import { afterPasses } from './support/passes.js';
import { GRAPHS, graphOf, LANES, randomGraphs, randomInputs } from './support/random-graphs.js';

const FOLDER = new URL('passes/', import.meta.url);

test.each(readdirSync(FOLDER))('%s', (file) => {
  const [input, expected] = readFileSync(new URL(file, FOLDER), 'utf8').split('; gives\n');
  const directive = (name) => new RegExp(`^; ${name}: (.*)$`, 'm').exec(input)?.[1];
  const fn = afterPasses(input, directive('passes').split(' '), { precision: directive('precision') });
  expect(printIr(fn)).toBe(expected);
});

test('the passes that change the graph keep the effects of every lane, on random graphs', () => {
  const pipelines = [['hoist'], ['simplify-cfg'], ['thread-jumps'], ['thread-jumps', 'merge-branches']];
  const changed = pipelines.map(() => 0);
  const property = fc.property(randomGraphs(), randomInputs(), (text, inputs) => {
    const original = graphOf(text);
    const [before, effects] = [printIr(original), runInLockStep(original, LANES, inputs)];
    for (const [k, passes] of pipelines.entries()) {
      const fn = afterPasses(before, passes, { threading: 'always' });
      if (printIr(fn) !== before) changed[k]++;
      expect(runInLockStep(fn, LANES, inputs), `${passes} on\n${before}`).toEqual(effects);
    }
  });
  fc.assert(property, { seed: 3, numRuns: GRAPHS / 2 });
  for (const count of changed) expect(count).toBeGreaterThan(5);
});
