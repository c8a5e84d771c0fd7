/** Plain arrays of numbers, as typed arrays that compiled code can use. */

import type { ArrayUse } from '../compiler/compile.ts';
import type { StandIn } from '../compiler/stand-ins.ts';
import type { Path } from '../compiler/symbolic/paths.ts';
import { tracing } from '../trace/hooks.ts';
import type { KernelLoop } from './kernel-loop.ts';

/** A longer copy is not kept for the next launch. */
const MAX_KEPT_LENGTH = 2 ** 16;
/** Both halves of the NaN that stands for a hole. No arithmetic gives it. */
const HOLE_WORD = 0x7ff4d1e5;

type Packed = Int32Array | Float64Array;

/** One plain array's copy, in one launch at a time. */
export class Packer {
  readonly #use: ArrayUse;
  readonly #loop: KernelLoop;
  #packed: Packed | undefined;
  /** The array that `#packed` holds for good. */
  #frozen: readonly unknown[] | undefined;

  constructor(use: ArrayUse, loop: KernelLoop) {
    this.#use = use;
    this.#loop = loop;
  }

  /** Undefined if an element does not fit the type that the loop was compiled for. */
  pack(plain: readonly unknown[]): Packed | undefined {
    if (plain === this.#frozen) return this.#packed;
    const { tracer } = tracing;
    const span = tracer?.begin('copy', this.#loop, { detail: 'a plain array', amount: 8 * plain.length });
    try {
      return this.#copy(plain);
    } finally {
      tracer?.end(span);
    }
  }

  #copy(plain: readonly unknown[]): Packed | undefined {
    this.#frozen = undefined;
    const { length } = plain;
    const whole = this.#use.array.element === 'i32';
    const packed = this.#packed?.length === length ? this.#packed : new (whole ? Int32Array : Float64Array)(length);
    this.#packed = length <= MAX_KEPT_LENGTH ? packed : undefined;
    for (let index = 0; index < length; index++) {
      const element = plain[index];
      if (typeof element === 'number') {
        if (whole && !Object.is(element, element | 0)) return undefined;
        packed[index] = element;
      } else if (index in plain) return undefined;
      else this.#packHole(packed, index);
    }
    if (this.#packed && !this.#use.written && Object.isFrozen(plain)) this.#frozen = plain;
    return packed;
  }

  /** `new Array(n)` can take results, but reading a hole would give `undefined`. */
  #packHole(packed: Packed, index: number): void {
    const { read, written, array } = this.#use;
    if (read || !written) {
      throw this.#loop.error(
        `The parallel loop reads '${array.name}', which has no element at index ${index}`,
        'Fill the array first, as with new Array(n).fill(0), or use a typed array.',
      );
    }
    new Int32Array(packed.buffer, 8 * index, 2).fill(HOLE_WORD);
  }
}

/** Stores the elements that differ from `before`, which is the array itself unless others could write it meanwhile. */
export function unpack(
  packed: Float64Array,
  plain: number[],
  read: (path: Path) => unknown,
  before: ArrayLike<number> = plain,
): void {
  const words = new Int32Array(packed.buffer);
  const { storeBack } = plain as Partial<StandIn>;
  const scattered: number[] = [];
  for (let index = 0; index < packed.length; index++) {
    const element = packed[index]!;
    const changed = Number.isNaN(element)
      ? words[2 * index] !== HOLE_WORD && !(Number.isNaN(before[index]) && index in plain)
      : !Object.is(element, before[index]);
    if (changed && storeBack) scattered.push(index);
    else if (changed) plain[index] = element;
  }
  storeBack?.(scattered, packed, read);
}
