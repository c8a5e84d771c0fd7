// The process's memory over a million launches and ten million tasks. It should not rise after the first stage.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { configure, kernel, parallel, task, taskGroup } from 'lanewise';
import { runLoop } from '#dist/runtime/loops';
import { additionsJob } from './forced-loops.js';

const STAGES = 5;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

async function residentAfterEachStage(total, run) {
  const row = {};
  for (let stage = 1; stage <= STAGES; stage++) {
    await run(total / STAGES);
    collectGarbage();
    row[`MiB at ${(100 * stage) / STAGES}%`] = Math.round(process.memoryUsage.rss() / 2 ** 20);
  }
  return row;
}

configure({ threads: 2 });
const job = additionsJob();
const values = new Float64Array(256);
const sum = kernel((terms) => {
  let total = 0;
  for (const i of parallel(terms.length)) total += terms[i];
  return total;
});
const leaf = task((x) => x);
const branch = task((count) => {
  const group = taskGroup();
  for (let index = 1; index < count; index++) group.spawn(leaf, index);
  group.wait();
});

console.table({
  '1,000,000 kernel calls': await residentAfterEachStage(1e6, (calls) => {
    for (let call = 0; call < calls; call++) sum(values);
  }),
  '1,000,000 launches that fork': await residentAfterEachStage(1e6, (launches) => {
    for (let launch = 0; launch < launches; launch++) runLoop(job);
  }),
  '10,000,000 tasks': await residentAfterEachStage(1e7, (tasks) => {
    const group = taskGroup();
    for (let spawned = 0; spawned < tasks; spawned += 100) group.spawn(branch, 100);
    group.wait();
  }),
  '100,000 asynchronous kernel calls': await residentAfterEachStage(1e5, async (calls) => {
    for (let call = 0; call < calls; call += 20) await Promise.all(Array.from({ length: 20 }, () => sum.async(values)));
  }),
});
