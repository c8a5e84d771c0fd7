// Random uses of data that is no flat array: typed rows that may be ragged or overlap, strings, and linked objects.
// The oracle checks no index into a row, so each one here is in range.
import { condition, integer, number } from '../expressions.js';

function bind(g, scope, text) {
  const name = g.fresh('x');
  const lines = text(name);
  scope.variables.push({ name, kind: 'integer', assignable: true });
  return lines;
}

/** An index below `n + 1`. Most follow the iteration. */
const place = (g, { index: i }) =>
  g.pick([i, i, i, i, i, i, `${i} + 1`, `n - 1 - ${i}`, `order[${i}]`, `${i} >> 1`, 'k % (n + 1)', '0']);

function anyRow(g, scope) {
  return g.oneOf([
    [8, () => `rowsA[${place(g, scope)}]`],
    [3, () => `rowsB[${place(g, scope)}]`],
    [2, () => `holders[${place(g, scope)}].row`],
    [2, () => 'lone.row'],
  ]);
}

/** A loop whose `j` is an index of every one of `rows`. `step` gets the text of an index. */
function along(g, rows, step) {
  const j = g.fresh('j');
  const length = rows.length > 1 ? `Math.min(${rows.map((row) => `${row}.length`)})` : `${rows[0]}.length`;
  const stride = g.pick([2, 3, 4]);
  return g.oneOf([
    [8, () => `for (let ${j} = 0; ${j} < ${length}; ${j}++) ${step(j)}`],
    [1, () => `for (let ${j} = ${g.pick([1, 'k'])}; ${j} < ${length}; ${j}++) ${step(g.pick([j, `${j} - ${j} % 2`]))}`],
    [1, () => `for (let ${j} = 0; ${j} < ${length} - 2; ${j}++) ${step(`${j} + ${g.pick([1, 2])}`)}`],
    [1, () => `for (let ${j} = ${length} - 1; ${j} >= 0; ${j}--) ${step(j)}`],
    [1, () => `for (let ${j} = 0; ${j} < ${length}; ${j}++) ${step(`${length} - 1 - ${j}`)}`],
    [
      2,
      () =>
        `for (let ${j} = 0; ${j} < (${length} + ${stride - 1}) / ${stride} >> 0; ${j}++) ${step(`${stride} * ${j}`)}`,
    ],
    [2, () => `for (let ${j} = 0; ${j} < ${length}; ${j}++) if (${j} % 3 !== k % 4) ${step(j)}`],
  ]);
}

function withRows(g, scope, count, text) {
  const names = Array.from({ length: count }, () => g.fresh('row'));
  const chosen = () =>
    g.chance(0.1) ? `${condition(g, scope, 0)} ? ${anyRow(g, scope)} : ${anyRow(g, scope)}` : anyRow(g, scope);
  return `${names.map((name) => `const ${name} = ${chosen()};\n`).join('')}${text(...names)}`;
}

function readRows(g, scope) {
  const guard = g.chance(0.2) ? `if (${condition(g, scope, 0)}) ` : '';
  const mixed = (x, a) => (j) => `${x} = (${x} * 31 + ${a}[${j}]) | 0;`;
  const [fields, j] = [g.pick([2, 3, 4]), g.fresh('j')];
  const record = (a) =>
    Array.from({ length: fields }, (_, f) => `(${a}[${fields} * ${j} + ${f}] | 0)`).filter(
      (_, f) => !f || g.chance(0.6),
    );
  return bind(g, scope, (x) =>
    withRows(g, scope, 2, (a, b) => {
      const work = g.oneOf([
        [4, () => along(g, [a], mixed(x, a))],
        [2, () => along(g, [a], (at) => `${x} ^= ${a}[${at}];`)],
        [
          3,
          () =>
            along(
              g,
              [a, b],
              (at) => `${x} = (${x} ${g.numbers === 'any' ? '* 0.5' : '* 3'} + ${a}[${at}] * ${b}[${at}]) | 0;`,
            ),
        ],
        [1, () => `for (const each of ${a}) ${x} = (${x} + each) | 0;`],
        [1, () => `${x} = ${a}.reduce((sum, each) => (sum * 3 + each) | 0, 1);`],
        [
          1,
          () => `for (let ${j} = 0; ${j} < (${a}.length / ${fields}) >> 0; ${j}++) ${x} ^= ${record(a).join(' ^ ')};`,
        ],
        [2, () => `if (${a}.length > 0) ${x} = ${a}[(${integer(g, scope, 0)} & 255) % ${a}.length] | 0;`],
        [2, () => `if (${scope.index} < ${a}.length) ${x} = ${a}[${scope.index}] | 0;`],
        [1, () => `${x} = (${a}[${g.pick([0, 2, 'k', `${scope.index} - 1`])}] ?? 7) | 0;`],
        [1, () => `${x} = ${anyRow(g, scope)} === ${anyRow(g, scope)} ? 1 : ${a}.length;`],
      ]);
      return `let ${x} = 0;\n${guard}${work}`;
    }),
  );
}

function storeInRows(g, scope) {
  const value = () => `${scope.index} + ${number(g, scope, 0)}`;
  return withRows(g, scope, 2, (a, b) =>
    g.oneOf([
      [3, () => along(g, [a], (j) => `${a}[${j}] = ${value()};`)],
      [3, () => along(g, [a, b], (j) => `${a}[${j}] ${g.pick(['=', '+=', '-='])} ${b}[${j}] >> 1;`)],
      [1, () => `if (${a}.length > 0) ${a}[(${integer(g, scope, 0)} & 255) % ${a}.length]++;`],
      [1, () => `if (${scope.index} < ${a}.length) ${a}[${scope.index}] = ${value()};`],
      [1, () => `${a}.fill(${value()});`],
    ]),
  );
}

function readTexts(g, scope) {
  const [text, j] = [g.fresh('text'), g.fresh('j')];
  const { index: i } = scope;
  return bind(g, scope, (x) => {
    const eachIndex = `for (let ${j} = 0; ${j} < ${text}.length; ${j}++)`;
    const work = g.oneOf([
      [3, () => `${eachIndex} ${x} = (${x} * 31 + ${text}.charCodeAt(${j})) | 0;`],
      [3, () => `${x} = ${text}.charCodeAt(${g.pick([i, `2 * ${i} - 1`, `${i} / 2`, 'k'])}) | 0;`],
      [1, () => `${eachIndex} if (${text}[${j}] === 'a') ${x}++;`],
      [1, () => `${x} = ${text}[${i}] === undefined ? 1 : ${text}[${i}] === 'b' ? 2 : 3;`],
    ]);
    return `const ${text} = ${g.pick(['longText', `words[${place(g, scope)}]`])};\nlet ${x} = 0;\n${work}`;
  });
}

function followLinks(g, scope) {
  const node = g.fresh('node');
  const start = () => (g.chance(0.15) ? 'lastLink' : `linked[${place(g, scope)}]`);
  return bind(g, scope, (x) => {
    const visit = g.chance(0.25) ? `${node}.hits++` : `${x} = (${x} * 3 + ${node}.value) | 0`;
    const work = g.oneOf([
      [2, () => `for (let ${node} = ${start()}; ${node}; ${node} = ${node}.up) ${visit};`],
      [2, () => `let ${node} = ${start()};\nwhile (${node}.up) { ${node} = ${node}.up; ${visit}; }`],
      [1, () => `for (let ${node} = ${start()}; ${node}; ${node} = ${x} & 1 ? ${node}.up : ${node}.side) ${visit};`],
      [1, () => `${x} = ${start()}.up?.value ?? -1;`],
    ]);
    return `let ${x} = 0;\n${work}${g.chance(0.3) && !scope.innerIndex ? `\nlinked[${scope.index}].hits = ${x};` : ''}`;
  });
}

/** An element that may be a boolean, a number, a string or nothing, where it meets another value. */
function readMixed(g, scope) {
  const value = g.fresh('value');
  return bind(g, scope, (x) => {
    const [element, other] = [`mixed[${place(g, scope)}]`, g.pick([condition(g, scope), 7, 'null'])];
    const met = g.pick([`${condition(g, scope)} ? ${element} : ${other}`, `${element} ?? (${other})`]);
    return `const ${value} = ${met};\nlet ${x} = ${value} === true ? 1 : ${value} === false ? 2 : ${value} ? 3 : 4;`;
  });
}

function statement(g, scope) {
  return g.oneOf([
    [6, () => readRows(g, scope)],
    [4, () => storeInRows(g, scope)],
    [2, () => readTexts(g, scope)],
    [1, () => readMixed(g, scope)],
    // What a plain object holds is a real under the fast precisions.
    [g.numbers === 'any' && 2, () => followLinks(g, scope)],
  ]);
}

/** tables-data.js builds them. A later call mostly keeps the type, so that it may suit an earlier variant. */
function moreArguments(g, n, m, earlier) {
  const before = earlier?.find(({ tables }) => tables)?.tables;
  const tables = {
    count: n + 1,
    longest: m,
    rowType: before && g.chance(0.8) ? before.rowType : g.arrayType(g.hasReals),
    isRagged: g.chance(0.4),
    sharing: g.pick(['none', 'none', 'none', 'none', 'twice', 'overlapping', 'both tables']),
    lone: g.pick(['apart', 'apart', 'a row', 'over rows']),
    isScattered: g.chance(0.15),
    isWide: g.chance(0.3),
    seed: g.below(1000),
  };
  const names = ['rowsA', 'rowsB', 'holders', 'lone', 'longText', 'words', 'linked', 'lastLink', 'mixed'];
  return names.map((name) => ({
    name,
    tables,
    value: name === 'rowsA' ? JSON.stringify(tables) : 'one of the tables',
  }));
}

export const tables = {
  statement,
  moreArguments,
  widths: [1, 1, 2],
  rowLengths: [33, 0, 1, 3, 8, 17, 26, 40, 70, 140],
  hasConflicts: true,
  secondCalls: 0.3,
  misses: 0.05,
};
