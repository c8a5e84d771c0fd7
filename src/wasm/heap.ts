/**
 * Where `alloc` puts its arrays, so that Wasm can use them in place. A loop reaches one arena, so arrays that are made
 * together go into the same one. But an arena is freed only as a whole, so none is filled for ever, and a program
 * that does not use Wasm stops after the first.
 */
import { ARENA_BYTES, Arena } from './arena.ts';

const MIB = 2 ** 20;
const LIMIT_WITHOUT_WASM = 64 * MIB;
const LIMIT = 256 * MIB;
/** An arena may pass its limit to hold this many arrays like its largest. */
const LARGE_ARRAYS = 8;

let current: Arena | undefined;
let unavailable = false;
let placedBytes = 0;
let largestBytes = 0;
let isWasmExpected = (): boolean => false;

/** `test` tells whether kernels are likely to run as Wasm. It is asked only when much has been allocated. */
export function expectWasmWhen(test: () => boolean): void {
  isWasmExpected = test;
}

/** Room for an array of zeros, or undefined if it is to have a buffer of its own. */
export function placeInArena(bytes: number): { buffer: ArrayBufferLike; byteOffset: number } | undefined {
  if (bytes > ARENA_BYTES || (placedBytes + bytes > LIMIT_WITHOUT_WASM && !isWasmExpected())) return undefined;
  const isOpen = placedBytes < Math.max(LIMIT, LARGE_ARRAYS * largestBytes);
  return (current && isOpen ? placeIn(current, bytes) : undefined) ?? placeInNewArena(bytes);
}

/** The arena that `alloc` is filling on this thread. */
export function currentArena(): Arena | undefined {
  return current;
}

function placeIn(arena: Arena, bytes: number): ReturnType<typeof placeInArena> {
  const byteOffset = arena.take(bytes);
  if (byteOffset === undefined) return undefined;
  if (arena !== current) [current, placedBytes, largestBytes] = [arena, 0, 0];
  placedBytes += Math.max(bytes, 64);
  largestBytes = Math.max(largestBytes, bytes);
  return { buffer: arena.bytes.buffer, byteOffset };
}

function placeInNewArena(bytes: number): ReturnType<typeof placeInArena> {
  if (unavailable) return undefined;
  try {
    return placeIn(Arena.create(), bytes);
  } catch {
    // Each failure costs several full collections, so it is not tried again.
    unavailable = true;
    return undefined;
  }
}
