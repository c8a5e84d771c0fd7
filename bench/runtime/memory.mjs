// The process's memory over a million launches that fork, and ten million tasks.
import { configure, task, taskGroup } from 'lanewise';
import { runLoop } from '#dist/runtime/loops';
import { additionsJob } from './forced-loops.js';

const STAGES = 5;

function residentAfterEachStage(stage) {
  return Array.from({ length: STAGES }, () => {
    stage();
    return Math.round(process.memoryUsage.rss() / 2 ** 20);
  });
}

configure({ threads: 2 });
const job = additionsJob();
const leaf = task((x) => x);
const branch = task((count) => {
  const group = taskGroup();
  for (let index = 1; index < count; index++) group.spawn(leaf, index);
  group.wait();
});

const launches = residentAfterEachStage(() => {
  for (let launch = 0; launch < 1e6 / STAGES; launch++) runLoop(job);
});
const tasks = residentAfterEachStage(() => {
  const group = taskGroup();
  for (let spawned = 0; spawned < 1e7 / STAGES; spawned += 100) group.spawn(branch, 100);
  group.wait();
});
console.log(`Resident MiB after each fifth of 1,000,000 launches: ${launches.join(', ')}`);
console.log(`Resident MiB after each fifth of 10,000,000 tasks:   ${tasks.join(', ')}`);
