import { SLOT_BYTES } from '../../compiler/targets/gpu/program.ts';
import type { Site } from '../../diagnostics/location.ts';
import { lostBuffer } from '../cpu/staging.ts';
import type { Device, Place } from './device.ts';
import { type Steps, settled, tracedSteps } from './steps.ts';

/** Bytes of a buffer on the host. */
export interface Extent {
  readonly buffer: ArrayBufferLike;
  readonly start: number;
  readonly end: number;
}

export function extentOf({ buffer, byteOffset, byteLength }: ArrayBufferView): Extent {
  return { buffer, start: byteOffset, end: byteOffset + byteLength };
}

export function overlap(a: Extent, b: Extent): boolean {
  return a.buffer === b.buffer && Math.max(a.start, b.start) < Math.min(a.end, b.end);
}

export function encloses(outer: Extent, inner: Extent): boolean {
  return outer.buffer === inner.buffer && outer.start <= inner.start && inner.end <= outer.end;
}

export function hull(a: Extent, b: Extent): Extent {
  return { buffer: a.buffer, start: Math.min(a.start, b.start), end: Math.max(a.end, b.end) };
}

/** Who asks for a transfer, for the trace. */
export interface Occasion {
  readonly site: Site;
  readonly asynchronous: boolean;
}

/** The copy of an extent on a device. It is aligned as the original is, which suits every view of it. */
export class Region {
  readonly device: Device;
  readonly extent: Extent;
  /** The kernel's name for it. Empty for a device array. */
  readonly name: string;
  /** The part that is newer on the device. */
  changed: Extent | undefined;
  readonly #memory: unknown;

  private constructor(device: Device, extent: Extent, name: string, memory: unknown) {
    this.device = device;
    this.extent = extent;
    this.name = name;
    this.#memory = memory;
  }

  static *allocate(device: Device, extent: Extent, name: string): Steps<Region> {
    const bytes = (extent.start % SLOT_BYTES) + extent.end - extent.start;
    return new Region(
      device,
      extent,
      name,
      yield* settled(device.allocate(bytes, name ? `'${name}'` : 'a device array')),
    );
  }

  placeOf({ start }: Extent): Place {
    return { memory: this.#memory, offset: (this.extent.start % SLOT_BYTES) + start - this.extent.start };
  }

  *upload(occasion: Occasion, bytes = this.#hostBytes(this.extent)): Steps {
    yield* this.#transfer('to the device', bytes, occasion, () => this.device.write(this.placeOf(this.extent), bytes));
  }

  *download(part: Extent, occasion: Occasion, bytes = this.#hostBytes(part)): Steps {
    const { length } = bytes;
    yield* this.#transfer('from the device', bytes, occasion, () => this.device.read(this.placeOf(part), bytes));
    if (bytes.length < length) throw lostBuffer(this.name);
  }

  *writeBack(occasion: Occasion): Steps {
    if (this.changed) yield* this.download(this.changed, occasion);
    this.changed = undefined;
  }

  free(): void {
    this.device.free(this.#memory);
  }

  #hostBytes({ buffer, start, end }: Extent): Uint8Array {
    if (buffer.byteLength < end) throw lostBuffer(this.name);
    return new Uint8Array(buffer, start, end - start);
  }

  *#transfer(detail: string, bytes: Uint8Array, { site, asynchronous }: Occasion, copy: () => unknown): Steps {
    const { length } = bytes;
    if (length === 0) return;
    const steps = function* (name: string): Steps {
      if (bytes.length < length) throw lostBuffer(name);
      yield* settled(copy());
    };
    yield* tracedSteps('transfer', site, { detail, amount: length }, asynchronous, steps(this.name));
  }
}
