// Kernels inside tasks and teams. Each worker compiles a copy of the kernel, and its loops fork on the same pool.
import { alloc, configure, KernelError, kernel, parallel, task, taskGroup, withSettings } from 'lanewise';
import { barrier, share, team, threadNum } from 'lanewise/team';
import { expect, test } from 'vitest';
import { newCounter, signal, waitFor } from '../runtime/fixtures/schedule.js';

configure({ threads: 3 });

const WEIGHTS = Float64Array.of(0.5, 1.5, -2, 4);
const weigh = (value, index) => value * WEIGHTS[index & 3];

function plainWeigh(values, from, to) {
  let sum = 0;
  for (const i of parallel(from, to)) {
    values[i] = weigh(values[i], i);
    sum += values[i];
  }
  return sum;
}

const weighAll = kernel(plainWeigh);

/** Marks each unit that has begun, and never ends for a `start` below 1. */
const endless = kernel((begun, start) => {
  for (const i of parallel(begun.length)) {
    begun[i] = 1;
    let x = start;
    while (x < 1) x *= x;
    begun[i] = x;
  }
});

const ramp = (values) => {
  for (let index = 0; index < values.length; index++) values[index] = index % 1000;
  return values;
};

const firstDifference = (values, expected) => values.findIndex((value, index) => value !== expected[index]);

test('a tree of tasks calls a kernel with helpers and tables at its leaves', async () => {
  const split = task((values, from, to) => {
    if (to - from <= 100_000) return weighAll(values, from, to);
    const left = split.spawn(values, from, (from + to) >> 1);
    return split(values, (from + to) >> 1, to) + left.join();
  });
  const expected = ramp(new Float64Array(1_000_003));
  const sum = plainWeigh(expected, 0, expected.length);
  for (const run of [split, split.async]) {
    const values = ramp(alloc(Float64Array, expected.length));
    expect(await run(values, 0, values.length)).toBe(sum);
    expect(firstDifference(values, expected)).toBe(-1);
  }
});

test("a task's kernel works on the task's own arrays, and on ordinary arguments", async () => {
  const both = task((values) => weighAll(new Float64Array(8).fill(1), 0, 8) + weighAll(values, 0, 4));
  const values = Float64Array.of(2, 2, 2, 2);
  expect(await both.async(values)).toBe(16);
  expect([...values]).toEqual([1, 3, -4, 8]);
});

test("a task's kernel sees the table as it is now", async () => {
  const table = Float64Array.of(1);
  let offset = 10;
  const read = kernel((out) => {
    for (const i of parallel(out.length)) out[i] = table[0] + offset;
    return out[0];
  });
  const viaTask = task(() => read(new Float64Array(1)));
  expect(await viaTask.async()).toBe(11);
  table[0] = 2;
  expect(await viaTask.async()).toBe(12);
  offset = 20;
  expect(await viaTask.async()).toBe(22);
});

test('a kernel may be made inside a task', async () => {
  const squares = task((count) => {
    const sum = kernel((n) => {
      let total = 0;
      for (const i of parallel(n)) total += i * i;
      return total;
    });
    return sum(count);
  });
  expect(await squares.async(100)).toBe(328_350);
});

test("a task's kernel follows the settings that the task inherits, and its own options", async () => {
  const onWasm = weighAll.with({ target: 'wasm' });
  const describe = task(() =>
    [weighAll, onWasm].map((each) => each.explain(new Float64Array(8), 0, 8)).map(({ target }) => target),
  );
  expect(await withSettings({ target: 'js' }, () => describe.async())).toEqual(['js', 'wasm']);
  const values = alloc(Float64Array, 4).fill(2);
  expect(await task((shared) => onWasm(shared, 0, 4)).async(values)).toBe(8);
  expect([...values]).toEqual([1, 3, -4, 8]);
});

test("errors of a task's kernel name the line in this file", async () => {
  const here = (call) => {
    try {
      return call();
    } catch (error) {
      return error;
    }
  };
  const miss = () => weighAll(new Float64Array(4), 0, 5);
  const missed = await task(miss)
    .async()
    .catch((error) => error);
  expect(missed).toBeInstanceOf(RangeError);
  expect(missed.message).toMatch(/kernels\.test\.js:\d+/);
  expect(missed.message).toBe(here(miss).message);

  const recurrence = kernel((values) => {
    for (const i of parallel(1, values.length)) values[i] = values[i - 1];
  });
  const refuse = () => recurrence(new Float64Array(4));
  const refused = await task(refuse)
    .async()
    .catch((error) => error);
  expect(refused).toBeInstanceOf(KernelError);
  const { message, location } = here(refuse);
  expect(refused).toMatchObject({ message, location });
});

test.each([1, 1024])("an abort stops a task's kernel of %i endless iterations", async (count) => {
  const begun = alloc(Int32Array, count);
  const controller = new AbortController();
  const call = task(() => endless(begun, 0.5))
    .with({ signal: controller.signal })
    .async();
  await expect.poll(() => Atomics.load(begun, 0), { timeout: 60_000 }).toBe(1);
  controller.abort(new Error('enough'));
  await expect(call).rejects.toThrow('enough');
});

test("a task's error stops the kernel of another in its group", () => {
  const started = newCounter();
  const group = taskGroup();
  group.spawn(
    task(() => {
      signal(started);
      endless(new Int32Array(1024), 0.5);
    }),
  );
  group.spawn(
    task(() => {
      waitFor(started, 1);
      throw new Error('the first');
    }),
  );
  expect(() => group.wait()).toThrow('the first');
});

test('members of a team call a kernel on their shares, between barriers', () => {
  const ROW = 50_000;
  const values = ramp(alloc(Float64Array, 8 * ROW));
  const expected = ramp(new Float64Array(values.length));
  plainWeigh(expected, 0, expected.length);
  const sum = plainWeigh(expected, 0, expected.length);
  const [total] = team(() => {
    for (const row of share(8, { schedule: 'dynamic' })) weighAll(values, row * ROW, (row + 1) * ROW);
    const result = threadNum() === 0 ? weighAll(values, 0, values.length) : undefined;
    barrier();
    return result;
  });
  expect(total).toBe(sum);
  expect(firstDifference(values, expected)).toBe(-1);
});
