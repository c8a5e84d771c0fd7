// Tells which optimisations a call gets, from its IR and its gang code.
import { accessPattern, fieldsUsed } from '#dist/compiler/analysis/access-patterns';
import { Cfg } from '#dist/compiler/analysis/cfg';
import { rowWalkOf } from '#dist/compiler/analysis/row-walks';
import { Uniformity } from '#dist/compiler/analysis/uniformity';
import { widen } from '#dist/compiler/gang/widen';
import { instrsIn } from '#dist/compiler/ir/edit';
import { BACKENDS } from '#dist/entries/backends';

const statementsIn = (body) =>
  body.flatMap((each) => [each, ...statementsIn([...(each.body ?? each.yes ?? []), ...(each.no ?? [])])]);
const clampsIn = (text) => text.match(/= (min|max|lesser|greater) /g)?.length ?? 0;
const changedBy = (pass) => (loop) => loop.steps.some(({ name, before, after }) => name === pass && before !== after);
const uses = (op) => (loop) => statementsIn(loop.gang.body).some(({ value }) => value?.op === op);
const accessed = (test) => (loop) => loop.accesses.some(test);
const inRecords = (op) =>
  accessed(({ instr, stride }) => instr.op === op && stride > 1 && fieldsUsed(instr) > 1 && !instr.array.local);

const SIGNS = {
  lanes: ({ compilation }) => compilation.widenings.size > 0,
  'lanes in an inner loop': ({ compilation, cfg }) =>
    cfg.loops.some(({ header, parent }) => parent && compilation.widenings.has(header)),
  'speculating lanes': ({ compilation }) => [...compilation.widenings.keys()].some(({ mark }) => mark.speculates),
  '16-bit lanes': ({ gang }) => gang.variables.some(({ kind }) => kind === 'i16x'),
  '8-bit lanes': ({ remarks }) => remarks.some(({ message }) => message.endsWith('8 bits')),
  'dot products': (loop) => ['dot', 'dot8'].some((op) => uses(op)(loop)),
  'products of bytes': uses('dot8'),
  'population counts': (loop) => ['popcount', 'popcount8'].some((op) => uses(op)(loop)),
  'counted bit loops': changedBy('bit-loops'),
  'tables of bytes': uses('lookup8'),
  'shifted loads': ({ gang }) =>
    statementsIn(gang.body).some(
      ({ value }) => value?.op === 'shuffle' && value.lanes.every((lane, k) => lane === k + 1),
    ),
  permutations: uses('permute'),
  'squares of rows': ({ compilation, cfg }) =>
    cfg.loops.some(
      ({ parent }, k) =>
        compilation.widenings.has(parent?.header) &&
        rowWalkOf(compilation, cfg, new Uniformity(cfg, parent), cfg.loops[k]),
    ),
  'splits at pivots': changedBy('split-at-pivots'),
  'sunk folds': changedBy('sink-folds'),
  'promoted cells': changedBy('promote-cells'),
  'tiled nests': changedBy('tile-nests'),
  'isolated cores': ({ loads }) => loads.some(({ array }) => array.name === 'the results of a strip'),
  'transposed tiles': accessed(({ kind }) => kind === 'rows'),
  'interleaved loads': inRecords('load'),
  'interleaved stores': inRecords('store'),
  'loads of likely neighbours': accessed(({ kind }) => kind === 'mostly-neighbours'),
  'gathers or scatters': accessed(({ kind }) => kind === 'scattered'),
  // Only a load under a condition is marked safe.
  'speculated loads': ({ cfg, loads }) =>
    loads.some(
      ({ safeIn, block }) =>
        cfg.fn.blocks.includes(safeIn) &&
        safeIn.preds.length === 2 &&
        cfg.runsEveryTrip(block, cfg.loopHeadedBy(safeIn)),
    ),
  'removed clamps': ({ steps }) =>
    steps.some(({ name, before, after }) => name === 'bounds' && clampsIn(after) < clampsIn(before)),
  'counted loops': changedBy('count-loops'),
  'closed cursors': changedBy('cursors'),
  'recomputed previous values': changedBy('previous-values'),
  'first matches': changedBy('first-matches'),
  'restarted searches': changedBy('restart-searches'),
  'factored clamps': changedBy('factor-clamps'),
  'pinned strides': changedBy('pin-strides'),
  'refilled lanes': changedBy('refill-lanes'),
  'peeled edges': changedBy('peel-edges'),
  'distributed loops': changedBy('distribute'),
  'private scratch': changedBy('private-scratch'),
  'loop versions': changedBy('version-loops'),
  'unrolled scalar loops': ({ compilation, gang, loads }) =>
    compilation.widenings.size + compilation.arrayReductions.size === 0 &&
    statementsIn(gang.body).filter(({ value }) => value?.op === 'load' && value.memory.array).length >
      loads.filter(({ array }) => !array.local).length,
  'threaded jumps': changedBy('thread-jumps'),
  'merged branches': changedBy('merge-branches'),
};

export const OPTIMISATIONS = Object.keys(SIGNS);

function evidenceIn(compilation, steps) {
  const [cfg, remarks] = [new Cfg(compilation.fn), []];
  const accessesOnLanes = (loop) => {
    const shapes = new Uniformity(cfg, loop);
    return instrsIn(loop.blocks)
      .filter(({ op }) => op === 'load' || op === 'store')
      .map((instr) => ({ instr, ...accessPattern(instr, cfg, shapes) }));
  };
  return {
    compilation,
    cfg,
    steps,
    remarks,
    gang: widen({ ...compilation, remarks }),
    loads: instrsIn(cfg.fn.blocks).filter(({ op }) => op === 'load'),
    accesses: cfg.loops.filter(({ header }) => compilation.widenings.has(header)).flatMap(accessesOnLanes),
  };
}

/** Those of `OPTIMISATIONS` in what `compile` compiles for `target`. It is given an `observe` for its tuning. */
export function optimisationsIn(target, compile) {
  const [steps, loops] = [[], []];
  const observe = (name, text) => steps.push({ name, before: steps.at(-1)?.after, after: text() });
  const backend = BACKENDS.find((each) => each.target === target).load();
  const { generate } = backend;
  backend.generate = (loop, ...rest) => {
    loops.push(evidenceIn(loop.compilation, steps.splice(0)));
    return generate(loop, ...rest);
  };
  try {
    compile(observe);
  } finally {
    backend.generate = generate;
  }
  return OPTIMISATIONS.filter((name) => loops.some(SIGNS[name]));
}
