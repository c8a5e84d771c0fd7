import { DEQUE_CAPACITY, SlotWord, slotBase } from './layout.ts';
import { NO_RECORD, type WorkRecord } from './records.ts';

const MASK = DEQUE_CAPACITY - 1;

/**
 * A Chase-Lev deque in shared memory. One thread pushes and pops at the bottom; any thread steals from the top.
 * The two counters wrap at 2^32, so only their difference means anything. model/deque.pml checks the protocol.
 */
export class Deque {
  readonly #words: Int32Array;
  readonly #top: number;
  readonly #bottom: number;
  readonly #entries: number;

  constructor(words: Int32Array, slot: number) {
    this.#words = words;
    this.#top = slotBase(slot) + SlotWord.top;
    this.#bottom = slotBase(slot) + SlotWord.bottom;
    this.#entries = slotBase(slot) + SlotWord.entries;
  }

  push(record: WorkRecord): void {
    const words = this.#words;
    const bottom = words[this.#bottom]!;
    words[this.#entries + (bottom & MASK)] = record;
    Atomics.store(words, this.#bottom, (bottom + 1) | 0);
  }

  /** Takes the newest record, if the thieves have left any. */
  pop(): WorkRecord {
    const words = this.#words;
    const last = (words[this.#bottom]! - 1) | 0;
    Atomics.store(words, this.#bottom, last);
    const top = Atomics.load(words, this.#top);
    const older = (last - top) | 0;
    const record = words[this.#entries + (last & MASK)]!;
    if (older > 0) return record;
    // A thief may be after the only entry. Whoever moves the top has it.
    const won = older === 0 && Atomics.compareExchange(words, this.#top, top, (top + 1) | 0) === top;
    Atomics.store(words, this.#bottom, (last + 1) | 0);
    return won ? record : NO_RECORD;
  }

  /** The record that `pop` would return unless a thief takes it first. Only the deque's own thread may ask. */
  newest(): WorkRecord {
    const words = this.#words;
    const bottom = words[this.#bottom]!;
    if (((bottom - Atomics.load(words, this.#top)) | 0) <= 0) return NO_RECORD;
    return words[this.#entries + ((bottom - 1) & MASK)]!;
  }

  /** The record that `steal` would return unless another thread takes it first. */
  oldest(): WorkRecord {
    return this.#entryAt(Atomics.load(this.#words, this.#top));
  }

  /** Takes the oldest record, provided that it is still `expected`. */
  steal(expected: WorkRecord): boolean {
    const words = this.#words;
    const top = Atomics.load(words, this.#top);
    return this.#entryAt(top) === expected && Atomics.compareExchange(words, this.#top, top, (top + 1) | 0) === top;
  }

  /** Drops what a dead thread left, wherever in `push` or `pop` it stopped. */
  clear(): void {
    while (this.pop() !== NO_RECORD);
    Atomics.store(this.#words, this.#bottom, Atomics.load(this.#words, this.#top));
  }

  #entryAt(top: number): WorkRecord {
    const words = this.#words;
    if (((Atomics.load(words, this.#bottom) - top) | 0) <= 0) return NO_RECORD;
    return Atomics.load(words, this.#entries + (top & MASK));
  }
}
