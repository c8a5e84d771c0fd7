import type { HostGuard } from '../../compiler/frontend/host-guards.ts';
import { extentOf, overlap, type Region } from './region.ts';

type Choice = (region: Region) => boolean;

/** What the guard needs of a call. */
export interface Guarded {
  readonly regions: ReadonlySet<Region>;
  /** Whether the region belongs to a device array. */
  isLent(region: Region): boolean;
  release(chooses: Choice): unknown;
}

/** Decides which regions the host code could reach with what it is about to do. */
export class Guard implements HostGuard {
  value: unknown;
  /** Code outside the kernel may hold a device array's shadow. Until then, it cannot reach one. */
  exposed = false;
  readonly #call: Guarded;
  #choice: Choice = () => false;

  constructor(call: Guarded) {
    this.#call = call;
  }

  member(object: unknown): boolean {
    this.value = object;
    if (this.#call.regions.size === 0 || !isObject(object) || Array.isArray(object)) return false;
    return ArrayBuffer.isView(object) ? this.#chooseBehind(object) : hasAccessors(object) && this.call();
  }

  argument(value: unknown): boolean {
    this.value = value;
    return isObject(value) && this.anything();
  }

  call(): boolean {
    return this.#choose((region) => this.exposed || !this.#call.isLent(region));
  }

  store(value: unknown): false {
    this.value = value;
    this.exposed ||= isObject(value);
    return false;
  }

  anything(): boolean {
    this.exposed = true;
    return this.call();
  }

  release(): unknown {
    return this.#call.release(this.#choice);
  }

  #chooseBehind(view: ArrayBufferView): boolean {
    const extent = extentOf(view);
    return this.#choose((region) => overlap(region.extent, extent));
  }

  #choose(choice: Choice): boolean {
    this.#choice = choice;
    for (const region of this.#call.regions) if (choice(region)) return true;
    return false;
  }
}

function isObject(value: unknown): value is object {
  return (typeof value === 'object' && value !== null) || typeof value === 'function';
}

function hasAccessors(object: object | null): boolean {
  if (object === null || object === Object.prototype || object === Function.prototype) return false;
  const own = Reflect.ownKeys(object).some((key) => !('value' in Object.getOwnPropertyDescriptor(object, key)!));
  return own || hasAccessors(Object.getPrototypeOf(object));
}
