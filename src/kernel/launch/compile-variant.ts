import type { AnyFunction } from '../../base/diagnostics/location.ts';
import type { Stages } from '../../base/stages.ts';
import { priceRemarks } from '../../compiler/analysis/remark-costs.ts';
import type { Compilation } from '../../compiler/compilation.ts';
import { type ArrayUse, type CompiledLoop, compileLoop, type Samples } from '../../compiler/compile.ts';
import { isBuiltInBody } from '../../compiler/frontend/built-ins/bodies.ts';
import type { Fault } from '../../compiler/frontend/faults.ts';
import { isNative } from '../../compiler/guards/objects.ts';
import { recordGuards } from '../../compiler/guards/record.ts';
import { GIVE_UP } from '../../compiler/ir/ir.ts';
import { mathLibrary } from '../../compiler/math/library.ts';
import type { SpecialisationLevel } from '../../compiler/symbolic/assumptions.ts';
import { busyNanos, nowNanos } from '../../platform/index.ts';
import type { KernelLoop } from '../host/kernel-loop.ts';
import { type StoredVariant, storedVariant } from '../store/stored-variant.ts';
import type { Recipe, VariantParts } from './variant.ts';

export interface CompiledVariant extends VariantParts {
  /** Undefined if it relies on something that another process could not check. `args` have to pass its guards. */
  stored(args: readonly unknown[]): StoredVariant | undefined;
}

/** Time that a busy machine gives to other processes does not count. */
function deadline(millis: number): () => boolean {
  const [wall, busy] = [nowNanos, busyNanos].map((clock) => clock() + millis * 1e6) as [number, number];
  return () => nowNanos() > wall && busyNanos() > busy;
}

export function* compileVariant(
  loop: KernelLoop,
  samples: Samples,
  { backend, ...recipe }: Recipe,
  level: SpecialisationLevel,
  platform?: string,
): Stages<CompiledVariant> {
  const loaded = backend.load();
  const { facts, addressOf, lower, generate } = (platform && loaded.portable) || loaded;
  const { outline, reflector, profile, symbol } = loop;
  const compiled = yield* compileLoop(outline, samples, {
    ...recipe,
    reflector,
    profile,
    facts,
    addressOf,
    lower,
    level,
    deadline,
  });
  const { compilation } = compiled;
  const { inputs } = compilation.env;
  const executable = yield* generate(compiled, symbol, loop, platform);
  yield;
  priceRemarks(compilation);
  const arrays = [...compiled.arrays, ...unusedPlainArrays(compiled)];
  const parts: VariantParts = {
    executable,
    arrays,
    guards: recordGuards(compilation, outline.fn, arrays, executable.exprs),
    reductions: compilation.results.map(({ reduction }) => reduction),
    outputs: compiled.outputs,
    faults: remainingFaults(compilation),
    races: compilation.races,
    remarks: compilation.remarks,
    hasParallelInside: compiled.hasParallelInside,
    engineForm: arrays.some(({ packed, holdsRows }) => packed || holdsRows) ? compiled.engineForm : undefined,
    lanes: Math.max(1, ...[...compilation.widenings.values()].map(({ lanes }) => lanes)),
  };
  for (const path of inputs.paths) if (path.kind !== 'fixed') path.sample = undefined;

  function stored(args: readonly unknown[]): StoredVariant | undefined {
    const code = executable.stored?.();
    if (!code || inputs.hasUnboundNames || mayBeNeedlesslyOrdered(compiled, parts, level)) return undefined;
    const constants = inputs.paths.flatMap((path) => (path.kind === 'fixed' && !path.of ? [path.sample] : []));
    const folded = { inlined: constants.filter(isUsersFunction), tables: constants };
    return storedVariant(
      parts,
      { code, isGeneralised: inputs.variation.hasGeneralised },
      { kernel: outline.fn, args, reflector },
      folded,
    );
  }
  return { ...parts, stored };
}

/**
 * No guard says that a launch can reach a `throw`, nor at the loose levels that its iterations conflict. Once stored,
 * the variant of one such launch would make those of every later process run in order.
 */
function mayBeNeedlesslyOrdered(
  { ordered }: CompiledLoop,
  { faults }: VariantParts,
  level: SpecialisationLevel,
): boolean {
  return (
    ordered && (level === 'lasting' || level === 'general' || [...faults.values()].some(({ kind }) => kind === 'throw'))
  );
}

/** The code may rely on their holding numbers, although no load from them is left. */
function unusedPlainArrays({ compilation, arrays }: CompiledLoop): ArrayUse[] {
  return [...compilation.env.inputs.arrays]
    .filter(([{ rows }, { path, packed }]) => packed && !rows && !arrays.some((use) => use.path === path))
    .map(([array, source]) => ({ ...source, array, read: false, written: false, combine: undefined }));
}

function remainingFaults({ fn, env }: Compilation): Map<number, Fault> {
  const steps = fn.blocks.flatMap(({ instrs, end }) => [...instrs, end]);
  const ids = steps.flatMap((step) => ('fault' in step && step.fault !== GIVE_UP ? step.fault : []));
  return new Map(ids.map((id) => [id, env.faults[id]!]));
}

const LIBRARY = new Set<unknown>(Object.values(mathLibrary));

function isUsersFunction(value: unknown): boolean {
  return typeof value === 'function' && !isNative(value as AnyFunction) && !isBuiltInBody(value) && !LIBRARY.has(value);
}
