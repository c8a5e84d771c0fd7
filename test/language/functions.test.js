// biome-ignore-all lint: these are the ways in which people write helpers
import { parallel } from 'lanewise';
import { blank, integers, unitPairs } from './data.js';
import { testLoop, testProbes } from './oracle.js';

const scaled = (x, factor = 2, offset = factor + 1) => x * factor + offset;
const total = (first, ...rest) => rest.reduce((sum, value) => sum * 3 + value, first);
const area = ({ width, height = width, corner: [left, top] = [0, 0] }) => (width - left) * (height - top);
const multiplier = (factor) => (x) => x * factor;
const triple = multiplier(3);
const compose =
  (...steps) =>
  (x) =>
    steps.reduce((value, step) => step(value), x);
const pipeline = compose(triple, scaled, Math.abs);
const bound = scaled.bind(null, 5);

function oldStyle(x) {
  if (x > 0) var sign = 1;
  for (var k = 0; k < arguments.length; k++) x += arguments[k];
  return sign === undefined ? k : hoisted(x);
  function hoisted(value) {
    return value * sign;
  }
}

function shaped(x, mode, options) {
  if (typeof x === 'string') return new Intl.Collator().compare(x, mode);
  if (options !== undefined && options.log) console.log(x);
  switch (mode) {
    case 'square':
      return x * x;
    case 'half':
      x /= 2;
    default:
      return x + (options?.offset ?? 0);
  }
}

const generatorFrom = (state) => () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;

testProbes('parameters, closures and flags', {
  defaults: (x, y) => scaled(x) - scaled(x, y) + scaled(y, undefined, x),
  rest: (x, y) => total(x) + total(x, y, ...[y, 4]),
  patterns: (x, y) => area({ width: x }) + area({ width: x, height: y, corner: [1, y] }),
  swap: (x, y) => {
    if (x > y) [x, y] = [y, x];
    const { a, ...others } = { a: x, b: y };
    return a - others.b;
  },
  captured: (x) => pipeline(x) + bound(x) + scaled.call(null, x, 3) + scaled.apply(null, [x]),
  oldStyle: (x, y) => oldStyle(x, y),
  deadBranches: (x) => shaped(x, 'square') + shaped(x, 'half', { offset: 1 }),
  computedFlag: (x, y) => shaped(x, y > 0 ? 'half' : 'none'),
  statefulClosure: (x, y, i) => {
    const next = generatorFrom(i);
    let sum = 0;
    while (sum < 2) sum += next();
    return sum;
  },
  labels: (x, y, i) => {
    let count = 0;
    rows: for (let a = 0; a < i % 7; a++) {
      let b = 0;
      do {
        if (a * b === 6) continue rows;
        if (a + b > 8) break rows;
        count += b;
      } while (++b < 5);
    }
    return count;
  },
});

const gcd = (a, b) => (b ? gcd(b, a % b) : a);
const power = (x, n) => (n === 0 ? 1 : x * power(x, n - 1));
const odd = (x) => (x < 0 ? -odd(-x) : x / (1 + x));
const isEven = (n) => n === 0 || !isEven(n - 1);
const coins = Int32Array.of(2, 3, 5);

function waysToPay(amount, first) {
  let ways = +(amount === 0);
  for (let k = first; k < coins.length; k++) if (coins[k] <= amount) ways += waysToPay(amount - coins[k], k);
  return ways;
}

testProbes('recursion that constants end, that is a tail call, or that mirrors its argument', {
  constant: (x) => power(x, 5),
  tail: (x, y, i) => gcd(i * 7919, 360),
  mirrored: odd,
});

testProbes(
  'recursion as deep as the data says',
  {
    linear: (x, y, i) => power(1 + x, i % 200),
    boolean: (x, y, i) => +isEven(i % 90),
  },
  { inputs: unitPairs },
);

testProbes('recursion that branches', { ways: (x, y, i) => waysToPay(i % 25, 0) });

testProbes('a recursive function with effects has each of them once', {
  counted: (x, y, i) => {
    let calls = 0;
    const depth = (n) => (calls++, n ? 1 + depth(n - 1) : 0);
    return depth(i % 20) * 100 + calls;
  },
});

function checked(x) {
  if (x < 0.3) throw new RangeError(`${x} is too small`);
  if (x > 0.9) throw x;
  return x;
}

testProbes(
  'try, catch and finally',
  {
    caught: (x) => {
      try {
        return checked(x);
      } catch (error) {
        return error instanceof RangeError ? -1 : typeof error === 'number' ? -error : 0;
      }
    },
    builtIn: (x) => {
      try {
        return (x > 0.5 ? null : { x }).x;
      } catch {
        return 7;
      }
    },
    everyWayOut: (x, y) => {
      let finished = 0;
      const search = () => {
        for (let k = 0; k < 50; k++) {
          try {
            if (k > x * 20) return k;
            if (k % 3) continue;
            if (k === 9 && y > 0.5) throw 5;
            if (k === 12) break;
          } finally {
            finished++;
          }
        }
        return -1;
      };
      try {
        return search() + 100 * finished;
      } catch (thrown) {
        return thrown + finished;
      }
    },
  },
  { inputs: unitPairs },
);

function* range(start, end = Infinity) {
  for (let k = start; k < end; k++) yield k;
}
function* padded(count) {
  yield* range(0, count);
  yield* [7, 8];
}
class Pair {
  constructor(x, y) {
    Object.assign(this, { x, y });
  }
  *[Symbol.iterator]() {
    yield this.x;
    yield this.y;
  }
}

testProbes('generators and iterable objects', {
  endless: (x, y, i) => {
    let sum = 0;
    for (const k of range(3)) {
      if (k % 2) continue;
      if (k > i % 40) break;
      sum += k;
    }
    return sum;
  },
  pattern: (x, y, i) => {
    const [first, , third] = range(i);
    return first * third;
  },
  delegating: (x, y, i) => Array.from(padded(i % 4)).at(-3) ?? -1,
  iterable: (x, y) => Math.max(...new Pair(x, y)),
  entries: (x, y) => {
    let sum = 0;
    for (const [k, value] of [x, y].entries()) sum += k * value;
    return sum;
  },
});

testLoop(
  'helpers that the kernel declares see its variables',
  (values, out) => {
    let count = 0;
    const note = (value) => {
      if (value > 5) count++;
    };
    function wrapped(k) {
      return values[(k + values.length) % values.length];
    }
    for (const i of parallel(out.length)) note((out[i] = wrapped(i - 1) + wrapped(i + 1)));
    return count;
  },
  () => [integers(1, 0, 9), blank()],
);
