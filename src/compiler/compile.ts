import type { Reflector } from '../closures/reflector.ts';
import { Cfg } from './analysis/cfg.ts';
import { costOf } from './analysis/costs.ts';
import { type Compilation, rootLoop, type Tuning, type Widening } from './compilation.ts';
import { type ArraySource, Inputs } from './frontend/inputs.ts';
import type { OutlinedLoop } from './frontend/outline.ts';
import { type Translation, translateOutlinedLoop } from './frontend/translate.ts';
import type { Environment } from './frontend/translator.ts';
import { instrsIn } from './ir/edit.ts';
import { type ArrayRef, type Combine, isMemory, writesMemory } from './ir/ir.ts';
import { printIr } from './ir/print.ts';
import { verify } from './ir/verify.ts';
import { LANE_PASSES, runPasses, SCALAR_PASSES } from './pipeline.ts';
import type { Precision } from './precision.ts';
import { Refusal, ShownConflict } from './refusal.ts';
import { Assumptions, type Fit } from './symbolic/assumptions.ts';
import type { Term } from './symbolic/terms.ts';
import type { TargetFacts } from './targets/facts.ts';

/** The name under which `Tuning.observe` sees the front end's output. */
export const FRONT_END = 'translate';

export interface CompileOptions {
  readonly reflector: Reflector;
  readonly facts: TargetFacts;
  readonly addressOf: Environment['addressOf'];
  readonly precision: Precision;
  readonly fit: Fit;
  readonly checkRaces: boolean;
  readonly acrossRanks?: boolean | undefined;
  readonly tuning: Tuning;
  /** Runs the passes, for a target that has others than the CPU's. */
  readonly lower?: ((c: Compilation) => void) | undefined;
}

/** What a loop does with an array from outside. */
export interface ArrayUse extends ArraySource {
  readonly array: ArrayRef;
  readonly read: boolean;
  readonly written: boolean;
  /** The lowest and highest index that it can use. They may lie outside the array. */
  readonly extent?: readonly [Term, Term] | undefined;
  /** 0 if the launch stores to all of the extent and reads none of it. */
  readonly gaps?: Term | undefined;
  /** Set if it is only updated, in any order, so that each thread needs a copy of its own. */
  readonly combine: Combine | undefined;
  readonly combineAcrossRanks?: Combine | undefined;
}

/** A loop that has been through every pass, and is ready for a target's printer. */
export interface CompiledLoop {
  readonly compilation: Compilation;
  readonly outputs: Translation['outputs'];
  readonly arrays: readonly ArrayUse[];
  /** Its iterations have to run one after another. */
  readonly ordered: boolean;
  /** Its results are the same if blocks are joined, up to `MAX_JOINED_BLOCK` iterations. */
  readonly joinsBlocks: boolean;
  /** How the outlined loop itself runs on lanes, if it does. */
  readonly rootWidening: Widening | undefined;
  /** A guess at the work in one iteration, in additions. */
  readonly iterationCost: number;
}

/** Compiles a loop for the launch whose arguments are `samples`. Throws a `Refusal` for code that it cannot. */
export function compileLoop(loop: OutlinedLoop, samples: readonly unknown[], options: CompileOptions): CompiledLoop {
  try {
    return compileFitted(loop, samples, options);
  } catch (error) {
    if (!(error instanceof ShownConflict) || options.fit !== 'exact') throw error;
    // With a stride that is fixed at 0, `a[i * stride]` looks like `a[0]`. Such a launch has to run in order.
    try {
      return compileFitted(loop, samples, { ...options, fit: 'ranges' });
    } catch (other) {
      throw other instanceof Refusal ? error : other;
    }
  }
}

function compileFitted(loop: OutlinedLoop, samples: readonly unknown[], options: CompileOptions): CompiledLoop {
  const { facts, tuning, checkRaces } = options;
  const env = environmentFor(options);
  const start = performance.now();
  const translation = translateOutlinedLoop(loop, samples, env);
  const { fn, root, outputs } = translation;
  tuning.observe?.(FRONT_END, () => printIr(fn), performance.now() - start);
  if (tuning.verify) verify(fn, FRONT_END);

  const compilation: Compilation = {
    fn,
    root,
    translation,
    env,
    facts,
    tuning,
    checkRaces,
    remarks: [],
    results: [],
    sharedCells: new Map(),
    rankCells: options.acrossRanks ? new Map() : undefined,
    extents: new Map(),
    gaps: new Map(),
    races: new Map(),
    widenings: new Map(),
  };
  if (options.lower) options.lower(compilation);
  else runPasses(compilation, [...SCALAR_PASSES, ...LANE_PASSES]);

  const cfg = new Cfg(fn);
  const header = rootLoop(cfg, root)?.header;
  return {
    compilation,
    outputs,
    arrays: arrayUses(compilation),
    ordered: !header || root.kind === 'ordered',
    joinsBlocks: !!root.joinsBlocks && !root.hasStrands,
    rootWidening: header && compilation.widenings.get(header),
    iterationCost: iterationCost(compilation, cfg),
  };
}

function environmentFor({ reflector, facts, addressOf, precision, fit }: CompileOptions): Environment {
  const assumptions = new Assumptions(fit);
  return {
    reflector,
    inputs: new Inputs(assumptions, precision),
    assumptions,
    precision,
    hasFma: facts.fma,
    addressOf,
    faults: [],
  };
}

function arrayUses({ fn, env, extents, gaps, sharedCells, rankCells }: Compilation): ArrayUse[] {
  const accesses = instrsIn(fn.blocks).filter(isMemory);
  const read = new Set(accesses.filter(({ op }) => op === 'load' || op === 'update').map(({ array }) => array));
  const written = new Set(accesses.filter(writesMemory).map(({ array }) => array));
  return [...env.inputs.arrays]
    .filter(([array]) => read.has(array) || written.has(array))
    .map(([array, source]) => ({
      ...source,
      array,
      read: read.has(array),
      written: written.has(array),
      extent: extents.get(array),
      gaps: gaps.get(array),
      combine: sharedCells.get(array),
      combineAcrossRanks: rankCells?.get(array),
    }));
}

/** A loop whose bound is above this has no bound of its own but its type's, and is taken to be short. */
const MOST_CREDIBLE_TRIPS = 2 ** 24;
const UNKNOWN_TRIPS = 8;

function iterationCost({ fn, root, widenings }: Compilation, cfg: Cfg): number {
  let total = 0;
  for (const block of fn.blocks) {
    const loops = cfg.loopsAround(block);
    let cost = loops.length === 0 ? 0 : block.instrs.reduce((sum, instr) => sum + costOf(instr), 0);
    for (const { header } of loops) {
      const trips = header.trips?.sample ?? Infinity;
      if (header.mark !== root) cost *= trips <= MOST_CREDIBLE_TRIPS ? Math.max(trips, 0) : UNKNOWN_TRIPS;
      cost /= widenings.get(header)?.lanes ?? 1;
    }
    total += cost;
  }
  return total;
}
