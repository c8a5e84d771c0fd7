// Each test has a process of its own, since it kills threads or looks at how the process ends.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { installPackages } from '../support/programs.js';
import { runScript } from './fixtures/run-script.js';

const url = (path) => JSON.stringify(new URL(path, import.meta.url).href);
const LOOPS = `
  import { runLoop, runLoopAsync } from ${url('../../dist/runtime/loops.js')};
  import { jobFor, ranExactly } from ${url('./fixtures/loops.js')};`;
const TASKS = `
  import { configure, task } from 'lanewise';
  import { barrier, critical, team, threadNum } from 'lanewise/team';
  import { meet, newCounter, signal, waitFor } from ${url('./fixtures/schedule.js')};
  configure({ threads: 2 });
  const messageOf = async (fn) => { try { await fn(); } catch (error) { return error.message; } };
  const stolen = (t) => { const started = newCounter(); const handle = t.spawn(started); waitFor(started, 1); return handle.join(); };
  const recovered = () => stolen(task((started) => (signal(started), 'recovered')));`;
const BEGUN = `const begun = async (job, count) => { while (Atomics.load(job.flags, 0) < count) await new Promise(setImmediate); };`;

async function outputOf(source, options) {
  const { code, stdout, stderr } = await runScript(source, options);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout.split('\n');
}

const DIED = expect.stringMatching(/^A worker thread died while it ran the task .*:\d+:\d+\)/);

describe.concurrent('a worker that dies', () => {
  test('fails its task, spares the others, and is replaced', async () => {
    const lines = await outputOf(`${TASKS}
      const quit = task((started) => { signal(started); process.exit(3); });
      console.log(await messageOf(() => stolen(quit)));
      console.log(recovered());
      const results = await Promise.allSettled([quit.async(newCounter()), task(() => 7).async()]);
      console.log(results[0].reason.message);
      console.log(results[1].value, recovered());`);
    expect(lines).toEqual([DIED, 'recovered', DIED, '7 recovered']);
  });

  test('is noticed by a blocked caller when it runs out of memory', async () => {
    const source = `${TASKS}
      const hoard = task((started) => { signal(started); for (let list; ; ) list = [list, new Array(1000).fill(0)]; });
      console.log(await messageOf(() => stolen(hoard)));
      console.log(recovered());`;
    expect(await outputOf(source, { flags: ['--max-old-space-size=64'] })).toEqual([DIED, 'recovered']);
  });

  test('breaks the barrier of its team, and gives up critical', async () => {
    const lines = await outputOf(`${TASKS}
      console.log(await messageOf(() => team(() => { if (threadNum() === 1) critical(() => process.exit()); barrier(); })));
      console.log(team(() => critical(threadNum)).join());`);
    expect(lines).toEqual([
      expect.stringMatching(/^Member 1 of the team died .* barrier at .* A worker thread died/),
      '0,1',
    ]);
  });

  test('leaves no trace of the tasks that it had spawned', async () => {
    const lines = await outputOf(`${TASKS}
      const fibonacci = task((n) => (n < 2 ? n : fibonacci.spawn(n - 1).join() + fibonacci(n - 2)));
      const desert = task(() => { for (let k = 0; k < 500; k++) fibonacci.spawn(8); process.exit(); });
      for (let round = 0; round < 3; round++) {
        await messageOf(() => desert.async());
        console.log(await fibonacci.async(15));
      }`);
    expect(lines).toEqual(['610', '610', '610']);
  });
});

describe.concurrent('during an endless native loop', () => {
  test('of short units, process.exit() ends the process', async () => {
    const { code } = await runScript(`${LOOPS} ${BEGUN}
      const job = jobFor('crawl', { units: 2 ** 50, estimate: 100, threads: 2 });
      runLoopAsync(job);
      await begun(job, 1);
      process.exit(7);`);
    expect(code).toBe(7);
  });

  test('process.exit() waits for a thread that is loading code, and lets no other start to', async () => {
    const closing = url('../../dist/runtime/pool/closing.js');
    const layout = url('../../dist/runtime/pool/layout.js');
    const inWorker = `
      import { workerData as data } from 'node:worker_threads';
      import { unlessEnding } from ${closing};
      import { PoolWord } from ${layout};
      unlessEnding(data.words, 1, () => {
        Atomics.store(data.flags, 0, 1);
        while (Atomics.load(data.words, PoolWord.ending) === 0);
        unlessEnding(data.words, 1, () => Atomics.store(data.flags, 1, 1));
        Atomics.store(data.flags, 2, 1);
      });`;
    const lines = await outputOf(`${BEGUN}
      import { Worker } from 'node:worker_threads';
      import { closeBeforeEnd } from ${closing};
      import { PoolWord, slotBase } from ${layout};
      const [words, flags] = [slotBase(2), 3].map((length) => new Int32Array(new SharedArrayBuffer(4 * length)));
      words[PoolWord.slotsInUse] = 2;
      closeBeforeEnd(words);
      process.on('exit', () => console.log(flags.join()));
      const url = new URL(${JSON.stringify(`data:text/javascript,${encodeURIComponent(inWorker)}`)});
      new Worker(url, { execArgv: [], workerData: { words, flags } });
      await begun({ flags }, 1);
      process.exit();`);
    expect(lines).toEqual(['1,0,1']);
  });

  test.each([
    ['that polls, on one thread', `'meet', { units: 1, parameter: Infinity, threads: 1 }`, 1],
    ['of short units, on one thread', `'crawl', { units: 2 ** 50, estimate: 1, threads: 1 }`, 1],
  ])("%s, terminate() ends the user's Worker", async (_, job, threads) => {
    const inWorker = `${LOOPS}
      import { parentPort } from 'node:worker_threads';
      const job = jobFor(${job});
      parentPort.postMessage({ flags: job.flags });
      runLoop(job);`;
    const lines = await outputOf(`${BEGUN}
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const worker = new Worker(new URL(${JSON.stringify(`data:text/javascript,${encodeURIComponent(inWorker)}`)}), { execArgv: [] });
      const [job] = await once(worker, 'message');
      await begun(job, ${threads});
      console.log(await worker.terminate());`);
    expect(lines).toEqual(['1']);
  });
});

describe.concurrent('the pool', () => {
  const WORKERS = `process.report.getReport().workers.length`;

  test('starts no worker for one thread or for short loops, and never keeps the process alive', async () => {
    const lines = await outputOf(`${LOOPS}
      import { hasPool } from '#dist/runtime/pool/current';
      runLoop(jobFor('count', { units: 1000, parameter: 10_000, threads: 1 }));
      const short = jobFor('count', { units: 1, estimate: 1, threads: 2 });
      for (let call = 0; call < 10_000; call++) runLoop(short);
      console.log(hasPool(), ${WORKERS});
      runLoop(jobFor('meet', { units: 2, parameter: 2, threads: 2 }));
      console.log(hasPool());`);
    expect(lines).toEqual(['false 0', 'true']);
  });

  test("prints a task's console output even if the caller never yields", async () => {
    const lines = await outputOf(`${TASKS}
      stolen(task((started) => { signal(started); console.log('one'); console.log('two'); }));
      process.exit();`);
    expect(lines).toEqual(['one', 'two']);
  });

  test("serves each of the user's Workers apart", async () => {
    const inWorker = `${LOOPS}
      import { parentPort } from 'node:worker_threads';
      const job = jobFor('meet', { units: 2, parameter: 2, threads: 2 });
      runLoop(job);
      await runLoopAsync(job);
      parentPort.postMessage(ranExactly(job, 2));`;
    const lines = await outputOf(`
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const start = () => new Worker(new URL(${JSON.stringify(`data:text/javascript,${encodeURIComponent(inWorker)}`)}), { execArgv: [] });
      console.log((await Promise.all([start(), start()].map((worker) => once(worker, 'message')))).join());`);
    expect(lines).toEqual(['true,true']);
  });
});

test("without the worker's entry, loops and tasks finish on the caller", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'lanewise-no-entry-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  installPackages(folder);
  const dist = join(folder, 'node_modules/lanewise/dist');
  rmSync(join(dist, 'entries/lanewise-worker.cjs'));
  const copy = (path) => JSON.stringify(pathToFileURL(join(dist, path)).href);

  const source = `
    import { jobFor, ranExactly } from ${url('./fixtures/loops.js')};
    import { runLoop, runLoopAsync } from ${copy('runtime/loops.js')};
    import { task } from ${copy('tasks/task.js')};
    import { sort } from ${copy('algorithms/index.js')};
    import { team } from ${copy('entries/team.js')};
    for (const schedule of ['stealing', 'static']) {
      const job = jobFor('count', { units: 1000, threads: 3, schedule });
      runLoop(job);
      await runLoopAsync(job);
      console.log(ranExactly(job, 2));
    }
    const double = task((x) => 2 * x);
    console.log(double.spawn(1).join(), await double.async(2), sort(new Int32Array(200_000).map((_, index) => -index))[0]);
    try { team(() => 0); } catch (error) { console.log(error.message); }`;
  const advice = expect.stringMatching(/lanewise-worker\.cjs is missing/);
  const { code, stdout, stderr } = await runScript(source, { env: { LANEWISE_THREADS: '2' } });
  expect(code).toBe(0);
  expect(stdout.split('\n')).toEqual(['true', 'true', '2 4 -199999', advice]);
  expect(stderr.split('\n').filter((line) => line && !line.includes('--trace-warnings'))).toEqual([advice]);
});

test("an imported threadId is each member's own, and import.meta is refused", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'lanewise-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'members.mjs');
  writeFileSync(
    file,
    `import { isMainThread, threadId } from 'node:worker_threads';
    import * as threads from 'worker_threads';
    export const own = () => [isMainThread, threadId > 0, threads.threadId === threadId, 'import.meta'];
    export const shadowed = (threadId) => () => threadId;
    export const meta = () => import.meta.url;`,
  );
  const lines = await outputOf(`${TASKS}
    import { meta, own, shadowed } from ${JSON.stringify(pathToFileURL(file).href)};
    console.log(team(own).join(' '), team(shadowed(0)).join());
    console.log(await messageOf(() => team(meta)));`);
  expect(lines[0]).toBe('true,false,true,import.meta false,true,true,import.meta 0,0');
  expect(lines[1]).toMatch(/uses import\.meta cannot be copied .*members\.mjs:5:/);
});

test('an error in a timer that a task left behind is printed', async () => {
  const { stderr, stdout } = await runScript(`${TASKS}
    const fired = newCounter();
    await task(() => void setTimeout(() => { process.on('exit', () => signal(fired)); throw new Error('late'); })).async();
    waitFor(fired, 1);
    console.log(await task(() => 7).async());`);
  expect([stderr, stdout]).toEqual([expect.stringContaining('uncaught error on a worker: Error: late'), '7']);
});
