// Random statements, as source text. Every loop ends, and no parallel loop has a conflict that its source shows.
import { condition, element, integer, isFloatArray, number, rarely, real, variable } from './expressions.js';
import { graphStatement } from './graphs.js';
import { declare, reduction } from './reductions.js';
import { braces } from './text.js';
import { guardedThrow, occasionalThrow } from './throws.js';

const MAKERS = { integer, real, boolean: condition };
const MAX_DEPTH = 4;
const MAX_NESTED_LOOPS = 3;

/** A copy of `scope` that takes declarations of its own. */
export function nested(scope, changes = {}) {
  return { ...scope, variables: [...scope.variables], arrays: [...scope.arrays], depth: scope.depth + 1, ...changes };
}

export function statements(g, scope, least, most) {
  return g.list('statement', least, most, () => statement(g, scope));
}

/** Some statements, and perhaps a jump behind them. */
export function body(g, outer, jumpChance = 0) {
  const scope = nested(outer);
  const lines = statements(g, scope, 1, scope.depth > 2 ? 2 : 3);
  return [...lines, g.part('jump', () => (g.chance(jumpChance) ? jump(g, scope) : ''))];
}

export function writable(scope, role) {
  return scope.arrays.filter((array) => array.role === role && array.writable);
}

function statement(g, scope) {
  const nests = scope.depth < MAX_DEPTH && g.spend();
  const loops = nests && scope.loops < MAX_NESTED_LOOPS;
  const has = (role) => writable(scope, role).length > 0;
  const hasMatrix = scope.arrays.some(({ role }) => role === 'matrix');
  return g.oneOf([
    [4, () => declaration(g, scope)],
    [7, () => assignment(g, scope)],
    [has('output') && 4, () => store(g, scope, 'output')],
    [has('output') && 1, () => recordStore(g, scope, g.pick(writable(scope, 'output')))],
    [scope.depth < MAX_DEPTH && 1, () => recordLoad(g, scope)],
    [has('local') && 4, () => store(g, scope, 'local')],
    [has('tangle') && 6, () => tangledStore(g, scope)],
    [scope.graph?.isBusy && 8, () => graphStatement(g, scope)],
    [has('cells') && 2, () => update(g, scope)],
    [scope.reductions.length > 0 && 4, () => g.pick(scope.reductions).update(g, scope)],
    [nests && 5, () => `if (${condition(g, scope)}) ${braces(body(g, scope, 0.25))}`],
    [nests && 3, () => `if (${condition(g, scope)}) ${braces(body(g, scope, 0.15))} else ${braces(body(g, scope))}`],
    [nests && 1, () => alikeArms(g, scope)],
    [nests && 1, () => repeatedTest(g, scope)],
    [nests && 1.2, () => switchStatement(g, scope)],
    [nests && 0.5, () => labelledBlock(g, scope)],
    [loops && 6, () => loop(g, scope)],
    [loops && 1, () => foldBeforeTest(g, scope)],
    [loops && hasMatrix && scope.loops === 0 && 10, () => rowFold(g, scope)],
    [loops && (scope.grid || (hasMatrix && scope.mayNest)) && 4, () => rowLoop(g, scope, false)],
    [loops && scope.grid && scope.loops === 0 && 4, () => recurrence(g, scope)],
    [loops && scope.mayNest && g.has('nested loops') && (scope.grid ? 5 : 1), () => rowLoop(g, scope, true)],
    [scope.loops > 0 ? 4 : 0.5, () => `if (${condition(g, scope)}) ${jump(g, scope)}`],
    [g.has('local arrays') && 1, () => localArray(g, scope)],
    [g.throws && 2, () => guardedThrow(g, scope)],
    [nests && g.throws && 3, () => tryStatement(g, scope)],
    [g.idiom && 40, () => g.idiom.statement(g, scope)],
  ]);
}

function kindOfNumber(g) {
  return g.hasReals && g.chance(0.45) ? 'real' : 'integer';
}

export function declaration(g, scope, kind = g.chance(0.15) ? 'boolean' : kindOfNumber(g)) {
  const [name, value] = [g.fresh('x'), MAKERS[kind](g, scope)];
  scope.variables.push({ name, kind, assignable: true });
  return `let ${name} = ${value};`;
}

function assignment(g, scope) {
  const kind = g.chance(0.1) ? 'boolean' : kindOfNumber(g);
  const [name, other] = [0, 1].map(() => variable(g, scope, kind, ({ assignable }) => assignable));
  if (!name) return declaration(g, scope, kind);
  const operators = { integer: g.wide ? ['+', '-', '*', '^', '>>>'] : ['^', '&', '>>'], real: ['+', '-', '*', '/'] };
  return g.oneOf([
    [4, () => `${name} = ${MAKERS[kind](g, scope)};`],
    [
      (kind === 'integer' || (kind === 'real' && g.wide)) && 4,
      () => `${name} ${g.pick(operators[kind])}= ${MAKERS[kind](g, scope, 1)};`,
    ],
    [kind === 'integer' && g.wide && 1.5, () => `${name}${g.pick(['++', '--'])};`],
    [kind === 'integer' && 1.5, () => `${name} = (Math.imul(${name}, 31) + ${integer(g, scope, 1)}) | 0;`],
    [name !== other && 1.5, () => `[${name}, ${other}] = [${other}, ${name}];`],
  ]);
}

/** What may follow an element of `array`, to store to it. */
function storing(g, scope, array) {
  const operand = () => (g.numbers === 'any' ? number(g, scope, 1) : integer(g, scope, 1));
  return g.oneOf([
    [3, () => `= ${number(g, scope)}`],
    [array.readable && 1, () => `${g.pick(['+', '-', '^'])}= ${operand()}`],
  ]);
}

function store(g, scope, role) {
  const array = g.pick(writable(scope, role));
  return `${element(g, scope, g.size.depth, array)} ${storing(g, scope, array)};`;
}

/** All or most of the places in a record of `width` elements, in some order. */
function fieldsOf(g, width) {
  const [start, gap] = [g.chance(0.3) ? g.below(width) : 0, width > 1 && g.chance(0.3) ? g.below(width) : -1];
  return Array.from({ length: width }, (_, k) => (start + k) % width).filter((field) => field !== gap);
}

/** Stores to neighbouring elements, such as the channels of a pixel. */
export function recordStore(g, scope, { name, row, width }) {
  const place = (field) => `${name}[${row} * ${width} + ${field}]`;
  return fieldsOf(g, width)
    .map((field) => `${place(field)} = ${number(g, scope, 0)};`)
    .join('\n');
}

function recordLoad(g, scope) {
  const inputs = scope.arrays.filter(({ role, type }) => role === 'input' && (g.wide || type !== 'Uint32Array'));
  if (inputs.length === 0) return declaration(g, scope);
  const input = g.pick(inputs);
  const declarations = fieldsOf(g, input.width).map((field) => {
    const name = g.fresh('x');
    scope.variables.push({ name, kind: isFloatArray(input) ? 'real' : 'integer', assignable: true });
    return `${name} = ${input.name}[${scope.index} * ${input.width} + ${field}]`;
  });
  return `let ${declarations.join(', ')};`;
}

/** An ordinary loop over a row of the matrix. Its sum may round, since its order is promised. */
function rowFold(g, scope) {
  const [name, j] = [g.fresh('x'), g.fresh('j')];
  const { name: matrix, type } = scope.arrays.find(({ role }) => role === 'matrix');
  const inner = nested(scope, { column: j });
  inner.variables.push({ name: j, kind: 'integer' });
  const cell = `${matrix}[${scope.index} * m + ${j}]`;
  const kind = g.numbers === 'any' || (g.hasReals && isFloatArray({ type })) ? 'real' : 'integer';
  const [from, at] = [g.pick(['q', '-7']), g.fresh('x')];
  const shifted = `${matrix}[${scope.index} * m + ${j} - ${from}] | 0`;
  if (g.pick([true, false, false])) {
    const keep = g.pick([
      `${name} = ${shifted};`,
      `if ((${shifted}) ${g.pick(['<', '<=', '>', '>='])} ${name}) { ${name} = ${shifted}; ${at} = ${j}; }`,
    ]);
    scope.variables.push({ name, kind: 'integer', assignable: true }, { name: at, kind: 'integer', assignable: true });
    return `let ${name} = 0, ${at} = 0;\nfor (let ${j} = ${from}; ${j} < ${from} + m; ${j}++) ${keep}`;
  }
  const step = g.oneOf([
    [1, () => `${name} = Math.${g.pick(['min', 'max'])}(${name}, ${kind === 'real' ? cell : `${cell} | 0`});`],
    [kind === 'integer' && 3, () => `${name} = (${name} + Math.imul(${cell}, ${integer(g, inner, 0)})) | 0;`],
    [g.numbers === 'any' && 3, () => `${name} += ${cell} * ${number(g, inner, 0)};`],
    [g.numbers === 'any' && 1, () => `${name} += (${cell} - ${matrix}[${j}]) ** 2;`],
  ]);
  scope.variables.push({ name, kind, assignable: true });
  return `let ${name} = 0;\nfor (let ${j} = 0; ${j} < m; ${j}++) ${step}`;
}

/** An ordinary loop along a row of the grid, in which a step may need an earlier one. Only some can take lanes. */
function recurrence(g, scope) {
  const j = g.fresh('j');
  const inner = nested(scope, { column: j });
  inner.variables.push({ name: j, kind: 'integer' });
  const [end, ...places] = g.pick([
    ['m - k', j, `${j} + k`],
    ['m - 1', j, `${j} + 1`],
    ['m - 5', j, `${j} + 5`],
    ['m', j, `m - 1 - ${j}`],
    ['m >> 1', j, `${j} + (m >> 1)`],
    ['m >> 1', `2 * ${j}`, `2 * ${j} + 1`],
    ['m >> 1', j, `2 * ${j}`],
    ['m', j, '0'],
    ['m', j, `(${j} * 5) % m`],
  ]);
  const [to, from] = (g.chance(0.5) ? places.reverse() : places).map((place) => `grid[i * m + ${place}]`);
  const value = scope.grid.readable ? `(${from} | 0) ^ ${integer(g, inner, 0)}` : `${integer(g, inner, 0)} & 63`;
  return `for (let ${j} = 0; ${j} < ${end}; ${j}++) ${to} = ${value};`;
}

/** Whether iterations meet at these places depends on `k` and `n`. If they do, the loop has to run in order. */
function tangledStore(g, scope) {
  const places = ['i + k', 'i', 'i * k', 'k * i + 1', '(i << 1) + k', 'n + n - i', '-i + n', 'i + n + k', '3 * i + m'];
  const [to, from] = [0, 1].map(() => `tangle[${g.pick(places)}]`);
  const value = `(${integer(g, scope, 1)} | 0)`;
  return g.pick([`${to} = ${from} ^ ${value};`, `${to} = ${value};`, `${to} += ${value};`]);
}

function update(g, scope) {
  const cells = scope.arrays.find(({ role }) => role === 'cells');
  const place = g.oneOf([
    [4, () => `(${integer(g, scope, 1)} + ${scope.index}) & ${cells.width - 1}`],
    [1, () => g.below(cells.width)],
    [g.misses && 1, () => `(${scope.index} & ${cells.width - 1}) + +${rarely(g, scope)}`],
  ]);
  const operator = g.chance(0.1) ? g.pick(['+', '-', '^']) : cells.operator;
  const operand = g.oneOf([
    [1, () => '1'],
    [3, () => `(${scope.index} ^ ${integer(g, scope, 1)})`],
    [g.numbers === 'any' && '+-'.includes(operator) && (isFloatArray(cells) ? 4 : 0.5), () => real(g, scope, 1)],
  ]);
  return `${cells.name}[${place}] ${operator}= ${operand};`;
}

function localArray(g, scope) {
  const [name, width] = [g.fresh('t'), g.pick([4, 2, 8, 16, 128])];
  const plain = g.numbers === 'any' && width <= 8 && g.chance(0.3);
  const type = plain ? 'Array' : g.arrayType(g.numbers === 'any');
  const value = plain
    ? `[${Array.from({ length: width }, () => number(g, scope, 0)).join(', ')}]`
    : `new ${type}(${width})`;
  scope.arrays.push({ name, type, width, role: 'local', readable: true, writable: true });
  return `const ${name} = ${value};\n${store(g, scope, 'local')}`;
}

function tryStatement(g, scope) {
  const tried = braces([occasionalThrow(g, scope, 0.4), ...body(g, scope, 0.1), occasionalThrow(g, scope, 0.6)]);
  const clause = (keyword) => `${keyword} ${braces(body(g, scope))}`;
  return `try ${tried} ${g
    .pick([['catch'], ['catch'], ['finally'], ['catch', 'finally']])
    .map(clause)
    .join(' ')}`;
}

function jump(g, scope) {
  const returns = scope.returns && (scope.jumps.length === 0 || g.chance(0.4));
  return returns ? `return ${MAKERS[scope.returns](g, scope, 1)};` : `${g.pick(scope.jumps.toReversed())};`;
}

/** Two arms that differ in one operand, which is what the merging of branches looks for. */
export function alikeArms(g, scope) {
  const kind = kindOfNumber(g);
  const [name, test] = [g.fresh('x'), condition(g, scope)];
  const values = [0, 1].map(() => MAKERS[kind](g, scope, 1));
  const inner = nested(scope, { depth: MAX_DEPTH });
  inner.variables.push({ name, kind });
  const shared = statements(g, inner, 1, 3);
  const [yes, no] = values.map((value) => braces([`const ${name} = ${value};`, ...shared]));
  return `if (${test}) ${yes} else ${no}`;
}

/** One condition tested twice, which is what jump threading looks for. */
export function repeatedTest(g, scope) {
  const name = g.fresh('c');
  const test = `const ${name} = ${condition(g, scope)};`;
  const guarded = (negation) => `if (${negation}${name}) ${braces(body(g, nested(scope), 0.1))}`;
  return [
    test,
    guarded(''),
    ...statements(g, nested(scope, { depth: MAX_DEPTH }), 0, 1).map((line) => `{ ${line} }`),
    guarded(g.pick(['', '!'])),
  ].join('\n');
}

function switchStatement(g, scope) {
  const subject = `${integer(g, scope, 1)} & ${g.pick([3, 7])}`;
  const inner = { ...scope, jumps: [...scope.jumps, 'break'] };
  const defaultPlace = g.below(5);
  const cases = g.list('case', 2, 4, (k) => {
    const label = k === defaultPlace ? 'default' : `case ${k}`;
    return `${label}: ${braces([...body(g, nested(inner), 0.1), g.chance(0.7) && 'break;'])}`;
  });
  return `switch (${subject}) ${braces(cases)}`;
}

function labelledBlock(g, scope) {
  const label = g.fresh('block');
  const inner = { ...scope, jumps: [...scope.jumps, `break ${label}`] };
  return `${label}: ${braces([`if (${condition(g, scope)}) break ${label};`, ...body(g, inner)])}`;
}

/** The scope inside a loop. A counter with `below` is a whole number from 0 to under that. */
export function loopScope(scope, label, counter, jumps = ['continue', 'break']) {
  const own = [...jumps.map((each) => `${each} ${label}`), ...jumps];
  const inner = nested(scope, { depth: scope.depth, loops: scope.loops + 1, jumps: [...scope.jumps, ...own] });
  inner.variables.push({ kind: 'integer', ...counter });
  return inner;
}

function loop(g, scope) {
  const [label, j, limit] = ['loop', 'j', 'limit'].map((prefix) => g.fresh(prefix));
  const mask = scope.loops > 0 ? 3 : 7;
  const [bound, most] = g.oneOf([
    [2, () => [g.pick([2, 1, 3, 4, 0]), 4]],
    [4, () => [`${integer(g, scope, 1)} & ${mask}`, mask]],
    [1.5, () => ['k', 7]],
    [scope.loops === 0 && 1, () => [g.pick(['m', 40]), Infinity]],
  ]);
  const inside = (counter = { below: most }) => body(g, loopScope(scope, label, { name: j, ...counter }), 0.15);
  const table = scope.arrays.find((array) => array.role === 'table');
  const form = g.oneOf([
    [6, () => `${label}: for (let ${j} = 0; ${j} < ${limit}; ${j}++) ${braces(inside())}`],
    [1.5, () => `${label}: for (let ${j} = ${limit} - 1; ${j} >= 0; ${j}--) ${braces(inside())}`],
    [
      1,
      () =>
        `${label}: for (let ${j} = 1; ${j} <= ${limit}; ${j} ${g.pick(['+= 2', '*= 2', '+= 3'])}) ${braces(inside({ below: most + 1 }))}`,
    ],
    [2, () => `let ${j} = -1;\n${label}: while (++${j} < ${limit} && ${condition(g, scope)}) ${braces(inside())}`],
    [2, () => `let ${j} = 0;\n${label}: do ${braces(inside({ below: most + 1 }))} while (++${j} < ${limit});`],
    [1.5, () => `let ${j} = -1;\n${label}: for (;;) ${braces([`if (++${j} >= ${limit}) break;`, ...inside()])}`],
    [1.5, () => `let ${j} = 0;\n${label}: for (; ${j} < ${limit}; ${j}++) ${braces(inside())}`],
    [
      g.wide && 1,
      () => {
        const [from, step] = g.pick([
          ['q', '++'],
          ['q - 3', '++'],
          [scope.index, '++'],
          ['-2', ' += 2'],
        ]);
        return `${label}: for (let ${j} = ${from}; ${j} < ${from} + ${limit}; ${j}${step}) ${braces(inside({}))}`;
      },
    ],
    [
      1,
      () => {
        const step = g.pick([`${j} >>= 2`, `${j} &= ${j} - 1`, `${j} = (${j} / 3) | 0`]);
        const start = `${integer(g, scope, 1)} & 63`;
        return `${label}: for (let ${j} = ${start}; ${j} !== 0; ${step}) ${braces(inside({ below: 64 }))}`;
      },
    ],
    [table && 1, () => `${label}: for (const ${j} of ${table.name}) ${braces(inside({}))}`],
    [
      g.numbers === 'any' && 1,
      () => `${label}: for (let ${j} = 0.5; ${j} < ${limit}; ${j} += 0.75) ${braces(inside({ kind: 'real' }))}`,
    ],
  ]);
  // A counter that outlives its loop tells when each lane left.
  if (form.startsWith('let')) scope.variables.push({ name: j, kind: 'integer' });
  return `const ${limit} = ${bound};\n${form}`;
}

/** A counting loop whose last trip stops halfway, after it has added to a fold. */
function foldBeforeTest(g, scope) {
  const [x, j] = [g.fresh('x'), g.fresh('j')];
  const [start, term, limit] = [integer(g, scope, 1), g.pick([j, 5, `(${j} & 6)`]), g.pick(['k', 'm', 1, 40])];
  const step = g.pick([`${x} ^= ${term}`, `${x} = (${x} + ${term}) | 0`, `${x} = Math.max(${x}, ${term})`]);
  const form = g.pick([
    `for (;;) ${braces([`${step};`, `if (!(${j} < ${limit})) break;`, `${j}++;`])}`,
    `while (((${step}), ${j} < ${limit})) ${j}++;`,
    `do ${step}; while (++${j} < ${limit});`,
  ]);
  scope.variables.push({ name: x, kind: 'integer' }, { name: j, kind: 'integer' });
  return `let ${x} = ${start}, ${j} = 0;\n${form}`;
}

/**
 * A loop along this iteration's row of the grid, or over a short range where there is none. It changes nothing from
 * outside but reductions, shared cells and the graph, so it may be parallel, or be found fit for lanes.
 */
export function rowLoop(g, scope, isParallel) {
  const [label, j] = [g.fresh('row'), g.fresh('j')];
  const own = g.has('reductions') ? g.list('reduction', 0, 2, () => reduction(g)) : [];
  const frozen = {
    ...scope,
    variables: scope.variables.map((each) => ({ ...each, assignable: false })),
    arrays: scope.arrays.map((array) => ({ ...array, writable: array.writable && array.role === 'cells' })),
    reductions: [...scope.reductions, ...own],
    jumps: [],
    returns: undefined,
    grid: undefined,
    graph: scope.graph?.meets && g.chance(0.5) ? { ...scope.graph, isBusy: true } : undefined,
    mayNest: scope.mayNest && scope.loops === 0,
    loops: scope.loops + 1,
  };
  const { grid } = scope;
  const [end, column] = g.oneOf([
    [3, () => ['m', j]],
    [1, () => [`Math.min(${integer(g, scope, 1)} & 63, m)`, j]],
    [!grid && 1, () => [g.pick([3, 16, 33])]],
    [!grid && g.numbers === 'any' && 1, () => [`Math.min(${real(g, scope, 1)}, 20)`]],
  ]);
  const innerIndex = isParallel ? [scope.innerIndex, j].filter(Boolean).join(' + ') : scope.innerIndex;
  const inner = nested(loopScope(frozen, label, { name: j }, ['continue']), { column, innerIndex });
  const lines = [
    ...statements(g, inner, 0, 2),
    occasionalThrow(g, inner, 0.3),
    ...own.map((each) => each.update(g, inner)),
  ];
  if (grid) lines.push(`${grid.name}[${g.pick([`i * m + ${j}`, `i * m + m - 1 - ${j}`])}] ${storing(g, inner, grid)};`);
  lines.push(occasionalThrow(g, inner, 0.3));
  const range = g.pick([end, end, `1, ${end}`, `0, ${end}, 3`]);
  const head = isParallel ? `const ${j} of parallel(${range})` : `let ${j} = 0; ${j} < ${end}; ${j}++`;
  scope.variables.push(
    ...own.map(({ names: [name], kind }) => ({ name, kind })).filter(({ kind }) => kind !== 'real' || g.wide),
  );
  return [...own.map(declare), `${label}: for (${head}) ${braces(lines)}`].join('\n');
}

/** A function of the iteration and some numbers. It reads the kernel's inputs and stores to nothing outside itself. */
export function helper(g, outer) {
  const [name, kind] = [g.fresh('helper'), kindOfNumber(g)];
  const takes = g.list('parameter', 1, 2, () => kindOfNumber(g));
  const parameters = takes.map((each) => ({ name: g.fresh('p'), kind: each, assignable: true }));
  const scope = nested(outer, { index: 'at', returns: kind, depth: 2, loops: 1 });
  scope.variables.push({ name: 'at', kind: 'integer' }, ...parameters);
  const lines = [...statements(g, scope, 0, 3), occasionalThrow(g, scope, 0.6), `return ${MAKERS[kind](g, scope)};`];
  const text = `function ${name}(${['at', ...parameters.map((each) => each.name)].join(', ')}) ${braces(lines)}`;
  return { name, kind, takes, text };
}
