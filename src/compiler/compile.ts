import type { Precision } from '../base/precision.ts';
import { onceThere, type Stages } from '../base/stages.ts';
import type { Reflector } from '../reflect/reflector.ts';
import { Cfg, type Loop } from './analysis/cfg.ts';
import { costOf } from './analysis/costs.ts';
import { usageOf } from './analysis/remark-costs.ts';
import { type Compilation, rootLoop, type Tuning, type Widening } from './compilation.ts';
import { type EngineForm, engineFormOf, mathFunctionsIn } from './engine-form.ts';
import type { Site } from './frontend/decisions.ts';
import { ReadsMayMiss } from './frontend/heap/tested-reads.ts';
import type { OutlinedLoop } from './frontend/host/outline.ts';
import { StoresMayAppend } from './frontend/outside/growing-arrays.ts';
import { type ArraySource, Inputs } from './frontend/outside/inputs.ts';
import { ColdCall, LeftOut } from './frontend/syntax/cold-code.ts';
import { type Translation, translateOutlinedLoop } from './frontend/translate.ts';
import type { Environment } from './frontend/translator.ts';
import { instrsIn } from './ir/edit.ts';
import { type ArrayRef, type Combine, isMemory, writesMemory } from './ir/ir.ts';
import { printIr } from './ir/print.ts';
import { verify } from './ir/verify.ts';
import { LIMITS } from './limits.ts';
import { Overdue, Refusal, ShownConflict } from './refusal.ts';
import { Assumptions, type SpecialisationLevel } from './symbolic/assumptions.ts';
import type { SymExpr } from './symbolic/expressions.ts';
import { NO_VARIATION, type ValueProfile, type Variation } from './symbolic/value-profile.ts';
import type { TargetFacts } from './target-facts.ts';

/** The name under which `Tuning.observe` sees the front end's output. */
export const FRONT_END = 'translate';

/** A piece of a distributed loop should fill the widest gang of its stages. */
const STRIP_GANG: Widening = { lanes: 16, interleaveFactor: 4 };

export interface CompileOptions {
  readonly reflector: Reflector;
  readonly facts: TargetFacts;
  readonly addressOf: Environment['addressOf'];
  readonly precision: Precision;
  readonly level: SpecialisationLevel;
  /** What the loop's earlier compilations have met. */
  readonly profile: ValueProfile;
  readonly checkRaces: boolean;
  readonly acrossRanks?: boolean | undefined;
  readonly tuning: Tuning;
  /** Starts a clock, and returns a test of whether it has run for so long. */
  readonly deadline: (millis: number) => () => boolean;
  /** Runs the target's passes. */
  readonly lower: (c: Compilation) => Stages;
}

/** What a loop does with an array from outside. */
export interface ArrayUse extends ArraySource {
  readonly array: ArrayRef;
  readonly read: boolean;
  readonly written: boolean;
  /** The loop may read what it stores there, under any name, so a second run could store something else. */
  readonly feedsBack?: boolean | undefined;
  /** The lowest and highest index that it can use. They may lie outside the array. */
  readonly extent?: readonly [SymExpr, SymExpr] | undefined;
  /** 0 if the launch stores to all of the extent and reads none of it. */
  readonly gaps?: SymExpr | undefined;
  /** Set if it is only updated, in any order, so that each thread needs a copy of its own. */
  readonly combine: Combine | undefined;
  readonly combineAcrossRanks?: Combine | undefined;
  readonly holdsRows?: boolean | undefined;
  /** For rows that can be used in place: which of the loop's arrays has their starts. */
  readonly startsAt?: number | undefined;
}

/** A loop that has been through every pass, and is ready for a target's printer. */
export interface CompiledLoop {
  readonly compilation: Compilation;
  readonly outputs: Translation['outputs'];
  readonly arrays: readonly ArrayUse[];
  /** Its iterations have to run one after another. */
  readonly ordered: boolean;
  /** Its outermost loops run in order, and some inside them need not. */
  readonly hasParallelInside: boolean;
  /** It is `ordered` only because no block may store after an exit. */
  readonly mayRunAhead: boolean;
  readonly engineForm: EngineForm | undefined;
  /** Its results are the same if blocks are joined, up to `MAX_JOINED_BLOCK` iterations. */
  readonly joinsBlocks: boolean;
  /** See `LoopMark.leastUnit`. */
  readonly leastUnit: number;
  /** How the outlined loop itself runs on lanes, if it does. */
  readonly rootWidening: Widening | undefined;
  /** A guess at the work in one iteration, in additions. */
  readonly iterationCost: number;
  readonly hasInnerLoops: boolean;
}

/** The arguments of the launch to compile for. There are none while the program is elsewhere, and changing them. */
export type Samples = () => readonly unknown[] | undefined;

/** Throws a `Refusal` for code that it cannot compile. */
export function* compileLoop(loop: OutlinedLoop, samples: Samples, options: CompileOptions): Stages<CompiledLoop> {
  const variation = options.profile.forCompilation();
  try {
    return yield* compileWith(loop, samples, { ...options, variation });
  } catch (error) {
    // Some code can be compiled only for one closure, string or length.
    if (!(error instanceof Refusal) || !(variation.hasGeneralised || (loop.isShared && !loop.isUnmarked))) throw error;
    return yield* compileWith(loop, samples, { ...options, variation: NO_VARIATION });
  }
}

interface Attempt extends CompileOptions {
  readonly variation: Variation;
  readonly mayMiss?: ReadonlySet<Site>;
  readonly mayAppend?: ReadonlySet<string>;
  readonly coldPlaces?: ReadonlySet<string> | undefined;
}

function* compileWith(loop: OutlinedLoop, samples: Samples, options: Attempt): Stages<CompiledLoop> {
  try {
    return yield* compileAtLevel(loop, samples, options);
  } catch (error) {
    if (!(error instanceof ShownConflict) || options.level !== 'exact') throw error;
    // With a stride that is fixed at 0, `a[i * stride]` looks like `a[0]`. Such a launch has to run in order.
    try {
      return yield* compileAtLevel(loop, samples, { ...options, level: 'ranges' });
    } catch (other) {
      throw other instanceof Refusal ? error : other;
    }
  }
}

/** Gives up code for varying values if it leaves refusals to the run that code for these very values does not. */
function translate(loop: OutlinedLoop, samples: readonly unknown[], options: Attempt): Translation {
  const refusalsIn = ({ env }: Translation): number => env.faults.filter(({ kind }) => kind === 'limit').length;
  const isHurried = loop.isUnmarked && options.tuning.forceAfter === undefined;
  const isOverdue = isHurried ? options.deadline(LIMITS.unmarkedMillis) : undefined;
  const general = translateOutlinedLoop(loop, samples, () => ({ ...environmentFor(options), isOverdue }));
  const isGeneral = !loop.isUnmarked && (options.variation.hasGeneralised || general.env.inputs.varying.size > 0);
  if (!isGeneral || refusalsIn(general) === 0) return general;
  const special = translateOutlinedLoop(loop, samples, () => environmentFor({ ...options, variation: NO_VARIATION }));
  return refusalsIn(special) < refusalsIn(general) ? special : general;
}

/**
 * Each round adds reads that may miss, stores that may append, or code that is cold or is needed after all, so the rounds
 * end. A read that misses can make another do so.
 */
function* compileAtLevel(loop: OutlinedLoop, samples: Samples, options: Attempt): Stages<CompiledLoop> {
  const [mayMiss, mayAppend] = [new Set<Site>(), new Set<string>()];
  const coldPlaces = loop.isUnmarked && !loop.keepsMarks ? new Set<string>() : undefined;
  let hasBeenLate = false;
  for (;;) {
    try {
      return yield* compileOnce(loop, yield* onceThere(samples), { ...options, mayMiss, mayAppend, coldPlaces });
    } catch (signal) {
      if (signal instanceof ColdCall) coldPlaces!.add(signal.place);
      else if (signal instanceof LeftOut) options.profile.noteWrong({ place: signal.place, attempt: 0 });
      // A first try also pays for reading the helpers' closures and sources, and for warming the compiler up.
      else if (signal instanceof Overdue && !hasBeenLate) hasBeenLate = true;
      else if (signal instanceof StoresMayAppend) for (const name of signal.lists) mayAppend.add(name);
      else if (!(signal instanceof ReadsMayMiss)) throw signal;
      else
        for (const site of mayMiss.size === 0 ? signal.sites : [...signal.sites, ...signal.tested]) mayMiss.add(site);
    }
    yield;
  }
}

function* compileOnce(loop: OutlinedLoop, samples: readonly unknown[], options: Attempt): Stages<CompiledLoop> {
  const { facts, tuning, checkRaces } = options;
  const start = performance.now();
  const translation = translate(loop, samples, options);
  const { env, fn, root, outputs } = translation;
  tuning.observe?.(FRONT_END, () => printIr(fn), performance.now() - start);
  if (tuning.verify) verify(fn, FRONT_END);

  const compilation: Compilation = {
    fn,
    root,
    translation,
    size: translation.size,
    isUnmarked: !!loop.isUnmarked,
    env,
    facts,
    tuning,
    checkRaces,
    remarks: [],
    results: [],
    arrayReductions: new Map(),
    keptScratch: [],
    rankCells: options.acrossRanks ? new Map() : undefined,
    extents: new Map(),
    gaps: new Map(),
    races: new Map(),
    widenings: new Map(),
  };
  const math = mathFunctionsIn(fn);
  yield* options.lower(compilation);

  const cfg = new Cfg(fn);
  const header = rootLoop(cfg, root)?.header;
  return {
    compilation,
    outputs,
    arrays: arrayUses(compilation),
    ordered: !header || root.kind === 'ordered' || !!root.blocksInOrder,
    hasParallelInside: cfg.loops.some(isParallel) && !cfg.loops.some((each) => !each.parent && isParallel(each)),
    mayRunAhead: !!header && root.kind !== 'ordered' && !!root.blocksInOrder,
    joinsBlocks: !!root.joinsBlocks && !root.hasAccumulators,
    leastUnit: root.leastUnit ?? 1,
    rootWidening: header && (compilation.widenings.get(header) ?? (header.strip && STRIP_GANG)),
    engineForm: engineFormOf(loop, compilation, translation, { math, mayMiss: !!options.mayMiss?.size }),
    hasInnerLoops: cfg.loops.length > 1,
    iterationCost: iterationCost(compilation, cfg),
  };
}

/** The stages of a distributed loop are none of the user's loops. */
function isParallel({ header: { mark }, parent }: Loop): boolean {
  const isStage = (outer: Loop | undefined): boolean => !!outer && (!!outer.header.strip || isStage(outer.parent));
  return !!mark && mark.kind !== 'ordered' && !isStage(parent);
}

function environmentFor(attempt: Attempt): Environment {
  const { reflector, facts, addressOf, precision, level, variation, mayMiss = new Set() } = attempt;
  const assumptions = new Assumptions(level);
  return {
    reflector,
    inputs: new Inputs(assumptions, precision, variation),
    assumptions,
    precision,
    hasFma: facts.fma,
    addressOf,
    faults: [],
    setbacks: attempt.profile.setbacks,
    coldPlaces: attempt.coldPlaces,
    hasHeap: facts.registerBytes > 0,
    mayMiss,
    mayAppend: attempt.acrossRanks || facts.registerBytes === 0 ? undefined : attempt.mayAppend,
  };
}

function arrayUses({ fn, env, extents, gaps, arrayReductions, rankCells, keptScratch }: Compilation): ArrayUse[] {
  const callees = new Set(instrsIn(fn.blocks).map((instr) => (instr.op === 'math' ? instr.callee?.fn : undefined)));
  const accesses = [fn, ...callees].flatMap((each) => instrsIn(each?.blocks ?? [])).filter(isMemory);
  const read = new Set(accesses.filter(({ op }) => op === 'load' || op === 'update').map(({ array }) => array));
  const written = new Set(accesses.filter(writesMemory).map(({ array }) => array));
  for (const { array } of keptScratch) written.add(array);
  const readClasses = new Set([...read].map(({ aliasClass }) => aliasClass));
  const used = [...env.inputs.arrays].filter(([array]) => read.has(array) || written.has(array));
  return used.map(([array, source]) => ({
    ...source,
    array,
    read: read.has(array),
    written: written.has(array),
    feedsBack: written.has(array) && readClasses.has(array.aliasClass),
    extent: extents.get(array),
    gaps: gaps.get(array),
    combine: arrayReductions.get(array),
    combineAcrossRanks: rankCells?.get(array),
    holdsRows: !!array.rows,
    startsAt: array.hasGaps && used.findIndex(([other]) => other === array.rows!.starts),
  }));
}

function iterationCost(c: Compilation, cfg: Cfg): number {
  let total = 0;
  for (const block of c.fn.blocks) {
    const { runs, lanes } = usageOf(c, cfg, block);
    total += (block.instrs.reduce((sum, instr) => sum + costOf(instr), 0) * runs) / lanes;
  }
  return total;
}
