/**
 * A fast-check arbitrary of loop nests, in the form of `unmarked/programs.js`. The loops of the _band_ pick a result, and
 * the _folds_ go through its terms. Any loop of the band may have a mark. Some nests are triangles, or leave results or
 * terms out. An index misses its array only where there is no mark.
 */
import { grownBy } from './choices.js';
import { ARRAY_TYPES } from './kernels.js';
import { braces } from './text.js';

const TRIPS = [9, 1, 2, 3, 5, 7, 12, 13, 16, 17, 24, 33, 40, 64, 67, 70, 130, 290];
const MAX_WORK = 120_000;
const BYTES = ['Uint8Array', 'Int8Array', 'Uint8ClampedArray', 'Int16Array', 'Uint16Array'];

function shuffled(g, items) {
  const rest = [...items];
  return items.map(() => rest.splice(g.below(rest.length), 1)[0]);
}

/** An index, and the length that it needs for given ends of the loops. */
function indexOver(g, loops, isOwned) {
  let [text, length] = ['0', () => 1];
  for (const [place, { name, end }] of loops.entries()) {
    const [before, pad] = [length, g.pick([0, 0, 0, 1])];
    const term = g.oneOf([
      [12, () => name],
      [1, () => `(${end} - 1 - ${name})`],
      [!isOwned && 1, () => `(order[${name}] % ${end})`],
      [!isOwned && place === 0 && loops.length <= 2 && 1, () => `order[${name}]`],
    ]);
    const slides = !isOwned && place > 0 && g.chance(0.12);
    text = place === 0 ? term : slides ? `${text} + ${term}` : `(${text}) * ${pad ? `(${end} + 1)` : end} + ${term}`;
    const size = (ends) => (term.startsWith('order') ? Math.max(...Object.values(ends)) : ends[end]);
    length = (ends) => (slides ? before(ends) + size(ends) : before(ends) * (size(ends) + (place > 0 ? pad : 0)));
  }
  return { text, length };
}

class Nest {
  arrays = [];

  constructor(g, isExact) {
    const loopsOf = (names) => names.map((name) => ({ name, end: `n${name}`, start: g.pick([0, 0, 0, 0, 1]) }));
    this.g = g;
    this.isExact = isExact;
    this.band = loopsOf(['i', 'j', 'h'].slice(0, g.pick([2, 2, 2, 2, 2, 3, 1, 1])));
    this.folds = loopsOf(['k', 'l'].slice(0, g.pick([1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 0])));
    this.marks = g.pick([0.7, 1, 0]);
    this.types = g.pick([['Float64Array'], ['Float32Array'], ['Int32Array'], [g.pick(BYTES)], BYTES, ARRAY_TYPES]);
    const [row, column] = this.band.slice(-2);
    if (column && g.chance(0.35)) this.slant(column, row);
    if (column && this.folds[0] && g.chance(0.12)) this.slant(this.folds[0], g.pick([row, row, row, column]));
  }

  /** Makes the bounds of `loop` follow the counter of `outer`, within the same end. */
  slant(loop, outer) {
    const { name, end } = outer;
    const [from, to] = this.g.pick([
      [loop.start, `${name} + 1`],
      [loop.start, name],
      [name, end],
      [`${name} + 1`, end],
      [loop.start, `${end} - ${name}`],
      [`${end} - 1 - ${name}`, end],
      [loop.start, `Math.min(${name} + 9, ${end})`],
    ]);
    Object.assign(loop, { end, from, to, outer });
  }

  /** The loops in any order in which their bounds can be worked out. */
  inAnyOrder(loops) {
    const order = shuffled(this.g, loops);
    return order.every(({ outer }, place) => order.indexOf(outer) < place) ? order : loops;
  }

  /** Now and then, the statements run only for some results. */
  guarded(statements) {
    const { g, band } = this;
    if (band.length < 2 || !g.chance(0.2)) return statements;
    const [row, column] = band.slice(-2).map(({ name }) => name);
    const test = () =>
      `${column} ${g.pick(['<=', '!==', '<', '>', '>='])} ${g.pick([row, row, `${row} - 2`, `2 * ${row}`, 5, `order[${row}]`])}`;
    const condition = g.chance(0.2) ? `${test()} ${g.pick(['&&', '&&', '||'])} ${test()}` : test();
    return g.chance(0.5)
      ? [`if (${condition}) ${braces(statements)}`]
      : [`if (!(${condition})) continue;`, ...statements];
  }

  /** An element of a new array. */
  element(prefix, loops, types = this.types) {
    const { g } = this;
    const isOwned = prefix === 'out';
    const { text, length } = indexOver(g, g.chance(0.5) ? loops : shuffled(g, loops), isOwned);
    const name = `${prefix}${this.arrays.length}`;
    const fill = this.isExact ? g.pick(['wide', 'wide', 'quarters', 'small', 'edges']) : 'small';
    // A small negative number is a large one in these, and would round.
    const type = g.pick(types).replace(/^Uint(?=\d+Array)/, this.isExact ? 'Uint' : 'Int');
    this.arrays.push({ name, type, length, fill, isOwned });
    return `${name}[${text}]`;
  }

  result(loops) {
    return this.element(
      'out',
      loops,
      this.g.chance(0.2) ? ARRAY_TYPES : ['Float64Array', 'Float32Array', 'Int32Array'],
    );
  }

  /** Most operands leave out one loop of the band, which gives the others something to share. */
  operand(without) {
    const { g, band, folds } = this;
    const some = g.chance(0.1) ? band.filter(() => g.chance(0.5)) : band.filter((_, place) => place !== without);
    return this.element('in', [...some, ...folds.filter((_, place) => place === 0 || g.chance(0.8))]);
  }

  term() {
    const { g, isExact, band } = this;
    const [a, b] = [this.operand(1), this.operand(0)];
    return g.oneOf([
      [8, () => `${a} * ${b}`],
      [2, () => `(${a} - ${b}) * (${a} - ${b})`],
      [3, () => `Math.abs(${a} - ${b})`],
      [2, () => `(${a} + ${b})`],
      [1, () => a],
      [1, () => `(${a} ^ ${b})`],
      [1, () => `(${a} > ${b} ? 1 : 0)`],
      [1, () => `(${a} * ${b} + ${this.operand(1)} * ${this.operand(0)})`],
      [1, () => `(${a} - ${this.element('in', band.slice(0, 1))}) * (${b} - ${this.element('in', band.slice(-1))})`],
      [1, () => `(${g.pick([...band, ...this.folds]).name} > 2 ? ${a} : ${b})`],
      [isExact && 1, () => `Math.${g.pick(['sqrt', 'fround', 'exp'])}(${a}) / ${b}`],
    ]);
  }

  /** Now and then, a term is left out: at a border, or by its operand. */
  step(name) {
    const { g, band, folds } = this;
    const step = this.fold(name);
    if (folds.length === 0 || !g.chance(0.12)) return step;
    const [across, place] = [g.pick(band), `${g.pick(folds).name} - 3`];
    const test = g.oneOf([
      [3, () => `${across.name} + ${place} >= 0 && ${across.name} + ${place} < ${across.end}`],
      [1, () => `${this.operand(g.below(2))} > 0`],
    ]);
    return `if (${test}) ${step}`;
  }

  fold(name) {
    const { g } = this;
    const term = this.term();
    return g.oneOf([
      [10, () => `${name} += ${term};`],
      [1, () => `${name} -= ${term};`],
      // These could keep a zero, whose sign the fast precisions do not promise.
      [this.isExact && 2, () => `${name} = Math.${g.pick(['min', 'max'])}(${name}, ${term});`],
      [this.isExact && 1, () => `${name} = (Math.imul(${name}, 31) + (${term} | 0)) | 0;`],
      [1, () => `${name} = (${name} + ${term}) | 0;`],
      [this.isExact && 1, () => `{ const t = ${term}; if (t < ${name}) ${name} = t; }`],
      [this.isExact && 1, () => `${name} = 0.5 * ${name} + ${term};`],
    ]);
  }

  around(loops, statements, mayMark = (loop) => this.band.includes(loop)) {
    return loops.reduceRight((body, loop) => {
      const { name, from: start = loop.start, to: end = loop.end } = loop;
      const isMarked = this.g.chance(this.marks) && mayMark(loop);
      const head = isMarked
        ? `const ${name} of range(${start}, ${end})`
        : `let ${name} = ${start}; ${name} < ${end}; ${name}++`;
      return [`for (${head}) ${braces(body)}`];
    }, statements);
  }

  /** `c[i, j] += …`, with the loops in any order. */
  inMemory() {
    const { g, band, folds } = this;
    const cell = this.result(band);
    const step = this.step(cell);
    if (g.chance(0.25)) return this.around(band, [`${cell} = ${g.pick([0, 'i'])};`, ...this.around(folds, [step])]);
    const [outer, last] = [band.slice(0, -1), band.slice(-1)];
    if (g.chance(0.25) && !folds.some(({ outer }) => outer === last[0])) {
      const first = g.oneOf([
        [2, () => 0],
        [1, () => `${cell} * ${this.isExact ? 0.3 : 2}`],
        [1, () => `${this.element('in', last)} - ${cell}`],
        [1, () => this.element('in', last)],
      ]);
      return this.around(outer, [
        ...this.around(last, [`${cell} = ${first};`]),
        ...this.around([...folds, ...last], [step]),
      ]);
    }
    const steps = g.chance(0.15) ? [step, this.step(this.result(g.chance(0.5) ? band : band.slice(1)))] : [step];
    const mayMark = (loop) => (band.includes(loop) ? steps.length === 1 : steps.every((each) => / [+-]= /.test(each)));
    return this.around(this.inAnyOrder([...band, ...folds]), steps, mayMark);
  }

  /** As in elimination and shortest paths: each row is changed by another, and by one of its own elements. */
  inPlace() {
    const { g } = this;
    const [i, j, k] = ['i', 'j', 'k'].map((name) => ({ name, end: 'ni', start: g.pick([0, 0, 0, 1]) }));
    Object.assign(this, { band: [i, j], folds: [k] });
    if (g.chance(0.2)) this.slant(j, g.pick([i, k]));
    this.arrays.push({
      name: 'd',
      type: g.pick(this.types),
      length: ({ ni }) => ni * ni,
      fill: 'small',
      isOwned: true,
    });
    const [cell, pivot] = [
      'd[i * ni + j]',
      `d[${g.pick(['i * ni + k', 'i * ni + k', 'k * ni + k', 'k * ni + i', 'i * ni'])}]`,
    ];
    const other = g.pick(['d[k * ni + j]', 'd[k * ni + j]', 'd[k * ni + j]', 'd[j * ni + k]', 'j']);
    const step = g.pick([
      `if (${pivot} + ${other} < ${cell}) ${cell} = ${pivot} + ${other};`,
      `${cell} = (${cell} - ${pivot} * ${other}) % 1000;`,
      `${cell} ^= ${pivot} & ${other};`,
      `${cell} = ${other} + 1; total ^= ${pivot};`,
    ]);
    return this.around([k, i, j], [step], () => false);
  }

  /** `s = 0; for (k…) s += …`, and an epilogue. */
  inVariables() {
    const { g, band, folds } = this;
    const names = g.chance(0.2) ? ['s', 'u'] : ['s'];
    const first = () =>
      g.oneOf([
        [6, () => 0],
        [1, () => 'i'],
        [2, () => this.element('in', [g.pick(band)])],
      ]);
    const start = names.map((name) => `let ${name} = ${first()};`);
    const sum = [
      ...start,
      ...this.around(
        folds,
        names.map((name) => this.step(name)),
      ),
    ];
    const value = g.oneOf([
      [5, () => names.join(' - ')],
      [2, () => `${names.join(' + ')} + ${this.element('in', band.slice(-1))}`],
      [1, () => `Math.max(${names.join(', ')}, 0)`],
      [this.isExact && 1, () => `Math.tanh(${names.join(' / ')})`],
    ]);
    const [outer, last] = [band.slice(0, -1), band.slice(-1)];
    const each = (statements, mayMark) => this.around(band, this.guarded([...sum, ...statements]), mayMark);
    const inOrder = (statement) => each([statement], () => false);
    const across = (before, statement, kept) =>
      this.around(outer, [
        before,
        ...this.around(last, this.guarded([...sum, statement]), () => false),
        `${this.result(outer)} = ${kept};`,
      ]);
    return g.oneOf([
      [8, () => each([`${this.result(band)} ${g.pick(['=', '=', '+='])} ${value};`])],
      [1, () => each([`if (s > 3) ${this.result(band)} = ${value};`])],
      [1, () => each([`const cell = ${this.result(band)} = ${value};`, 'counts[cell & 7]++;'])],
      [1, () => each([`if (${value} > 5) total++;`])],
      [1, () => inOrder(`total = (Math.imul(total, 31) + (${value} | 0)) | 0;`)],
      [1, () => inOrder(`${this.result(band).replace(/\[.*/, '[total++]')} = ${value};`)],
      [this.isExact && 0.5, () => inOrder(`if (${value} > 1e4) return [${band.map(({ name }) => name)}];`)],
      [last[0].outer && band.length === 2 && 2, () => inOrder(this.mirrored(value))],
      [
        2,
        () =>
          across(
            'let best = Infinity, at = -1;',
            `if (${value} < best) { best = ${value}; at = ${last[0].name}; }`,
            'at',
          ),
      ],
      [1, () => across('let all = 0;', `all += ${value};`, 'all')],
    ]);
  }

  mirrored(value) {
    const name = `out${this.arrays.length}`;
    this.arrays.push({ name, type: 'Float64Array', length: ({ ni }) => ni * ni, fill: 'small', isOwned: true });
    return `${name}[i * ni + j] = ${name}[j * ni + i] = ${value};`;
  }

  call() {
    const { g } = this;
    const ends = {};
    let work = 1;
    const loops = [...this.folds, ...shuffled(g, this.band)];
    for (const { end, start } of loops.filter((loop) => loop === loops.find((other) => other.end === loop.end))) {
      const workOf = (trips) => trips ** loops.filter((other) => other.end === end).length;
      // The front end unrolls a short fold, and then there is nothing to tile.
      const least = end === this.folds[0]?.end && g.chance(0.9) ? 17 : 1;
      const fitting = TRIPS.filter((trips) => trips >= least && workOf(trips) * work <= MAX_WORK);
      ends[end] = start + (g.chance(0.02) ? 0 : g.pick(fitting.length > 0 ? fitting : [1]));
      work *= workOf(Math.max(ends[end] - start, 1));
    }
    const arrayOf = ({ name, type, fill }, length) => ({
      name,
      type,
      fill,
      length,
      offset: g.below(3),
      seed: g.below(1000),
    });
    const isShort = ({ isOwned }) => this.marks === 0 && this.isExact && !isOwned && g.chance(0.04);
    const arrays = this.arrays.map((array) =>
      arrayOf(array, Math.max(array.length(ends) - (isShort(array) ? 2 : 0), 0)),
    );
    const other = arrays.find((_, k) => this.arrays[k].isOwned !== this.arrays[0].isOwned);
    // A NaN's bits are not promised, so floats are never read as another type.
    const isSafe =
      other?.type === arrays[0].type || ![other, arrays[0]].some((array) => array?.type.startsWith('Float'));
    if (g.chance(0.06) && this.isExact && other && isSafe) other.overlaps = arrays[0].name;
    return [
      ...Object.keys(ends)
        .sort()
        .map((name) => ({ name, value: ends[name] })),
      ...arrays,
      arrayOf({ name: 'order', type: 'Uint16Array', fill: 'repeats' }, Math.max(...Object.values(ends))),
      arrayOf({ name: 'counts', type: 'Int32Array', fill: 'small' }, 8),
    ];
  }
}

/** Unless it `isExact`, its numbers are so small that nothing rounds. */
export function randomNests(isExact) {
  return grownBy((g) => {
    const nest = new Nest(g, isExact);
    const loops = g.oneOf([
      [10, () => nest.inVariables()],
      [6, () => nest.inMemory()],
      [isExact && 1, () => nest.inPlace()],
    ]);
    const calls = g.list('call', 0, 1, () => nest.call()).concat([nest.call()]);
    const parameters = calls[0].map(({ name }) => name).join(', ');
    const source = `function main(${parameters}) ${braces(['let total = 0;', ...loops, 'return total;'])}`;
    return { source, isStrict: true, calls };
  });
}
