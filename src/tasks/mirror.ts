import { weighDown } from '../runtime/shared-memory.ts';
import { equalBytes } from './host.ts';

/** Bytes are compared in blocks, and only a block that differs is gone through. */
const BLOCK_BYTES = 1 << 16;

/**
 * A copy of ordinary memory that all threads can reach. Only the bytes that have changed are carried over, in either
 * direction, so tasks that write different parts of one array do not undo each other's work.
 */
export class Mirror {
  readonly buffer: SharedArrayBuffer;
  readonly #original: Uint8Array;
  readonly #shared: Uint8Array;
  /** What both held when they were last the same. */
  readonly #agreed: Uint8Array;

  constructor(original: Uint8Array) {
    this.#original = original;
    this.#agreed = original.slice();
    this.buffer = new SharedArrayBuffer(original.length);
    weighDown(this.buffer, original.length);
    this.#shared = new Uint8Array(this.buffer);
    this.#shared.set(original);
  }

  /** False once the original's buffer has been transferred or shrunk. */
  get isIntact(): boolean {
    return this.#original.length === this.#agreed.length;
  }

  get wasWritten(): boolean {
    return !equalBytes(this.#shared, this.#agreed);
  }

  copyIn(): void {
    this.#carry(this.#original, this.#shared);
  }

  /** `describe` names the array for an error. */
  copyBack(describe: () => string): void {
    if (this.isIntact) this.#carry(this.#shared, this.#original);
    else if (this.wasWritten) {
      throw new TypeError(`The buffer of ${describe()} was transferred or shrunk before its new contents came back.`);
    }
  }

  discardWrites(): void {
    this.#shared.set(this.#agreed);
  }

  #carry(from: Uint8Array, to: Uint8Array): void {
    const agreed = this.#agreed;
    if (equalBytes(from, agreed)) return;
    for (let start = 0; start < agreed.length; start += BLOCK_BYTES) {
      const end = Math.min(start + BLOCK_BYTES, agreed.length);
      const [source, known, target] = [from, agreed, to].map((bytes) => bytes.subarray(start, end));
      if (equalBytes(source!, known!)) continue;
      // No other thread can write to the original right after a comparison.
      if (to === this.#original && equalBytes(target!, known!)) {
        known!.set(source!);
        target!.set(known!);
        continue;
      }
      for (let index = start; index < end; index++) {
        const byte = from[index]!;
        if (byte !== agreed[index]) to[index] = agreed[index] = byte;
      }
    }
  }
}
