// Tasks, fork and join, and sort on two threads, beside oneTBB, OpenMP and piscina.
import { alloc, configure, kernel, parallel, task } from 'lanewise';
import { sort } from 'lanewise/algorithms';
import { barrier, team } from 'lanewise/team';
import { Piscina } from 'piscina';
import { runLoop } from '#dist/runtime/loops';
import { rounded } from '../support/timing.js';
import { additionsJob, meetingJob } from './forced-loops.js';
import { measureNativePeers } from './peers/native.js';

const THREADS = 2;
const ROUNDS = 9;
/** Forks are timed in many short rounds, so that some have both cores to themselves. */
const FORK_ROUNDS = 2000;
const FORKS = 100;
const WORK = new URL('./peers/work.js', import.meta.url);

/** The best time for one call, in nanoseconds. */
function fastest(calls, work, rounds = ROUNDS) {
  let best = Infinity;
  for (let round = 0; round < rounds; round++) {
    const start = performance.now();
    for (let call = 0; call < calls; call++) work();
    best = Math.min(best, performance.now() - start);
  }
  return (1e6 * best) / calls;
}

const fastestFork = (work) => fastest(FORKS, work, FORK_ROUNDS);

async function fastestAwaited(calls, work) {
  let best = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    for (let call = 0; call < calls; call++) await work();
    best = Math.min(best, performance.now() - start);
  }
  return (1e6 * best) / calls;
}

function sortTime(sorter) {
  const values = new Float64Array(2_000_000).map(Math.random);
  const copy = new Float64Array(values.length);
  return fastest(1, () => {
    copy.set(values);
    sorter(copy);
  });
}

async function measureLanewise() {
  configure({ threads: THREADS });
  team(() => barrier());
  const fibonacci = task((n) => {
    if (n < 2) return n;
    const left = fibonacci.spawn(n - 1);
    return fibonacci(n - 2) + left.join();
  });
  const [additions, meeting] = [additionsJob(), meetingJob()];
  const add = kernel((sums, terms) => {
    for (const i of parallel(sums.length)) sums[i] += terms[i];
  });
  const [a, b] = [alloc(Float32Array, 4096), alloc(Float32Array, 4096)];
  const nothing = task(WORK, 'nothing');
  const meet = task(WORK, 'meet');
  const arrivals = alloc(Int32Array, 1);
  const meetInTasks = () => {
    const other = meet.spawn(arrivals);
    meet(arrivals);
    other.join();
  };
  return {
    task: fastest(1, () => fibonacci(27)) / 317_810,
    additions: fastestFork(() => runLoop(additions)),
    kernel: fastestFork(() => add(a, b)),
    meeting: fastestFork(() => runLoop(meeting)),
    tasksMeeting: fastestFork(meetInTasks),
    sort: sortTime(sort),
    awaited: await fastestAwaited(500, () => nothing.async()),
  };
}

async function measurePiscina() {
  const pool = new Piscina({ filename: WORK.href, minThreads: THREADS, maxThreads: THREADS });
  const nothing = () => pool.run(undefined, { name: 'nothing' });
  const arrivals = alloc(Int32Array, 1);
  const meet = () => pool.run(arrivals, { name: 'meet' });
  const figures = {
    task: (await fastestAwaited(1, () => Promise.all(Array.from({ length: 2000 }, nothing)))) / 2000,
    tasksMeeting: await fastestAwaited(100, () => Promise.all([meet(), meet()])),
    awaited: await fastestAwaited(500, nothing),
  };
  await pool.destroy();
  return figures;
}

const ROWS = [
  ['task', 'spawn and join, ns a task', 1],
  ['additions', 'fork and join: 4,096 additions, µs', 1e3],
  ['kernel', 'the same as a kernel, which need not fork, µs', 1e3],
  ['meeting', 'fork and join: two pieces that meet, µs', 1e3],
  ['tasksMeeting', 'fork and join: two JavaScript tasks that meet, µs', 1e3],
  ['awaited', 'an empty task, awaited, µs', 1e3],
  ['sort', 'sort 2,000,000 doubles, ms', 1e6],
];

const figures = {
  Lanewise: await measureLanewise(),
  ...measureNativePeers(THREADS),
  piscina: await measurePiscina(),
  'built-in': { sort: sortTime((array) => array.sort()) },
};
const cells = (key, unit) =>
  Object.entries(figures).flatMap(([name, own]) => (key in own ? [[name, rounded(own[key] / unit)]] : []));
console.table(Object.fromEntries(ROWS.map(([key, title, unit]) => [title, Object.fromEntries(cells(key, unit))])));

function compare(title, key, peer, describe) {
  if (figures[peer]) console.log(`${title}: ${describe(figures.Lanewise[key] / figures[peer][key])}`);
}

compare('Spawn and join', 'task', 'oneTBB', (ratio) => `${rounded(ratio)}x oneTBB's time (aim: 3x or less)`);
compare('Fork and join', 'additions', 'oneTBB', (ratio) => `${rounded(ratio)}x oneTBB's time (aim: 1x or less)`);
compare('Sort', 'sort', 'built-in', (ratio) => `${rounded(1 / ratio)}x the built-in's speed (aim: 4x or more)`);
