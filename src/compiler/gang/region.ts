import type { Cfg } from '../analysis/cfg.ts';
import type { Shorts } from '../analysis/shorts.ts';
import type { Construct } from '../analysis/structure.ts';
import type { Uniformity } from '../analysis/uniformity.ts';
import type { Compilation } from '../compilation.ts';
import type { ArrayRef, Phi } from '../ir/ir.ts';
import type { Accumulators } from './accumulators.ts';
import type { Label, Operand } from './code.ts';
import type { Wide, WideCell } from './lanes.ts';
import type { Polls } from './polls.ts';
import type { Scalars } from './scalars.ts';

/** What all the gangs of one loop share. */
export interface Region {
  readonly c: Compilation;
  readonly cfg: Cfg;
  readonly shapes: Uniformity;
  readonly body: readonly Construct[];
  readonly counter: Phi;
  readonly scalars: Scalars;
  readonly polls: Polls;
  readonly accumulators: Accumulators;
  /** The iteration that feeds strand 0. */
  readonly origin: Operand;
}

export interface GangOptions {
  /** The iteration in lane 0. */
  readonly first: Operand;
  readonly active?: Wide | undefined;
  /** Where to go if a lane faults or takes a rare path, while the gang can still be run again. */
  readonly retry?: Label | undefined;
  readonly shorts?: Shorts | undefined;
  /** The arrays of strands that are kept in registers, a strand to a lane. */
  readonly residents?: ReadonlyMap<ArrayRef, WideCell> | undefined;
}
