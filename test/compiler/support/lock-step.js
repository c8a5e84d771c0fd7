// An interpreter that runs the iterations of a function's first loop as lanes, in lock step.
import { Cfg, nextValue } from '#dist/compiler/analysis/cfg';
import { roundToType } from '#dist/compiler/ir/ir';
import { OPS } from '#dist/compiler/ir/ops';

/** Where a lane stands: the trip of each loop around it, then its block. The lanes that are furthest behind go next. */
function position(cfg, { block, trips }) {
  const loops = cfg.loopsAround(block).slice(0, -1).reverse();
  return [...loops.flatMap((loop) => [cfg.order(loop.header), trips.get(loop)]), cfg.order(block)];
}

function compare(a, b) {
  const k = a.findIndex((each, place) => each !== b[place]);
  return k < 0 ? 0 : a[k] - b[k];
}

/**
 * Runs one iteration on each of `count` lanes. `inputs` has the parameters and arrays by name. After each block that
 * some lanes run together, `observe(block, lanes)` sees their `index`, `read(value)`, `from` and `next` block.
 * Returns each lane's effects, in order.
 */
export function runInLockStep(fn, count, inputs, observe = () => {}) {
  const cfg = new Cfg(fn);
  const [region] = cfg.loops;
  const counter = region.header.phis.find((phi) => nextValue(phi, region).op === 'add');
  const lanes = Array.from({ length: count }, (_, index) => {
    const values = new Map([[counter, index]]);
    const read = (value) =>
      value.op === 'const' ? value.value : value.op === 'param' ? inputs[value.name] : values.get(value);
    const lane = { index, values, read, block: fn.entry, trips: new Map(), effects: [] };
    runBlock(lane, inputs);
    return { ...lane, block: region.header.end.targets[0], from: region.header };
  });

  for (let live = lanes; live.length > 0; live = live.filter(({ block }) => block && block !== region.header)) {
    const [least] = live.map((lane) => position(cfg, lane)).sort(compare);
    const active = live.filter((lane) => compare(position(cfg, lane), least) === 0);
    for (const lane of active) runBlock(lane, inputs);
    observe(active[0].block, active);
    for (const lane of active) {
      const loop = lane.next && cfg.loopHeadedBy(lane.next);
      if (loop) lane.trips.set(loop, lane.block === loop.latch ? lane.trips.get(loop) + 1 : 0);
      [lane.from, lane.block] = [lane.block, lane.next];
    }
  }
  return lanes.map(({ effects }) => effects);
}

function runBlock(lane, inputs) {
  const { block, values, read, effects } = lane;
  const arriving = block.phis.map(({ args }) => read(args[block.preds.indexOf(lane.from)]));
  for (const [k, phi] of block.phis.entries()) values.set(phi, arriving[k]);
  for (const instr of block.instrs) {
    const [x, y, z] = instr.args.map(read);
    if (instr.op === 'load') values.set(instr, inputs[instr.array.name][x]);
    else if (instr.op === 'store') effects.push(`${instr.array.name}[${x}] = ${y}`);
    else values.set(instr, roundToType(instr.type, OPS[instr.op].fold(x, y, z, instr.type)));
  }
  const { op, args, targets } = block.end;
  if (op === 'fail') effects.push('fail');
  lane.next = targets[op === 'branch' && !read(args[0]) ? 1 : 0];
}
