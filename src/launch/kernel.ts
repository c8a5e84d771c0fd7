import type { Tuning } from '../compiler/compilation.ts';
import type { HostFunction } from '../compiler/frontend/host-function.ts';
import type { AnyFunction } from '../diagnostics/location.ts';
import { exportedBy } from '../runtime/exported.ts';
import { currentSettings, type Settings } from '../runtime/settings.ts';
import { show } from '../runtime/show.ts';
import { acrossRanks } from './across.ts';
import { hostAcrossRanks, onEveryRank } from './across-call.ts';
import { callAsync } from './async-call.ts';
import { kernelDefinition, markAsKernel } from './definition.ts';
import { explainCall } from './explain/explain-call.ts';
import type { Explanation } from './explain/explanation.ts';
import { changeOptions, type KernelOptions } from './options.ts';
import { type Plan, planFor } from './plan.ts';
import { Program } from './program.ts';
import { synchronousHost } from './sync-call.ts';

// biome-ignore lint/suspicious/noExplicitAny: any other type would be forced on parameters that have none
type KernelFunction = (...args: any[]) => unknown;

/** What a kernel offers beside the call itself. */
export interface KernelMethods<Fn extends KernelFunction> {
  /** Runs the loops on the workers, while the event loop goes on. Arrays that are not from `alloc` are copied. */
  async(...args: Parameters<Fn>): Promise<ReturnType<Fn>>;
  /** The same kernel with some options changed. The two share their compiled code. */
  with(options: KernelOptions): Kernel<Fn>;
  /** Tells how a call with these arguments would run, and what would make it faster. It runs no loop. */
  explain(...args: Parameters<Fn>): Explanation;
}

/** Empty, until importing 'lanewise/gpu' adds the signatures that take device arrays. */
// biome-ignore lint: only an interface can be extended from another module
export interface DeviceSignatures<Fn extends KernelFunction> {}

/** A function whose `parallel` loops run on every lane and core. */
export type Kernel<Fn extends KernelFunction = KernelFunction> = DeviceSignatures<Fn> & Fn & KernelMethods<Fn>;

/**
 * Compiles the `parallel` loops of `fn` at its first call, and again for other types of arguments. The result has the
 * signature of `fn`, works in place, and gives the answer of plain JavaScript or an error that names the line.
 *
 * @example
 * const scale = kernel((values: Float32Array, gain: number) => {
 *   for (const i of parallel(values.length)) values[i] *= gain;
 * });
 */
export function kernel<Fn extends KernelFunction>(fn: Fn, options: KernelOptions = {}): Kernel<Fn> {
  if (typeof fn !== 'function') throw new TypeError(`kernel needs a function, but got ${show(fn)}.`);
  const inner = kernelDefinition(fn);
  return makeKernel(inner?.fn ?? fn, changeOptions(inner?.options ?? {}, options), undefined) as Kernel<Fn>;
}

export function makeKernel(
  fn: AnyFunction,
  options: KernelOptions,
  tuning: Tuning | undefined,
  known?: Program,
): Kernel {
  const { name, captures, signal, onProgress, across } = options;
  const program = Program.for({ fn, name, captures, tuning }, known);
  let host: HostFunction;
  let hostSettings: Settings | undefined;

  function callHere(this: unknown, ...args: unknown[]): unknown {
    signal?.throwIfAborted();
    const settings = currentSettings();
    if (settings !== hostSettings) {
      const plan = planFor(program, options, settings);
      host = plan ? hostFor(plan) : (fn as HostFunction);
      hostSettings = settings;
    }
    return host.apply(this, args);
  }

  const call = across ? onEveryRank(across[acrossRanks], callHere) : callHere;

  const methods: KernelMethods<KernelFunction> = {
    async async(...args) {
      signal?.throwIfAborted();
      const plan = planFor(program, options, currentSettings());
      const self = receiver(this);
      const result = await (plan ? callAsync(plan, self, args, options) : (fn as HostFunction).apply(self, args));
      onProgress?.(1);
      return result;
    },
    with: (change) => makeKernel(fn, changeOptions(options, change), tuning, program),
    explain(...args) {
      return explainCall(program, planFor(program, options, currentSettings()), receiver(this), args);
    },
  };
  /** `k.async.call(object)` passes a `this` on, and `k.async()` none. */
  const receiver = (self: unknown): unknown => (self === call ? undefined : self);

  Object.defineProperties(call, { name: { value: name ?? fn.name }, length: { value: fn.length } });
  markAsKernel(call, { fn, options: { ...options } });
  return Object.assign(call, methods);
}

function hostFor(plan: Plan): HostFunction {
  const { device } = plan.backend;
  if (device) {
    return function (this: unknown, ...args) {
      return device.call(plan, this, args);
    };
  }
  return plan.exchange ? hostAcrossRanks(plan, plan.exchange) : synchronousHost(plan);
}

exportedBy(import.meta.url, { kernel });
