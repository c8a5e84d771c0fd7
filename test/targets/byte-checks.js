// The operations on bytes, dot products and permutations, against their definitions.

import { foldLanes } from '#dist/compiler/gang/horizontal';
import { times } from '#dist/compiler/gang/lanes';
import { int } from '#dist/compiler/gang/writer';

const EDGES = [0, 1, 2, 15, 16, 17, 77, 111, 112, 127, 128, 129, 143, 144, 254, 255];
const COUNT = EDGES.length ** 2;
const A = times(COUNT, (k) => EDGES[k % EDGES.length]);
const B = times(COUNT, (k) => EDGES[Math.floor(k / EDGES.length)]);

const DEFINITIONS = {
  add8: (a, b) => (a + b) & 255,
  sub8: (a, b) => (a - b) & 255,
  addsat8: (a, b) => Math.min(a + b, 255),
  subsat8: (a, b) => Math.max(a - b, 0),
  min8: (a, b) => Math.min(a, b),
  max8: (a, b) => Math.max(a, b),
  average8: (a, b) => (a + b + 1) >> 1,
  eq8: (a, b) => (a === b ? 255 : 0),
  popcount8: (a) => [...a.toString(2)].filter((digit) => digit === '1').length,
  lookup8: (_, b, k) => (b < 16 ? A[k - (k % 16) + b] : 0),
};

/** Stores the total of the lanes that `make` gives for each `size` elements, which has to be that of their `terms`. */
function checkTotals(checks, name, terms, size, make) {
  const { w, lanes } = checks;
  const totals = terms.map((_, k) =>
    k % size === 0 ? terms.slice(k, k + size).reduce((a, b) => (a + b) | 0) : undefined,
  );
  const memory = checks.output(name, 'i32', totals);
  w.count(COUNT, size, (index) => {
    const [total] = foldLanes(lanes, [{ type: 'i32', registers: [make(index)] }], (half, [a], [b]) => [
      half.op('add', a, b),
    ]);
    w.append({ op: 'store', memory, offset: 0, args: [index, total] });
  });
}

export function checkBytes(checks) {
  const { w, facts } = checks;
  const size = facts.registerBytes;
  const inputs = [A, B].map((values) => checks.input('u8', values));
  const apply = (op, index) =>
    w.op(
      op,
      ...inputs
        .slice(0, op === 'popcount8' ? 1 : 2)
        .map((memory) => w.evaluate('i32x', { op: 'load', memory, offset: 0, as: 'i32', args: [index] })),
    );
  for (const [op, define] of Object.entries(DEFINITIONS)) {
    if (op === 'lookup8' && !facts.shufflesBytes) continue;
    const memory = checks.output(
      op,
      'u8',
      A.map((a, k) => define(a, B[k], k)),
      { describe: (k) => [A[k], B[k]] },
    );
    w.count(COUNT, size, (index) =>
      w.append({ op: 'store', memory, offset: 0, as: 'i32', args: [index, apply(op, index)] }),
    );
  }
  checkTotals(
    checks,
    'distance8',
    A.map((a, k) => Math.abs(a - B[k])),
    size,
    (index) => apply('distance8', index),
  );
}

export function checkByteProducts(checks) {
  const { w, facts } = checks;
  if (!facts.multipliesBytes) return;
  const inputs = [A, B].map((values) => checks.input('u8', values));
  const load = (memory, index) => w.evaluate('i32x', { op: 'load', memory, offset: 0, as: 'i32', args: [index] });
  const products = A.map((a, k) => a * ((B[k] << 24) >> 24));
  const dot = (index) => w.op('dot8', ...inputs.map((memory) => load(memory, index)));
  checkTotals(checks, 'dot8', products, facts.registerBytes, dot);
  checkTotals(
    checks,
    'dot8 twice',
    products.map((product) => 2 * product),
    facts.registerBytes,
    (index) => w.op('add', dot(index), dot(index)),
  );
}

export function checkDot(checks) {
  if (!checks.facts.int16Lanes) return;
  const { w } = checks;
  const [a, b] = [A, B].map((bytes) => bytes.map((byte) => ((byte << 24) >> 16) + (byte & 3)));
  const inputs = [a, b].map((values) => checks.input('i16', values));
  checkTotals(
    checks,
    'dot',
    a.map((x, k) => x * b[k]),
    2 * w.lanes,
    (index) =>
      w.pure('i32x', {
        op: 'dot',
        args: inputs.map((memory) => w.evaluate('i16x', { op: 'load', memory, offset: 0, args: [index] })),
      }),
  );
}

export function checkPermute(checks) {
  if (!checks.facts.permutes) return;
  const { w } = checks;
  const picks = times(w.lanes, (lane) => (5 * lane + 3) % (w.lanes - 1));
  for (const type of ['i32', 'f32']) {
    const [values, indices] = [
      checks.load(type, checks.input(type, EDGES), int(0)),
      checks.load('i32', checks.input('i32', picks), int(0)),
    ];
    const memory = checks.output(
      `permute ${type}`,
      type,
      picks.map((pick) => EDGES[pick]),
    );
    checks.store(memory, int(0), { registers: [w.op('permute', values.registers[0], indices.registers[0])] });
  }
}
