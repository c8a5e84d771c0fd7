// Times each loop as Wasm on one thread, beside plain JavaScript and gpu.js's Wasm mode, and checks every answer.
import { alloc, kernel } from 'lanewise';
import { describeMissing, findComponent } from '../../test/support/components.js';
import { agrees, answerOf } from '../loops/answers.js';
import { importPlainLoops } from '../loops/plain.js';
import { SETS } from '../loops/workloads.js';
import { fastestSeconds, geomean, rounded } from '../support/timing.js';
import { inGpuJs } from './gpu-js.js';

const RATIOS = {
  'lanewise / js': (ms) => ms.js / ms.lanewise,
  'with alloc / js': (ms) => ms.js / ms.withAlloc,
  'gpu.js / js': (ms) => ms.js / ms.gpuJs,
  'lanewise / gpu.js': (ms) => ms.gpuJs / ms.lanewise,
};

/** The geometric mean of each ratio, over the loops that have it. */
function ratiosOver(times) {
  const entries = Object.entries(RATIOS).flatMap(([label, ratio]) => {
    const values = times.map(ratio).filter(Number.isFinite);
    return values.length > 0 ? [[label, rounded(geomean(values))]] : [];
  });
  return Object.fromEntries(entries);
}

function allocated(value) {
  if (!ArrayBuffer.isView(value)) return value;
  const copy = alloc(value.constructor, value.length);
  copy.set(value);
  return copy;
}

function timeLoop(name, workload, fn, plain) {
  const { precision, args } = workload;
  const lanewise = kernel(fn, { precision, target: 'wasm', threads: 1 });
  const shared = args().map(allocated);
  const peer = inGpuJs(name, args());
  const answers = {
    lanewise: answerOf(lanewise, workload),
    'lanewise with alloc': answerOf(lanewise, { ...workload, args: () => shared }),
    ...(peer && { 'gpu.js': peer.answer }),
  };
  const want = answerOf(plain, workload);
  for (const [who, answer] of Object.entries(answers)) {
    if (!agrees(answer, want, precision)) throw new Error(`${name}: ${who} gives a wrong answer`);
  }
  const contenders = { js: plain, lanewise, withAlloc: () => lanewise(...shared), ...(peer && { gpuJs: peer.call }) };
  const seconds = fastestSeconds(Object.entries(contenders), args());
  return Object.fromEntries(Object.entries(seconds).map(([who, time]) => [who, time * 1e3]));
}

export async function measure({ only }) {
  const loops = [];
  for (const [set, workloads] of Object.entries(SETS)) {
    const [sources, plain] = await Promise.all([import(`../loops/${set}.js`), importPlainLoops(set)]);
    for (const name of Object.keys(workloads).filter((candidate) => only.includes(candidate))) {
      const ms = timeLoop(name, workloads[name], sources[name], plain[name]);
      loops.push({ name, ms, ratios: ratiosOver([ms]) });
    }
  }
  return {
    loops,
    geomean: ratiosOver(loops.map(({ ms }) => ms)),
    missingPeers: findComponent('gpu.js') ? [] : ['gpu.js'],
  };
}

export function print({ loops, geomean, missingPeers }) {
  console.log('Speed ratios of Wasm on one thread. Only the column "with alloc" leaves out the copies.');
  const rows = loops.map(({ name, ms, ratios }) => [name, { 'js ms': rounded(ms.js), ...ratios }]);
  console.table({ ...Object.fromEntries(rows), geomean });
  for (const peer of missingPeers) console.log(`Left out: ${describeMissing(peer)}`);
}
