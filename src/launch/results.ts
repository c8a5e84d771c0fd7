/** Puts a loop's results together from those of its blocks, in the order of their iterations. */
import type { Combine, Reduction } from '../compiler/ir/ir.ts';

/** Folds `rows` of partial results, from `first` on, into `totals`. */
export type Folder = (totals: Float64Array, partials: Float64Array, first: number, rows: number) => void;

type Fold = Extract<Reduction, { kind: 'fold' }>;
type Best = Extract<Reduction, { kind: 'best' }>;

// biome-ignore format: one operation a line
const COMBINE: Record<Combine, (a: number, b: number) => number> = {
  add: (a, b) => a + b,
  mul: (a, b) => a * b,
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  min: Math.min,
  max: Math.max,
};

export function folderFor(reductions: readonly (Reduction | undefined)[]): Folder {
  const width = reductions.length;
  const columnsOf = (group: number | undefined, kind: Reduction['kind']): number[] =>
    reductions.flatMap((other, column) => (other?.kind === kind && other.group === group ? [column] : []));

  const folders = reductions.flatMap((reduction, column): Folder[] => {
    if (reduction?.kind === 'fold')
      return [foldColumn(reduction, column, columnsOf(reduction.group, 'stamp')[0], width)];
    if (reduction?.kind !== 'stamp') return [];
    const bests = columnsOf(reduction.group, 'best');
    const members = [column, ...bests, ...columnsOf(reduction.group, 'payload')];
    return [chooseRow(column, bests[0], reductions[bests[0] ?? -1] as Best | undefined, members, width)];
  });
  return (totals, partials, first, rows) => {
    for (let k = 0; k < folders.length; k++) folders[k]!(totals, partials, first, rows);
  };
}

/** With a `stamp`, blocks that did not assign the variable leave it alone. */
function foldColumn({ combine, wrap }: Fold, column: number, stamp: number | undefined, width: number): Folder {
  if (combine === 'add' && !wrap) {
    return (totals, partials, first, rows) => {
      let total = totals[column]!;
      for (let at = first * width + column; at < rows * width; at += width) total += partials[at]!;
      totals[column] = total;
    };
  }
  const operation = wrap && combine === 'mul' ? Math.imul : COMBINE[combine];
  return (totals, partials, first, rows) => {
    let total = totals[column]!;
    for (let row = first; row < rows; row++) {
      if (stamp !== undefined && partials[row * width + stamp]! < 0) continue;
      const part = partials[row * width + column]!;
      total = wrap ? operation(total | 0, part | 0) : operation(total, part);
      if (wrap) total = wrap === 'signed' ? total | 0 : total >>> 0;
    }
    totals[column] = total;
  };
}

/** A group's variables all come from one block: the best one, or else the last that assigned them. */
function chooseRow(
  stamp: number,
  bestColumn: number | undefined,
  best: Best | undefined,
  members: readonly number[],
  width: number,
): Folder {
  return (totals, partials, first, rows) => {
    for (let base = first * width; base < rows * width; base += width) {
      if (partials[base + stamp]! < 0) continue;
      if (best && !beats(best, partials[base + bestColumn!]!, totals[bestColumn!]!)) continue;
      for (let k = 0; k < members.length; k++) totals[members[k]!] = partials[base + members[k]!]!;
    }
  };
}

function beats({ least, strict }: Best, challenger: number, holder: number): boolean {
  return (least ? challenger < holder : challenger > holder) || (!strict && challenger === holder);
}
