import { runStages, type Stages } from '../base/stages.ts';
import { Cfg } from './analysis/cfg.ts';
import { analyseRanges, type Compilation } from './compilation.ts';
import { inlineMath } from './frontend/translate.ts';
import { instrsIn, orderBlocks, rewrite } from './ir/edit.ts';
import { printIr } from './ir/print.ts';
import { verify } from './ir/verify.ts';
import { findAliases } from './passes/aliases.ts';
import { countBitLoops } from './passes/bit-loops.ts';
import { findBitCounts } from './passes/bit-sums.ts';
import { isProved, removeProvedChecks } from './passes/bounds.ts';
import { carryStores } from './passes/carry-stores.ts';
import { chooseLanes } from './passes/choose-lanes.ts';
import { contract } from './passes/contract.ts';
import { countLoops } from './passes/count-loops.ts';
import { closeCursors } from './passes/cursors.ts';
import { demoteToFloat32 } from './passes/demote-float32.ts';
import { checkDependences } from './passes/dependences.ts';
import { distributeLoops } from './passes/distribute/distribute.ts';
import { planEarlyExits } from './passes/early-exits.ts';
import { findExtents } from './passes/extents.ts';
import { factorClamps } from './passes/factor-clamps.ts';
import { keepFirstMatches } from './passes/first-matches.ts';
import { forwardStores } from './passes/forward-stores.ts';
import { hoistInvariants, hoistLoads } from './passes/hoist.ts';
import { stripLongLoops } from './passes/long-loops.ts';
import { lowerOperations, lowerRounding } from './passes/lower.ts';
import { mergeDivergentBranches } from './passes/merge-branches.ts';
import { findModerateAngles } from './passes/moderate-angles.ts';
import { narrow } from './passes/narrow.ts';
import { clearHeaders } from './passes/nests/clear-headers.ts';
import { fuseStarts } from './passes/nests/fuse-starts.ts';
import { tileNests } from './passes/nests/nests.ts';
import { promoteCells } from './passes/nests/promote-cells.ts';
import { selectStores } from './passes/nests/select-stores.ts';
import { sinkFolds } from './passes/nests/sink-folds.ts';
import { outlineMath } from './passes/outline-math.ts';
import { usePartialAccumulators } from './passes/partial-accumulators.ts';
import { peelEdges } from './passes/peel-edges.ts';
import { pinStrides } from './passes/pin-strides.ts';
import { recomputePreviousValues } from './passes/previous-values.ts';
import { privatiseScratch } from './passes/private-scratch.ts';
import { promoteLoop, returnResults } from './passes/promote-loop.ts';
import { instrumentRaces } from './passes/races.ts';
import { findRankCells } from './passes/rank-cells.ts';
import { isolateExits, markReductions } from './passes/reductions.ts';
import { refillLanes } from './passes/refill/refill-lanes.ts';
import { reportExit } from './passes/report-exit.ts';
import { reserveTails } from './passes/reserve-tails.ts';
import { hasRestarts, restartSearches } from './passes/restart-searches.ts';
import { remarkOnRoundedInputs } from './passes/rounded-inputs.ts';
import { findRowsInPlace } from './passes/rows-in-place.ts';
import { simplify } from './passes/simplify.ts';
import { simplifyCfg } from './passes/simplify-cfg.ts';
import { splitAtPivots } from './passes/split-at-pivots.ts';
import { tabulate } from './passes/tabulate.ts';
import { requireTestedReadsInRange } from './passes/tested-reads.ts';
import { threadJumps } from './passes/thread-jumps.ts';
import { canThrow } from './passes/throws.ts';
import { removeUnreachedThrows } from './passes/unreached-throws.ts';
import { versionLoops } from './passes/version-loops.ts';

export interface Pass {
  readonly name: string;
  /** A long pass gives its stages. */
  readonly run: ((c: Compilation) => void) | ((c: Compilation) => Stages);
  /** The code would be wrong without it, so it cannot be switched off. */
  readonly required?: true;
  readonly when?: (c: Compilation) => boolean;
}

type Analysed = ReturnType<typeof analyseRanges>;

/** A pass that starts from a fresh range analysis. */
function withRanges(run: (c: Compilation, analysed: Analysed) => void): Pass['run'] {
  return (c) => run(c, analyseRanges(c));
}

const uses =
  (op: string) =>
  (c: Compilation): boolean =>
    instrsIn(c.fn.blocks).some((instr) => instr.op === op);
const hasMathToInline = ({ fn }: Compilation): boolean =>
  instrsIn(fn.blocks).some((instr) => instr.op === 'math' && !instr.callee);
const hasNests = ({ fn, checkRaces }: Compilation): boolean =>
  !checkRaces && new Cfg(fn).loops.some(({ parent }) => parent);
const tidy: Pass = { name: 'simplify', required: true, run: ({ fn }) => simplify(fn) };
const hoist: Pass = { name: 'hoist', run: ({ fn }) => hoistInvariants(fn) };
const flatten: Pass = { name: 'simplify-cfg', run: ({ fn }) => simplifyCfg(fn) };

// biome-ignore format: one pass a line
const FORM_PASSES: readonly Pass[] = [
  { name: 'math', required: true, when: hasMathToInline, run: inlineLibrary },
  flatten,
  { name: 'lower', required: true, run: ({ fn }) => lowerOperations(fn) },
  { name: 'lower-rounding', required: true, when: (c) => !c.facts.rounds, run: ({ fn }) => lowerRounding(fn) },
  hoist,
  tidy,
];

// biome-ignore format: one pass a line
const BRANCH_PASSES: readonly Pass[] = [
  { name: 'thread-jumps', run: threadJumps },
  { name: 'merge-branches', when: ({ fn }) => fn.blocks.some(({ end, mark }) => end.op === 'branch' && !mark), run: mergeDivergentBranches },
  flatten,
];

const CALLEE_PASSES: readonly Pass[] = [...FORM_PASSES, ...BRANCH_PASSES, tidy];

/** From the front end's output to scalar code that any target can print. */
// biome-ignore format: one pass a line
export const SCALAR_PASSES: readonly Pass[] = [
  { name: 'aliases', required: true, run: findAliases },
  tidy,
  { ...hoist, required: true },
  { name: 'bit-loops', run: countBitLoops },
  { name: 'count-loops', run: countLoops },
  { name: 'cursors', run: closeCursors },
  { name: 'previous-values', run: recomputePreviousValues },
  { name: 'first-matches', run: keepFirstMatches },
  { name: 'bounds', run: withRanges((_, { cfg, ranges }) => { hoistLoads(cfg, ranges); removeProvedChecks(cfg, ranges); }) },
  { name: 'tested-reads', required: true, when: (c) => c.translation.testedChecks.size > 0, run: requireTestedReadsInRange },
  { name: 'reserve-tails', required: true, run: reserveTails },
  { name: 'unreached-throws', when: canThrow, run: withRanges((c, { cfg, ranges }) => removeUnreachedThrows(c, cfg, ranges)) },
  tidy,
  { name: 'promote-loop', when: (c) => c.isUnmarked, run: promoteLoop },
  { name: 'tabulate', when: (c) => c.isUnmarked && c.env.precision === 'exact' && uses('math')(c), run: tabulate },
  { name: 'isolate-exits', required: true, run: ({ fn }) => isolateExits(new Cfg(fn)) },
  { name: 'private-scratch', when: (c) => c.env.hasHeap && !c.rankCells, run: privatiseScratch },
  { name: 'rank-cells', required: true, when: (c) => !!c.rankCells, run: withRanges((c, { cfg, ranges }) => findRankCells(c, cfg, ranges)) },
  { name: 'dependences', required: true, run: withRanges((c, { cfg, ranges }) => { checkDependences(c, cfg, ranges); planEarlyExits(c, cfg); markReductions(c, cfg, ranges); }) },
  { name: 'split-at-pivots', when: (c) => c.facts.registerBytes > 0 && !c.checkRaces, run: splitAtPivots },
  { name: 'return-results', required: true, when: (c) => c.isUnmarked, run: returnResults },
  { name: 'restart-searches', required: true, when: hasRestarts, run: restartSearches },
  { name: 'factor-clamps', when: (c) => c.facts.registerBytes > 0, run: factorClamps },
  { name: 'races', required: true, when: (c) => c.checkRaces, run: instrumentRaces },
  { name: 'demote-float32', required: true, run: demoteAsAllowed },
  tidy,
  { name: 'long-loops', when: (c) => c.facts.registerBytes > 0, run: stripLongLoops },
  { name: 'narrow', required: true, run: withRanges((c, { cfg, ranges }) => { findExtents(c, cfg, ranges); findModerateAngles(c, ranges); narrow(c, cfg, ranges); }) },
  tidy,
  { name: 'bit-sums', run: ({ fn }) => findBitCounts(fn) },
  { name: 'contract', when: (c) => c.env.precision !== 'exact', run: contract },
  { name: 'partial-accumulators', required: true, run: usePartialAccumulators },
  { name: 'report-exit', required: true, when: uses('leave'), run: reportExit },
  { name: 'outline-math', when: (c) => !!c.facts.calls && uses('math')(c), run: (c) => outlineMath(c, (callee) => passesInStages(callee, CALLEE_PASSES)) },
  ...FORM_PASSES,
];

/** These fit the code to a target's lanes. */
// biome-ignore format: one pass a line
export const LANE_PASSES: readonly Pass[] = [
  { name: 'forward-stores', run: ({ fn }) => forwardStores(fn) },
  { name: 'pin-strides', run: pinStrides },
  { name: 'clear-headers', when: hasNests, run: ({ fn }) => clearHeaders(fn) },
  { name: 'select-stores', when: hasNests, run: selectStores },
  { name: 'fuse-starts', when: hasNests, run: fuseStarts },
  { name: 'sink-folds', when: hasNests, run: sinkFolds },
  { name: 'promote-cells', when: hasNests, run: promoteCells },
  { name: 'tile-nests', when: hasNests, run: tileNests },
  { name: 'choose-lanes', run: chooseLanes },
  { name: 'distribute', when: (c) => !c.checkRaces, run: distributeLoops },
  ...BRANCH_PASSES,
  { name: 'refill-lanes', when: hasNests, run: refillLanes },
  { name: 'peel-edges', run: peelEdges },
  { name: 'version-loops', run: versionLoops },
  { name: 'carry-stores', run: carryStores },
  tidy,
  { name: 'rows-in-place', when: (c) => !!c.facts.reachesAnyAddress && c.env.inputs.typedRows.size > 0, run: findRowsInPlace },
];

function demoteAsAllowed(c: Compilation): void {
  const demotesReals = c.env.precision === 'fast32' && c.env.assumptions.level !== 'general';
  const since = c.fn.nextId();
  demoteToFloat32(c.fn, demotesReals);
  if (demotesReals) remarkOnRoundedInputs(c, since);
}

/** The library is written on doubles, so its code is narrowed like the user's. */
function* inlineLibrary(c: Compilation): Stages {
  hoistInvariants(c.fn);
  const usersBlocks = new Set(c.fn.blocks);
  yield* inlineMath(c.fn, c.env);
  // The library only loops over arguments that are far out of the ordinary.
  for (const { header } of new Cfg(c.fn).loops) if (!usersBlocks.has(header)) header.rare = true;
  simplify(c.fn);
  yield;
  demoteToFloat32(c.fn, false);
  simplify(c.fn);
  yield;
  const { cfg, ranges } = analyseRanges(c);
  rewrite(c.fn, (instr) =>
    instr.op === 'check' && instr.loc.inLibrary && isProved(instr, ranges) ? 'remove' : undefined,
  );
  yield;
  narrow(c, cfg, ranges);
  yield;
  simplify(c.fn);
}

export function runPasses(c: Compilation, passes: readonly Pass[]): void {
  runStages(passesInStages(c, passes));
}

export function* passesInStages(c: Compilation, passes: readonly Pass[]): Stages {
  const { skip = [], observe, verify: verifies } = c.tuning;
  for (const { name, run, required, when } of passes) {
    if ((!required && skip.includes(name)) || (when && !when(c))) continue;
    yield;
    const start = performance.now();
    yield* run(c) ?? [];
    orderBlocks(c.fn);
    observe?.(name, () => printIr(c.fn), performance.now() - start);
    if (verifies) verify(c.fn, name);
  }
}
