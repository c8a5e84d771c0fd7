import { asCounted, Cfg, exitEdges, type Loop } from '../../analysis/cfg.ts';
import { DependenceGraph, isBlock, type Node } from '../../analysis/dependence-graph.ts';
import type { Compilation, Widening } from '../../compilation.ts';
import { instrsIn, orderBlocks } from '../../ir/edit.ts';
import { type Block, isFloat, isMemory, isPure } from '../../ir/ir.ts';
import { CostModel } from '../choose-lanes.ts';
import { simplify } from '../simplify.ts';
import { assignLevels, isSerial, workOf } from './levels.ts';
import { remarkOnStages } from './remarks.ts';
import { planStages, type Stage } from './stages.ts';
import { type Distribution, type Strips, writeStrips } from './strips.ts';

/** Long enough to hide the start of each stage, and short enough for the buffers to stay in the first cache. */
const STRIP_LENGTH = 256;
/** The chance that two iterations of a strip meet grows with the square of its length. */
const SPECULATIVE_STRIP_LENGTH = 64;
const MAX_INSTRUCTIONS = 4000;
const MAX_STAGES = 6;
const MAX_BUFFERS = 32;
const MIN_TRIPS = 16;
const MIN_GAIN = 1.2;
/** The scalar work that makes it worth saving one value for another thread. */
const WORK_TO_SAVE = 64;
/** Where tests take the cost model's place, a loop of any length is shared. */
const FORCED_COST = 2 ** 20;
/** In the cost model's units: entering and leaving a stage, a branch that follows the data, and a step of a recurrence. */
const STAGE_COST = 40;
const MISPREDICTION_COST = 8;
const LATENCY = { integer: 1.5, float: 5 };

/**
 * Loop distribution: keeps one serial statement from serialising its loop. The loop is cut into strips, and each strip
 * runs as a row of stages, in the order of the dependence graph's components. Values cross in small buffers.
 *
 *     for (i…) sum += exp(a[i]);    =>    for each strip {
 *                                           for (k…) t[k] = exp(a[start + k]);      on lanes
 *                                           for (k…) sum += t[k];                   in order
 *                                         }
 *
 * A serial stage under a condition visits a list of the iterations that meet it, and so has no branch to mispredict.
 *
 * Checks are made in the first stage, before anything is stored. If one fails, the strip runs as the loop was written,
 * so that the fault and the stores before it are JavaScript's. A load that may meet a store, as in `d[i] = d[p[i]]`, is
 * tested in the same way. Only a check on a serial value comes later, and then in the last stage.
 *
 * Threads may run a costly first stage of the outlined loop ahead of the others (backends/cpu/phases.ts).
 */
export function distributeLoops(c: Compilation): void {
  let cfg = new Cfg(c.fn);
  let changed = false;
  const headers = cfg.loops.flatMap(({ parent, header }) => (parent ? [] : header));
  for (const header of headers) {
    const loop = cfg.loopHeadedBy(header)!;
    if (c.widenings.has(header) || cfg.isRare(header)) continue;
    const distribution = isCandidate(c, cfg, loop) && (plan(c, cfg, loop, true) ?? plan(c, cfg, loop, false));
    const isDistributed = distribution && distributeIfFaster(c, distribution);
    if (isDistributed) changed = true;
    else headers.push(...loop.children.map((child) => child.header));
    if (distribution) cfg = new Cfg(c.fn);
  }
  if (changed) simplify(c.fn);
}

/** Whether threads will share the costly part of a loop that has to run in order. */
export function runsAheadOnThreads(c: Compilation, cfg: Cfg, loop: Loop): boolean {
  return loop.header.mark === c.root && isCandidate(c, cfg, loop) && !!plan(c, cfg, loop, true)?.isPhased;
}

/** A counted loop with one way out, which something keeps in order. */
function isCandidate(c: Compilation, cfg: Cfg, loop: Loop): boolean {
  const { header, latch, blocks } = loop;
  if ((header.mark && header.mark.kind !== 'ordered') || asCounted(loop)?.counter.type !== 'i32') return false;
  if (exitEdges(loop).length > 1 || latch.end.op !== 'jump' || !header.instrs.every(isPure)) return false;
  const instrs = instrsIn(blocks);
  if (
    instrs.length > MAX_INSTRUCTIONS ||
    instrs.some((instr) => isMemory(instr) && instr.args[0]?.type === 'f64' && instr.op !== 'fill')
  )
    return false;
  // A kept copy of scratch must see each iteration once, and in one piece.
  if (instrs.some((instr) => instr.op === 'fill' && instr.array.isKept)) return false;
  // An iteration past a `throw` must not be started if it might never end.
  const mayThrow = [...blocks].some(({ end }) => end.op === 'fail');
  const mayHang = (inner: Loop): boolean => blocks.has(inner.header) && !asCounted(inner) && !cfg.isRare(inner.header);
  if (mayThrow && cfg.loops.some(mayHang)) return false;
  return !!c.tuning.interleaveFactor || !new CostModel(c, cfg).isShorter(loop, MIN_TRIPS);
}

function plan(c: Compilation, cfg: Cfg, loop: Loop, speculates: boolean): Distribution | undefined {
  const graph = new DependenceGraph(cfg, loop, { reach: STRIP_LENGTH, speculates });
  const usual = divide(c, graph, false);
  if (!usual || loop.header.mark !== c.root || !paysToPhase(c, usual)) return usual;
  const isolated = divide(c, graph, true);
  return isolated && canPhase(isolated) && paysToPhase(c, isolated) ? { ...isolated, isPhased: true } : usual;
}

function divide(c: Compilation, graph: DependenceGraph, isolates: boolean): Distribution | undefined {
  const levels = assignLevels(graph, isolates, c.isUnmarked);
  if (!levels) return undefined;
  const stages = planStages(graph, levels);
  const buffers = stages.reduce((sum, stage) => sum + buffersOf(stage), 0);
  if (stages.length > MAX_STAGES || buffers > MAX_BUFFERS) return undefined;
  const produces = (stage: Stage): boolean =>
    !isSerial(stage.level) &&
    (buffersOf(stage) > 0 || [...stage.nodes].some((node) => graph.writesShared(node) || graph.isVariable(node)));
  const length = graph.speculations.length > 0 ? SPECULATIVE_STRIP_LENGTH : STRIP_LENGTH;
  return stages.some(produces) ? { graph, levels, stages, length, isPhased: false } : undefined;
}

function buffersOf({ exports, delays, lists }: Stage): number {
  return exports.size + delays.length + lists.length;
}

/** Whether the first stage has most of the work, and enough of it to be worth a trip through memory. */
function paysToPhase({ tuning }: Compilation, { graph, stages }: Distribution): boolean {
  const [first = 0, ...rest] = stages.map(({ nodes }) =>
    [...nodes].reduce((sum, node) => sum + workOf(graph, node), 0),
  );
  const others = rest.reduce((sum, work) => sum + work, 0);
  if (stages[0]!.level > 0 || rest.length === 0) return false;
  return !!tuning.interleaveFactor || first >= Math.max(2 * others, WORK_TO_SAVE * buffersOf(stages[0]!));
}

/** Strips no longer run in order then, so the first stage must not read what any other iteration stores. */
function canPhase({ graph, stages: [first] }: Distribution): boolean {
  return graph.speculations.length === 0 && ![...first!.nodes].some((node) => graph.mayReadOthers(node));
}

function distributeIfFaster(c: Compilation, distribution: Distribution): boolean {
  const { graph, levels, stages, length } = distribution;
  const { loop } = graph;
  const original = new CostModel(c, graph.cfg);
  const trips = original.tripsOf(loop);
  const latency = latencyOf(distribution);
  const mispredictions = stages.filter(({ guard }) => guard).length * MISPREDICTION_COST;
  const before = Math.max(original.plan(loop).cost / trips, latency) + mispredictions;
  const overhead = (stages.length * STAGE_COST) / Math.min(trips, length);
  const isForced = !!c.tuning.interleaveFactor;
  if (!isForced && before < MIN_GAIN * (latency + overhead)) return false;

  const strips = writeStrips(c, distribution);
  const { serial, parallel, first, widenings } = costOfStrips(c, strips, length);
  if (!isForced && before < MIN_GAIN * (Math.max(serial, latency) + parallel + overhead)) {
    strips.undo();
    orderBlocks(c.fn);
    return false;
  }
  for (const block of loop.blocks) c.widenings.delete(block);
  for (const [header, widening] of widenings) c.widenings.set(header, widening);
  if (distribution.isPhased) c.phases = { saved: strips.saved, cost: isForced ? FORCED_COST : first };
  remarkOnStages(c, graph, levels);
  strips.header.mark = loop.header.mark;
  loop.header.mark = undefined;
  loop.header.end.args = [c.fn.constant('bool', 0)];
  return true;
}

/** For one iteration. */
function costOfStrips(
  c: Compilation,
  { stages, copies, fallback }: Strips,
  length: number,
): { serial: number; parallel: number; first: number; widenings: [Block, Widening][] } {
  const cfg = new Cfg(c.fn);
  const model = new CostModel(c, cfg);
  const total = { serial: 0, parallel: 0, first: 0, widenings: [] as [Block, Widening][] };
  for (const [{ level, guard }, headers] of stages) {
    for (const header of headers) {
      const { cost, widenings } = model.plan(cfg.loopHeadedBy(header)!);
      const share = guard && header === headers.at(-1) ? 0.5 : 1;
      total[isSerial(level) ? 'serial' : 'parallel'] += (share * cost) / length;
      if (level === 0) total.first = cost / length;
      total.widenings.push(...widenings);
    }
  }
  for (const header of fallback && !fallback.rare ? [...copies, fallback] : copies)
    total.widenings.push(...model.plan(cfg.loopHeadedBy(header)!).widenings);
  return total;
}

/** The longest chain from a variable to its next value. Other work hides behind it, but only in the same stage. */
function latencyOf({ graph, levels }: Distribution): number {
  const delayOf = (node: Node): number =>
    isBlock(node) || workOf(graph, node) === 0 || graph.innerLoopOf(node)
      ? 0
      : LATENCY[isFloat(node.type) ? 'float' : 'integer'] * (graph.cfg.runsEveryTrip(node.block, graph.loop) ? 1 : 0.5);
  let longest = 0;
  for (const { nodes, recurrence } of levels.components) {
    if (recurrence?.op !== 'phi' || !isSerial(levels.of.get(recurrence)!)) continue;
    const members = new Set(nodes);
    const ready = new Map<Node, number>();
    for (const node of graph.nodes.filter((each) => members.has(each))) {
      ready.set(node, delayOf(node) + Math.max(0, ...graph.inputsOf(node).map((input) => ready.get(input) ?? 0)));
    }
    longest = Math.max(longest, ...ready.values());
  }
  return longest;
}
