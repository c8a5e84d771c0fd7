import { accessPattern, isGathered } from '../analysis/access-patterns.ts';
import type { Cfg, Loop } from '../analysis/cfg.ts';
import { type RowWalk, rowWalkOf } from '../analysis/row-walks.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import type { Compilation, Remark } from '../compilation.ts';
import { instrsIn } from '../ir/edit.ts';
import { type Assert, type Block, GIVE_UP, type Load, type Store, type Value } from '../ir/ir.ts';
import type { WidenedLoop } from './region.ts';

/** Tells the user what a loop on lanes pays for: branches that diverge, and elements that are not neighbours. */
export function remarkOnRegion(
  { c, cfg, tables }: Pick<WidenedLoop, 'c' | 'cfg' | 'tables'>,
  shapes: Uniformity,
  isOnBytes = false,
): void {
  const { header, blocks } = shapes.region;
  const { lanes, interleaveFactor } = c.widenings.get(header)!;
  const gang = interleaveFactor > 1 ? `, ${lanes * interleaveFactor} iterations at a time` : '';
  const message = isOnBytes
    ? `This loop runs on ${4 * lanes} lanes of 8 bits`
    : `This loop runs on ${lanes} lanes${gang}`;
  add(c, { kind: 'lanes', loc: header.mark!.loc, message });
  for (const block of isOnBytes ? [] : blocks) {
    if (cfg.isRare(block) || block.end.targets[1]?.isEdge) continue;
    if (shapes.exits?.staying.has(block) === false) continue;
    if (shapes.branchDiverges(block)) remarkOnBranch(c, cfg, shapes, block);
    const walk = rowWalkOf(c, cfg, shapes, cfg.loopOf(block)!);
    for (const instr of block.instrs)
      if (
        (instr.op === 'store' && !(header.mark!.isTiled && instr.array.local)) ||
        (instr.op === 'load' && (!isGathered(instr, cfg, shapes) || !tables?.small.of(instr)))
      )
        remarkOnAccess(c, cfg, shapes, instr, walk);
  }
}

/** The parallel loops that got no lanes, and the bounds checks that are left in any loop. */
export function remarkOnScalarCode(c: Compilation, cfg: Cfg): void {
  const onLanes = (loop: Loop): boolean => c.widenings.has(loop.header);
  for (const loop of cfg.loops) {
    const { mark } = loop.header;
    const sharesLanes = cfg.loopsAround(loop.header).some(onLanes);
    const holdsLanes = cfg.loops.some((inner) => onLanes(inner) && loop.blocks.has(inner.header));
    if (mark?.kind !== 'parallel' || sharesLanes || holdsLanes) continue;
    add(c, {
      kind: 'lanes',
      loc: mark.loc,
      message: 'This loop runs on one lane, because more would not be faster',
      advice: 'Lanes pay when neighbouring iterations use neighbouring elements.',
    });
  }
  const edges = c.fn.blocks.filter(({ isEdge }) => isEdge);
  const isAtEdge = (block: Block): boolean => edges.some((edge) => cfg.dominates(edge, block));
  for (const instr of instrsIn(c.fn.blocks))
    if (instr.op === 'assert' && cfg.loopOf(instr.block) && !isAtEdge(instr.block)) remarkOnCheck(c, instr);
}

function remarkOnBranch(c: Compilation, cfg: Cfg, shapes: Uniformity, block: Block): void {
  const { loc, args, targets } = block.end;
  if (targets.some((target) => cfg.isDoomed(target))) return;
  const cause = causeOf(args[0]!, shapes);
  const loop = cfg.loopOf(block)!;
  const leaves = targets.some((target) => !loop.blocks.has(target));
  if (leaves && (loop.parent?.header.mark?.refills || loop.header.countsTripsIn)) return;
  const message = leaves
    ? `Lanes leave this loop at different times, because the test depends on ${cause}; each waits for the slowest`
    : `This branch diverges, because it depends on ${cause}; both sides run where lanes disagree`;
  add(c, {
    kind: 'divergence',
    loc,
    message,
    advice: 'It costs least when neighbouring iterations take the same path.',
  });
}

function remarkOnAccess(c: Compilation, cfg: Cfg, shapes: Uniformity, access: Load | Store, walk?: RowWalk): void {
  const { op, array, args, block, loc } = access;
  const pattern = accessPattern(access, cfg, shapes);
  if (pattern.kind === 'rows' || walk?.starts.has(access)) {
    add(c, {
      kind: 'lanes',
      loc,
      message: `each lane ${op === 'load' ? 'reads' : 'writes'} a row of '${array.name}', so the rows are transposed in tiles`,
      advice: 'Data that is stored column by column needs no transposing.',
    });
    return;
  }
  if (pattern.kind !== 'scattered') return;
  const index = args[0]!;
  const stride = shapes.shape(index, block);
  const why =
    stride === 'varying'
      ? `its index depends on ${causeOf(index, shapes)}`
      : `neighbouring iterations are ${Math.abs(stride)} elements apart`;
  add(c, {
    kind: op === 'load' ? 'gather' : 'scatter',
    loc,
    message: `'${array.name}' is ${op === 'load' ? 'gathered' : 'scattered'} one element at a time, because ${why}`,
    advice: 'Where you can, lay the data out so that neighbouring iterations use neighbouring elements.',
  });
}

function remarkOnCheck(c: Compilation, { fault: id }: Assert): void {
  if (id === GIVE_UP) return;
  const fault = c.env.faults[id]!;
  if (fault.kind !== 'bounds' || fault.tail || c.races.has(id)) return;
  add(c, {
    kind: 'bounds-check',
    loc: fault.loc,
    message: `The index into '${fault.array}' is checked each time, because its range is not known at launch`,
    advice: 'Clamping or masking the index with a bound that is known at launch removes the check.',
  });
}

/** The nearest thing that the user has a name for, among those that make `value` differ between lanes. */
function causeOf(value: Value, shapes: Uniformity): string {
  const sources = new Set([value]);
  for (const source of sources) {
    if (source.op === 'phi' && source.block === shapes.region.header) continue;
    const name = source.op === 'load' ? source.array.name : source.op === 'phi' && source.name;
    if (name && !source.loc.inLibrary) return `'${name}'`;
    for (const arg of source.args) if (!shapes.isUniform(arg, source.block)) sources.add(arg);
  }
  return "the loop's index";
}

/** Copies of one piece of code, and the parts of one test, get one remark. The math library's code gets none. */
function add({ remarks }: Compilation, remark: Remark): void {
  const { kind, loc } = remark;
  const repeats = (other: Remark): boolean =>
    other.kind === kind && other.loc.fn === loc.fn && other.loc.offset === loc.offset;
  if (!loc.inLibrary && !remarks.some(repeats)) remarks.push(remark);
}
