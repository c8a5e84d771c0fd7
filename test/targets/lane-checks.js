// What gang code has beyond the IR: masks, moves between lanes, and accesses. Each array ends at a guard page.
import { maskFor, times } from '#dist/compiler/gang/lanes';
import { int, literal } from '#dist/compiler/gang/writer';
import { ELEMENT_BYTES, elementType } from '#dist/compiler/ir/ir';
import { ARRAY_TYPES } from './checks.js';

const UNTOUCHED = 77;

const scrambled = (count) => times(count, (k) => Math.imul(k + 1, 0x9e3779b1));
const as = (element, values) => [...ARRAY_TYPES[element].from(values)];
const loaded = (element, values) => as(elementType(element), as(element, values));

function maskOf(checks, type, flags) {
  const { lanes } = checks;
  const mask = lanes.op('ne', checks.load('i32', checks.input('i32', flags), int(0)), int(0));
  return lanes.maskAs(maskFor(type), mask);
}

function expectLanes(checks, name, value, expected) {
  checks.store(checks.output(name, value.type, expected, { start: UNTOUCHED }), int(0), value);
}

function expectScalar(checks, name, scalar, expected) {
  const { w } = checks;
  const memory = checks.output(name, 'f64', [expected], { start: UNTOUCHED });
  w.append({ op: 'store', memory, offset: 0, args: [int(0), w.toDouble(scalar)] });
}

export function checkMasks(checks) {
  const { w, lanes } = checks;
  for (const type of ['f32', 'f64']) {
    const kind = maskFor(type);
    const count = lanes.lanesIn(kind);
    const full = 2 ** count - 1;
    const flagsOf = (bits) => times(w.lanes, (lane) => (bits >> lane) & 1);
    const bitmask = (mask) => w.pure('i32', { op: 'bitmask', args: [mask] });
    for (const bits of [0, 1, 2 ** (count - 1), full - 1, full >> 1, full]) {
      const [mask] = maskOf(checks, type, flagsOf(bits));
      const [one] = maskOf(checks, type, flagsOf(1));
      const name = `${kind} ${bits}`;
      expectScalar(checks, `any ${name}`, w.test('any', mask), +(bits !== 0));
      expectScalar(checks, `all ${name}`, w.test('all', mask), +(bits === full));
      expectScalar(checks, `bitmask ${name}`, bitmask(mask), bits);
      expectScalar(checks, `not ${name}`, bitmask(w.op('not', mask)), full - bits);
      expectScalar(checks, `any of two ${name}`, w.test('any', w.op('or', mask, mask)), +(bits !== 0));
      expectScalar(checks, `all of two ${name}`, w.test('all', w.op('or', mask, one)), +((bits | 1) === full));
      expectScalar(checks, `any in both ${name}`, w.test('any', w.op('and', mask, one)), bits & 1);
      expectScalar(checks, `any in one ${name}`, w.test('any', w.op('andnot', mask, one)), +(bits > 1));
      expectScalar(checks, `literal ${name}`, bitmask(literal(kind, flagsOf(bits).slice(0, count))), bits);
      const splat = w.pure(kind, { op: 'splat', args: [w.test('any', mask)] });
      expectScalar(checks, `splat ${name}`, bitmask(splat), bits ? full : 0);
      if (bits) expectScalar(checks, `ctz ${name}`, w.op('ctz', bitmask(mask)), 31 - Math.clz32(bits & -bits));
    }
  }
}

export function checkMoves(checks) {
  const { w, lanes } = checks;
  for (const type of ['i32', 'f32', 'f64']) {
    const kind = lanes.kindOf(type);
    const count = lanes.lanesIn(kind);
    const values = as(type, scrambled(2 * count));
    const memory = checks.input(type, values);
    const load = (to, offset) => w.evaluate(to, { op: 'load', memory, offset, args: [int(0)] });
    const expectRegister = (name, register, expected) =>
      expectLanes(checks, `${name} ${type}`, { type, registers: [register] }, expected);
    const picks = times(count, (lane) => (5 * lane + 3) % (2 * count));
    expectRegister(
      'shuffle',
      lanes.shuffle(load(kind, 0), load(kind, count), picks),
      picks.map((k) => values[k]),
    );
    expectRegister(
      'vector',
      w.pure(kind, { op: 'vector', args: picks.map((k) => load(type, k)) }),
      picks.map((k) => values[k]),
    );
    expectRegister(
      'splat',
      w.pure(kind, { op: 'splat', args: [load(type, 1)] }),
      times(count, () => values[1]),
    );
    expectRegister('literal', literal(kind, values.slice(count)), values.slice(count));
    expectScalar(
      checks,
      `lane ${type}`,
      w.pure(type, { op: 'lane', lane: count - 1, args: [load(kind, 0)] }),
      values[count - 1],
    );
    // The array is two registers long, and ends on a page.
    expectScalar(
      checks,
      `misalignment ${type}`,
      w.evaluate('i32', { op: 'misalignment', memory, args: [int(1)] }),
      count - 1,
    );
  }
}

export function checkAccesses(checks) {
  const { w, lanes, facts } = checks;
  const count = w.lanes;
  const numbers = scrambled(count);
  for (const element of Object.keys(ARRAY_TYPES)) {
    const type = elementType(element);
    const source = () => checks.load(type, checks.input(type, numbers), int(0));
    const output = (name, values) =>
      checks.output(`${name} ${element}`, element, as(element, values), { start: UNTOUCHED });
    const padded = checks.input(element, [0, ...numbers]);
    expectLanes(checks, `load ${element}`, checks.load(type, padded, literal('f64', 1)), loaded(element, numbers));
    checks.store(output('store', [UNTOUCHED, ...numbers]), int(1), source());
    const last = w.evaluate(type, { op: 'load', memory: padded, offset: count + 1, args: [int(-1)] });
    expectScalar(checks, `scalar load ${element}`, last, loaded(element, numbers).at(-1));

    // The last lane is idle, and lies past the array.
    const flags = times(count, (lane) => +(lane % 3 !== 1 && lane < count - 1));
    const masked = (values, otherwise) => values.map((value, lane) => (flags[lane] ? value : otherwise));
    const short = checks.input(element, numbers.slice(0, -1));
    const masks = maskOf(checks, type, flags);
    if (ELEMENT_BYTES[element] >= facts.maskedBytes) {
      expectLanes(
        checks,
        `masked load ${element}`,
        checks.load(type, short, int(0), masks),
        masked(loaded(element, numbers), 0),
      );
      checks.store(output('masked store', masked(numbers, UNTOUCHED).slice(0, -1)), int(0), source(), masks);
    }

    if (ELEMENT_BYTES[element] < 4) continue;
    const places = times(count, (lane) => (3 * lane) % (count - 1));
    const indices = (values) => checks.load('i32', checks.input('i32', values), int(0)).registers[0];
    const halfOf = (place) => (type === 'f64' ? place : undefined);
    for (const mask of facts.gathers ? [undefined, masks] : []) {
      const index = indices(mask ? masked(places, 2 ** 30) : places);
      const maskArgs = (place) => (mask ? [mask[place]] : []);
      const gathered = lanes.build(type, (_, kind, place) =>
        w.evaluate(kind, { op: 'gather', memory: short, half: halfOf(place), args: [index, ...maskArgs(place)] }),
      );
      const expected = loaded(
        element,
        places.map((k) => numbers[k]),
      );
      expectLanes(checks, `gather ${element}`, gathered, mask ? masked(expected, 0) : expected);
      if (!facts.scatters) continue;
      const cells = new Array(count - 1).fill(UNTOUCHED);
      for (const [lane, k] of places.entries()) if (!mask || flags[lane]) cells[k] = numbers[lane];
      const memory = output('scatter', cells);
      for (const [place, value] of source().registers.entries()) {
        w.append({ op: 'scatter', memory, half: halfOf(place), args: [index, value, ...maskArgs(place)] });
      }
    }
  }
}

/** Doubles that are read from, and written to, arrays of narrower numbers. */
export function checkConvertingAccesses(checks) {
  const { w, lanes } = checks;
  for (const type of ['i32', 'f32']) {
    const numbers = as(type, scrambled(w.lanes));
    const halves = numbers.map((number) => number / 2);
    const memory = checks.output(`halved ${type}`, type, as(type, halves));
    checks.store(memory, int(0), checks.load(type, checks.input(type, numbers), int(0)));
    const before = checks.load(type, memory, int(0));
    // The conversion must see what was loaded, not what is there by now.
    checks.store(memory, int(0), lanes.constant(type, 0));
    const doubles = lanes.op('mul', lanes.apply('convert', 'f64', [before]), literal('f64', 0.5));
    checks.store(memory, int(0), lanes.apply(type === 'i32' ? 'truncate' : 'convert', type, [doubles]));
  }
}

/** So many values are live at once that the compiler has to use every register. */
export function checkCrowdedRegisters(checks) {
  const { w, lanes, facts } = checks;
  const rows = times(facts.registers, (row) => times(w.lanes, (lane) => row * w.lanes + lane));
  const memory = checks.output('crowded', 'f32', rows.toReversed().flat());
  const source = checks.input('i32', rows.flat());
  const cells = rows.map((_, row) => lanes.cell('i32', checks.load('i32', source, int(row * w.lanes))));
  w.count(3, 1, () => {
    const values = cells.map((cell) =>
      lanes.apply('truncate', 'i32', [lanes.apply('convert', 'f64', [lanes.read(cell)])]),
    );
    for (const [row, value] of values.toReversed().entries()) lanes.assign(cells[row], value);
  });
  for (const [row, cell] of cells.entries()) {
    checks.store(memory, int(row * w.lanes), lanes.apply('convert', 'f32', [lanes.read(cell)]));
  }
}
