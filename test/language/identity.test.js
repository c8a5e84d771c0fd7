import { kernel, parallel } from 'lanewise';
import { expect, test } from 'vitest';

const START = { x: 100 };
const greater = (a, b) => (b.x > a.x ? b : a);

/** The objects in a result, each as its contents and the place where it first occurs. */
const withIdentities = (objects) => objects.map((object) => [object, objects.indexOf(object)]);

test.each(
  Object.entries({
    'two cells': (out) => {
      for (const i of parallel(out.length / 2)) {
        const point = { x: 1 };
        out[2 * i] = point;
        out[2 * i + 1] = i % 3 ? point : { x: 1 };
      }
      return out;
    },
    'two properties': (out) => {
      for (const i of parallel(out.length)) {
        const pair = [i, i];
        out[i] = { from: pair, to: pair };
      }
      return out.flatMap(({ from, to }) => [from, to]);
    },
    'an inner loop and a list': (out) => {
      for (const y of parallel(out.length / 10)) {
        const list = [];
        for (let k = 0; k <= y; k++) list.push({ x: 1 });
        for (const x of parallel(10)) out[10 * y + x] = list[x % list.length];
      }
      return out;
    },
    'a cell and a variable': (out) => {
      let best = { x: -1 };
      for (const i of parallel(out.length)) {
        const point = { x: i % 17 };
        out[i] = point;
        if (point.x > best.x) best = point;
      }
      return [...out, best];
    },
    'two variables': (out) => {
      let [last, lastOdd] = [];
      for (const i of parallel(out.length)) {
        last = { x: 1 };
        if (i % 2) lastOdd = last;
      }
      return [last, lastOdd];
    },
    'the start of a search': (out) => {
      let best = START;
      for (const x of parallel(out.length)) best = greater(best, { x });
      return [START, best];
    },
  }),
)('an object that leaves the loop by %s stays one object', (_, fn) => {
  const compiled = kernel(fn, { target: 'wasm' });
  const [first, second] = [compiled(new Array(40)), compiled(new Array(40))];
  expect(withIdentities([...first, ...second])).toEqual(withIdentities([...fn(new Array(40)), ...fn(new Array(40))]));
});
