import type { Compilation } from '../../compiler/compilation.ts';
import { GPU_FACTS } from '../../compiler/targets/gpu/lower.ts';
import type { GpuProgram } from '../../compiler/targets/gpu/program.ts';
import type { Backend } from '../backend.ts';
import { virtualAddressOf } from '../virtual-address.ts';
import { GpuCalls } from './calls.ts';
import { Gpu } from './connection.ts';
import type { Driver } from './device.ts';
import { GpuExecutable } from './executable.ts';

export interface GpuBackend extends Backend {
  readonly gpu: Gpu;
}

/** `language` names the listing of what `compile` prints. */
export function gpuBackend(driver: Driver, language: string, compile: (c: Compilation) => GpuProgram): GpuBackend {
  const gpu = new Gpu(driver);
  const programs = new WeakMap<Compilation, GpuProgram>();
  return {
    target: driver.target,
    automatic: false,
    facts: GPU_FACTS,
    gpu,
    device: new GpuCalls(gpu),
    obstacle: () => driver.obstacle(),
    addressOf: virtualAddressOf,
    lower: (c) => void programs.set(c, compile(c)),
    generate: (loop, _, site) => new GpuExecutable(loop, programs.get(loop.compilation)!, language, site),
  };
}
