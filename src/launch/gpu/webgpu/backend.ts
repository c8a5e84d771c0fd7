import { compileToWgsl } from '../../../compiler/targets/wgsl/target.ts';
import { gpuBackend } from '../backend.ts';
import { openWebGpu } from './device.ts';
import { findWebGpu, webGpuObstacle } from './platform.ts';

export const WEBGPU_BACKEND = gpuBackend(
  { target: 'webgpu', blocks: false, obstacle: webGpuObstacle, open: async () => openWebGpu(await findWebGpu()) },
  'wgsl',
  compileToWgsl,
);
