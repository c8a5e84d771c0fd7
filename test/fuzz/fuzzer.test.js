import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { findDifference, functionOf } from '../../tools/fuzz/compare.js';
import { randomKernels } from '../../tools/fuzz/kernels.js';
import { Sandbox } from '../../tools/fuzz/sandbox.js';
import { cpuTargets, surveySeeds, trySeed } from '../../tools/fuzz/search.js';
import { trialsFor } from '../../tools/fuzz/trials.js';
import { temporaryFolder } from '../support/programs.js';

const QUICK_RUN = 22;
const choice = { targets: cpuTargets(), only: 'kernels', shrinkSeconds: 30 };
const sandbox = new Sandbox({ LANEWISE_CACHE: temporaryFolder() });
afterAll(() => sandbox.close());

test(`${QUICK_RUN} random kernels give the answers of plain JavaScript`, async () => {
  for (let seed = 0; seed < QUICK_RUN; seed++) expect(await trySeed(sandbox, seed, choice)).toBeUndefined();
});

test(`${QUICK_RUN} random sequences of calls take effect in order`, async () => {
  const sequences = { ...choice, targets: ['wasm'], only: 'sequences' };
  for (let seed = 0; seed < QUICK_RUN; seed++) expect(await trySeed(sandbox, seed, sequences)).toBeUndefined();
});

test.each([
  ['unmarked', 16],
  ['nests', 6],
  ['tiles', 10],
  ['sweeps', 12],
  ['uneven', 10],
])('random programs of the kind %s stay the same, for %i seeds', async (only, count) => {
  for (let seed = 1; seed <= count; seed++) expect(await trySeed(sandbox, seed, { ...choice, only })).toBeUndefined();
});

test.each([
  ['unproved-conflicts', ({ mayConflict }) => mayConflict],
  ['exact-throws', ({ source }) => source.includes('throw new')],
])('without the fix %s a wrong answer shows within 300 seeds, and with it none does', async (name, isAtRisk) => {
  const onWasm = { targets: ['wasm'], only: 'kernels' };
  let found;
  for (let seed = 0; seed < 300 && !found; seed++) {
    const [trial] = fc.sample(trialsFor(seed, onWasm), { seed, numRuns: 1 });
    if (!isAtRisk(trial.kernel)) continue;
    expect(await sandbox.run(trial)).toBeUndefined();
    found = await sandbox.run({ ...trial, tuning: { ...trial.tuning, skip: [name] } });
  }
  expect(found).toContain('but should be');
});

test.each([
  ['pixels', ['16-bit lanes']],
  ['rows', ['transposed tiles']],
  ['segments', ['loop versions', 'unrolled scalar loops', 'lanes in an inner loop']],
  ['records', ['interleaved loads', 'interleaved stores']],
  ['guards', ['speculated loads', 'removed clamps', 'loads of likely neighbours']],
  ['branches', ['threaded jumps', 'merged branches']],
])('the idiom %s reaches %j within 40 kernels', async (idiom, wanted) => {
  let missing = wanted;
  for (let seed = 0; seed < 40 && missing.length > 0; seed++) {
    const counts = await surveySeeds(sandbox, [seed], { targets: ['wasm'], idiom });
    missing = missing.filter((name) => !counts[name]);
  }
  expect(missing).toEqual([]);
});

describe('at a fence', () => {
  test.each([
    ['end', 8],
    ['start', -1],
  ])('a load of one byte beyond the %s ends the process', (side, offset) => {
    const script = `
      import koffi from 'koffi';
      import { fencedBuffer } from '${new URL('../../tools/fuzz/fences.js', import.meta.url)}';
      const address = koffi.address(new Uint8Array(fencedBuffer(8, 0, '${side}')).fill(7));
      for (const offset of [0, 7, ${offset}]) console.log(koffi.decode(address + BigInt(offset), 'uint8_t'));`;
    const { signal, stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', script], { encoding: 'utf8' });
    expect([signal, stdout]).toEqual([expect.stringMatching(/^SIG(SEGV|BUS)$/), '7\n7\n']);
  });

  test('a speculated load takes no more of the last record than the array holds', async () => {
    const array = (name, length) => ({ name, type: 'Int32Array', length, offset: 0, fill: 'wide', seed: 1 });
    const source = '(a, out) => { for (const i of parallel(out.length)) out[i] = i < 10 ? a[i * 4] : 0; }';
    const kernel = { source, calls: [[array('a', 64 * 4 - 3), array('out', 64)]], owned: [] };
    const trial = { kernel, targets: cpuTargets(), options: {}, tuning: { interleaveFactor: 1 }, fence: 'end' };
    expect(await sandbox.run(trial)).toBeUndefined();
  });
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

  test('lets later iterations run after an error, but not store something else', async () => {
    const source = '(out, n) => { for (const i of parallel(n)) out[i] = i === 1 ? out[4] : -i; }';
    const storing = (last) => (out) => {
      [out[0], out[3]] = [-0, last];
      missing(4)();
    };
    expect(await findDifference({ ...caseOf(4), source }, storing(-3))).toBeUndefined();
    expect(await findDifference({ ...caseOf(4), source }, storing(77))).toContain('out[3] is 77');
  });

  test('lets no later iteration run after a throw', async () => {
    const source = `(out, n) => { for (const i of parallel(n)) { out[i] = -i; if (i === 1) throw new Error('no'); } }`;
    const early = (out, n) => {
      out[3] = -3;
      functionOf({ source })(out, n);
    };
    expect(await findDifference({ ...caseOf(4), source }, early)).toContain('out[3] is -3');
    expect(await findDifference({ ...caseOf(4), source, looseThrows: true }, early)).toBeUndefined();
  });

  test.each([
    ['nodes[1][x] is 0.5', (nodes) => Object.assign(nodes[1], { x: 0.5 })],
    ['nodes[1] is a new Object', (nodes) => nodes.splice(1, 1, { ...nodes[1] })],
    ['keys of nodes[0] is x,y,z', (nodes) => Object.assign(nodes[0], { z: 0 })],
  ])('notices that %s', async (message, run) => {
    const nodes = { ...array, name: 'nodes', layout: 'objects', picks: 'identity' };
    expect(await findDifference({ source: '() => {}', calls: [[nodes]], owned: [] }, run)).toContain(message);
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
