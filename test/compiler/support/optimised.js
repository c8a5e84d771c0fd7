import { kernel } from 'lanewise';
import { expect } from 'vitest';
import { BACKENDS } from '#dist/entries/backends';
import { withTuning } from '#dist/entries/tuning';
import { optimisationsIn } from '../../../tools/fuzz/optimisations.js';
import { cpuTargets } from '../../../tools/fuzz/search.js';

/** Two gangs of 64 lanes or one of 128, and a rest. */
export const N = 2 * 64 + 11;
export const TARGETS = [...new Set([cpuTargets()[0], 'wasm'])];

export function targetsWith(fact) {
  return cpuTargets().filter((name) => BACKENDS.find(({ target }) => target === name).load().facts[fact]);
}

/** Covers the whole range of an integer type, with both of its ends. */
export function noise(Type, length = N, seed = 1) {
  const array = Type.from({ length }, (_, k) => Math.imul(k + 977 * seed, 0x9e3779b1) >> 7);
  const half = 2 ** (8 * Type.BYTES_PER_ELEMENT - 1);
  if (!Type.name.startsWith('Float') && length >= seed + 4) array.set([0, -1, half, half - 1], seed);
  return array;
}

export function optimisationsOf(fn, args, target, tuning) {
  return optimisationsIn(target, (observe) => withTuning(kernel(fn, { target }), { ...tuning, observe })(...args));
}

/** The first of `calls` makes the arguments that get the optimisation. The others go to the same kernel afterwards. */
export function check(optimisation, fn, calls, { targets = TARGETS, gets = true, threads, ...tuning } = {}) {
  for (const target of targets) {
    expect(optimisationsOf(fn, calls[0](), target, tuning).includes(optimisation), target).toBe(gets);
    const compiled = withTuning(kernel(fn, { target, threads }), tuning);
    for (const makeArguments of calls) {
      const [actual, expected] = [makeArguments(), makeArguments()];
      expect([compiled(...actual), actual], target).toEqual([fn(...expected), expected]);
    }
  }
}
