/**
 * A fast-check arbitrary of loops whose iterations each run an inner loop of a length of its own, in the form of
 * `unmarked/programs.js`. Every inner loop ends, and no sum rounds.
 */
import { grownBy } from './choices.js';
import { braces } from './text.js';

const COUNTS = [150, 1, 7, 33, 64, 65, 128, 129, 300, 700];
const TABLE = 64;

/** `x` is a word that looks random, and `fuel` runs down. The others only ride along. */
const VARIABLES = {
  steps: { starts: [0, 0, 1, 0.5, 'i', '-0'], steps: ['steps++', 'steps++', 'steps += 2', 'if (x & 2) steps++'] },
  wraps: { starts: [0, 2147483600], steps: ['wraps = (wraps + 1) | 0'] },
  sum: {
    starts: [0, 'a[i]'],
    steps: ['sum += (x & 15) / 4', 'sum += table[x & 63]', 'sum += a[i] & 3', 'sum += steps'],
  },
  flag: {
    starts: ['false', 'a[i] > 3'],
    steps: ['flag = !flag', 'flag = (x & 12) === 0', 'if (x % 5 === 0) flag = true'],
  },
  before: { starts: [0, 'i'], steps: ['before = x', 'for (let k = 0; k < (x & 3); k++) before ^= x >> k'] },
};

function innerLoop(g, names, leave) {
  const ends = () =>
    g.pick(['(x & 7) === 0', '(x & 31) === 1', 'x % 11 === 3', 'table[x & 63] > a[i]', '(i & 3) === (x & 15)']);
  const exit = () =>
    `if (${ends()}) ${g.pick([leave, leave, `{ ${g.pick(names)} = ${g.pick([7, 'x', 'table[x & 63]'])}; ${leave} }`])}`;
  const stir = g.pick(['x = (Math.imul(x, 1664525) + 1013904223) >> 3;', 'x ^= x << 13; x ^= x >>> 17; x ^= x << 5;']);
  const statements = [stir, ...names.map((name) => `${g.pick(VARIABLES[name].steps)};`)];
  for (const each of g.list('exit', 0, 2, exit)) statements.splice(g.below(statements.length + 1), 0, each);
  return g.oneOf([
    [3, () => `while (fuel > 0) ${braces([...statements, 'fuel -= 1 + (x & 1);'])}`],
    [2, () => `for (let k = 0; k < ${g.pick([70, 'fuel'])}; k++) ${braces([...statements, exit()])}`],
    [1, () => `do ${braces(statements)} while (--fuel > 0);`],
    [1, () => `for (;;) ${braces([...statements, `if (fuel-- <= 0) ${leave}`])}`],
  ]);
}

function iteration(g) {
  const names = ['steps', ...Object.keys(VARIABLES).filter((name) => name !== 'steps' && g.chance(0.4))];
  const starts = [
    `let x = ${g.pick(['Math.imul(i + 1, 0x9e3779b1)', 'a[i] | 1', 'i + level'])};`,
    `let fuel = ${g.pick([40, 'a[i] & 63', 'i % 50', 'level'])};`,
    ...names.map((name) => `let ${name} = ${g.pick(VARIABLES[name].starts)};`),
  ];
  const loop = () =>
    g.oneOf([
      [4, () => innerLoop(g, names, 'break;')],
      [1, () => `x ^= (() => { ${innerLoop(g, names, 'return fuel | 0;')} return -1; })();`],
    ]);
  const value = () => `(${g.pick([...names, ...names, 'x & 255', 'fuel'])})`;
  const use = () =>
    g.oneOf([
      [5, () => `out[i] ${g.pick(['=', '=', '+='])} ${value()};`],
      [2, () => `total += ${value()};`],
      [1, () => `if (${value()} > 3) total++;`],
      [1, () => `if (steps > best) { best = steps; at = i; }`],
      [1, () => `counts[${value()} & 7]++;`],
    ]);
  return [
    ...starts,
    ...(g.chance(0.05) ? [use()] : []),
    loop(),
    ...(g.chance(0.15) ? [loop()] : []),
    ...g.list('use', 1, 3, use),
  ];
}

export function randomUnevenLoops() {
  return grownBy((g) => {
    const start = g.pick([0, 0, 3]);
    const head = g.chance(0.7) ? `const i of range(${start}, n)` : `let i = ${start}; i < n; i++`;
    const loop = `for (${head}) ${braces(iteration(g))}`;
    const rounds = g.chance(0.15) ? `for (let round = 0; round < rounds; round++) ${loop}` : loop;
    const types = [
      g.pick(['Int32Array', 'Uint8Array', 'Int16Array']),
      g.pick(['Float64Array', 'Float64Array', 'Int32Array', 'Uint8Array']),
    ];
    const array = (name, type, length, fill) => ({ name, type, length, fill, offset: g.below(3), seed: g.below(1000) });
    const call = (n = g.pick(COUNTS)) => [
      ...Object.entries({ n, level: g.pick([20, 0, 1, 90]), rounds: 2 }).map(([name, value]) => ({ name, value })),
      array('a', types[0], n, 'wide'),
      array('table', types[0], TABLE, 'small'),
      array('out', types[1], n, 'small'),
      array('counts', 'Int32Array', 8, 'small'),
    ];
    const calls = g.list('call', 0, 1, () => call()).concat([call()]);
    const body = ['let total = 0, best = -1, at = -1;', rounds, 'return [total, best, at];'];
    return {
      source: `function main(${calls[0].map(({ name }) => name).join(', ')}) ${braces(body)}`,
      isStrict: true,
      calls,
    };
  });
}
