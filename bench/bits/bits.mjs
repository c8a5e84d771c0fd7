// Times lanewise/bits against naive loops over 2^27 values, as plain JavaScript and inside a kernel on one thread.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { kernel, parallel } from 'lanewise';
import * as bits from 'lanewise/bits';
import * as naive from '../../test/bits/naive.js';

const COUNT = 2 ** 27;

function inPlainLoop(operation) {
  return (count) => {
    let checksum = 0;
    for (let value = 0; value < count; value++) checksum ^= operation(value) + value;
    return checksum;
  };
}

function inKernel(operation) {
  const run = (count) => {
    let checksum = 0;
    for (const value of parallel(count)) checksum ^= operation(value) + value;
    return checksum;
  };
  return kernel(run, { threads: 1 });
}

function timed(run) {
  run(2 ** 16);
  const start = performance.now();
  const checksum = run(COUNT);
  return { checksum, milliseconds: Math.round(performance.now() - start) };
}

const WAYS = {
  'naive loop': (name) => inPlainLoop(Reflect.get(naive, name)),
  'lanewise/bits': (name) => inPlainLoop(Reflect.get(bits, name)),
  'in a kernel': (name) => inKernel(Reflect.get(bits, name)),
};

/** A process for each figure, so that V8 sees one callee in the loop and inlines it. */
function measure(name, way) {
  return JSON.parse(execFileSync(process.execPath, [fileURLToPath(import.meta.url), name, way], { encoding: 'utf8' }));
}

function rowOf(name) {
  const results = Object.keys(WAYS).map((way) => ({ way, ...measure(name, way) }));
  if (results.some(({ checksum }) => checksum !== results[0].checksum)) throw new Error(`${name}: the answers differ`);
  return Object.fromEntries(results.map(({ way, milliseconds }) => [way, milliseconds]));
}

const [name, way] = process.argv.slice(2);
if (name) {
  console.log(JSON.stringify(timed(WAYS[way](name))));
} else {
  console.log('Milliseconds for the values from 0 to 2^27, on one thread');
  console.table(Object.fromEntries(Object.keys(bits).map((name) => [name, rowOf(name)])));
}
