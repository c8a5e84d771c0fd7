import { LIMITS } from '../compiler/limits.ts';
import type { Fit } from '../compiler/symbolic/assumptions.ts';
import { KernelError } from '../diagnostics/kernel-error.ts';
import { traced } from '../trace/hooks.ts';
import type { Backend, Policy } from './backend.ts';
import { Verdict } from './binder.ts';
import { compiling } from './errors.ts';
import { compileWatcher } from './explain/watch.ts';
import type { Frame } from './frame.ts';
import { OUT_OF_REACH, residentOf } from './gpu/resident.ts';
import type { KernelLoop } from './kernel-loop.ts';
import { BACKENDS } from './platform.ts';
import { type Recipe, Variant } from './variant.ts';

/** A new variant gets the first fit whose limit is above the number of variants that nearly suited its launch. */
const FITS: readonly (readonly [Fit, nearMisses: number])[] = [
  ['exact', 3],
  ['ranges', 6],
  ['lasting', 10],
  ['general', Infinity],
];

/** The variants of one loop under one recipe. The oldest are the most closely fitted, so they are asked first. */
export class VariantChain {
  readonly loop: KernelLoop;
  readonly #recipe: Recipe;
  /** Replaced rather than changed, since a getter may start another launch while this one goes through it. */
  #variants: readonly Variant[] = [];

  constructor(loop: KernelLoop, recipe: Recipe) {
    this.loop = loop;
    this.#recipe = recipe;
  }

  /** A frame that is ready to run, for arguments that start with `count, start, step`. The caller releases it. */
  bind(args: readonly unknown[], policy: Policy): Frame {
    const variants = this.#variants;
    let nearMisses = 0;
    for (let k = 0; k < variants.length; k++) {
      const outcome = offer(variants[k]!, args);
      if (typeof outcome === 'object') return outcome;
      if (outcome === Verdict.nearMiss) nearMisses++;
    }
    const frame = this.#compile(args, nearMisses);
    compileWatcher()?.onVariant(frame, this.#recipe, policy, {
      args,
      variantFor: (target, fit) =>
        unlessRefused(() => this.#variant(BACKENDS.find((each) => each.target === target)!, args, fit)),
    });
    return frame;
  }

  #compile(args: readonly unknown[], nearMisses: number): Frame {
    const { loop } = this;
    if (args.some(residentOf)) throw loop.error(OUT_OF_REACH, 'Set the target, or pass what read() gives.');
    const own = this.#recipe.backend;
    let missing = false;
    for (const { backend, samples, canRun } of own.attempts?.(loop, args) ?? [{ backend: own, samples: args }]) {
      // A variant can miss the very launch that it was made for, if a getter gives something else each time.
      for (const [fit] of FITS.filter(([, limit]) => nearMisses < limit)) {
        const compile = (): Variant => this.#variant(backend, samples, fit);
        // Once the variant that was wanted is missing, a refusal only rules out one of its stand-ins.
        const variant: Variant | undefined = missing && canRun ? unlessRefused(compile) : compile();
        if (!variant || canRun?.(variant.executable) === false) {
          missing = true;
          continue;
        }
        const outcome = offer(variant, args);
        if (typeof outcome !== 'object') continue;
        this.#variants = [...this.#variants.slice(1 - LIMITS.variants), variant];
        return outcome;
      }
    }
    throw loop.error(
      'A value that this parallel loop uses changes each time that it is read',
      'Read it into a variable before the loop.',
    );
  }

  #variant(backend: Backend, samples: readonly unknown[], fit: Fit): Variant {
    const { loop } = this;
    const compile = (): Variant => new Variant(loop, samples, { ...this.#recipe, backend }, fit);
    return traced('compile', loop, () => compiling(loop.reflector, compile), { detail: backend.target });
  }
}

function unlessRefused(compile: () => Variant): Variant | undefined {
  try {
    return compile();
  } catch (error) {
    if (error instanceof KernelError) return undefined;
    throw error;
  }
}

function offer(variant: Variant, args: readonly unknown[]): Frame | Verdict {
  const frame = variant.takeFrame();
  const verdict = variant.bind(args, frame);
  frame.count = args[0] as number;
  if (verdict === Verdict.bound) return frame;
  variant.takeBack(frame);
  return verdict;
}
