import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Cfg } from '#dist/compiler/analysis/cfg';
import { Uniformity } from '#dist/compiler/analysis/uniformity';
import { printIr } from '#dist/compiler/ir/print';
import { requireComponent } from '../support/components.js';
import { divergentIn, LLVM_PRELUDE, llvmText } from './support/llvm-text.js';
import { runInLockStep } from './support/lock-step.js';
import { GRAPHS, graphOf, LANES, randomGraphs, randomInputs } from './support/random-graphs.js';

function analyse(text) {
  const cfg = new Cfg(graphOf(text));
  return { cfg, shapes: new Uniformity(cfg, cfg.loops[0]) };
}

test('what the analysis says of random graphs holds when their lanes run in lock step', () => {
  const checked = { uniform: 0, strided: 0, branches: 0, merges: 0, exits: 0 };
  const property = fc.property(randomGraphs(), randomInputs(), (text, inputs) => {
    const { cfg, shapes } = analyse(text);
    runInLockStep(cfg.fn, LANES, inputs, (block, lanes) => {
      const [first, second] = lanes;
      if (!second) return;
      const holds = (kind, agrees) => {
        checked[kind]++;
        if (!lanes.every(agrees))
          throw new Error(`Lanes disagree (${kind}) in b${cfg.order(block)} of\n${printIr(cfg.fn)}`);
      };
      const operands = [...block.instrs, block.end].flatMap(({ args }) => args);
      for (const value of [...block.phis, ...block.instrs.filter(({ type }) => type !== 'void'), ...operands]) {
        const stride = shapes.shape(value, block);
        if (stride === 'varying') continue;
        const expected = ({ index }) => (first.read(value) + Math.imul(stride, index - first.index)) | 0;
        holds(stride === 0 ? 'uniform' : 'strided', (lane) => lane.read(value) === expected(lane));
      }
      if (block.end.op === 'branch' && !shapes.branchDiverges(block))
        holds('branches', ({ next }) => next === first.next);
      if (block.preds.length > 1 && !shapes.isJoin(block)) holds('merges', ({ from }) => from === first.from);
      for (const loop of cfg.loopsAround(first.from).filter((each) => !each.blocks.has(block))) {
        const leftTogether = ({ from, trips }) => !loop.blocks.has(from) || trips.get(loop) === first.trips.get(loop);
        if (!shapes.loopDiverges(loop)) holds('exits', leftTogether);
      }
    });
  });
  fc.assert(property, { seed: 1, numRuns: GRAPHS });
  for (const count of Object.values(checked)) expect(count).toBeGreaterThan(20);
});

test("it finds every divergent value and branch that LLVM's finds, and few others", (context) => {
  const opt = requireComponent(context, 'opt-19');
  const graphs = fc.sample(randomGraphs({ strides: false, fails: false }), { seed: 2, numRuns: GRAPHS }).map(analyse);
  const input = LLVM_PRELUDE + graphs.map(({ shapes }, k) => llvmText(`f${k}`, shapes.region)).join('');
  const options = { input, encoding: 'utf8', maxBuffer: Infinity };
  const { status, stderr } = spawnSync(opt, ['-passes=print<uniformity>', '-disable-output'], options);
  expect(status, stderr.slice(0, 500)).toBe(0);
  const reports = stderr.split('UniformityInfo for function').slice(1);
  expect(reports).toHaveLength(GRAPHS);

  let identical = 0;
  for (const [k, { cfg, shapes }] of graphs.entries()) {
    const blocks = [...shapes.region.blocks].slice(1);
    const values = [shapes.region.header.phis, ...blocks.flatMap(({ phis, instrs }) => [phis, instrs])].flat();
    const ours = [
      ...values.filter((value) => value.type !== 'void' && !shapes.isUniform(value)).map(({ id }) => `v${id}`),
      ...blocks.filter((block) => shapes.branchDiverges(block)).map(({ id }) => `b${id}`),
    ];
    const theirs = divergentIn(reports[k]);
    expect(ours, printIr(cfg.fn)).toEqual(expect.arrayContaining(theirs));
    if (ours.length === theirs.length) identical++;
  }
  // LLVM can tell apart the exits of a loop that lanes leave at different times. Here they all count as divergent.
  expect(identical / GRAPHS).toBeGreaterThan(0.95);
});
