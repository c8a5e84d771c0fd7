/** Turns the launches of a sample run into the C of every target. */
import { RANGE_ARGUMENTS } from '../compiler/frontend/translate.ts';
import type { Fit } from '../compiler/symbolic/assumptions.ts';
import { integerClassOf } from '../compiler/symbolic/paths.ts';
import { C_TARGETS } from '../compiler/targets/c/targets.ts';
import { watchCompiles } from '../launch/explain/watch.ts';

import type { Source } from './write.ts';

const X86_TARGETS = ['avx512', 'avx2', 'sse4.2', 'sse2'] as const;
const TARGETS = process.arch === 'arm64' ? (['neon'] as const) : X86_TARGETS;

/** The closest fit is the fastest, and the loosest serves launches of any size. Equal texts become one library. */
const FITS: readonly Fit[] = ['exact', 'ranges', 'lasting', 'general'];

function isReal(value: unknown): boolean {
  return typeof value === 'number' && !integerClassOf(value);
}

/** The list grows as this thread compiles loops for a CPU. */
export function collectSources(): readonly Source[] {
  const sources: Source[] = [];
  watchCompiles({
    observe: undefined,
    onVariant({ variant: { loop } }, { backend }, _, { args, variantFor }) {
      if (backend.device) return;
      const reals = args.flatMap((arg, k) => (k >= RANGE_ARGUMENTS.length && isReal(arg) ? [k] : []));
      for (const target of TARGETS) {
        for (const fit of FITS) {
          const source = variantFor(target, fit)?.executable.listings.c?.();
          if (source === undefined) continue;
          const unit = { source, flags: C_TARGETS[target].flags, symbol: loop.symbol };
          sources.push({ kernel: loop.name, target, reals, unit });
        }
      }
    },
  });
  return sources;
}
