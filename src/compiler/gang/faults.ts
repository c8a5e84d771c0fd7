import type { FaultId } from '../ir/ir.ts';
import type { Operand } from './code.ts';
import { firstLane, spill } from './lane-by-lane.ts';
import type { Lanes, Wide, WideCell } from './lanes.ts';
import { type Cell, literal } from './writer.ts';

/**
 * Finds the fault that plain JavaScript would meet first. A lane that faults stops, and so do the lanes after it.
 * Those before it run on, and if one of them faults too, its report replaces the first.
 */
export class Faults {
  /** How many places that may fault have been written. */
  sites = 0;
  readonly #lanes: Lanes;
  readonly #alive: WideCell;
  readonly #failed: Cell;

  constructor(lanes: Lanes) {
    this.#lanes = lanes;
    this.#alive = lanes.cell('bool', lanes.constant('bool', 1));
    this.#failed = lanes.w.cell('bool', literal('bool', 0));
  }

  /** `culprits` holds at least one lane, and none that has stopped. */
  raise(fault: FaultId, culprits: Wide, values: readonly (Wide | Operand)[]): void {
    const lanes = this.#lanes;
    const { w } = lanes;
    const lane = firstLane(lanes, culprits);
    w.append({ op: 'report', fault, args: values.map((value) => w.toDouble(spill(lanes, 0, value)(lane))) });
    lanes.assign(this.#alive, lanes.op('lt', lanes.ramp(1), lane));
    w.assign(this.#failed, literal('bool', 1));
    this.sites++;
  }

  survivors(mask: Wide | undefined): Wide {
    const alive = this.#lanes.read(this.#alive);
    return mask ? this.#lanes.op('and', mask, alive) : alive;
  }

  /** Stands where every lane has finished. */
  failIfRaised(): void {
    const { w } = this.#lanes;
    if (this.sites > 0) w.rarely(w.read(this.#failed), () => w.append({ op: 'fail' }));
  }
}
