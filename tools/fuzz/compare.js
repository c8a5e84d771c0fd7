// Compares a compiled kernel with plain JavaScript. It needs nothing of Node, so it runs in a browser too.
import { parallel } from '#dist/range';
import { buildArguments } from './arguments.js';
import { TABLE } from './kernels.js';
import { BoundsMiss, evaluate, runPlain } from './oracle.js';

const MISS = /^Index (\S+) is .* length is (\d+)/;

const show = (value) => (Object.is(value, -0) ? '-0' : String(value));

/** The function of a random kernel, to be passed to `kernel`. */
export function functionOf({ source }) {
  return evaluate(source, { parallel, TABLE });
}

/**
 * Makes each of the case's calls through `run(...args)`, which may return a promise. Resolves to a description of the
 * first difference from plain JavaScript, or to undefined. A call that throws `skipsOn` does not count.
 */
export async function findDifference(
  testCase,
  run,
  { signedZeros = testCase.numbers !== 'float32', flush, allocate, skipsOn } = {},
) {
  const same = (a, b) => Object.is(a, b) || (!signedZeros && a === b);
  for (const [number, specs] of testCase.calls.entries()) {
    const args = buildArguments(specs, { flush, allocate });
    const actual = { args };
    try {
      actual.result = await run(...args);
    } catch (error) {
      if (error === skipsOn) continue;
      actual.error = error;
    }
    const plainArgs = buildArguments(specs, { flush });
    const expected = { args: plainArgs, ...runPlain(testCase.source, plainArgs) };
    const difference =
      errorDifference(expected.error, actual.error) ??
      memoryDifference(testCase, specs, expected, actual, same) ??
      expected.result?.map((value, k) => valueDifference(`result ${k}`, value, actual.result[k], same)).find(Boolean);
    if (difference) return `In call ${number + 1}, ${difference}`;
  }
  return undefined;
}

function valueDifference(place, expected, actual, same) {
  return same(expected, actual) ? undefined : `${place} is ${show(actual)}, but should be ${show(expected)}`;
}

function errorDifference(expected, actual) {
  if (!expected && !actual) return undefined;
  const [, index, length] = MISS.exec(actual?.message) ?? [];
  const agrees =
    expected instanceof BoundsMiss
      ? actual instanceof RangeError && `${Number(index)} ${length}` === `${expected.index} ${expected.length}`
      : expected?.name === actual?.name && expected.message === actual.message;
  return agrees ? undefined : `expected ${expected ?? 'no error'}, but got ${actual?.stack ?? 'no error'}`;
}

/**
 * After an error, what earlier iterations stored is promised, and what nobody may store. Later iterations may have run,
 * so an output's other elements hold what they held, or something that their own iteration stores.
 */
function memoryDifference({ owned }, specs, expected, actual, same) {
  const initial = expected.error && buildArguments(specs);
  const shared = specs.flatMap(({ name, overlaps }) => (overlaps ? [name, overlaps] : []));
  for (const [place, { name, type }] of specs.entries()) {
    if (!type || (expected.error && shared.includes(name))) continue;
    const [plain, compiled] = [expected, actual].map(({ args }) => new globalThis[type](args[place].buffer));
    const start = actual.args[place].byteOffset / plain.BYTES_PER_ELEMENT;
    const [settled, possible] = [expected.settled, expected.possible].map((stores) => valuesStored(stores, place));
    const isExcused = (index, value) => {
      if (!expected.error || name.startsWith('in') || !(index in actual.args[place])) return false;
      if (!owned.includes(name)) return true;
      if (settled.has(index)) return false;
      if (!possible || shared.length > 0 || !name.startsWith('out')) return true;
      return [initial[place][index], ...(possible.get(index) ?? [])].some((each) => same(each, value));
    };
    const wrong = plain.findIndex((value, k) => !same(value, compiled[k]) && !isExcused(k - start, compiled[k]));
    if (wrong >= 0) return valueDifference(`${name}[${wrong - start}]`, plain[wrong], compiled[wrong], same);
  }
  return undefined;
}

/** The values that went to each index of one argument. */
function valuesStored(stores, place) {
  if (!stores) return undefined;
  const values = new Map();
  for (const { index, value } of stores.filter((store) => store.place === place)) {
    values.set(index, [...(values.get(index) ?? []), value]);
  }
  return values;
}
