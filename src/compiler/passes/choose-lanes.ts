import { asCounted, Cfg, exitEdges, type Loop } from '../analysis/cfg.ts';
import { costOf } from '../analysis/costs.ts';
import { Uniformity } from '../analysis/uniformity.ts';
import { STRANDS } from '../blocks.ts';
import type { Compilation, Widening } from '../compilation.ts';
import { MAX_INTERLEAVE } from '../gang/interleave.ts';
import { instrsIn } from '../ir/edit.ts';
import { type Block, ELEMENT_BYTES, type Instr, isMemory, isPure, type Phi, type Value } from '../ir/ir.ts';

const UNKNOWN_TRIPS = 16;
const FEW_TRIPS = 24;
const MANY_TRIPS = 256;
/** Scalar code issues this many instructions for each one that vector code does. */
const SCALAR_ADVANTAGE = 1.5;
const BRANCH_COST = 2;
/** A scalar branch on data is often mispredicted. */
const DIVERGENT_BRANCH_SAVING = 4;
/** Lanes idle while the slowest finishes a divergent loop. */
const DIVERGENT_LOOP_WASTE = 1.5;
const MAX_PARTS = 4;
/** The most vector instructions that one gang's code may have, to keep the C compiler quick. */
const MAX_GANG_SIZE = 500;
const MAX_STACK_BYTES = 2 ** 19;

interface Plan {
  readonly cost: number;
  readonly widenings: readonly [Block, Widening][];
}

/**
 * The cost model. Each loop either takes the lanes, or stays scalar and leaves them to the loops inside it; whichever
 * is cheaper wins, which may be none. The loop that takes them gets as many registers for each value as fit.
 */
export function chooseLanes(c: Compilation): void {
  const cfg = new Cfg(c.fn);
  const model = new CostModel(c, cfg);
  for (const loop of cfg.loops.filter(({ parent }) => !parent)) {
    for (const [header, widening] of model.plan(loop).widenings) c.widenings.set(header, widening);
  }
}

export function canTakeLanes(loop: Loop): boolean {
  const { header } = loop;
  const counted = asCounted(loop);
  const holdsStrands = [...loop.blocks].some((block) => block !== header && block.mark?.hasStrands);
  if (!header.mark || header.mark.kind === 'ordered' || counted?.counter.type !== 'i32' || holdsStrands) return false;
  return (
    header.phis.every((phi) => phi === counted.counter || combinesOnLanes(phi)) &&
    header.instrs.every(isPure) &&
    exitEdges(loop).length === 1
  );
}

/** Partial results that wrap at 32 bits can only be combined as such. */
function combinesOnLanes({ reduction, type }: Phi): boolean {
  return !!reduction && (reduction.kind !== 'fold' || !reduction.wrap || type === 'i32');
}

class CostModel {
  readonly #c: Compilation;
  readonly #cfg: Cfg;

  constructor(c: Compilation, cfg: Cfg) {
    this.#c = c;
    this.#cfg = cfg;
  }

  /** The cheapest way to run the loop once. */
  plan(loop: Loop): Plan {
    const inner = loop.children.map((child) => this.plan(child));
    const own = this.#ownBlocks(loop).reduce(
      (sum, block) => sum + this.#scalarCost(block) * this.#likelihood(block, loop),
      0,
    );
    const scalar = {
      cost: this.#trips(loop) * inner.reduce((sum, { cost }) => sum + cost, own),
      widenings: inner.flatMap(({ widenings }) => widenings),
    };
    const wide = this.#c.facts.registerBytes > 0 && canTakeLanes(loop) ? this.#widePlan(loop) : undefined;
    return wide && (wide.cost < scalar.cost || this.#c.tuning.parts) ? wide : scalar;
  }

  #ownBlocks(loop: Loop): Block[] {
    return [...loop.blocks].filter((block) => this.#cfg.loopOf(block) === loop && !this.#cfg.isDoomed(block));
  }

  #likelihood(block: Block, loop: Loop): number {
    return this.#cfg.runsEveryTrip(block, loop) ? 1 : 0.5;
  }

  /** Launch-time counts are only told apart as few or many, so that one variant serves many sizes. */
  #trips({ header }: Loop): number {
    const { trips, mark } = header;
    if (mark === this.#c.root) return MANY_TRIPS;
    if (!trips || trips.least > 2 ** 24 || (trips.op === 'const' && trips.sample > 2 ** 16)) return UNKNOWN_TRIPS;
    if (trips.op === 'const') return Math.max(trips.sample, 1);
    const { assumptions } = this.#c.env;
    if (trips.sample > 2 ** 30) return UNKNOWN_TRIPS;
    return mark && assumptions.atMost(trips, assumptions.terms.constant(FEW_TRIPS)) ? FEW_TRIPS / 3 : MANY_TRIPS;
  }

  #scalarCost({ instrs, end }: Block): number {
    return instrs.reduce((sum, instr) => sum + costOf(instr), end.op === 'branch' ? BRANCH_COST : 0) / SCALAR_ADVANTAGE;
  }

  #widePlan(loop: Loop): Plan | undefined {
    const { facts, tuning } = this.#c;
    const shapes = new Uniformity(this.#cfg, loop);
    const weights = new Map<Block, number>();
    const weigh = (inner: Loop, weight: number): void => {
      for (const block of this.#ownBlocks(inner)) weights.set(block, weight * this.#likelihood(block, inner));
      for (const child of inner.children) {
        // A loop under a condition is taken to be a rare path, as those of the math library are.
        const reached = this.#cfg.runsEveryTrip(child.header, inner) ? 1 : 1 / UNKNOWN_TRIPS;
        weigh(child, weight * reached * this.#trips(child) * (shapes.loopDiverges(child) ? DIVERGENT_LOOP_WASTE : 1));
      }
    };
    weigh(loop, 1);
    const total = (cost: (instr: Instr) => number): number =>
      [...weights].reduce(
        (sum, [{ instrs }, weight]) => sum + weight * instrs.reduce((part, instr) => part + cost(instr), 0),
        0,
      );
    const varies = (instr: Instr): boolean =>
      (instr.type === 'void' ? instr.args : [instr]).some((value) => shapes.shape(value, instr.block) === 'varying');
    const isDouble = (instr: Instr): boolean => [instr, ...instr.args].some(({ type }) => type === 'f64');
    const doubles = total((instr) => +(varies(instr) && isDouble(instr))) > total((instr) => +varies(instr)) / 3;
    const lanes = facts.registerBytes / 4;

    const privateBytes = [...shapes.privateArrays].reduce(
      (sum, { length, element }) => sum + length.sample * ELEMENT_BYTES[element],
      0,
    );
    if (privateBytes * lanes > MAX_STACK_BYTES) return undefined;
    const divergentBranches = [...weights].reduce(
      (sum, [block, weight]) => sum + (shapes.branchDiverges(block) ? weight : 0),
      0,
    );
    const work = total((instr) =>
      isMemory(instr) && instr.args.length > 0
        ? this.#accessCost(instr, shapes, lanes)
        : costOf(instr) * (isDouble(instr) && lanes * 8 > facts.registerBytes ? 2 : 1),
    );
    const perGang = work + divergentBranches * (BRANCH_COST - DIVERGENT_BRANCH_SAVING / 2);
    const trips = this.#trips(loop);
    const cost = (trips / lanes + 1) * perGang + (loop.header.phis.length - 1) * 4 * Math.log2(lanes);
    let parts =
      tuning.parts ??
      this.#parts(
        loop,
        shapes,
        lanes,
        total(
          (instr) => +(varies(instr) && isMemory(instr) && shapes.shape(instr.args[0]!, instr.block) === 'varying'),
        ) / total(() => 1),
      );
    const widest = Math.min(loop.header.mark!.hasStrands ? STRANDS : trips, MAX_STACK_BYTES / privateBytes);
    while (parts > 1 && lanes * parts > widest) parts /= 2;
    return { cost, widenings: [[loop.header, { lanes, parts, doubles }]] };
  }

  #accessCost(instr: Instr & { array: { local: boolean } }, shapes: Uniformity, lanes: number): number {
    const { facts } = this.#c;
    const stride = shapes.shape(instr.args[0]!, instr.block);
    if (instr.op === 'update') return 2 * lanes;
    if (instr.op === 'fill') return costOf(instr) * 4;
    if (stride === 0 || stride === 1)
      return facts.maskRegisters || this.#cfg.runsEveryTrip(instr.block, shapes.region) ? 1 : 3;
    return stride !== 'varying' && stride >= -1 && stride <= MAX_INTERLEAVE ? 3 : facts.gatherCost * lanes;
  }

  /** More registers for each value hide the latency of dependent instructions, until they no longer fit. */
  #parts(loop: Loop, shapes: Uniformity, lanes: number, gatherShare: number): number {
    const { registers, registerBytes } = this.#c.facts;
    const size = instrsIn(loop.blocks).length;
    const width = (value: Value): number =>
      shapes.shape(value) !== 'varying' || value.type === 'bool'
        ? 0
        : value.type === 'f64'
          ? (lanes * 8) / registerBytes
          : 1;
    // What is live across the hottest loop: its phis, what it reads from outside, and a couple of temporaries.
    let hottest = loop;
    for (let next = loop.children[0]; next; next = next.children[0])
      if (this.#cfg.runsEveryTrip(next.header, hottest)) hottest = next;
    const live = new Set<Value>([
      ...hottest.header.phis,
      ...instrsIn(hottest.blocks).flatMap(({ args }) => args.filter(({ block }) => !hottest.blocks.has(block))),
    ]);
    const pressure = [...live].reduce((sum, value) => sum + width(value), 2);
    let parts = gatherShare > 0.1 ? 1 : MAX_PARTS;
    while (parts > 1 && (parts * pressure > registers * 1.25 || parts * size > MAX_GANG_SIZE)) parts /= 2;
    return parts;
  }
}
