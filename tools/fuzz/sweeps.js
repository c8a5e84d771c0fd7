/**
 * A fast-check arbitrary of loops without branches, in the form of `unmarked/programs.js`: maps and sums of bytes, counts
 * of bits, lookups in small tables, changes of scale, and walks along rows. No index misses its array.
 */
import { bitCount } from './bit-counts.js';
import { grownBy } from './choices.js';
import { ARRAY_TYPES } from './kernels.js';
import { braces } from './text.js';

const COLUMNS = [150, 1, 3, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 300, 700];
const ROWS = [9, 1, 3, 8, 16, 17, 35];
const BYTES = [128, 0, 1, 10, 15, 127, 200, 254, 255, 256, -1, -128];
const COMPARISONS = ['===', '!==', '<', '<=', '>', '>='];

class Sweep {
  arrays = [];

  constructor(g) {
    this.g = g;
    this.inRows = g.chance(0.6);
    this.types = g.oneOf([
      [5, () => ['Uint8Array']],
      [1, () => ['Int8Array']],
      [1, () => ['Uint8Array', 'Int8Array', 'Uint8ClampedArray']],
      [2, () => ['Int8Array', 'Uint8Array', 'Int16Array', 'Int16Array', 'Uint16Array']],
      [3, () => [g.pick(['Float64Array', 'Float32Array', 'Int32Array'])]],
      [1, () => ARRAY_TYPES],
    ]);
  }

  array(length, type = this.g.pick(this.types)) {
    const name = `a${this.arrays.length}`;
    this.arrays.push({ name, type, length, fill: this.g.pick(['wide', 'wide', 'quarters', 'small', 'edges']) });
    return name;
  }

  /** An element that belongs to this trip alone. */
  cell(type) {
    const name = this.array(({ rows, columns }) => rows * columns, type);
    return `${name}[${!this.inRows ? 'k' : this.g.chance(0.85) ? 'i * columns + k' : 'k * rows + i'}]`;
  }

  input() {
    const { g } = this;
    const shift = g.pick([0, 0, 1, 5]);
    return g.oneOf([
      [8, () => this.cell()],
      [4, () => `${this.array(({ columns }) => columns + shift)}[k + ${shift}]`],
      [this.inRows && 1, () => `${this.array(({ rows, columns }) => rows + columns)}[k + i]`],
      [2, () => this.window()],
      [2, () => this.lookup()],
      [1, () => this.scaled()],
    ]);
  }

  /** Neighbours in one array. */
  window() {
    const { g } = this;
    const name = this.array(({ columns }) => columns + 17);
    const taps = g.list('tap', 2, 4, () => `${name}[k + ${g.pick([0, 1, 2, 3, 7, 8, 15, 16, 17])}]`);
    return `(${taps.join(g.pick([' - ', ' + ']))})`;
  }

  lookup() {
    const { g } = this;
    const size = g.pick([16, 2, 4, 8, 10, 32, 33, 64, 128, 256]);
    const byte = this.cell('Uint8Array');
    const index = g.oneOf([
      [3, () => `${byte} & ${size - 1}`],
      [size >= 16 && 1, () => `${byte} >> 4`],
      [1, () => `Math.min(${byte}, ${size - 1})`],
      [1, () => `${byte} % ${size}`],
    ]);
    return `${this.array(() => size)}[${index}]`;
  }

  scaled() {
    const [index, factor] = this.g.pick([
      ['k >> 1', () => 0.5],
      ['(k / 3) | 0', () => 1 / 3],
      ['(k * step) >> 4', ({ step }) => step / 16],
      ['Math.floor(k * (step / 16))', ({ step }) => step / 16],
      ['((columns - 1 - k) * step) >> 4', ({ step }) => step / 16],
    ]);
    return `${this.array((sizes) => Math.floor((sizes.columns - 1) * factor(sizes) + 1e-9) + 1)}[${index}]`;
  }

  value(depth) {
    const { g } = this;
    const inner = () => this.value(depth - 1);
    const operand = () => (g.chance(0.4) ? g.pick([`(${g.pick(BYTES)})`, `(${g.pick(BYTES)})`, 'level']) : inner());
    const deep = depth > 0;
    return g.part('value', () =>
      g.oneOf([
        [5, () => this.input()],
        [deep && 3, () => `(${inner()} ${g.pick(['+', '-', '&', '|', '^'])} ${operand()})`],
        [deep && 2, () => `(${inner()} ${g.pick(['>>', '>>>', '<<'])} ${g.pick([1, 4, 7, 8, 9])})`],
        [deep && 2, () => `Math.abs(${inner()} - ${operand()})`],
        [deep && 2, () => `Math.${g.pick(['min', 'max'])}(${inner()}, ${operand()})`],
        [deep && 1, () => `Math.min(${inner()} + ${operand()}, 255)`],
        [deep && 1, () => `Math.max(${inner()} - ${operand()}, 0)`],
        [deep && 1, () => `((${inner()} + ${operand()}${g.pick(['', ' + 1'])}) >> 1)`],
        [deep && 2, () => `(${this.test(depth - 1)} ? ${operand()} : ${operand()})`],
        [deep && 0.5, () => `(${g.pick(['~', '-'])}(${inner()}))`],
        [deep && 0.5, () => `(${inner()} * ${operand()})`],
        [deep && 2, () => `${bitCount(g)}(${inner()})`],
      ]),
    );
  }

  test(depth) {
    const { g } = this;
    const one = () =>
      `${this.value(depth)} ${g.pick(COMPARISONS)} ${g.pick([...BYTES, 'level', this.input(), this.input()])}`;
    return g.chance(0.2) ? `(${one()} ${g.pick(['&&', '||'])} ${one()})` : one();
  }

  statement(sum) {
    const { g } = this;
    const term = () =>
      g.oneOf([
        [4, () => this.value(1)],
        [2, () => `${this.value(1)} * ${this.input()}`],
        [1, () => `((d) => d * d)(${this.input()} - ${this.input()})`],
        [1, () => `${this.input()} * ${this.input()} + ${this.input()} * level`],
      ]);
    // A marked loop would regroup a sum that rounds.
    const add = () =>
      this.inRows && g.chance(0.7) ? `${sum} += ${term()};` : `${sum} = (${sum} + (${term()} | 0)) | 0;`;
    return g.oneOf([
      [5, () => `${this.cell()} ${g.pick(['=', '=', '=', '+=', '^='])} ${this.value(2)};`],
      [4, add],
      [
        this.inRows && 1,
        () =>
          `${this.array(({ columns }) => columns, g.pick(['Int32Array', 'Uint8Array', 'Int16Array']))}[k] ${g.pick(['+=', '|='])} ${this.value(1)} | 0;`,
      ],
      [2, () => `if (${this.test(0)}) ${g.chance(0.6) && this.inRows ? `${sum}++;` : add()}`],
      [this.inRows && 2, () => `${this.cell()} = last = 0.5 * last + ${this.input()};`],
    ]);
  }

  source() {
    const { g } = this;
    const body = g.list('statement', 0, 2, () => this.statement(g.pick(['s', 's', 'u']))).concat(this.statement('s'));
    const loop = (name, start, end, mayMark, statements) =>
      `for (${mayMark && g.chance(0.7) ? `const ${name} of range(${start}, ${end})` : `let ${name} = ${start}; ${name} < ${end}; ${name}++`}) ${braces(statements)}`;
    const sweep = ['let s = 0, u = 7, last = 1;', loop('k', g.pick([0, 0, 0, 1]), 'columns', !this.inRows, body)];
    if (!this.inRows) return [...sweep, 'return [s, u];'];
    const results = ['s', 'u', 'last'].map((name) => `${this.array(({ rows }) => rows, 'Float64Array')}[i] = ${name};`);
    return [loop('i', 0, 'rows', true, [...sweep, ...results])];
  }

  call() {
    const { g } = this;
    const sizes = {
      rows: this.inRows ? g.pick(ROWS) : 1,
      columns: g.pick(COLUMNS),
      step: g.pick([15, 0, 3, 16, 17, 31, 40, 200]),
    };
    return [
      ...Object.entries({ ...sizes, level: g.pick(BYTES) }).map(([name, value]) => ({ name, value })),
      ...this.arrays.map((array) => ({
        ...array,
        length: array.length(sizes),
        offset: g.below(3),
        seed: g.below(1000),
      })),
    ];
  }
}

export function randomSweeps() {
  return grownBy((g) => {
    const sweep = new Sweep(g);
    const statements = sweep.source();
    const calls = g.list('call', 0, 2, () => sweep.call()).concat([sweep.call()]);
    const source = `function main(${calls[0].map(({ name }) => name).join(', ')}) ${braces(statements)}`;
    return { source, isStrict: true, calls };
  });
}
