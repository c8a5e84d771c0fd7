// Runs a kernel's untouched source as plain JavaScript, with the one thing that the promise adds: bounds checks.
import { mathLibrary } from '#dist/compiler/math/library';
import { parallel } from '#dist/range';
import { TRANSCENDENTALS } from './expressions.js';
import { ARRAY_TYPES, TABLE } from './kernels.js';

const MAX_FAILURES = 70;

export class BoundsMiss extends RangeError {
  constructor(index, length) {
    super(`a miss at ${index} in an array of ${length}`);
    Object.assign(this, { index, length });
  }
}

/** The transcendental functions may differ from V8's in the last bit, but not from their own source run as JavaScript. */
const MATH = Object.assign(
  Object.create(Math),
  Object.fromEntries([...TRANSCENDENTALS, 'atan2'].map((name) => [name, mathLibrary[name].bind(mathLibrary)])),
);

const isNumeric = (key) => typeof key === 'string' && `${Number(key)}` === key;

function checked(array, onStore) {
  const check = (key) => {
    if (!(key in array)) throw new BoundsMiss(Number(key), array.length);
  };
  return new Proxy(array, {
    get(_, key) {
      if (isNumeric(key)) check(key);
      return key === Symbol.iterator ? () => array.values() : array[key];
    },
    set(_, key, value) {
      check(key);
      array[key] = value;
      onStore?.(Number(key), array[key]);
      return true;
    },
  });
}

/** The function that `source` stands for, with `captures` in reach. */
export function evaluate(source, captures) {
  return new Function(...Object.keys(captures), `'use strict'; return ${source};`)(...Object.values(captures));
}

/**
 * Gives `{ result }`, or `{ error, settled, possible }`. `settled` lists the stores of the outermost iterations before
 * the failing one. `possible` lists those of that one and of the later ones, unless too many of them fail.
 */
export function runPlain(source, args) {
  const stores = [];
  let [depth, begun, settledCount] = [0, 0, 0];
  function* watchedRange(...bounds) {
    depth++;
    for (const index of [...parallel(...bounds)].slice(depth === 1 ? begun : 0)) {
      if (depth === 1) [begun, settledCount] = [begun + 1, stores.length];
      yield index;
    }
    depth--;
  }
  const localTypes = ARRAY_TYPES.map((type) => [
    type,
    new Proxy(globalThis[type], { construct: (Type, [length]) => checked(new Type(length)) }),
  ]);
  const fn = evaluate(source, {
    parallel: watchedRange,
    TABLE: checked(TABLE),
    Math: MATH,
    ...Object.fromEntries(localTypes),
  });
  const watched = args.map((arg, place) =>
    ArrayBuffer.isView(arg) ? checked(arg, (index, value) => stores.push({ place, index, value })) : arg,
  );
  /** Goes on behind the iteration that failed last. */
  const attempt = () => {
    depth = 0;
    try {
      return { result: fn(...watched) };
    } catch (error) {
      return { error };
    }
  };
  const outcome = attempt();
  if (!outcome.error) return outcome;
  const settled = stores.splice(0, settledCount);
  let failures = 1;
  while (failures < MAX_FAILURES && attempt().error) failures++;
  return { ...outcome, settled, possible: failures < MAX_FAILURES ? stores : undefined };
}
