// What is particular to the target 'wasm': its memory, its limits, and standing in for native code.
import { alloc, kernel, parallel, profile } from 'lanewise';
import { expect, test, vi } from 'vitest';
import { int } from '#dist/compiler/gang/writer';
import { WASM_FACTS } from '#dist/compiler/targets/wasm/facts';
import { withTuning } from '#dist/launch/tuning';
import { Arena } from '#dist/wasm/arena';
import { outputOf } from '../support/programs.js';
import { buildWasm } from './build-wasm.js';
import { Checks } from './checks.js';

const MOST_LOCALS = 50_000;

const onWasm = (fn) => kernel(fn, { target: 'wasm' });
const ramp = (Type, length) => Type.from({ length }, (_, k) => (k * 37) % 251);

const double = onWasm((from, to, unused, start, end) => {
  for (const i of parallel(start, end)) to[i] = 2 * from[i];
  return unused.length;
});

async function copiesOf(call) {
  const events = (await profile(call)).toJSON().traceEvents.filter(({ cat }) => cat === 'copy');
  return events.map(({ args }) => args.bytes);
}

test('only the elements that a loop can reach are copied, and only written ones come back', async () => {
  const [from, to] = [ramp(Float64Array, 1000), new Float32Array(1000).fill(-1)];
  const copies = await copiesOf(() => double(from, to, new Int8Array(9999), 100, 300));
  expect(copies.toSorted((a, b) => a - b)).toEqual([4 * 200, 8 * 200]);
  expect(to).toEqual(Float32Array.from(from, (value, i) => (i >= 100 && i < 300 ? 2 * value : -1)));
});

// biome-ignore format: one loop a line
const FILLERS = {
  rows: (out, w, pitch) => { for (const y of parallel(5)) for (const x of parallel(w)) out[y * pitch + x] = x; },
  pairs: (out, w, second) => { for (const i of parallel(w)) { out[2 * i + second] = 1; out[2 * i] = 2; } },
  steps: (out, w, step) => { for (const i of parallel(3, w, step)) out[i] = i; },
  plainRows: (out, w, from) => { for (const y of parallel(5)) for (let x = from; x < w; x++) out[y * w + x] = x; },
  triangle: (out, w) => { for (const y of parallel(w)) for (let x = 0; x <= y; x++) out[y * w + x] = x; },
  some: (out, w) => { for (const i of parallel(w)) if (i % 3 > 0) out[i] = i; },
  shortRows: (out, w) => { for (const y of parallel(5)) for (let x = 0; x < w; x++) { if (x > y) break; out[y * w + x] = x; } },
  throwing: (out, w) => { for (const i of parallel(w)) { if (i === w - 1) throw new Error('last'); out[i] = i; } },
};

test.for([
  ['rows', [40, 40, false], [40, 41, true], [39.5, 40, true]],
  ['pairs', [40, 1, false], [40, 81, true]],
  ['steps', [90, 1, false], [90, 2, true]],
  ['plainRows', [40, 0, false], [40, 1, true]],
  ['triangle', [15, 0, true]],
  ['some', [40, 0, true]],
  ['shortRows', [40, 0, true]],
  ['throwing', [40, 0, true]],
])('the output of %s is copied in wherever the loop may leave a gap', async ([name, ...calls]) => {
  const compiled = onWasm(FILLERS[name]);
  for (const [w, other, isCopiedIn] of calls) {
    const [out, expected] = [ramp(Int32Array, 300).reverse(), ramp(Int32Array, 300).reverse()];
    const outcome = (run, array) => {
      try {
        return run(array, w, other);
      } catch ({ message }) {
        return message;
      }
    };
    const copies = await copiesOf(() => expect(outcome(compiled, out)).toBe(outcome(FILLERS[name], expected)));
    expect({ out, copies: copies.length }).toEqual({ out: expected, copies: isCopiedIn ? 2 : 1 });
    const { message } = compiled.explain(out, w, other).remarks.find(({ kind }) => kind === 'copy');
    expect(message).toContain(`'out' ${isCopiedIn ? 'in and back' : 'back'}, because`);
  }
});

test('arrays from alloc, their subarrays and their clones are used in place', async () => {
  const [from, to] = [alloc(Float64Array, 1000).fill(4), alloc(Float64Array, 1000)];
  const args = [structuredClone(from), to.subarray(998), to, 0, 2];
  expect(await copiesOf(() => double(...args))).toEqual([]);
  expect(double.explain(...args).remarks.filter(({ kind }) => kind === 'copy')).toEqual([]);
  expect([...to.subarray(997)]).toEqual([0, 8, 8]);
});

test('a view from alloc stays whole and in place when the memory grows', async () => {
  const early = alloc(Int32Array, 8).fill(3).subarray(2);
  const late = alloc(Int32Array, 2 ** 22);
  const ordinary = new Int32Array(2 ** 22).fill(5);
  double(ordinary, late, late, 0, late.length);
  expect(await copiesOf(() => double(late, early, late, 0, 3))).toEqual([]);
  expect([...early]).toEqual([20, 20, 20, 3, 3, 3]);
});

test('overlapping views overlap in their copy too', () => {
  const [values, expected] = [ramp(Float64Array, 50), ramp(Float64Array, 50)];
  for (const [run, array] of [
    [double, values],
    [double.with({ target: 'js' }), expected],
  ]) {
    run(array, array.subarray(3), array, 0, 40);
  }
  expect(values).toEqual(expected);
});

// Only the pages that are touched take memory.
test('addresses past 2 GiB work, and data past 4 GiB is refused with nothing lost', () => {
  const [from, to] = [0, 1].map(() => new Float64Array(3 * 2 ** 26));
  from.fill(7, -20);
  double(from, to, to, to.length - 19, to.length);
  expect([...to.subarray(-20)]).toEqual([0, ...new Array(19).fill(14)]);

  const huge = new Float64Array(3 * 2 ** 27).fill(1, 0, 4);
  expect(() => double(from, huge, to, 0, 4)).toThrow(/wasm\.test\.js:\d+.*do not fit into WebAssembly's memory.*4 GiB/);
  expect([...huge.subarray(0, 4)]).toEqual([1, 1, 1, 1]);
  double(to.subarray(-4), huge.subarray(0, 4), to, 0, 4);
  expect([...huge.subarray(0, 5)]).toEqual([28, 28, 28, 28, 0]);
});

test("a view of all of an alloc array's buffer is refused, since it holds the arena's own records", () => {
  const own = alloc(Float64Array, 4).fill(1);
  const whole = new Float64Array(own.buffer);
  expect(() => double(own, whole, own, 0, 4)).toThrow(/wasm\.test\.js:\d+.*a\.byteOffset, a\.byteLength/);
  double(own, own, own, 0, 4);
  expect([...own]).toEqual([2, 2, 2, 2]);
});

test('an arena lends the space that it was given back, but never what it has handed out for good', () => {
  const arena = Arena.create();
  const [kept, first, second] = [arena.take(100), arena.borrow(100_000), arena.borrow(100_000)];
  expect([first - kept >= 100, second - first >= 100_000]).toEqual([true, true]);
  arena.giveBack(first);
  expect([arena.borrow(2 ** 20) > second, arena.take(100) > second, arena.borrow(90_000)]).toEqual([true, true, first]);
  expect(arena.take(2 ** 32)).toBeUndefined();
});

test('an arena makes do with an engine that reserves less, up to its last page', (context) => {
  const { Memory } = WebAssembly;
  let mostPages = 5000;
  class SmallMemory extends Memory {
    constructor(limits) {
      if (limits.maximum > mostPages) throw new RangeError('Out of memory');
      super(limits);
    }
  }
  const spy = vi.spyOn(WebAssembly, 'Memory', 'get').mockReturnValue(SmallMemory);
  context.onTestFinished(() => spy.mockRestore());
  const arena = Arena.create();
  expect([240, 15, 2].map((mebibytes) => arena.take(mebibytes * 2 ** 20) !== undefined)).toEqual([true, true, false]);
  mostPages = 0;
  expect(() => Arena.create()).toThrow('cannot reserve address space');
});

test.for([
  ['bytes', Uint8Array, 1],
  ['three channels', Uint8ClampedArray, 3],
  ['signed shorts', Int16Array, 2],
])('%s are smoothed as in JavaScript', ([, Type, channels]) => {
  const smooth = (from, to) => {
    for (const i of parallel(from.length / channels - 1)) {
      const at = channels * i;
      to[i] = Math.max(((from[at] & 127) + 2 * (from[at + channels - 1] >> 8) + from[at + channels]) >> 2, 9);
    }
  };
  const from = ramp(Type, 300);
  const [to, expected] = [new Type(300), new Type(300)];
  withTuning(onWasm(smooth), { parts: 4 })(from, to);
  smooth(from, expected);
  expect(to).toEqual(expected);
});

test('code with more values than a function may have locals still loads', () => {
  const checks = new Checks(WASM_FACTS);
  const { w } = checks;
  const write = () => {
    let count = int(0);
    for (let k = 0; k <= MOST_LOCALS; k++) count = w.op('add', count, int(1));
    w.append({
      op: 'store',
      memory: checks.output('count', 'i32', [MOST_LOCALS + 1]),
      offset: 0,
      args: [int(0), count],
    });
  };
  expect(checks.failures(buildWasm, write)).toEqual([]);
});

test('without a compiler it is chosen by itself, and both explain and info say why and what to do', async () => {
  const env = { ...process.env, PATH: '', LANEWISE_TARGET: '', LANEWISE_CC: '' };
  const explained = await outputOf(process.execPath, ['test/targets/fixtures/explain.js'], { env });
  const info = await outputOf(process.execPath, ['dist/cli/main.js', 'info'], { env });
  expect(explained).toMatch(/^4950 wasm\n/);
  for (const text of [explained, info]) {
    expect(text).toMatch(/WebAssembly/);
    expect(text).toMatch(/none of gcc, clang, cc is on the PATH.*For native speed, install GCC or Clang/s);
  }
});
