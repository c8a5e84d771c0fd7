import { asByteLoop } from '../analysis/byte-loops.ts';
import { asCounted, type Cfg, type CountedLoop, initialValue, type Loop } from '../analysis/cfg.ts';
import { findInt16Values } from '../analysis/int16-narrowing.ts';
import type { Construct } from '../analysis/structure.ts';
import { Uniformity } from '../analysis/uniformity.ts';
import { ACCUMULATORS } from '../blocks.ts';
import { analyseRanges, type Widening } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';
import { type ArrayRef, type Block, ELEMENT_BYTES, type Instr, type Load, type Store, type Value } from '../ir/ir.ts';
import { type Interior, interiorOf } from '../passes/peel-edges.ts';
import { Accesses } from './accesses.ts';
import { Accumulators } from './accumulators.ts';
import { runOnBytes } from './bytes.ts';
import type { Label, Operand } from './code.ts';
import { writeGang } from './gang.ts';
import { Lanes, type WideCell } from './lanes.ts';
import { Refills } from './refills.ts';
import type { WidenedLoop } from './region.ts';
import { remarkOnRegion } from './remarks.ts';
import { type Cell, int, type Writer } from './writer.ts';

/** A body with more instructions than this gains too little from an unmasked copy to pay for compiling it. */
const MAX_DUPLICATED_SIZE = 600;
/** Aligning costs a masked gang. It pays in a loop of at least this many trips and at most this many instructions. */
const MIN_ALIGNED_TRIPS = 2048;
const MAX_ALIGNED_SIZE = 48;

export type Surroundings = Pick<WidenedLoop, 'c' | 'cfg' | 'scalars' | 'polls' | 'tables' | 'giveUp'> & {
  readonly w: Writer;
};

/**
 * Runs a counted loop on lanes, and leaves its header's phis with their last values. The body is written twice.
 * Full gangs take the bulk, unmasked. The masked remainder, one register wide, takes the iterations before the
 * first aligned one, those after the last full gang, those of a full gang that was abandoned, and the peeled edges.
 * Where the whole loop fits lanes of 8 bits, those take the place of the full gangs.
 */
export function writeWidenedLoop(
  around: Surroundings,
  { loop, body }: Construct & { kind: 'loop' },
  { interleaveFactor, doubles }: Widening,
): void {
  const { c, cfg, scalars, w } = around;
  const counted = asCounted(loop)!;
  const { counter } = counted;
  const shapes = new Uniformity(cfg, loop);
  const bytes = asByteLoop(cfg, shapes, around.tables!.small, c.facts, () => analyseRanges(c).ranges);
  remarkOnRegion(around, shapes, !!bytes);
  const [full, remainder] = [bytes ? 1 : interleaveFactor, 1].map(
    (each) => new Lanes(w, each, doubles ? 'm64' : 'm32'),
  ) as [Lanes, Lanes];
  const reductions = loop.header.phis.filter((phi) => phi !== counter);
  const accumulators = new Accumulators(
    full,
    new Map(reductions.map((phi) => [phi, scalars.of(initialValue(phi, loop))])),
  );

  const init = scalars.of(counted.init);
  const end = w.op('max', init, scalars.of(counted.limit));
  if (loop.header.mark!.refills) {
    const region = { ...around, shapes, body, counter, accumulators, origin: init };
    const refills = new Refills(region, full);
    refills.write((active) => writeGang(region, full, { first: init, active, refills }));
    scalars.define(counter, end);
    return;
  }
  const count = w.op('sub', end, init);
  const interior = interiorOf(loop, counted);
  const idle = bytes ? undefined : idleLanesToAlign(around, shapes, counted, count, interior);
  const next = w.cell('i32', idle ? w.op('sub', init, idle) : init);
  const origin = idle ? w.op('add', init, w.op('and', w.op('neg', idle), int(w.lanes - 1))) : init;
  const regionFor = (arm: 'yes' | 'no'): WidenedLoop => ({
    ...around,
    shapes,
    body: interior ? taking(arm, interior.fork, body) : body,
    counter,
    accumulators,
    origin,
  });
  const [low, high] = interior
    ? [w.op('max', init, scalars.of(interior.low)), w.op('min', end, scalars.of(interior.high))]
    : [init, end];
  // Only partial accumulators tie a full gang to a multiple of its width, so an edge can be one register wide.
  const period = interior && !loop.header.mark!.hasAccumulators ? remainder.width : full.width;

  const onWords = (atFullGang: Label): void => {
    if (!bytes && (interleaveFactor > 1 || interior || instrsIn(loop.blocks).length <= MAX_DUPLICATED_SIZE)) {
      const first = w.read(next);
      const tests = [w.test('ltu', int(full.width - 1), w.op('sub', high, first))];
      if (idle || interior) tests.push(w.test('le', low, first));
      if (interior) tests.push(w.test('lt', first, high));
      w.ifAll(tests, () => fullGangs(regionFor('yes'), full, next, high));
    }
    w.if(w.test('ne', w.read(next), end), () =>
      w.loop((again) => {
        const first = w.read(next);
        const active = remainder.op('ltu', remainder.spread(w.op('sub', first, init), 1), count);
        writeGang(regionFor('no'), remainder, { first, active });
        w.assign(next, w.op('add', first, int(remainder.width)));
        w.if(w.test('ltu', int(remainder.width), w.op('sub', end, first)), () => {
          const within = w.op('and', w.op('sub', w.read(next), origin), int(period - 1));
          w.if(w.test('ne', within, int(0)), () => w.goto(again));
          w.goto(atFullGang);
        });
      }),
    );
  };
  w.block((done) => {
    if (bytes) runOnBytes(w, regionFor('yes'), bytes, next, [init, end], done);
    w.loop(onWords);
  });
  scalars.define(counter, end);
  for (const [phi, result] of accumulators.results()) scalars.define(phi, result);
}

/** The constructs, with one arm in the place of the branch that ends `fork`. */
function taking(arm: 'yes' | 'no', fork: Block, constructs: readonly Construct[]): Construct[] {
  return constructs.flatMap((construct): Construct[] => {
    if (construct.kind === 'block') return [{ ...construct, body: taking(arm, fork, construct.body) }];
    if (construct.kind !== 'if') return [construct];
    return construct.block === fork ? construct[arm] : [{ ...construct, yes: taking(arm, fork, construct.yes) }];
  });
}

/** Runs the first trips of a loop without reductions, as one full gang. */
export function writeOneGang(around: Surroundings, { loop, body }: Construct & { kind: 'loop' }, lanes: Lanes): void {
  const shapes = new Uniformity(around.cfg, loop);
  const { counter } = asCounted(loop)!;
  const accumulators = new Accumulators(lanes, new Map());
  writeGang({ ...around, shapes, body, counter, accumulators, origin: int(0) }, lanes, { first: int(0) });
}

/** At least one gang fits. Leaves `next` at the first iteration that has not been completed. */
export function fullGangs(region: WidenedLoop, lanes: Lanes, next: Cell, end: Operand): void {
  const { w, width, interleaveFactor } = lanes;
  const { c, cfg, shapes } = region;
  const int16Values =
    c.facts.int16Lanes && interleaveFactor > 1
      ? findInt16Values(cfg, shapes, () => analyseRanges(c).ranges)
      : undefined;
  const stop = w.lastStop(w.read(next), end, width);
  withResidentAccumulators(region, lanes, (residents) =>
    w.block((retry) =>
      w.advance(next, stop, width, (first) => writeGang(region, lanes, { first, retry, residents, int16Values })),
    ),
  );
}

/** A gang with a lane for each partial accumulator keeps them in registers. */
function withResidentAccumulators(
  { c, shapes }: WidenedLoop,
  lanes: Lanes,
  write: (residents: ReadonlyMap<ArrayRef, WideCell>) => void,
): void {
  const accesses = new Accesses(lanes, c.facts, c.env.assumptions);
  const runOf = (array: ArrayRef) => ({ memory: lanes.w.memoryOf(array), base: int(0), offset: 0, stride: 1 });
  const residents = new Map<ArrayRef, WideCell>();
  for (const instr of lanes.width === ACCUMULATORS ? instrsIn(shapes.region.blocks) : []) {
    if (instr.op !== 'store' || instr.args[0]!.op !== 'accumulator') continue;
    residents.set(instr.array, lanes.cell('f64', accesses.loadFields(runOf(instr.array), [0], undefined, true)[0]));
  }
  write(residents);
  for (const [array, cell] of residents)
    accesses.storeFields(runOf(array), new Map([[0, lanes.read(cell)]]), undefined);
}

function instrsOfFullGang(cfg: Cfg, { blocks }: Loop, interior: Interior | undefined): Instr[] {
  return instrsIn([...blocks].filter((block) => !interior || !cfg.dominates(interior.fork.end.targets[1]!, block)));
}

/**
 * How many lanes the first gang leaves idle, so that the later ones start where a register of the main array does.
 * That rotates the partial accumulators of a sum, which their fold by halves cannot tell.
 */
function idleLanesToAlign(
  { c, cfg, scalars, w }: Surroundings,
  shapes: Uniformity,
  { counter, init }: CountedLoop,
  count: Operand,
  interior: Interior | undefined,
): Operand | undefined {
  const { region } = shapes;
  const instrs = instrsOfFullGang(cfg, region, interior);
  const trips = region.header.trips?.greatest ?? Infinity;
  if (region.children.length > 0 || instrs.length > MAX_ALIGNED_SIZE || trips < MIN_ALIGNED_TRIPS) return undefined;
  // The blocks of one sum would rotate its accumulators by different amounts.
  if (region.header.blockSize && region.header.mark!.hasAccumulators) return undefined;
  // Each run of an inner loop would pay for the test.
  const { assumptions } = c.env;
  const bound = region.parent && region.header.trips;
  if (
    bound &&
    bound.sample < MIN_ALIGNED_TRIPS &&
    assumptions.atMost(bound, assumptions.exprs.constant(MIN_ALIGNED_TRIPS))
  )
    return undefined;
  const followsCounter = (index: Value): boolean =>
    index === counter ||
    (index.op === 'add' &&
      index.args.some((arg, k) => followsCounter(arg) && !region.blocks.has(index.args[1 - k]!.block)));
  const streams = instrs.filter(
    (instr): instr is Load | Store => (instr.op === 'load' || instr.op === 'store') && !instr.array.local,
  );
  if (streams.some(({ array }) => ELEMENT_BYTES[array.element] < c.facts.maskedBytes)) return undefined;
  const end = interior ? region.latch.preds.find((pred) => !cfg.isRare(pred)) : region.latch;
  // All of the interior may be a `throw`.
  if (!end) return undefined;
  const candidates = streams.filter(({ args, block }) => followsCounter(args[0]!) && cfg.dominates(block, end));
  const main = candidates.find(({ op }) => op === 'store') ?? candidates[0];
  if (!main) return undefined;

  const atStart = (index: Value): Operand =>
    index === counter || !region.blocks.has(index.block)
      ? scalars.of(index === counter ? init : index)
      : w.op('add', ...index.args.map(atStart));
  const ahead = w.evaluate('i32', {
    op: 'misalignment',
    memory: w.memoryOf(main.array),
    args: [atStart(main.args[0]!)],
  });
  const pays = w.test('and', w.test('le', int(MIN_ALIGNED_TRIPS), count), w.test('le', int(0), scalars.of(init)));
  return w.select(pays, w.op('and', w.op('neg', ahead), int(w.lanes - 1)), int(0));
}
