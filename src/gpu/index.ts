export { GpuError, type GpuTarget } from '../launch/gpu/device.ts';
export { DeviceArray, toDevice } from './device-array.ts';
export { gpuTargets } from './targets.ts';
