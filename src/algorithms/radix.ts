/**
 * The passes of a most-significant-digit radix sort on keys. A digit is cut from the span between the least and the
 * greatest word that is present, so clustered data wastes no pass on bits that all its keys share.
 */
import { ceilLog2, highBit } from '../bits/index.ts';
import type { Width } from './keys.ts';

export const MAX_DIGIT_BITS = 11;
/** Buckets up to this size are left to one insertion sort at the end. */
const SMALL_BUCKET = 24;

/** How a word gives its bucket: `(word - least) >>> shift`. */
export interface Digit {
  /** Which word of the key. */
  readonly word: number;
  readonly least: number;
  readonly shift: number;
  readonly buckets: number;
}

export type Bounds = readonly [least: number, greatest: number];

export function boundsOf(keys: Int32Array, from: number, to: number, width: Width, word: number): Bounds {
  let least = 2 ** 31 - 1;
  let greatest = -(2 ** 31);
  for (let at = from * width + word, end = to * width; at < end; at += width) {
    const value = keys[at]!;
    if (value < least) least = value;
    if (value > greatest) greatest = value;
  }
  return [least, greatest];
}

export function digitFor([least, greatest]: Bounds, word: number, count: number): Digit {
  const span = (greatest - least) >>> 0;
  const shift = Math.max(0, highBit(span) + 1 - Math.min(ceilLog2(count), MAX_DIGIT_BITS));
  return { word, least, shift, buckets: (span >>> shift) + 1 };
}

export function countDigits(
  keys: Int32Array,
  from: number,
  to: number,
  width: Width,
  digit: Digit,
  counts: Uint32Array,
): void {
  const { word, least, shift } = digit;
  for (let at = from * width + word, end = to * width; at < end; at += width) counts[(keys[at]! - least) >>> shift]!++;
}

/** Moves each key to the next place of its bucket in `target`, and advances `places`. */
export function scatter(
  keys: Int32Array,
  target: Int32Array,
  from: number,
  to: number,
  width: Width,
  digit: Digit,
  places: Uint32Array,
): void {
  const { word, least, shift } = digit;
  for (let at = from * width, end = to * width; at < end; at += width) {
    const place = places[(keys[at + word]! - least) >>> shift]!++ * width;
    target[place] = keys[at]!;
    if (width === 2) target[place + 1] = keys[at + 1]!;
  }
}

/** One table of counts for each depth of the recursion. */
const tables: Uint32Array[] = [];

/** Sorts a range on this thread. Its keys agree in the words above `word`. The same range of `scratch` is overwritten. */
export function sortAlone(
  keys: Int32Array,
  scratch: Int32Array,
  from: number,
  to: number,
  width: Width,
  word: number,
): void {
  if (to - from > SMALL_BUCKET) distribute(keys, scratch, from, to, width, word, 0);
  if (width === 2) insertPairs(keys, from, to);
  else insertWords(keys, from, to);
}

/** Leaves every key in a small bucket, or among equals. */
function distribute(
  keys: Int32Array,
  scratch: Int32Array,
  from: number,
  to: number,
  width: Width,
  word: number,
  depth: number,
): void {
  const digit = digitFor(boundsOf(keys, from, to, width, word), word, to - from);
  if (digit.buckets === 1) {
    if (word > 0) distribute(keys, scratch, from, to, width, word - 1, depth);
    return;
  }
  tables[depth] ??= new Uint32Array(1 << MAX_DIGIT_BITS);
  const places = tables[depth].fill(0, 0, digit.buckets);
  countDigits(keys, from, to, width, digit, places);
  for (let bucket = 0, place = from; bucket < digit.buckets; bucket++) {
    const count = places[bucket]!;
    places[bucket] = place;
    place += count;
  }
  scatter(keys, scratch, from, to, width, digit, places);
  copyRange(scratch, keys, from * width, to * width);
  for (let bucket = 0, start = from; bucket < digit.buckets; bucket++) {
    const end = places[bucket]!;
    if (end - start > SMALL_BUCKET) distribute(keys, scratch, start, end, width, word, depth + 1);
    start = end;
  }
}

export function copyRange(source: Int32Array, target: Int32Array, from: number, to: number): void {
  for (let at = from; at < to; at++) target[at] = source[at]!;
}

function insertWords(keys: Int32Array, from: number, to: number): void {
  for (let next = from + 1; next < to; next++) {
    const key = keys[next]!;
    let at = next;
    for (; at > from && keys[at - 1]! > key; at--) keys[at] = keys[at - 1]!;
    keys[at] = key;
  }
}

function insertPairs(keys: Int32Array, from: number, to: number): void {
  for (let next = 2 * from + 2, first = 2 * from, end = 2 * to; next < end; next += 2) {
    const low = keys[next]!;
    const high = keys[next + 1]!;
    let at = next;
    for (; at > first; at -= 2) {
      const before = keys[at - 1]!;
      if (before < high || (before === high && keys[at - 2]! <= low)) break;
      keys[at] = keys[at - 2]!;
      keys[at + 1] = before;
    }
    keys[at] = low;
    keys[at + 1] = high;
  }
}
