import type { Phi, Reduction } from '../ir/ir.ts';
import { identityOf } from '../ir/ops.ts';
import type { Operand } from './code.ts';
import { foldLanes } from './horizontal.ts';
import type { Lanes, Wide, WideCell } from './lanes.ts';

type Fold = Extract<Reduction, { kind: 'fold' }>;

/** The reductions of a loop on lanes. Each lane keeps partial results of its own, which are combined after the loop. */
export class Accumulators {
  readonly phis: readonly Phi[];
  readonly #lanes: Lanes;
  readonly #initial: ReadonlyMap<Phi, Operand>;
  readonly #cells = new Map<Phi, WideCell>();

  constructor(lanes: Lanes, initial: ReadonlyMap<Phi, Operand>) {
    this.phis = [...initial.keys()];
    this.#lanes = lanes;
    this.#initial = initial;
    for (const [phi, start] of initial) {
      const { type, reduction } = phi;
      const value = countsOnce(reduction!)
        ? lanes.constant(type, identityOf(reduction.combine, type))
        : lanes.splat(start);
      this.#cells.set(phi, lanes.cell(type, value));
    }
  }

  /** The part of an accumulator that a gang uses, which may be narrower than the widest. */
  cellFor(phi: Phi, gang: Lanes): WideCell {
    const { type, cells } = this.#cells.get(phi)!;
    return { type, cells: cells.slice(0, (cells.length * gang.parts) / this.#lanes.parts) };
  }

  results(): Map<Phi, Operand> {
    const lanes = this.#lanes;
    const results = new Map<Phi, Operand>();
    const groups = new Map<number, Phi[]>();
    const read = (phi: Phi): Wide => lanes.read(this.#cells.get(phi)!);
    for (const phi of this.phis) {
      const reduction = phi.reduction!;
      if (reduction.kind !== 'fold') {
        groups.set(reduction.group, [...(groups.get(reduction.group) ?? []), phi]);
        continue;
      }
      const [total] = foldLanes(lanes, [read(phi)], (half, [a], [b]) => [half.op(reduction.combine, a!, b!)]);
      results.set(phi, countsOnce(reduction) ? lanes.w.op(reduction.combine, this.#initial.get(phi)!, total!) : total!);
    }
    for (const group of groups.values()) {
      const winners = foldLanes(lanes, group.map(read), (half, a, b) => {
        const takesB = beats(half, group, b, a);
        return a.map((value, k) => half.select(takesB, b[k]!, value));
      });
      for (const [k, phi] of group.entries()) results.set(phi, winners[k]!);
    }
    return results;
  }
}

/** Whether the value from before the loop would show if every lane started with it. */
function countsOnce(reduction: Reduction): reduction is Fold & { combine: 'add' | 'mul' | 'xor' } {
  return reduction.kind === 'fold' && ['add', 'mul', 'xor'].includes(reduction.combine);
}

/** The lanes where `a` holds what the loop would have kept, had it seen the iterations of both. */
function beats(lanes: Lanes, group: readonly Phi[], a: Wide[], b: Wide[]): Wide {
  const place = (kind: Reduction['kind']): number => group.findIndex(({ reduction }) => reduction!.kind === kind);
  const [stamp, best] = [place('stamp'), place('best')];
  const less = (k: number, reversed: boolean): Wide =>
    reversed ? lanes.op('lt', b[k]!, a[k]!) : lanes.op('lt', a[k]!, b[k]!);
  const rule = group[best]?.reduction;
  // A stamp folds away if no iteration assigns the group, and then all lanes hold the same.
  if (rule?.kind !== 'best') return stamp < 0 ? lanes.constant('bool', 0) : less(stamp, true);
  const better = less(best, !rule.least);
  if (stamp < 0) return better;
  return lanes.op('or', better, lanes.op('and', lanes.op('eq', a[best]!, b[best]!), less(stamp, !rule.strict)));
}
