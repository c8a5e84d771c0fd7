// How compile time grows: a kernel of usual size against one ten times as long, each with an empty cache.
import { probe } from '../support/probe.js';
import { scratchFolder } from '../support/scratch.js';
import { median, rounded } from '../support/timing.js';

function compileMilliseconds(stages, target) {
  const run = () => probe(new URL('first-call.js', import.meta.url), { target, cache: scratchFolder() }, `${stages}`);
  return median(Array.from({ length: 3 }, run));
}

export function measure({ target }) {
  const usual = compileMilliseconds(3, target);
  const long = compileMilliseconds(30, target);
  return { '30 lines (ms)': rounded(usual), '300 lines (ms)': rounded(long), growth: rounded(long / usual) };
}

export const print = console.table;
