import type { TypedArray } from '../../compiler/typed-arrays.ts';
import type { Gpu } from './connection.ts';
import { GpuError } from './device.ts';
import type { Region } from './region.ts';

/**
 * The state behind a `DeviceArray`. Kernels are given `shadow`, an ordinary typed array that stands for it. The system
 * gives the shadow no memory until the code around a kernel's loops touches it, which brings the contents back.
 */
export class Resident {
  readonly gpu: Gpu;
  readonly shadow: TypedArray;
  /** Missing while the contents are in the shadow, or lent to a call. */
  region: Region | undefined;
  lent = false;
  disposed = false;
  /** Set if its contents went down with a device. */
  loss: GpuError | undefined;

  constructor(gpu: Gpu, shadow: TypedArray) {
    this.gpu = gpu;
    this.shadow = shadow;
    shadows.add(shadow);
  }

  requireUndisposed(): void {
    if (this.disposed) throw new TypeError('This device array has been disposed.');
  }

  requireContents(): void {
    const loss = this.loss ?? this.region?.device.loss;
    if (loss) throw new GpuError('The contents of this device array were lost with its device.', { cause: loss });
  }
}

const shadows = new WeakSet<object>();

export function isShadow(array: TypedArray): boolean {
  return shadows.has(array);
}

/** By the `DeviceArray` that users hold. */
export const residents = new WeakMap<object, Resident>();

export function residentOf(value: unknown): Resident | undefined {
  return residents.get(value as object);
}
