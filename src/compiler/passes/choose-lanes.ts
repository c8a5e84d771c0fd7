import { once } from '../../base/remembered.ts';
import { asByteLoop } from '../analysis/byte-loops.ts';
import { asCounted, Cfg, exitEdges, type Loop } from '../analysis/cfg.ts';
import { costOf } from '../analysis/costs.ts';
import { findInt16Values } from '../analysis/int16-narrowing.ts';
import { type Frequencies, LaneCosts, MAX_INTERLEAVE_FACTOR } from '../analysis/lane-costs.ts';
import { SmallTables } from '../analysis/tables.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import { ACCUMULATORS } from '../blocks.ts';
import { analyseRanges, type Compilation, type Widening } from '../compilation.ts';
import { type Block, ELEMENT_BYTES, type Instr, isPure, type Phi } from '../ir/ir.ts';
import { checksOnCounter } from './version-loops.ts';

const UNKNOWN_TRIPS = 16;
const LEAST_TRIPS = 2;
const FEW_TRIPS = 24;
const MANY_TRIPS = 256;
/** In a shorter loop, the remainder of the widest gangs would lose what they gain. */
const LONG_TRIPS = 1024;
/** Scalar code issues this many instructions for each one that vector code does. */
const SCALAR_ADVANTAGE = 1.5;
const BRANCH_COST = 2;
/** Folding the lanes of one reduction, for each halving. */
const FOLD_COST = 4;
const MAX_STACK_BYTES = 2 ** 19;

interface LaneChoice {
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
  const holdsAccumulators = [...loop.blocks].some((block) => block !== header && block.mark?.hasAccumulators);
  if (!header.mark || header.mark.kind === 'ordered' || counted?.counter.type !== 'i32' || holdsAccumulators)
    return false;
  return (
    header.phis.every((phi) => phi === counted.counter || phi.isExitFlag || combinesOnLanes(phi)) &&
    header.instrs.every(isPure) &&
    (header.mark.speculates || exitEdges(loop).length === 1)
  );
}

/** Partial results that wrap at 32 bits can only be combined as such. */
function combinesOnLanes({ reduction, type }: Phi): boolean {
  return !!reduction && (reduction.kind !== 'fold' || !reduction.wrap || type === 'i32');
}

/** There is one divider, so scalar code has no advantage on it. */
function scalarCostOf(instr: Instr): number {
  return costOf(instr) * (instr.op === 'div' || instr.op === 'sqrt' ? SCALAR_ADVANTAGE : 1);
}

export class CostModel implements Frequencies {
  readonly #c: Compilation;
  readonly #cfg: Cfg;

  readonly #ranges = once(() => analyseRanges(this.#c).ranges);

  constructor(c: Compilation, cfg: Cfg) {
    this.#c = c;
    this.#cfg = cfg;
  }

  /** The cheapest way to run the loop once. */
  plan(loop: Loop): LaneChoice {
    const tiled = loop.header.mark?.isTiled && this.#c.widenings.get(loop.header);
    if (tiled) return { cost: 0, widenings: [[loop.header, tiled]] };
    let trip = this.#scalarTrip(loop);
    const widenings: [Block, Widening][] = [];
    for (const child of loop.children) {
      const plan = this.plan(child);
      trip += plan.cost * this.ofBlock(child.header, loop);
      widenings.push(...plan.widenings);
    }
    const scalar = { cost: this.tripsOf(loop) * trip, widenings };
    if (widenings.some(([header]) => header.mark?.isTiled)) return scalar;
    if (this.#c.tuning.innermost && this.#c.tuning.interleaveFactor && widenings.length > 0) return scalar;
    const mayWiden = this.#c.facts.registerBytes > 0 && canTakeLanes(loop) && !this.#onlyWraps(loop);
    const wide = mayWiden ? this.#widePlan(loop) : undefined;
    // Scalar code runs the trips around an exit, and those that fill no gang.
    const rest = loop.header.mark?.speculates ? (trip * this.#c.facts.registerBytes) / 4 : 0;
    return wide && (wide.cost + rest < scalar.cost || this.#c.tuning.interleaveFactor) ? wide : scalar;
  }

  ofBlock(block: Block, loop: Loop): number {
    return this.#cfg.isRare(block) ? 0 : this.#cfg.runsEveryTrip(block, loop) ? 1 : 0.5;
  }

  /** Launch-time counts are only told apart as few or many, so that one variant serves many sizes. */
  tripsOf({ header }: Loop): number {
    const { trips, mark } = header;
    if (mark === this.#c.root) return this.#fillsNoGang() ? LEAST_TRIPS : MANY_TRIPS;
    if (!trips || trips.least > 2 ** 24 || (trips.op === 'const' && trips.sample > 2 ** 16)) return UNKNOWN_TRIPS;
    if (trips.op === 'const') return Math.max(trips.sample, 1);
    const { assumptions } = this.#c.env;
    if (trips.sample > 2 ** 30) return UNKNOWN_TRIPS;
    return mark && assumptions.atMost(trips, assumptions.exprs.constant(FEW_TRIPS)) ? FEW_TRIPS / 3 : MANY_TRIPS;
  }

  isShorter({ header: { trips, mark } }: Loop, count: number): boolean {
    const { assumptions } = this.#c.env;
    return !!trips && mark !== this.#c.root && assumptions.atMost(trips, assumptions.exprs.constant(count - 1));
  }

  #isLong({ header }: Loop): boolean {
    const { root, size, env } = this.#c;
    const trips = header.mark === root ? size.count : header.trips;
    return !!trips && env.assumptions.atMost(env.assumptions.exprs.constant(LONG_TRIPS), trips);
  }

  /** An outlined loop of one iteration leaves the lanes to the loops inside it. */
  #onlyWraps({ header, children }: Loop): boolean {
    const { root, size, env } = this.#c;
    if (header.mark !== root || children.length === 0 || size.count.sample > 1) return false;
    return env.assumptions.atMost(size.count, env.assumptions.exprs.constant(1));
  }

  /** Nobody has chosen the outlined loop of code without a mark, and it may go through three channels. */
  #fillsNoGang(): boolean {
    const { isUnmarked, size, env, facts } = this.#c;
    const { assumptions } = env;
    if (!isUnmarked || this.#cfg.loops.length === 1) return false;
    return assumptions.atMost(size.count, assumptions.exprs.constant(facts.registerBytes / 4 - 1));
  }

  /** Without the loops inside it. */
  #scalarTrip(loop: Loop): number {
    const free = new Set<object>(checksOnCounter(loop).flatMap(({ assert }) => [assert, assert.args[0]!]));
    let cost = 0;
    for (const block of loop.blocks) {
      if (this.#cfg.loopOf(block) !== loop) continue;
      const work = block.instrs.reduce((sum, instr) => sum + (free.has(instr) ? 0 : scalarCostOf(instr)), 0);
      cost += (work + (block.end.op === 'branch' ? BRANCH_COST : 0)) * this.ofBlock(block, loop);
    }
    return cost / SCALAR_ADVANTAGE;
  }

  /** How many times as many iterations fit a register, on the narrow lanes that an inner loop may get. */
  #density(shapes: Uniformity): number {
    const c = this.#c;
    const { parent, children } = shapes.region;
    if (!parent || children.length > 0) return 1;
    if (asByteLoop(this.#cfg, shapes, new SmallTables(c), c.facts, this.#ranges)) return 4;
    return c.facts.int16Lanes && findInt16Values(this.#cfg, shapes, this.#ranges) ? 2 : 1;
  }

  #widePlan(loop: Loop): LaneChoice | undefined {
    const { facts, tuning } = this.#c;
    const { header } = loop;
    const costs = new LaneCosts(this.#c, this.#cfg, loop, this);
    const lanes = facts.registerBytes / 4;
    let privateBytes = 0;
    for (const { length, element } of costs.shapes.privateArrays)
      privateBytes += length.sample * ELEMENT_BYTES[element];
    if (privateBytes * lanes > MAX_STACK_BYTES) return undefined;

    const trips = this.tripsOf(loop);
    const widest = Math.min(header.mark!.hasAccumulators ? ACCUMULATORS : trips, MAX_STACK_BYTES / privateBytes);
    let interleaveFactor = tuning.interleaveFactor ?? costs.interleaveFactor;
    if (!tuning.interleaveFactor && interleaveFactor > MAX_INTERLEAVE_FACTOR && !this.#isLong(loop))
      interleaveFactor /= 2;
    while (
      interleaveFactor > 1 &&
      (lanes * interleaveFactor > widest ||
        (!tuning.interleaveFactor && this.isShorter(loop, lanes * interleaveFactor)))
    )
      interleaveFactor /= 2;
    const cost =
      (trips / lanes / this.#density(costs.shapes) + 1) * costs.perTrip +
      (header.phis.length - 1) * FOLD_COST * Math.log2(lanes);
    return { cost, widenings: [[header, { lanes, interleaveFactor, doubles: costs.doubles }]] };
  }
}
