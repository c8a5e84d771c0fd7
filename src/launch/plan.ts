import type { Precision } from '../compiler/precision.ts';
import type { Settings } from '../runtime/settings.ts';
import { acrossRanks, type RankExchange } from './across.ts';
import type { Backend, Policy } from './backend.ts';
import type { KernelOptions } from './options.ts';
import type { Program } from './program.ts';
import { backendFor } from './targets.ts';
import type { VariantChain } from './variant-chain.ts';

/** How a kernel's calls run, once its options and the settings in force are put together. */
export interface Plan {
  readonly program: Program;
  readonly backend: Backend;
  readonly precision: Precision;
  readonly policy: Policy;
  readonly chains: readonly VariantChain[];
  readonly exchange: RankExchange | undefined;
}

/** Undefined for the target `js`. */
export function planFor(program: Program, options: KernelOptions, settings: Settings): Plan | undefined {
  const exchange = options.across?.[acrossRanks];
  const backend = backendFor(options.target ?? settings.target);
  if (!backend) {
    if (exchange) throw new TypeError("The target 'js' runs the function untouched, so it cannot run across ranks.");
    return undefined;
  }
  const precision = options.precision ?? settings.precision ?? 'exact';
  const policy = {
    threads: options.threads ?? Math.min(settings.threads, exchange?.threads ?? Infinity),
    schedule: options.schedule ?? settings.schedule,
    grain: options.grain ?? settings.chunk,
  };
  const { checkRaces = false } = options;
  const chains = program.chainsFor({ backend, precision, checkRaces, acrossRanks: exchange !== undefined });
  return { program, backend, precision, policy, chains, exchange };
}
