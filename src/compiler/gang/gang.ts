import type { Loop } from '../analysis/cfg.ts';
import { type RowWalk, rowWalkOf } from '../analysis/row-walks.ts';
import type { Construct } from '../analysis/structure.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import { ACCUMULATORS } from '../blocks.ts';
import { incoming } from '../ir/edit.ts';
import {
  type Assert,
  type Block,
  GIVE_UP,
  type Instr,
  type MathCall,
  type Phi,
  type Pure,
  type Value,
} from '../ir/ir.ts';
import type { Label, Operand } from './code.ts';
import { Faults } from './faults.ts';
import { GangMemory } from './gang-memory.ts';
import { isWide, type Lanes, type Wide, type WideCell } from './lanes.ts';
import { MaskPlan, type ReconvergencePoint } from './mask-plan.ts';
import { countTrip } from './refills.ts';
import type { GangOptions, WidenedLoop } from './region.ts';
import { Squares } from './squares.ts';
import { GangValues } from './values.ts';
import { type Cell, int, type Writer } from './writer.ts';

/** The trips of inner loops after which a gang stops speculating. Scalar code then finds out if they were needed. */
const MAX_SPECULATED_TRIPS = 2 ** 18;

/** The lanes that run a piece of code. */
interface Mask {
  /** Missing where all do. */
  readonly lanes: Wide | undefined;
  /** Known to hold at least one. */
  readonly occupied: boolean;
}

/** The follow of a `block`, or the header of a loop, as edges see it. */
interface Target {
  readonly kind: 'follow' | 'header';
  readonly block: Block;
  readonly reconvergence: ReconvergencePoint;
  readonly phis: ReadonlyMap<Phi, Cell | WideCell>;
  /** The lanes that have arrived, where they need not be those that set out. */
  readonly arrived: WideCell | undefined;
  /** The masks of the edges written so far. */
  readonly edges: Mask[];
}

/** What lies between a piece of code and the end of the gang. `rest` is where the lanes that were left behind run. */
type Enclosure =
  | { readonly kind: 'target'; readonly target: Target; readonly label: Label }
  | { readonly kind: 'rest'; readonly label: Label }
  | { readonly kind: 'parted' };

/** Writes one trip of a loop for a gang of iterations, with masks in the place of divergent branches. */
export function writeGang(region: WidenedLoop, lanes: Lanes, options: GangOptions): void {
  const { cfg, shapes, body } = region;
  const plan = new MaskPlan(cfg, shapes, body, options);
  if (!plan.needsRehearsal) new Gang(region, lanes, options, plan).write();
  else
    for (const run of ['rehearsal', 'performance'] as const)
      new Gang(region, lanes, { ...options, run }, new MaskPlan(cfg, shapes, body, { ...options, run })).write();
}

class Gang {
  readonly #region: WidenedLoop;
  readonly #options: GangOptions;
  readonly #shapes: Uniformity;
  readonly #lanes: Lanes;
  readonly #w: Writer;
  readonly #plan: MaskPlan;
  readonly #values: GangValues;
  readonly #memory: GangMemory;
  readonly #faults: Faults;
  /** What is left of `MAX_SPECULATED_TRIPS`. */
  readonly #patience: Cell | undefined;
  /** Innermost last. */
  readonly #enclosures: Enclosure[] = [];

  constructor(region: WidenedLoop, lanes: Lanes, options: GangOptions, plan: MaskPlan) {
    const { shapes, scalars } = region;
    this.#region = region;
    this.#options = options;
    this.#shapes = shapes;
    this.#lanes = lanes;
    this.#w = lanes.w;
    this.#plan = plan;
    this.#patience = shapes.exits && this.#w.cell('i32', int(MAX_SPECULATED_TRIPS));
    this.#values = new GangValues(lanes, scalars, shapes, options.int16Values);
    this.#memory = new GangMemory(region, lanes, this.#values, options);
    this.#faults = new Faults(lanes);
  }

  write(): void {
    const { counter, accumulators, polls, body } = this.#region;
    const lanes = this.#lanes;
    polls?.poll(this.#shapes.region, lanes.width);
    this.#values.define(counter, this.#options.first);
    for (const phi of accumulators.phis) this.#values.define(phi, lanes.read(accumulators.cellFor(phi, lanes)));
    this.#beforeRest(() => this.#walk(body, { lanes: this.#options.active, occupied: true }));
    this.#faults.failIfRaised();
  }

  #within(enclosure: Enclosure | undefined, write: () => void): void {
    const depth = this.#enclosures.length;
    if (enclosure) this.#enclosures.push(enclosure);
    write();
    this.#enclosures.length = depth;
  }

  #beforeRest(write: () => void): void {
    this.#w.block((label) => this.#within({ kind: 'rest', label }, write));
  }

  #walk(all: readonly Construct[], entering: Mask): void {
    const constructs = this.#plan.reached(all);
    let mask = entering;
    this.#within(undefined, () => {
      for (const [k, construct] of constructs.entries()) {
        if (this.#plan.isDone(construct)) {
          this.#moveOn();
          return;
        }
        if (!mask.occupied && construct.kind === 'code' && this.#region.cfg.isUnlikely(construct.block)) {
          const rest = (): void => this.#walk(constructs.slice(k), { ...mask, occupied: true });
          this.#w.rarely(this.#lanes.any(mask.lanes!), rest);
          this.#moveOn();
          return;
        }
        if (!mask.occupied && construct.kind !== 'edge' && this.#plan.needsLanes(constructs.slice(k))) {
          mask = this.#occupy(mask);
        }
        if (construct.kind === 'code') mask = this.#code(construct.block, mask);
        else if (construct.kind === 'block') mask = this.#block(construct, mask);
        else if (construct.kind === 'loop') this.#loop(construct, mask);
        else if (construct.kind === 'if') this.#branch(construct, mask);
        else if (construct.kind === 'edge') this.#edge(construct, mask);
        else this.#fail(construct.block, mask);
      }
    });
  }

  /** No lane is left here: goes to the nearest place where some may be waiting. */
  #moveOn(): void {
    const stop = this.#enclosures.findLast(
      (enclosure) => enclosure.kind === 'rest' || (enclosure.kind === 'target' && enclosure.target.reconvergence.waits),
    );
    this.#w.goto((stop as { label: Label }).label);
  }

  #occupy({ lanes, occupied }: Mask): Mask {
    if (!occupied) this.#w.if(this.#w.test('not', this.#lanes.any(lanes!)), () => this.#moveOn());
    return { lanes, occupied: true };
  }

  #ifOccupied({ lanes, occupied }: Mask, write: () => void): void {
    if (occupied) write();
    else this.#w.if(this.#lanes.any(lanes!), write);
  }

  #lanesOf(mask: Mask): Wide {
    return mask.lanes ?? this.#lanes.constant('bool', 1);
  }

  /** The lanes of `mask` where `condition` is `truth`. */
  #where({ lanes }: Mask, condition: Wide | Operand, truth: boolean): Wide {
    if (!lanes) return truth ? this.#lanes.splat(condition) : this.#lanes.op('not', condition);
    return truth ? this.#lanes.op('and', lanes, condition) : this.#lanes.without(lanes, condition);
  }

  #anyWhere(mask: Mask, condition: Wide | Operand, truth: boolean): Operand {
    if (!isWide(condition) && mask.occupied) return truth ? condition : this.#w.test('not', condition);
    if (!mask.lanes && !truth) return this.#w.test('not', this.#lanes.all(condition as Wide));
    return this.#lanes.any(this.#where(mask, condition, truth));
  }

  /** Lanes that have waited since there were `sites` places of fault may have been stopped meanwhile. */
  #resume(lanes: Wide, sites: number): Mask {
    return { lanes: this.#faults.sites > sites ? this.#faults.survivors(lanes) : lanes, occupied: false };
  }

  #code(block: Block, entering: Mask, squares?: Squares): Mask {
    let mask = entering;
    this.#memory.startBlock();
    for (const phi of block.phis) this.#values.hold(phi, mask.lanes);
    for (const instr of block.instrs) {
      if (instr.op === 'assert') mask = this.#assert(instr, mask);
      else if (!squares?.run(instr) && !this.#options.refills?.run(instr, this.#values)) this.#instruction(instr, mask);
      if (instr.type !== 'void') this.#values.hold(instr, mask.lanes);
    }
    return mask;
  }

  #instruction(instr: Exclude<Instr, Assert>, mask: Mask): void {
    switch (instr.op) {
      case 'store':
      case 'update':
        if (this.#options.run !== 'rehearsal' || this.#shapes.privateArrays.has(instr.array))
          this.#memory.run(instr, mask.lanes);
        return;
      case 'load':
      case 'fill':
        this.#memory.run(instr, mask.lanes);
        return;
      case 'accumulator': {
        const trip = this.#w.op('sub', this.#options.first, this.#region.origin);
        this.#values.define(instr, this.#w.op('and', trip, int(ACCUMULATORS - 1)));
        return;
      }
      case 'leave':
        return;
      case 'check':
      case 'total':
        throw new Error(`'${instr.op}' cannot run on lanes`);
      default:
        if (this.#shapes.shape(instr) !== 'varying') this.#region.scalars.run(instr);
        else this.#values.define(instr, instr.op === 'math' ? this.#call(instr, mask) : this.#compute(instr));
    }
  }

  #call(call: MathCall, mask: Mask): Wide {
    return this.#region.scalars.calls.onLanes(call, this.#operands(call.args, call.block), this.#lanes, mask.lanes);
  }

  #compute(instr: Pure): Wide {
    const { op, type, args, block } = instr;
    const form = this.#values.int16Values.get(instr);
    if (!form || args.at(-1)!.type === 'bool') return this.#lanes.apply(op, type, this.#operands(args, block));
    const shifts = op === 'shl' || op === 'shr' || op === 'sar';
    const operands = args.map((arg, k) =>
      arg.type === 'bool' || (shifts && k === 1) ? this.#values.of(arg, block) : this.#values.int16(arg, block),
    );
    if (form === 'summed') return this.#lanes.dot(operands[0] as Wide, operands[1] as Wide);
    return this.#lanes.apply(op === 'sar' && form === 'unsigned' ? 'shr' : op, type, operands);
  }

  #operands(args: readonly Value[], user: Block): (Wide | Operand)[] {
    return args.map((arg) => this.#values.of(arg, user));
  }

  #assert(assert: Assert, mask: Mask): Mask {
    const { block, fault, args } = assert;
    const holds = this.#values.of(args[0]!, block);
    const broken = this.#anyWhere(mask, holds, false);
    if (fault === GIVE_UP || this.#plan.retries(assert)) {
      this.#w.rarely(broken, () => this.#w.goto(fault === GIVE_UP ? this.#region.giveUp! : this.#options.retry!));
      return mask;
    }
    const left = this.#lanes.cell('bool', this.#lanesOf(mask));
    this.#w.rarely(broken, () => {
      this.#faults.raise(fault, this.#where(mask, holds, false), this.#operands(args.slice(1), block));
      this.#lanes.assign(left, this.#occupy({ lanes: this.#faults.survivors(mask.lanes), occupied: false }).lanes!);
    });
    return { lanes: this.#lanes.read(left), occupied: mask.occupied };
  }

  #fail(block: Block, mask: Mask): void {
    const { end } = block;
    if (end.op !== 'fail') throw new Error('A loop on lanes cannot return');
    this.#ifOccupied(mask, () => this.#faults.raise(end.fault, this.#lanesOf(mask), this.#operands(end.args, block)));
    this.#moveOn();
  }

  #branch(branch: Construct & { kind: 'if' }, mask: Mask): void {
    const { block, yes, no } = branch;
    if (block === this.#shapes.region.header) {
      this.#walk(yes, mask);
      return;
    }
    const test = block.end.args[0]!;
    const condition = this.#values.of(test, block);
    const { exits, region } = this.#shapes;
    if (exits?.isTest(block)) {
      const staysIf = exits.staying.has(block.end.targets[0]!);
      const isKnown =
        this.#options.run === 'performance' || (test.op === 'phi' && test.isExitFlag && test.block === region.header);
      if (!isKnown) this.#w.rarely(this.#anyWhere(mask, condition, !staysIf), () => this.#w.goto(this.#options.retry!));
      this.#walk(staysIf ? yes : no, mask);
    } else if (this.#plan.retries(block)) {
      const rareIf = this.#region.cfg.isRare(block.end.targets[0]!);
      this.#w.rarely(this.#anyWhere(mask, condition, rareIf), () => this.#w.goto(this.#options.retry!));
      this.#walk(rareIf ? no : yes, mask);
    } else if (isWide(condition)) {
      const { first, last, firstIsYes } = this.#plan.arms(branch);
      const { sites } = this.#faults;
      const lanes = this.#where(mask, condition, firstIsYes);
      this.#beforeRest(() => this.#walk(first, { lanes, occupied: false }));
      this.#within({ kind: 'parted' }, () =>
        this.#walk(last, this.#resume(this.#where(mask, condition, !firstIsYes), sites)),
      );
    } else {
      const rare = block.end.targets.map((target) => this.#region.cfg.isUnlikely(target));
      this.#w.branch(
        condition,
        rare,
        () => this.#walk(yes, mask),
        () => this.#walk(no, mask),
      );
    }
  }

  #target(kind: Target['kind'], block: Block): Target {
    const [lanes, reconvergence] = [this.#lanes, this.#plan.reconvergenceAt(block)];
    // A defined start keeps the registers free until here.
    const cell = (phi: Phi): Cell | WideCell =>
      this.#shapes.shape(phi) === 'varying'
        ? lanes.cell(phi.type, lanes.constant(phi.type, 0))
        : this.#w.cell(phi.type, { kind: phi.type, value: 0 });
    const needsMask = reconvergence.loses || (kind === 'header' && reconvergence.waits);
    const arrived = needsMask ? lanes.cell('bool', lanes.constant('bool', 0)) : undefined;
    return { kind, block, reconvergence, phis: new Map(block.phis.map((phi) => [phi, cell(phi)])), arrived, edges: [] };
  }

  #readPhis({ phis }: Target): void {
    for (const [phi, cell] of phis)
      this.#values.define(phi, 'cells' in cell ? this.#lanes.read(cell) : this.#w.read(cell));
  }

  #block({ follow, body }: Construct & { kind: 'block' }, mask: Mask): Mask {
    const target = this.#target('follow', follow);
    const { sites } = this.#faults;
    this.#w.block((label) => this.#within({ kind: 'target', target, label }, () => this.#walk(body, mask)));
    this.#readPhis(target);
    if (!target.arrived) return mask;
    this.#enclosures.push({ kind: 'parted' });
    const lanes = this.#lanes.read(target.arrived);
    if (target.reconvergence.waits) return this.#resume(lanes, sites);
    return { lanes, occupied: target.edges.every(({ occupied }) => occupied) };
  }

  #loop({ loop, body }: Construct & { kind: 'loop' }, mask: Mask): void {
    const [lanes, w] = [this.#lanes, this.#w];
    const target = this.#target('header', loop.header);
    const { arrived, reconvergence } = target;
    const diverges = this.#shapes.loopDiverges(loop);
    const { sites } = this.#faults;
    this.#values.enter(this.#region.cfg, loop, mask.lanes);
    const walk = rowWalkOf(this.#region.c, this.#region.cfg, this.#shapes, loop);
    this.#memory.openTiles(loop, mask.lanes, !!walk);
    this.#arrive(target, loop.preheader, mask, false);
    if (walk) this.#inSquares(loop, walk, target, mask);
    const trip = (again: Label): void => {
      this.#region.polls?.poll(loop);
      if (loop.header.countsTripsIn) countTrip(w, loop.header.countsTripsIn);
      if (this.#plan.isSpeculated(loop)) this.#losePatience();
      this.#readPhis(target);
      const running = arrived ? { lanes: lanes.read(arrived), occupied: true } : mask;
      this.#options.refills?.mayPause(loop, running.lanes!, this.#values, () => this.#moveOn());
      const run = (label: Label): void =>
        this.#within({ kind: 'target', target, label }, () => this.#walk(body, running));
      if (!reconvergence.waits) {
        run(again);
        return;
      }
      lanes.assign(arrived!, lanes.constant('bool', 0));
      w.block(run);
      lanes.assign(arrived!, this.#occupy(this.#resume(lanes.read(arrived!), sites)).lanes!);
      w.goto(again);
    };
    this.#within(diverges ? { kind: 'parted' } : undefined, () => w.loop(trip));
  }

  /** Runs the trips that fill squares, and leaves the loop's phis ready for the rest. */
  #inSquares(loop: Loop, walk: RowWalk, target: Target, mask: Mask): void {
    const { c, scalars, polls } = this.#region;
    const { counter, init, limit, body, side } = walk;
    const w = this.#w;
    const squares = new Squares(this.#lanes, this.#values, walk, mask.lanes);

    const start = scalars.of(init);
    const end = w.op('max', start, scalars.of(limit));
    const stop = w.lastStop(start, end, side);
    w.if(w.test('ne', start, stop), () =>
      w.advance(target.phis.get(counter) as Cell, stop, side, (first) => {
        polls?.poll(loop, side);
        for (let trip = 0; trip < side; trip++) {
          this.#readPhis(target);
          scalars.defineDisplaced(counter, first, trip);
          squares.startTrip(w.op('sub', first, start), trip);
          for (const block of loop.blocks) this.#code(block, mask, squares);
          this.#arrive(target, body, mask, false);
          if (c.facts.prefetchBytes) squares.prefetch(c.facts.prefetchBytes, side, w.op('sub', end, start));
        }
      }),
    );
  }

  #losePatience(): void {
    const w = this.#w;
    const left = w.op('sub', w.read(this.#patience!), int(1));
    w.assign(this.#patience!, left);
    w.rarely(w.test('eq', left, int(0)), () => w.goto(this.#options.retry!));
  }

  #edge({ from, to }: Construct & { kind: 'edge' }, entering: Mask): void {
    if (to === this.#shapes.region.header) {
      this.#finishTrip(from, entering);
      return;
    }
    let stop: Label | undefined;
    let [parted, leavesLoop] = [false, false];
    for (const enclosure of this.#enclosures.toReversed()) {
      if (enclosure.kind !== 'target') {
        parted = true;
        if (enclosure.kind === 'rest') stop ??= enclosure.label;
        continue;
      }
      const { target, label } = enclosure;
      if (target.block !== to) {
        if (parted && target.reconvergence.waits) stop ??= label;
        leavesLoop ||= target.kind === 'header';
        continue;
      }
      const restarts = target.kind === 'header' && !target.reconvergence.waits;
      const mask = restarts ? this.#occupy(entering) : entering;
      // A loop has one back edge, so only a follow can hold other lanes' values.
      const shared = target.kind === 'follow' && target.reconvergence.waits && (leavesLoop || target.edges.length > 0);
      this.#arrive(target, from, mask, shared);
      this.#w.goto(stop ?? label);
      return;
    }
  }

  /** Gives the target's phis their values. If it is `shared`, other lanes may have done so already. */
  #arrive({ phis, arrived, edges }: Target, from: Block, mask: Mask, shared: boolean): void {
    const lanes = this.#lanes;
    for (const [phi, cell] of phis) {
      const value = incoming(phi, from);
      if ('cells' in cell) lanes.assign(cell, this.#values.wide(value, from), shared ? mask.lanes : undefined);
      else if (shared) this.#ifOccupied(mask, () => this.#w.assign(cell, this.#region.scalars.of(value)));
      else this.#w.assign(cell, this.#region.scalars.of(value));
    }
    const own = this.#lanesOf(mask);
    if (arrived) lanes.assign(arrived, shared ? lanes.op('or', lanes.read(arrived), own) : own);
    edges.push(mask);
  }

  #finishTrip(latch: Block, mask: Mask): void {
    const { accumulators } = this.#region;
    for (const phi of accumulators.phis) {
      const next = this.#values.wide(incoming(phi, latch), latch);
      this.#lanes.assign(accumulators.cellFor(phi, this.#lanes), next, mask.lanes);
    }
    this.#moveOn();
  }
}
