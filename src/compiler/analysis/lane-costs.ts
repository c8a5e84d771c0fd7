import type { Compilation } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';
import { type Block, type Instr, isMemory, type Load, type Store, type Value } from '../ir/ir.ts';
import type { TargetFacts } from '../target-facts.ts';
import { accessPattern, fieldsUsed, isGathered, isStreamed, splitIndex } from './access-patterns.ts';
import { type Cfg, isInvariant, type Loop } from './cfg.ts';
import { costOf } from './costs.ts';
import { peakPressure } from './pressure.ts';
import { rowWalkOf, sideOf } from './row-walks.ts';
import { SmallTables } from './tables.ts';
import { Uniformity } from './uniformity.ts';

/** Lanes idle while the slowest finishes a divergent loop. */
export const DIVERGENT_LOOP_WASTE = 1.5;
/** What is left of a divergent branch's cost, once scalar code is charged for mispredicting it. */
const DIVERGENT_BRANCH_COST = 1;
/** An array reduction takes each lane out of its register, unless their cells are neighbours. */
export const UPDATE_COST = 6;
const TEST_FOR_NEIGHBOURS_COST = 8;
/** For each register of a table. */
const LOOKUP_COST = 3;
/** Scalar code would go through one row after another, which the cache and the prefetcher serve far better. */
const ROW_WALK_PENALTY = 2;
export const MAX_INTERLEAVE_FACTOR = 4;
/** For one long chain of instructions on few values, as in a hash. It has at most so many for each step in depth. */
const CHAIN_INTERLEAVE_FACTOR = 8;
const MIN_CHAIN_DEPTH = 24;
const CHAIN_SLACK = 1.5;
const CONSTANT_REGISTERS = 6;
/** The rows that the prefetcher follows at once. */
const MAX_STREAMS = 16;
/** A gang that is held to one register waits for most of its own results. */
const EXPOSED_LATENCY = 1.3;
/** Spilling this many values costs less than the latency that a wider gang hides. */
const TOLERATED_SPILLS = 20;
/** There are eight mask registers, and a few may spill. */
const MAX_MASKS = 12;
/** The most vector instructions that one gang's code may have, so that it compiles quickly. */
const MAX_GANG_SIZE = 1200;

/** How often each trip of a loop runs something in it. */
export interface Frequencies {
  ofBlock(block: Block, loop: Loop): number;
  tripsOf(loop: Loop): number;
}

/** What one trip of a loop would cost on one register of lanes, and how many registers of them would fit. */
export class LaneCosts {
  readonly shapes: Uniformity;
  /** Most of its work is on doubles. */
  readonly doubles: boolean;
  readonly #cfg: Cfg;
  readonly #facts: TargetFacts;
  readonly #tables: SmallTables;
  readonly #weights = new Map<Block, number>();

  /** The accesses to rows that are transposed in registers. */
  readonly #inSquares: ReadonlySet<Instr>;

  constructor(c: Compilation, cfg: Cfg, loop: Loop, frequencies: Frequencies) {
    this.#cfg = cfg;
    this.#facts = c.facts;
    this.#tables = new SmallTables(c);
    this.shapes = new Uniformity(cfg, loop);
    const walks = cfg.loops.flatMap((inner) => (this.#isInner(inner) && rowWalkOf(c, cfg, this.shapes, inner)) || []);
    this.#inSquares = new Set(walks.flatMap(({ starts }) => [...starts.keys()]));
    this.#weigh(loop, 1, frequencies);
    const varying = this.#total((instr) => +this.#varies(instr));
    this.doubles = this.#total((instr) => +(this.#varies(instr) && usesDoubles(instr))) > varying / 3;
  }

  get perTrip(): number {
    let branches = 0;
    for (const [block, weight] of this.#weights)
      if (this.shapes.branchDiverges(block) || this.shapes.exits?.isTest(block)) branches += weight;
    const cost = this.#total((instr) => this.#cost(instr)) + branches * DIVERGENT_BRANCH_COST;
    return this.#streamsRows(this.#weights.keys()) ? cost * EXPOSED_LATENCY : cost;
  }

  /** More registers for each value hide the latency of dependent instructions, until they no longer fit. */
  get interleaveFactor(): number {
    const size = instrsIn(this.#weights.keys()).reduce(
      (sum, instr) => sum + (!this.#varies(instr) ? 0 : usesDoubles(instr) ? 2 : 1),
      0,
    );
    if (2 * size > MAX_GANG_SIZE) return 1;
    const { registers, maskRegisters } = this.#facts;
    const [hottest] = [...this.#weights].reduce((a, b) => (b[1] > a[1] ? b : a), [this.shapes.region.header, 0]);
    const loop = this.#cfg.loopOf(hottest)!;
    const usual = [...loop.blocks].filter((block) => this.#weights.has(block));
    const pressure = (size: (value: Value) => number): number =>
      peakPressure(loop, usual, (value) => (this.shapes.shape(value, loop.header) === 'varying' ? size(value) : 0));
    const numbers = pressure(({ type }) => (type === 'bool' ? 0 : type === 'f64' ? 2 : 1));
    const diverges = usual.some(
      (block) => this.shapes.branchDiverges(block) && !block.end.targets.some((target) => this.#cfg.isRare(target)),
    );
    const masks = (pressure(({ type }) => +(type === 'bool')) + +diverges) * (this.doubles ? 2 : 1);
    // Only masks that are carried round an inner loop are costly to spill.
    const repeats = this.#isInner(loop) && diverges;
    const fits = (interleaveFactor: number): boolean =>
      interleaveFactor * size <= MAX_GANG_SIZE &&
      interleaveFactor * (maskRegisters ? numbers : numbers + masks) <= registers + TOLERATED_SPILLS &&
      (!maskRegisters || !repeats || interleaveFactor * masks <= MAX_MASKS);
    // Two interleaved groups of doubles already are four chains, and more lanes would only wait longer for the slowest.
    const waits = this.#isInner(loop) && this.shapes.loopDiverges(loop);
    const hasRoom =
      CHAIN_INTERLEAVE_FACTOR * numbers <= registers - CONSTANT_REGISTERS &&
      CHAIN_INTERLEAVE_FACTOR * size <= MAX_GANG_SIZE;
    if (hasRoom && this.#isChain(loop)) return CHAIN_INTERLEAVE_FACTOR;
    let interleaveFactor = this.#streamsRows(usual)
      ? 1
      : this.doubles && waits
        ? MAX_INTERLEAVE_FACTOR / 2
        : MAX_INTERLEAVE_FACTOR;
    if (instrsIn(usual).some((instr) => this.#inSquares.has(instr)))
      interleaveFactor = Math.min(interleaveFactor, (4 * MAX_STREAMS) / this.#facts.registerBytes);
    while (interleaveFactor > 1 && !fits(interleaveFactor)) interleaveFactor /= 2;
    return interleaveFactor;
  }

  /** Whether nearly each instruction waits for the one before, for longer than the processor looks ahead. */
  #isChain(loop: Loop): boolean {
    const work = instrsIn(loop.blocks).filter((instr) => this.#varies(instr) && instr !== loop.header.end.args[0]);
    const depths = new Map<Instr | Value, number>();
    for (const instr of work) depths.set(instr, 1 + Math.max(0, ...instr.args.map((arg) => depths.get(arg) ?? 0)));
    const depth = Math.max(0, ...depths.values());
    const isInOneLoop = this.#isInner(loop)
      ? loop.parent === this.shapes.region && !this.shapes.loopDiverges(loop)
      : depth >= MIN_CHAIN_DEPTH;
    const isPlain = (instr: Instr): boolean =>
      isMemory(instr)
        ? !this.#isInner(loop) && this.shapes.shape(instr.args[0]!, instr.block) === 1
        : instr.type !== 'bool';
    return isInOneLoop && loop.blocks.size === 2 && work.length <= CHAIN_SLACK * depth && work.every(isPlain);
  }

  #isInner(loop: Loop): boolean {
    return loop !== this.shapes.region && this.shapes.region.blocks.has(loop.header);
  }

  /** Each lane of a tile is a stream, and the prefetcher follows only so many. */
  #streamsRows(blocks: Iterable<Block>): boolean {
    return instrsIn(blocks).some((instr) => {
      const pattern =
        instr.op === 'load' && !this.#inSquares.has(instr) ? accessPattern(instr, this.#cfg, this.shapes) : undefined;
      return pattern?.kind === 'rows' && isStreamed(pattern);
    });
  }

  #weigh(loop: Loop, weight: number, frequencies: Frequencies): void {
    const cfg = this.#cfg;
    for (const block of loop.blocks) {
      if (cfg.loopOf(block) !== loop || cfg.isRare(block) || this.shapes.exits?.staying.has(block) === false) continue;
      this.#weights.set(block, weight * frequencies.ofBlock(block, loop));
    }
    for (const child of loop.children.filter(({ header }) => !cfg.isRare(header))) {
      const trips = frequencies.tripsOf(child) * (this.shapes.loopDiverges(child) ? DIVERGENT_LOOP_WASTE : 1);
      this.#weigh(child, weight * frequencies.ofBlock(child.header, loop) * trips, frequencies);
    }
  }

  #total(cost: (instr: Instr) => number): number {
    let total = 0;
    for (const [{ instrs }, weight] of this.#weights) for (const instr of instrs) total += weight * cost(instr);
    return total;
  }

  #varies(instr: Instr): boolean {
    const values = instr.type === 'void' || instr.op === 'load' ? instr.args : [];
    const varies = (value: Value): boolean => this.shapes.shape(value, instr.block) === 'varying';
    return (instr.type !== 'void' && varies(instr)) || values.some(varies);
  }

  #cost(instr: Instr): number {
    const lanes = this.#facts.registerBytes / 4;
    if (instr.op === 'update' && this.shapes.shape(instr.args[0]!, instr.block) !== 1) return UPDATE_COST * lanes;
    if (instr.op === 'fill') return 4 * costOf(instr);
    const registers = this.#varies(instr) && usesDoubles(instr) ? 2 : 1;
    if (instr.op === 'update') return 3 * registers;
    return instr.op === 'load' || instr.op === 'store' ? this.#accessCost(instr, registers) : costOf(instr) * registers;
  }

  #runsOnAllLanes(block: Block): boolean {
    const { shapes } = this;
    if (shapes.exits && ![...shapes.exits.staying].some((each) => shapes.branchDiverges(each))) return true;
    return this.#cfg.runsEveryTripThrough(block, shapes.region, (inner) => !shapes.loopDiverges(inner));
  }

  #accessCost(access: Load | Store, registers: number): number {
    const { registerBytes, gatherCost, maskRegisters, permutes } = this.#facts;
    const lanes = registerBytes / 4;
    if (this.#inSquares.has(access)) return registers * (1 + Math.log2(sideOf(access, registerBytes)));
    const table = access.op === 'load' && isGathered(access, this.#cfg, this.shapes) && this.#tables.of(access);
    if (table) return registers * LOOKUP_COST * table.chunks;
    const pattern = accessPattern(access, this.#cfg, this.shapes);
    const plain = maskRegisters || this.#runsOnAllLanes(access.block) ? 1 : 3;
    switch (pattern.kind) {
      case 'uniform':
        return registers;
      case 'records': {
        const size = Math.abs(pattern.stride);
        return registers * (plain * Math.max(size / fieldsUsed(access), 1) + Math.log2(size));
      }
      case 'rows':
        return registers * (isStreamed(pattern) ? 4 + Math.log2(lanes) : 3);
      case 'mostly-neighbours':
        return Math.min(TEST_FOR_NEIGHBOURS_COST + registers, gatherCost * lanes);
      case 'nearby':
        return permutes && registers === 1 ? TEST_FOR_NEIGHBOURS_COST + 2 * LOOKUP_COST : gatherCost * lanes;
      case 'scattered':
        return gatherCost * lanes * (this.#walksRows(access) ? ROW_WALK_PENALTY : 1);
    }
  }

  /** Whether an inner loop takes each lane along a row of its own, which is not loaded in tiles. */
  #walksRows({ array, args, block }: Load | Store): boolean {
    const along = this.#cfg.loopOf(block)!;
    const [index] = splitIndex(args[0]!);
    if (array.local || !this.#isInner(along) || index.op !== 'add' || isInvariant(index, along)) return false;
    const isStart = (term: Value): boolean => isInvariant(term, along) && term.op !== 'load';
    return index.args.every((term) => this.shapes.isUniform(term, block) || isStart(term));
  }
}

function usesDoubles(instr: Instr): boolean {
  return instr.type === 'f64' || instr.args.some(({ type }) => type === 'f64');
}
