import { describe, expect, test } from 'vitest';
import { runLoop, runLoopAsync } from '#dist/runtime/loops';
import { Field, jobFor, ranExactly, Script } from './fixtures/loops.js';

const SCHEDULES = ['stealing', 'static', 'dynamic', 'guided'];

describe.each([
  ['runLoop', async (job) => runLoop(job)],
  ['runLoopAsync', runLoopAsync],
])('%s', (_, run) => {
  test.each(SCHEDULES)('runs every unit once under the %s schedule', async (schedule) => {
    for (const units of [0, 1, 2, 3, 7, 100, 32_767, 32_768, 100_003]) {
      for (const [threads, chunk] of [
        [1, 0],
        [2, 0],
        [3, 5],
        [6, 0],
        [6, 1],
      ]) {
        const job = jobFor('count', { units, parameter: 20, threads, chunk, schedule });
        expect(await run(job)).toBeUndefined();
        expect(ranExactly(job, 1), `${units} units, ${threads} threads, chunk ${chunk}`).toBe(true);
      }
    }
  });

  test('counts units past 2^32', async () => {
    const job = jobFor('measure', { units: 2 ** 40 + 3, threads: 3 });
    await run(job);
    expect(new BigInt64Array(job.flags.buffer)[0]).toBe(2n ** 40n + 3n);
  });

  test('gives each thread its own prepared block', async () => {
    const job = jobFor('meet', { units: 4, parameter: 4, threads: 4 });
    await run(job);
    expect([...job.slots].sort()).toEqual([0, 1, 2, 3]);
  });

  test('deals chunks in turn under the static schedule', async () => {
    const job = jobFor('count', { units: 13, threads: 3, chunk: 2, schedule: 'static' });
    await run(job);
    expect([...job.slots]).toEqual([0, 0, 1, 1, 2, 2, 0, 0, 1, 1, 2, 2, 0]);
  });

  test.each(SCHEDULES)('returns the earliest fault, after all earlier units, under %s', async (schedule) => {
    for (const first of [0, 1, 499, 500, 1234, 1999]) {
      const job = jobFor('scripted', { units: 2000, parameter: 300, threads: 4, schedule });
      for (let unit = first; unit < 2000; unit += 97) job.flags[unit] = Script.fault;
      const fault = await run(job);
      expect(fault.block[Field.fault]).toBe(first);
      expect(ranExactly(job, 1, first)).toBe(true);
    }
  });

  test.each(SCHEDULES)('stops endless units that come after a fault, under %s', async (schedule) => {
    const job = jobFor('scripted', { units: 300, parameter: 20_000, threads: 3, schedule });
    job.flags.fill(Script.hang, 141);
    job.flags[140] = Script.fault;
    expect((await run(job)).block[Field.fault]).toBe(140);
  });
});

describe('a loop of unknown length', () => {
  test('stays on the caller while it is short', () => {
    const job = jobFor('count', { units: 2, estimate: 1, threads: 4 });
    for (let call = 0; call < 1000; call++) runLoop(job);
    expect([...job.counts, ...job.slots]).toEqual([1000, 1000, 0, 0]);
  });

  test('spreads while its first heavy unit is still running', () => {
    const job = jobFor('meet', { units: 2, parameter: 2, estimate: 1, threads: 2 });
    runLoop(job);
    expect([...job.slots]).toEqual([0, 1]);
  });

  test('reports a fault on the caller, and runs again afterwards', () => {
    const job = jobFor('scripted', { units: 4, estimate: 1, threads: 2 });
    for (let call = 0; call < 200; call++) runLoop(job);
    job.flags[2] = Script.fault;
    expect(runLoop(job).block[Field.fault]).toBe(2);
    job.flags[2] = Script.run;
    expect(runLoop(job)).toBeUndefined();
    expect([...job.counts]).toEqual([202, 202, 201, 201]);
  });
});

describe('runLoopAsync', () => {
  test('is cancelled inside an endless unit, and while it is still queued', async () => {
    const running = new AbortController();
    const queued = new AbortController();
    const endless = () => jobFor('meet', { units: 2, parameter: Infinity, threads: 2 });
    const job = endless();
    const first = runLoopAsync(job, { signal: running.signal });
    const second = runLoopAsync(endless(), { signal: queued.signal });
    await expect.poll(() => Atomics.load(job.flags, 0), { timeout: 60_000 }).toBe(2);

    queued.abort(new Error('second'));
    await expect(second).rejects.toThrow('second');
    running.abort(new Error('first'));
    await expect(first).rejects.toThrow('first');
  });

  test('runs nothing for a signal that is already aborted', async () => {
    const job = jobFor('count', { units: 10 });
    await expect(runLoopAsync(job, { signal: AbortSignal.abort() })).rejects.toMatchObject({ name: 'AbortError' });
    expect(ranExactly(job, 0)).toBe(true);
  });

  test('reports rising progress that ends at 1', async () => {
    const job = jobFor('scripted', { units: 4, threads: 1 });
    job.flags[2] = Script.hang;
    const shares = [];
    const onProgress = (share) => {
      shares.push(share);
      if (share === 0.5) Atomics.store(job.flags, 2, Script.run);
    };
    await runLoopAsync(job, { onProgress });
    expect(shares).toContain(0.5);
    expect(shares).toEqual([...new Set(shares)].sort());
    expect(shares.at(-1)).toBe(1);
  });

  test('has more calls in flight than the queue has records', async () => {
    const job = jobFor('count', { units: 8, threads: 2 });
    await Promise.all(Array.from({ length: 2000 }, () => runLoopAsync(job)));
    expect(ranExactly(job, 2000)).toBe(true);
  });
});
