import type { Tuning } from '../compiler/compilation.ts';
import { kernelDefinition } from './definition.ts';
import { type Kernel, makeKernel } from './kernel.ts';

/** The same kernel with the compiler's switches set, for tests and benchmarks. `with` keeps them. */
export function withTuning<K extends Kernel>(kernel: K, tuning: Tuning): K {
  const { fn, options } = kernelDefinition(kernel)!;
  return makeKernel(fn, options, tuning) as K;
}
