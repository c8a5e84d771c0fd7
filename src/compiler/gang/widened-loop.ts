import { asCounted, type CountedLoop, initialValue } from '../analysis/cfg.ts';
import { findShorts } from '../analysis/shorts.ts';
import type { Construct } from '../analysis/structure.ts';
import { Uniformity } from '../analysis/uniformity.ts';
import { STRANDS } from '../blocks.ts';
import { analyseRanges, type Widening } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';
import { type ArrayRef, ELEMENT_BYTES, type Load, type Store, type Value } from '../ir/ir.ts';
import { Accesses } from './accesses.ts';
import { Accumulators } from './accumulators.ts';
import type { Operand } from './code.ts';
import { writeGang } from './gang.ts';
import { Lanes, type WideCell } from './lanes.ts';
import type { Region } from './region.ts';
import { remarkOnRegion } from './remarks.ts';
import { type Cell, int, type Writer } from './writer.ts';

/** A body with more instructions than this gains too little from an unmasked copy to pay for compiling it. */
const MAX_DUPLICATED_SIZE = 600;
/** Aligning costs a masked gang. It pays in a loop of at least this many trips and at most this many instructions. */
const MIN_ALIGNED_TRIPS = 2048;
const MAX_ALIGNED_SIZE = 48;

export type Surroundings = Pick<Region, 'c' | 'cfg' | 'scalars' | 'polls'> & { readonly w: Writer };

/**
 * Runs a counted loop on lanes, and leaves its header's phis with their last values. The body is written twice.
 * Full gangs take the bulk, unmasked. A careful gang, one register wide and masked, takes the iterations before the
 * first aligned one, those after the last full gang, and those of a full gang that was abandoned.
 */
export function writeWidenedLoop(
  around: Surroundings,
  { loop, body }: Construct & { kind: 'loop' },
  { parts, doubles }: Widening,
): void {
  const { c, cfg, scalars, w } = around;
  const counted = asCounted(loop)!;
  const { counter } = counted;
  const shapes = new Uniformity(cfg, loop);
  remarkOnRegion(c, cfg, shapes);
  const [full, careful] = [parts, 1].map((each) => new Lanes(w, each, doubles ? 'm64' : 'm32')) as [Lanes, Lanes];
  const reductions = loop.header.phis.filter((phi) => phi !== counter);
  const accumulators = new Accumulators(
    full,
    new Map(reductions.map((phi) => [phi, scalars.of(initialValue(phi, loop))])),
  );

  const init = scalars.of(counted.init);
  const end = w.op('max', init, scalars.of(counted.limit));
  const count = w.op('sub', end, init);
  const idle = idleLanesToAlign(around, shapes, counted, count);
  const next = w.cell('i32', idle ? w.op('sub', init, idle) : init);
  const origin = idle ? w.op('add', init, w.op('and', w.op('neg', idle), int(w.lanes - 1))) : init;
  const region: Region = { ...around, shapes, body, counter, accumulators, origin };

  w.loop((atFullGang) => {
    if (parts > 1 || instrsIn(loop.blocks).length <= MAX_DUPLICATED_SIZE) {
      const first = w.read(next);
      const fits = w.test('ltu', int(full.width - 1), w.op('sub', end, first));
      w.if(idle ? w.test('and', fits, w.test('le', init, first)) : fits, () => fullGangs(region, full, next, end));
    }
    w.if(w.test('ne', w.read(next), end), () =>
      w.loop((again) => {
        const first = w.read(next);
        const active = careful.op('ltu', careful.spread(w.op('sub', first, init), 1), count);
        writeGang(region, careful, { first, active });
        w.assign(next, w.op('add', first, int(careful.width)));
        w.if(w.test('ltu', int(careful.width), w.op('sub', end, first)), () => {
          const within = w.op('and', w.op('sub', w.read(next), origin), int(full.width - 1));
          w.if(w.test('ne', within, int(0)), () => w.goto(again));
          w.goto(atFullGang);
        });
      }),
    );
  });
  scalars.define(counter, end);
  for (const [phi, result] of accumulators.results()) scalars.define(phi, result);
}

/** At least one gang fits. Leaves `next` at the first iteration that has not been completed. */
function fullGangs(region: Region, lanes: Lanes, next: Cell, end: Operand): void {
  const { w, width, parts } = lanes;
  const { c, cfg, shapes } = region;
  const shorts = c.facts.shorts && parts > 1 ? findShorts(cfg, shapes, () => analyseRanges(c).ranges) : undefined;
  const stop = w.op('sub', end, w.op('and', w.op('sub', end, w.read(next)), int(width - 1)));
  withResidentStrands(region, lanes, (residents) =>
    w.block((retry) =>
      w.loop((again) => {
        const first = w.read(next);
        writeGang(region, lanes, { first, retry, residents, shorts });
        const following = w.op('add', first, int(width));
        w.assign(next, following);
        w.if(w.test('ne', following, stop), () => w.goto(again));
      }),
    ),
  );
}

/** A gang with a lane for each strand keeps them in registers. */
function withResidentStrands(
  { c, shapes }: Region,
  lanes: Lanes,
  write: (residents: ReadonlyMap<ArrayRef, WideCell>) => void,
): void {
  const accesses = new Accesses(lanes, c.facts, c.env.assumptions);
  const runOf = (array: ArrayRef) => ({ memory: lanes.w.memoryOf(array), base: int(0), offset: 0, stride: 1 });
  const residents = new Map<ArrayRef, WideCell>();
  for (const instr of lanes.width === STRANDS ? instrsIn(shapes.region.blocks) : []) {
    if (instr.op !== 'store' || instr.args[0]!.op !== 'strand') continue;
    residents.set(instr.array, lanes.cell('f64', accesses.loadFields(runOf(instr.array), [0], undefined, true)[0]));
  }
  write(residents);
  for (const [array, cell] of residents)
    accesses.storeFields(runOf(array), new Map([[0, lanes.read(cell)]]), undefined);
}

/**
 * How many lanes the first gang leaves idle, so that the later ones start where a register of the main array does.
 * That rotates the strands of a sum, which their fold by halves cannot tell.
 */
function idleLanesToAlign(
  { c, cfg, scalars, w }: Surroundings,
  shapes: Uniformity,
  { counter, init }: CountedLoop,
  count: Operand,
): Operand | undefined {
  const { region } = shapes;
  const instrs = instrsIn(region.blocks);
  const trips = region.header.trips?.greatest ?? Infinity;
  if (region.children.length > 0 || instrs.length > MAX_ALIGNED_SIZE || trips < MIN_ALIGNED_TRIPS) return undefined;
  const followsCounter = (index: Value): boolean =>
    index === counter ||
    (index.op === 'add' &&
      index.args.some((arg, k) => followsCounter(arg) && !region.blocks.has(index.args[1 - k]!.block)));
  const streams = instrs.filter(
    (instr): instr is Load | Store => (instr.op === 'load' || instr.op === 'store') && !instr.array.local,
  );
  if (streams.some(({ array }) => ELEMENT_BYTES[array.element] < c.facts.maskedBytes)) return undefined;
  const candidates = streams.filter(({ args, block }) => followsCounter(args[0]!) && cfg.runsEveryTrip(block, region));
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
