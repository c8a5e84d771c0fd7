import type { GpuBackend } from '../launch/gpu/backend.ts';
import type { Gpu } from '../launch/gpu/connection.ts';
import type { GpuTarget } from '../launch/gpu/device.ts';
import { backendFor } from '../launch/targets.ts';
import { show } from '../runtime/show.ts';

const BEST_FIRST: readonly GpuTarget[] = ['cuda', 'webgpu'];

export function gpuFor(target: GpuTarget): Gpu {
  if (!BEST_FIRST.includes(target))
    throw new RangeError(`The target must be 'cuda' or 'webgpu', but is ${show(target)}.`);
  return (backendFor(target) as GpuBackend).gpu;
}

/** The GPU targets whose device opens here, best first. */
export async function gpuTargets(): Promise<GpuTarget[]> {
  const outcomes = await Promise.allSettled(BEST_FIRST.map(async (target) => gpuFor(target).deviceName()));
  return BEST_FIRST.filter((_, k) => outcomes[k]!.status === 'fulfilled');
}
