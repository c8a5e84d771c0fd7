import { asCounted, type Cfg, type Loop } from '../analysis/cfg.ts';
import type { Compilation } from '../compilation.ts';
import type { Term } from '../symbolic/terms.ts';
import { FUEL } from './code.ts';
import type { Scalars } from './scalars.ts';
import { int, type Writer } from './writer.ts';

/** Keeps long loops stoppable. A nest that is known to be short has no polls; its trips are charged to the loop around it. */
export class Polls {
  readonly #w: Writer;
  readonly #costs = new Map<Loop, Term>();

  constructor(w: Writer, { env, root }: Compilation, cfg: Cfg) {
    this.#w = w;
    const { assumptions } = env;
    const { terms } = assumptions;
    // The choice between a loop's versions leads to a poll either way.
    const paysFor = (child: Loop, loop: Loop): boolean =>
      isPrepaid(child) && cfg.runsEveryTrip(cfg.idom(child.preheader)!, loop);
    const shortNest = (loop: Loop): Term | undefined => {
      const { trips, mark } = loop.header;
      if (isPrepaid(loop)) return undefined;
      const inner = loop.children.map(shortNest);
      const trip = inner.reduce<Term>((sum, work) => (work ? terms.add(sum, work) : sum), terms.constant(1));
      // The scheduler hands out the outlined loop in pieces, but never splits a reduction's block.
      const hasShortPieces = (): boolean => !root.maxTrips || assumptions.atMost(root.maxTrips, terms.constant(FUEL));
      if (mark === root && inner.length === 0 && hasShortPieces()) return undefined;
      if (trip.op === 'const' && loop.children.some((child) => paysFor(child, loop))) return undefined;
      const bounded = trips && mark !== root && !inner.includes(undefined);
      const work = bounded && terms.mul(terms.max(terms.apply('ceil', trips), terms.constant(0)), trip);
      if (work && assumptions.atMost(work, terms.constant(FUEL))) return work;
      this.#costs.set(loop, terms.min(trip, terms.constant(FUEL)));
      return undefined;
    };
    for (const loop of cfg.loops) if (!loop.parent) shortNest(loop);
  }

  /** Stands before a loop in scalar code. */
  prepay(loop: Loop, scalars: Scalars): void {
    if (!isPrepaid(loop)) return;
    const { init, limit } = asCounted(loop)!;
    const w = this.#w;
    w.append({ op: 'poll', cost: w.op('add', w.op('sub', scalars.of(limit), scalars.of(init)), int(1)) });
  }

  /** Stands at the start of each trip. */
  poll(loop: Loop): void {
    const cost = this.#costs.get(loop);
    if (!cost) return;
    this.#w.append({
      op: 'poll',
      cost: cost.op === 'const' ? { kind: 'i32', value: cost.sample } : this.#w.param('i32', cost),
    });
  }
}

function isPrepaid(loop: Loop): boolean {
  return !!loop.header.brief && !!asCounted(loop);
}
