import { inspect } from 'node:util';
import { alloc, kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';
import { ramp } from './support.js';

const remarksOf = ({ remarks }, kind) => remarks.filter((remark) => remark.kind === kind);

const curve = kernel((values, table) => {
  for (const i of parallel(values.length)) {
    values[i] = Math.sqrt(values[i]) * table[i & 1];
  }
});

test('it tells the target, lanes and threads, and prints remarks under their lines', () => {
  const explanation = curve.with({ threads: 3 }).explain(new Float32Array(100_000), [1, 2]);
  expect(explanation).toMatchObject({ name: 'curve', precision: 'exact', threads: 3 });
  expect(explanation.lanes).toBeGreaterThan(1);
  expect(remarksOf(explanation, 'copy')[0].location).toEqual({ file: import.meta.filename, line: 9, column: 3 });
  const text = String(explanation);
  expect(text).toMatch(
    new RegExp(`^curve: ${explanation.target}, exact, ${explanation.lanes} lanes, up to 3 threads\n`),
  );
  expect(text).toMatch(/ 9 \| {3}for \(const i of parallel\(values.length\)\) {\n +\| {3}\^ lanes: /);
  expect(inspect(explanation)).toBe(text);
  expect(curve.explain(new Float32Array(2), [1, 2]).threads).toBe(1);
});

test('it reports each copy', () => {
  const copies = (...args) => remarksOf(curve.explain(...args), 'copy').map(({ message }) => message);
  expect(copies(new Float32Array(9), [1, 2])).toEqual([
    "'table' is no typed array, so each launch copies it in",
    "Only an asynchronous call copies 'values' in and back",
  ]);
  expect(copies(alloc(Float32Array, 9), alloc(Float32Array, 2))).toEqual([]);
});

test("the math library's branches and tables are not reported as the user's", () => {
  const wave = kernel((phases, out) => {
    for (const i of parallel(out.length)) {
      if (Math.sin(phases[i]) > 0) out[i] = Math.log(phases[i]) % 3;
    }
  });
  const { remarks } = wave.explain(alloc(Float64Array, 1000), alloc(Float64Array, 1000));
  expect(remarks.filter(({ kind }) => kind !== 'lanes').map(({ message }) => message)).toEqual([
    "This branch diverges, because it depends on 'phases'; both sides run where lanes disagree",
  ]);
});

test('it runs no loop, and takes back what the code around the loops stores', () => {
  const log = [];
  const relax = kernel((grid, state) => {
    grid.fill(1);
    state.rounds = [];
    let change = 1;
    while (change > 0) {
      log.push('round');
      for (const i of parallel(grid.length)) change = Math.min(change, grid[i]--);
    }
    for (const i of parallel(grid.length)) grid[i] = 7;
  });
  const [grid, state] = [ramp(Float64Array, 40), { name: 'first' }];
  const { remarks } = relax.explain(grid, state);
  expect([grid, state, log]).toEqual([ramp(Float64Array, 40), { name: 'first' }, []]);
  expect(remarks.at(-1).message).toMatch(/No iteration of this loop was reached/);
});
