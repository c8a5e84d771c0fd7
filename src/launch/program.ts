import type { Reflector } from '../closures/reflector.ts';
import type { Tuning } from '../compiler/compilation.ts';
import { type HostFactory, type HostFunction, hostFactory, type Launch } from '../compiler/frontend/host-function.ts';
import type { HostGuard } from '../compiler/frontend/host-guards.ts';
import { outlineLoops } from '../compiler/frontend/outline.ts';
import { assignedName } from '../diagnostics/assigned-name.ts';
import type { AnyFunction } from '../diagnostics/location.ts';
import { environmentVariable } from '../runtime/platform/index.ts';
import { compiling } from './errors.ts';
import { compileWatcher } from './explain/watch.ts';
import { HostLocations } from './host-locations.ts';
import { KernelLoop } from './kernel-loop.ts';
import type { KernelOptions } from './options.ts';
import { reflectorFor } from './platform.ts';
import type { Recipe } from './variant.ts';
import { VariantChain } from './variant-chain.ts';

/** What a program is made from. Kernels that agree on these share their compiled code. */
export interface ProgramSource extends Pick<KernelOptions, 'name' | 'captures'> {
  readonly fn: AnyFunction;
  readonly tuning: Tuning | undefined;
}

const latestPrograms = new WeakMap<AnyFunction, Program>();

/** A kernel's function, taken apart into its parallel loops and the host code around them. */
export class Program {
  readonly source: ProgramSource;
  readonly #reflector: Reflector;
  readonly #locations: HostLocations;
  readonly #chains = new Map<string, readonly VariantChain[]>();
  readonly #factories = new Map<string, HostFactory>();
  #loops: readonly KernelLoop[] | undefined;

  private constructor(source: ProgramSource) {
    this.source = source;
    this.#locations = new HostLocations(source.fn, reflectorFor(source.captures));
    this.#reflector = this.#locations.reflector;
  }

  /** `known` or the function's latest program, if either suits; otherwise a new one. */
  static for(source: ProgramSource, known?: Program): Program {
    const suits = ({ source: { name, captures, tuning } }: Program): boolean =>
      name === source.name && captures === source.captures && tuning === source.tuning;
    const program = [known, latestPrograms.get(source.fn)].find((each) => each && suits(each)) ?? new Program(source);
    latestPrograms.set(source.fn, program);
    return program;
  }

  get name(): string {
    const { name, fn } = this.source;
    return name ?? (fn.name || (assignedName(this.#reflector.locate(fn, 0)) ?? 'anonymous'));
  }

  /** Found at the first call, by when the function's captures have been initialised. */
  get loops(): readonly KernelLoop[] {
    const reflector = this.#reflector;
    this.#loops ??= compiling(reflector, () => {
      const { name } = this;
      return outlineLoops(this.source.fn, reflector).map((outline) => new KernelLoop(name, outline, reflector));
    });
    return this.#loops;
  }

  /** One for each loop. */
  chainsFor(choice: Omit<Recipe, 'tuning'>): readonly VariantChain[] {
    const key = `${choice.backend.target} ${choice.precision} ${choice.checkRaces} ${choice.acrossRanks}`;
    let chains = this.#chains.get(key);
    if (!chains) {
      const verify = environmentVariable('LANEWISE_VERIFY') === '1';
      const tuning = { verify, observe: compileWatcher()?.observe, ...this.source.tuning };
      chains = this.loops.map((loop) => new VariantChain(loop, { ...choice, tuning }));
      this.#chains.set(key, chains);
    }
    return chains;
  }

  /** The function, with `launches` in place of its loops. With `awaits`, it is async and waits for them. */
  host(launches: readonly Launch[], awaits = false, guard?: HostGuard): HostFunction {
    const sites = launches.map((run) => ({ run }));
    const key = `${awaits} ${!!guard}`;
    const make = (factory: HostFactory): HostFunction => this.#locations.around(factory.make(sites, guard), awaits);
    const known = this.#factories.get(key);
    if (known) return make(known);
    const outlines = this.loops.map(({ outline }) => outline);
    return compiling(this.#reflector, () => {
      const factory = hostFactory(outlines, this.#reflector, awaits, !!guard);
      this.#factories.set(key, factory);
      this.#locations.add(factory);
      return make(factory);
    });
  }
}
