import type { Cfg } from '../analysis/cfg.ts';
import type { Int16Values } from '../analysis/int16-narrowing.ts';
import type { Construct } from '../analysis/structure.ts';
import type { SmallTables } from '../analysis/tables.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import type { Compilation } from '../compilation.ts';
import type { ArrayRef, Phi } from '../ir/ir.ts';
import type { Accumulators } from './accumulators.ts';
import type { Label, Operand } from './code.ts';
import type { Wide, WideCell } from './lanes.ts';
import type { Lookups } from './lookups.ts';
import type { Polls } from './polls.ts';
import type { Refills } from './refills.ts';
import type { Scalars } from './scalars.ts';

/** What all the gangs of one loop share. */
export interface WidenedLoop {
  readonly c: Compilation;
  readonly cfg: Cfg;
  readonly shapes: Uniformity;
  readonly body: readonly Construct[];
  readonly counter: Phi;
  readonly scalars: Scalars;
  /** A callee has none. */
  readonly polls: Polls | undefined;
  /** A callee has none. */
  readonly tables: { readonly small: SmallTables; readonly lookups: Lookups } | undefined;
  /** Where an assertion goes that gives up a strip. */
  readonly giveUp?: Label | undefined;
  readonly accumulators: Accumulators;
  /** The iteration that feeds accumulator 0. */
  readonly origin: Operand;
}

export interface GangOptions {
  /** The iteration in lane 0. */
  readonly first: Operand;
  readonly active?: Wide | undefined;
  /** Where to go if a lane faults or takes a rare path, while the gang can still be run again. */
  readonly retry?: Label | undefined;
  /**
   * For a loop that may store before it comes to an exit. A `rehearsal` stores nothing and only looks for exits. The
   * `performance` follows if there are none.
   */
  readonly run?: 'rehearsal' | 'performance' | undefined;
  /** For a loop whose mark `refills`. */
  readonly refills?: Refills | undefined;
  readonly int16Values?: Int16Values | undefined;
  /** The arrays of partial accumulators that are kept in registers, one to a lane. */
  readonly residents?: ReadonlyMap<ArrayRef, WideCell> | undefined;
}
