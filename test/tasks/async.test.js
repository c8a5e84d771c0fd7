import { alloc, configure, task, taskGroup, withSettings } from 'lanewise';
import { expect, test } from 'vitest';
import { meet, newCounter, signal, waitFor } from '../runtime/fixtures/schedule.js';

configure({ threads: 2 });

const reaches = (counter, count) => expect.poll(() => Atomics.load(counter, 0), { timeout: 60_000 }).toBe(count);
const square = task((x) => x * x);
const hold = task((started, release) => {
  signal(started);
  waitFor(release, 1);
  return 'released';
});

test('the event loop runs while a task does', async () => {
  const [started, release] = [newCounter(), newCounter()];
  const pending = hold.async(started, release);
  await reaches(started, 1);
  signal(release);
  expect(await pending).toBe('released');
});

test('as many calls run at once as there are threads', async () => {
  const arrived = newCounter();
  const together = task(() => meet(arrived, 2));
  await Promise.all([together.async(), together.async()]);
  expect(arrived[0]).toBe(2);
});

test('thousands of calls can be in flight', async () => {
  const inputs = Array.from({ length: 5000 }, (_, index) => index);
  expect(await Promise.all(inputs.map((x) => square.async(x)))).toEqual(inputs.map((x) => x * x));
});

test('an aborted call that has not begun never runs', async () => {
  const [started, release, unwanted] = [newCounter(), newCounter(), newCounter()];
  const blockers = [hold.async(started, release), hold.async(started, release)];
  await reaches(started, 2);
  const controller = new AbortController();
  const queued = hold.with({ signal: controller.signal }).async(unwanted, release);
  controller.abort(new Error('not needed'));
  await expect(queued).rejects.toThrow('not needed');
  await expect(hold.with({ signal: controller.signal }).async(unwanted, release)).rejects.toThrow('not needed');
  signal(release);
  await Promise.all([...blockers, square.async(1)]);
  expect(unwanted[0]).toBe(0);
});

test('an abort stops a tree of tasks', async () => {
  const started = newCounter();
  const endless = task((depth) => {
    Atomics.store(started, 0, 1);
    if (depth === 0) return;
    const left = endless.spawn(depth - 1);
    endless(depth - 1);
    left.join();
  });
  const controller = new AbortController();
  const pending = endless.with({ signal: controller.signal }).async(60);
  await reaches(started, 1);
  controller.abort();
  await expect(pending).rejects.toMatchObject({ name: 'AbortError' });
});

test('an abort stops loops that never look, on every thread, and spares other calls', async () => {
  const [started, release, spinning] = [newCounter(), newCounter(), newCounter()];
  const turns = alloc(Int32Array, 1);
  const spin = task(() => {
    signal(spinning);
    for (;;) Atomics.add(turns, 0, 1);
  });
  const both = task(() => [spin.spawn(), spin.spawn()].map((handle) => handle.join()));
  const controller = new AbortController();
  await withSettings({ threads: 3 }, async () => {
    const bystander = hold.async(started, release);
    const pending = both.with({ signal: controller.signal }).async();
    await Promise.all([reaches(spinning, 2), reaches(started, 1)]);
    controller.abort(new Error('enough'));
    await expect(pending).rejects.toThrow('enough');
    const last = Atomics.load(turns, 0);
    signal(release);
    expect(await bystander).toBe('released');
    expect(await square.async(3)).toBe(9);
    expect(Atomics.load(turns, 0)).toBe(last);
  });
});

test('onProgress hears what the task reports, and then 1', async () => {
  const heard = newCounter();
  const halfway = task(() => {
    taskGroup.current().reportProgress(0.5);
    waitFor(heard, 1);
  });
  const shares = [];
  const onProgress = (share) => {
    shares.push(share);
    signal(heard);
  };
  await halfway.with({ onProgress }).async();
  expect(shares).toEqual([0.5, 1]);
});

test('a buffer that is transferred during the call is an error if the task wrote to it', async () => {
  const touch = task((array, writes) => (writes ? array.fill(1).length : array.length));
  const results = [false, true].map((writes) => {
    const array = new Uint8Array(8);
    const pending = touch.async(array, writes);
    structuredClone(array.buffer, { transfer: [array.buffer] });
    return pending.catch((error) => error.message);
  });
  expect(await Promise.all(results)).toEqual([8, expect.stringMatching(/was transferred or shrunk/)]);
});

test('bad options and asynchronous calls inside tasks are refused', async () => {
  expect(() => square.with({ signal: true })).toThrow(/'signal' must be an AbortSignal/);
  expect(() => square.with({ onProgress: 1 })).toThrow(/'onProgress' must be a function/);
  expect(() => square.with({ grain: 1 })).toThrow(/no option 'grain'/);
  await expect(task(() => square.async(2)).async()).rejects.toThrow(/cannot await/);
});
