import { powerOfTwoAtLeast } from '../bits/index.ts';
import { RESERVED_BYTES } from './abi.ts';
import { engine, type WasmMemory } from './engine.ts';

const PAGE_BYTES = 2 ** 16;
const FIRST_PAGES = 4;
const MAX_PAGES = 2 ** 16;
/** An engine reserves a shared memory's maximum at once, and Safari on a phone refuses gigabytes. */
const MAXIMA = [MAX_PAGES, MAX_PAGES / 4, MAX_PAGES / 16];
const LINE_BYTES = 64;

/** The most that one arena can hand out. */
export const ARENA_BYTES = MAX_PAGES * PAGE_BYTES - RESERVED_BYTES;

/** The first words of the memory. Places and sizes are counted in lines, so that they fit an int32. */
const Word = { top: 0, spareRegions: 1, probe: 2 } as const;
/** The words of the line before a borrowed region. */
const RegionWord = { next: 0, lines: 1 } as const;
const WORDS_PER_LINE = LINE_BYTES / 4;
const NO_REGION = 0;

/** Keeps an arena alive for as long as any view of it is, on this thread. */
const arenas = new WeakMap<object, Arena>();

/**
 * A shared Wasm memory, as one thread sees it. Any thread may take space from it.
 *
 * What `take` hands out is never handed out again. Nothing could tell when the last view of it has gone: a subarray
 * or a clone on another thread keeps the memory alive, but not the array that it came from. So no view dangles, and
 * the garbage collector frees an arena as a whole. Shared memory also grows without detaching its views.
 */
export class Arena {
  readonly memory: WasmMemory;
  /** Views of all that was in use at the last `refresh`. */
  bytes!: Uint8Array;
  doubles!: Float64Array;
  #words!: Int32Array;

  private constructor(memory: WasmMemory) {
    this.memory = memory;
    arenas.set(memory, this);
    this.#map();
  }

  /** Throws where Wasm is switched off or address space is short. */
  static create(): Arena {
    const arena = new Arena(largestMemory());
    arena.#words[Word.top] = RESERVED_BYTES / LINE_BYTES;
    arena.#words[Word.probe] = Math.random() * 2 ** 32;
    return arena;
  }

  /** For an arena's memory that another thread has sent. */
  static over(memory: WasmMemory): Arena {
    return arenas.get(memory) ?? new Arena(memory);
  }

  /** The arena that is known to hold a buffer. */
  static behind(buffer: object): Arena | undefined {
    return arenas.get(buffer);
  }

  /** Notes that a buffer which came in a message belongs to the memory that came with it. */
  static adopt(memory: WasmMemory, buffer: SharedArrayBuffer): void {
    arenas.set(buffer, Arena.over(memory));
  }

  get usedBytes(): number {
    return Atomics.load(this.#words, Word.top) * LINE_BYTES;
  }

  /** Whether `buffer` is this memory. A clone or a message makes a new object of it, which only a write can expose. */
  holds(buffer: ArrayBufferLike): boolean {
    if (arenas.get(buffer) === this) return true;
    if (!isShared(buffer) || buffer.byteLength < FIRST_PAGES * PAGE_BYTES) return false;
    const theirs = new Int32Array(buffer, 0, WORDS_PER_LINE);
    const before = Atomics.load(theirs, Word.probe);
    const mine = Atomics.add(this.#words, Word.probe, 1);
    const after = Atomics.load(theirs, Word.probe);
    const last = Atomics.load(this.#words, Word.probe);
    // Other threads may be probing too, so the four need only rise in order.
    const isSame = [mine - before, after - mine - 1, last - after].every((rise) => rise >>> 0 < 2 ** 16);
    if (isSame) arenas.set(buffer, this);
    return isSame;
  }

  /** The address of `bytes` zeros on a cache line, or undefined if there is no room. */
  take(bytes: number): number | undefined {
    const lines = Math.ceil(bytes / LINE_BYTES);
    for (;;) {
      const top = Atomics.load(this.#words, Word.top);
      if (!this.#growTo((top + lines) * LINE_BYTES)) return undefined;
      if (Atomics.compareExchange(this.#words, Word.top, top, top + lines) === top) return top * LINE_BYTES;
    }
  }

  /** Like `take`, for space that no user sees: it holds anything, and must be given back. */
  borrow(bytes: number): number | undefined {
    const region = this.#takeSpare(Math.ceil(bytes / LINE_BYTES));
    if (region !== NO_REGION) return (region + 1) * LINE_BYTES;
    // Rounding up lets calls of rising size share a few regions.
    for (const size of [Math.max(powerOfTwoAtLeast(bytes), bytes, PAGE_BYTES), bytes]) {
      const address = this.take(LINE_BYTES + size);
      if (address === undefined) continue;
      this.#words[address / 4 + RegionWord.lines] = Math.ceil(size / LINE_BYTES);
      return address + LINE_BYTES;
    }
    return undefined;
  }

  giveBack(address: number): void {
    const region = address / LINE_BYTES - 1;
    this.#addSpares(region, region);
  }

  /** Catches up with the space that other threads have taken. */
  refresh(): void {
    const end = this.#words[Word.top]! * LINE_BYTES;
    if (end > this.bytes.length) this.#growTo(end);
  }

  /** Taking the whole list at once leaves no moment at which another thread could change it unseen. */
  #takeSpare(lines: number): number {
    let first = Atomics.exchange(this.#words, Word.spareRegions, NO_REGION);
    this.refresh();
    const words = this.#words;
    const nextOf = (region: number): number => words[region * WORDS_PER_LINE + RegionWord.next]!;
    let previous = NO_REGION;
    let found = first;
    while (found !== NO_REGION && words[found * WORDS_PER_LINE + RegionWord.lines]! < lines) {
      previous = found;
      found = nextOf(found);
    }
    if (found !== NO_REGION && found === first) first = nextOf(found);
    else if (found !== NO_REGION) words[previous * WORDS_PER_LINE + RegionWord.next] = nextOf(found);

    if (first !== NO_REGION && Atomics.compareExchange(words, Word.spareRegions, NO_REGION, first) !== NO_REGION) {
      let last = first;
      while (nextOf(last) !== NO_REGION) last = nextOf(last);
      this.#addSpares(first, last);
    }
    return found;
  }

  #addSpares(first: number, last: number): void {
    const words = this.#words;
    for (let head = words[Word.spareRegions]!; ; ) {
      words[last * WORDS_PER_LINE + RegionWord.next] = head;
      const seen = Atomics.compareExchange(words, Word.spareRegions, head, first);
      if (seen === head) return;
      head = seen;
    }
  }

  #growTo(end: number): boolean {
    if (end <= this.bytes.length) return true;
    const needed = Math.ceil(end / PAGE_BYTES);
    if (needed > MAX_PAGES) return false;
    // Growing by nothing tells the true size, and shows this thread what others have added.
    let pages = this.memory.grow(0);
    for (const wanted of [Math.max(needed, Math.ceil(1.25 * pages)), needed]) {
      try {
        if (pages < needed) this.memory.grow(wanted - pages);
      } catch {
        // That would pass the maximum, or the system has no more.
      }
      pages = this.memory.grow(0);
    }
    this.#map();
    return end <= this.bytes.length;
  }

  #map(): void {
    const { buffer } = this.memory;
    arenas.set(buffer, this);
    this.bytes = new Uint8Array(buffer);
    this.doubles = new Float64Array(buffer);
    this.#words = new Int32Array(buffer);
  }
}

function largestMemory(): WasmMemory {
  let cause: unknown;
  for (const maximum of MAXIMA) {
    try {
      return new engine!.Memory({ initial: FIRST_PAGES, maximum, shared: true });
    } catch (error) {
      cause = error;
    }
  }
  throw new RangeError(
    'WebAssembly cannot reserve address space for its memory. Where that is limited, as by ulimit -v, ' +
      'start Node with --disable-wasm-trap-handler.',
    { cause },
  );
}

/** Also where the page may not name `SharedArrayBuffer`, and across realms. */
export function isShared(buffer: ArrayBufferLike): boolean {
  return buffer[Symbol.toStringTag] === 'SharedArrayBuffer';
}
