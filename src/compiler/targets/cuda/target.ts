import type { Compilation } from '../../compilation.ts';
import { SCALAR_PASSES } from '../../pipeline.ts';
import { lowerForGpu } from '../gpu/lower.ts';
import type { GpuProgram } from '../gpu/program.ts';
import { printCuda } from './print.ts';

/** CUDA has IEEE arithmetic in both widths, so it takes the CPU's passes and math library as they are. */
export function compileToCuda(c: Compilation): GpuProgram {
  const gpu = lowerForGpu(c, SCALAR_PASSES);
  return { ...gpu.layout, source: printCuda(gpu) };
}
