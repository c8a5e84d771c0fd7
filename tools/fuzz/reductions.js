// Random reductions. Sums and products get operands that no grouping can round, so the oracle's order is as good as any.
import { condition, integer, number, real } from './expressions.js';

const whole = (g, scope) => integer(g, scope);
const smallInteger = (g, scope) => `((${integer(g, scope)} & 255) - ${g.pick([0, 100])})`;

/** Keeps NaN and -0, where reals may be anything. */
function smallReal(g, scope) {
  if (g.numbers === 'float32') return `(Math.sign(${real(g, scope)}) * 0.25)`;
  return `(Math.round(Math.max(Math.min(${real(g, scope)}, 1000), -1000)) / 4)`;
}

const compound = (operators, operand) => (g, scope, name) => `${name} ${g.pick(operators)}= ${operand(g, scope)};`;

function best(g, name) {
  const comparison = g.pick(['<', '>', '<=', '>=']);
  const operand = g.hasReals && g.chance(0.5) ? real : integer;
  const companions = [`${name}At`, `${name}Note`].slice(0, g.below(3));
  const unbeaten = g.wide ? 'Infinity' : '1000';
  const start = g.pick([comparison.startsWith('<') ? unbeaten : `-${unbeaten}`, '3', '0']);
  return {
    kind: operand === real ? 'real' : 'integer',
    names: [name, ...companions],
    starts: [start, '-1', '7'],
    update(g, scope) {
      const value = g.fresh('v');
      const beside = companions.map((each, k) => ` ${each} = ${k === 0 ? scope.index : integer(g, scope, 0)};`);
      const assignments = `${name} = ${value};${beside.join('')}`;
      return `{ const ${value} = ${operand(g, scope)}; if (${value} ${comparison} ${name}) { ${assignments} } }`;
    },
  };
}

function logical(g, scope, name, operator) {
  const test = condition(g, scope);
  return g.pick([
    `${name} = ${test} ${operator} ${name};`,
    `${name} ${operator}= ${condition(g, scope, 0)};`,
    `{ const holds = ${test}; ${name} ${operator}= holds; }`,
    `if (${test}) ${name} = ${operator === '||'};`,
  ]);
}

/**
 * `{ kind, names, starts, update(g, scope) }`: a group of variables, and the statements that may change it.
 * With the `prefix` 'stats.r' they are properties.
 */
export function reduction(g, prefix = 'r') {
  const name = g.fresh(prefix);
  const one = (kind, starts, update) => () => ({
    kind,
    names: [name],
    starts: [g.pick(starts)],
    update: (g, scope) => update(g, scope, name),
  });
  const anything = g.numbers === 'any';
  const words = ['0', '-1', '12345', ...(g.wide ? ['4294967299'] : []), ...(anything ? ['-0', '2.5'] : [])];
  const extreme = (fn, operand) => (g, scope) => `${name} = Math.${fn}(${name}, ${operand(g, scope)});`;
  const factor = (g, scope) => `(${condition(g, scope)} ? -1 : ${scope.index} === 40 ? ${g.pick([2, 0])} : 1)`;
  const operator = g.pick(['&', '|', '^']);
  const [fn, connective] = [g.pick(['min', 'max']), g.pick(['&&', '||'])];
  return g.oneOf([
    [2, one('integer', ['0', '5'], () => `${name}++;`)],
    [3, one('integer', ['0', '-9'], compound(['+', '-'], smallInteger))],
    [
      g.wide && 1,
      one(
        'integer',
        ['0'],
        compound(['+'], (g, scope) => `(${integer(g, scope)} | 0)`),
      ),
    ],
    [g.hasReals && 3, one('real', anything ? ['0', '-0', '0.5'] : ['0.5'], compound(['+', '-'], smallReal))],
    [g.wide && 1, one('integer', ['1', '3'], compound(['*'], factor))],
    [3, one('integer', words, compound([operator], whole))],
    [1.5, one('integer', words, (g, scope) => `${name} = (${name} + (${integer(g, scope)} | 0)) | 0;`)],
    [g.wide && 1, one('integer', words, (g, scope) => `${name} = (${name} + (${integer(g, scope)} >>> 0)) >>> 0;`)],
    [1, one('integer', ['1', '77'], (g, scope) => `${name} = Math.imul(${name}, ${integer(g, scope)} | 1);`)],
    [2, one('integer', g.wide ? ['0', 'Infinity', '-Infinity'] : ['0', '200'], extreme(fn, integer))],
    [g.hasReals && 2, one('real', anything ? ['0.5', 'Infinity', '-Infinity', '-0'] : ['0.5'], extreme(fn, real))],
    [4, () => best(g, name)],
    [1.5, one('integer', ['-1'], (g, scope) => `${name} = ${(anything ? number : integer)(g, scope)};`)],
    [2, one('boolean', ['true', 'false'], (g, scope) => logical(g, scope, name, connective))],
  ]);
}

export const isProperty = (name) => name.includes('.');

export function declare({ names, starts }) {
  return `${isProperty(names[0]) ? '' : 'let '}${names.map((name, k) => `${name} = ${starts[k]}`).join(', ')};`;
}
