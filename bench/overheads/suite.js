// What Lanewise costs apart from the loop itself.
import { kernel, parallel } from 'lanewise';
import { probe } from '../support/probe.js';
import { scratchFolder } from '../support/scratch.js';
import { fastestSeconds, median, rounded } from '../support/timing.js';
import { risingWork, warmUp } from './rising-work.js';

function twoThreadSpeedUp(target) {
  const out = new Float64Array(16384);
  const contenders = [1, 2].map((threads) => [threads, risingWork.with({ target, threads })]);
  for (const [, call] of contenders) warmUp(call, out);
  const seconds = fastestSeconds(contenders, [out]);
  return seconds[1] / seconds[2];
}

function smallCallNanoseconds(target) {
  const add = kernel(
    (a, b, out) => {
      for (const i of parallel(out.length)) out[i] = a[i] + b[i];
    },
    { target },
  );
  // In batches, because reading the clock costs a good part of a call.
  const calls = 1000;
  const batch = (a, b, out) => {
    for (let call = 0; call < calls; call++) add(a, b, out);
  };
  const arrays = Array.from({ length: 3 }, () => new Float64Array(16));
  return (fastestSeconds([['batch', batch]], arrays).batch / calls) * 1e9;
}

function firstCalls(target, name) {
  const caches = Array.from({ length: 5 }, scratchFolder);
  const run = (cache) => probe(new URL('first-call.js', import.meta.url), { target, cache }, name);
  const cold = caches.map(run);
  const cached = caches.map(run);
  return {
    importMs: median(cached.map(({ importMs }) => importMs)),
    coldMs: median(cold.map(({ callMs }) => callMs)),
    cachedMs: median(cached.map(({ callMs }) => callMs)),
  };
}

export function measure({ target }) {
  const [small, large] = ['brighten', 'blackscholes'].map((name) => firstCalls(target, name));
  const { idlePercent, workerMegabytes } = probe(new URL('idle-pool.js', import.meta.url), { target });
  return {
    'speed-up of two threads on rising work': rounded(twoThreadSpeedUp(target)),
    'a call on 16 elements (ns)': rounded(smallCallNanoseconds(target)),
    'import (ms)': rounded(small.importMs),
    'first call, empty cache (ms)': rounded(small.coldMs),
    'first call, from the disk cache (ms)': rounded(small.cachedMs),
    'first call of blackscholes, empty cache (ms)': rounded(large.coldMs),
    'first call of blackscholes, from the disk cache (ms)': rounded(large.cachedMs),
    'idle pool (% of a core)': rounded(idlePercent),
    'one worker (MB)': rounded(workerMegabytes),
  };
}

export const print = console.table;
