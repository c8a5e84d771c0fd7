// Runs a function as plain JavaScript and as a kernel, and compares all that the two leave behind.
import { inspect } from 'node:util';
import { kernel, parallel, targets } from 'lanewise';
import { expect, test } from 'vitest';
import { blank, edgePairs } from './data.js';

export const CPU_TARGETS = targets().filter((target) => target !== 'js' && target !== 'cuda');

let triesEveryTarget = false;

/** Makes the tests of this file run on every CPU target, whichever they name. */
export function tryEveryTarget() {
  triesEveryTarget = true;
}

/** For results that go through a transcendental function or a regrouped sum. */
export const ROUNDING = 1e-10;

function firstDifference(got, want, tolerance, place = '') {
  if (Object.is(got, want)) return undefined;
  if (typeof got === 'number' && Math.abs(got - want) < tolerance * (1 + Math.abs(want))) return undefined;
  if (typeof want !== 'object' || want === null || got?.constructor !== want.constructor) {
    return `${place} is ${inspect(got)}, not ${inspect(want)}`;
  }
  if (want instanceof DataView)
    return firstDifference(new Uint8Array(got.buffer), new Uint8Array(want.buffer), 0, place);
  const keys = ArrayBuffer.isView(want) ? want.keys() : new Set([...Reflect.ownKeys(got), ...Reflect.ownKeys(want)]);
  for (const key of keys) {
    if (Object.is(got[key], want[key]) && key in got === key in want) continue;
    const difference = firstDifference(got[key], want[key], tolerance, `${place}.${String(key)}`);
    if (difference) return difference;
  }
  return undefined;
}

export function expectSame(got, want, tolerance = 0, label = '') {
  expect(firstDifference(got, want, tolerance), label).toBeUndefined();
}

function outcome(fn, args) {
  return { result: fn(...args), args };
}

/** `makeArgs` gives fresh arguments for each run. Options that this does not name go to the kernel. */
export function expectPlainAnswer(fn, makeArgs, { tolerance, on = ['auto'], ...options } = {}) {
  const want = outcome(fn, makeArgs());
  for (const target of triesEveryTarget ? CPU_TARGETS : on) {
    expectSame(outcome(kernel(fn, { ...options, target }), makeArgs()), want, tolerance, target);
  }
}

/** A test that a kernel gives the answer of plain JavaScript. */
export function testLoop(name, fn, makeArgs, options) {
  test(name, () => expectPlainAnswer(fn, makeArgs, options));
}

/** One function that calls each probe from a call site of its own, and stores the results under the probes' names. */
function inTurn(probes) {
  return Object.entries(probes).reduce(
    (earlier, [name, probe]) =>
      (x, y, i, results) => {
        earlier(x, y, i, results);
        results[name][i] = probe(x, y, i);
      },
    () => {},
  );
}

/** A test of several functions `(x, y, index) => number`. They share one kernel, on the target that compiles fastest. */
export function testProbes(name, probes, { inputs = edgePairs, on = ['wasm'], ...options } = {}) {
  const probeAll = inTurn(probes);
  const loop = (xs, ys, results) => {
    for (const i of parallel(xs.length)) probeAll(xs[i], ys[i], i, results);
  };
  const results = () => Object.fromEntries(Object.keys(probes).map((key) => [key, blank()]));
  testLoop(name, loop, () => [...inputs(), results()], { on, ...options });
}

/** The line of source that an error's code frame marks, from the caret on. */
export function markedText({ message }) {
  const [, line, caret] = /^(>.*)\n(.*)\^$/m.exec(message);
  return line.slice(caret.length);
}

/** Why a call runs in order, if it does. */
export function reasonsForOrder(fn, args, options) {
  const { remarks } = kernel(fn, options).explain(...args);
  return remarks.filter(({ kind }) => kind === 'in-order').map(({ message }) => message);
}
