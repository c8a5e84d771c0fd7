import { Cfg } from './analysis/cfg.ts';
import { analyseRanges, type Compilation } from './compilation.ts';
import { inlineMath } from './frontend/translate.ts';
import { instrsIn, orderBlocks } from './ir/edit.ts';
import { printIr } from './ir/print.ts';
import { verify } from './ir/verify.ts';
import { findAliases } from './passes/aliases.ts';
import { removeProvedChecks } from './passes/bounds.ts';
import { chooseLanes } from './passes/choose-lanes.ts';
import { contract } from './passes/contract.ts';
import { checkDependences } from './passes/dependences.ts';
import { findExtents } from './passes/extents.ts';
import { hoistInvariants, hoistLoads } from './passes/hoist.ts';
import { lowerOperations, lowerRounding } from './passes/lower.ts';
import { mergeDivergentBranches } from './passes/merge-branches.ts';
import { narrow } from './passes/narrow.ts';
import { instrumentRaces } from './passes/races.ts';
import { findRankCells } from './passes/rank-cells.ts';
import { isolateExits, markReductions } from './passes/reductions.ts';
import { simplify } from './passes/simplify.ts';
import { simplifyCfg } from './passes/simplify-cfg.ts';
import { useSingles } from './passes/singles.ts';
import { splitIntoStrands } from './passes/strands.ts';
import { threadJumps } from './passes/thread-jumps.ts';
import { versionLoops } from './passes/version-loops.ts';

export interface Pass {
  readonly name: string;
  readonly run: (c: Compilation) => void;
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
const tidy: Pass = { name: 'simplify', required: true, run: ({ fn }) => simplify(fn) };
const hoist: Pass = { name: 'hoist', run: ({ fn }) => hoistInvariants(fn) };
const flatten: Pass = { name: 'simplify-cfg', run: ({ fn }) => simplifyCfg(fn) };

/** From the front end's output to scalar code that any target can print. */
// biome-ignore format: one pass a line
export const SCALAR_PASSES: readonly Pass[] = [
  { name: 'aliases', required: true, run: findAliases },
  tidy,
  { ...hoist, required: true },
  { name: 'bounds', run: withRanges((_, { cfg, ranges }) => { hoistLoads(cfg, ranges); removeProvedChecks(cfg, ranges); }) },
  tidy,
  { name: 'isolate-exits', required: true, run: ({ fn }) => isolateExits(new Cfg(fn)) },
  { name: 'rank-cells', required: true, when: (c) => !!c.rankCells, run: withRanges((c, { cfg, ranges }) => findRankCells(c, cfg, ranges)) },
  { name: 'dependences', required: true, run: withRanges((c, { cfg, ranges }) => { checkDependences(c, cfg, ranges); markReductions(c, cfg, ranges); }) },
  { name: 'races', required: true, when: (c) => c.checkRaces, run: instrumentRaces },
  { name: 'singles', required: true, run: ({ fn, env }) => useSingles(fn, env.precision === 'fast32' && env.assumptions.fit !== 'general') },
  tidy,
  { name: 'narrow', required: true, run: withRanges((c, { cfg, ranges }) => { findExtents(c, cfg, ranges); narrow(c, cfg, ranges); }) },
  tidy,
  { name: 'contract', when: (c) => c.env.precision !== 'exact', run: contract },
  { name: 'strands', required: true, run: splitIntoStrands },
  { name: 'math', required: true, when: uses('math'), run: (c) => { hoistInvariants(c.fn); inlineLibrary(c); } },
  flatten,
  { name: 'lower', required: true, run: ({ fn }) => lowerOperations(fn) },
  { name: 'lower-rounding', required: true, when: (c) => !c.facts.rounds, run: ({ fn }) => lowerRounding(fn) },
  hoist,
  tidy,
];

/** These fit the code to a target's lanes. */
// biome-ignore format: one pass a line
export const LANE_PASSES: readonly Pass[] = [
  { name: 'choose-lanes', run: chooseLanes },
  { name: 'thread-jumps', run: threadJumps },
  { name: 'merge-branches', run: mergeDivergentBranches },
  flatten,
  { name: 'version-loops', run: versionLoops },
  tidy,
];

/** The library is written on doubles, so its code is narrowed like the user's. */
function inlineLibrary(c: Compilation): void {
  const usersBlocks = new Set(c.fn.blocks);
  inlineMath(c.fn, c.env);
  // The library only loops over arguments that are far out of the ordinary.
  for (const { header } of new Cfg(c.fn).loops) if (!usersBlocks.has(header)) header.rare = true;
  simplify(c.fn);
  useSingles(c.fn, false);
  simplify(c.fn);
  const { cfg, ranges } = analyseRanges(c);
  narrow(c, cfg, ranges);
  simplify(c.fn);
}

export function runPasses(c: Compilation, passes: readonly Pass[]): void {
  const { skip = [], observe, verify: verifies } = c.tuning;
  for (const { name, run, required, when } of passes) {
    if ((!required && skip.includes(name)) || (when && !when(c))) continue;
    const start = performance.now();
    run(c);
    orderBlocks(c.fn);
    observe?.(name, () => printIr(c.fn), performance.now() - start);
    if (verifies) verify(c.fn, name);
  }
}
