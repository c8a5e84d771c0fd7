/**
 * A parallel radix sort. While a range is large, all threads count and scatter its keys by their leading digit; the
 * buckets then become tasks, each small enough for one thread's cache.
 */
import { alloc, isAllocated } from '../runtime/alloc.ts';
import { exportedBy } from '../runtime/exported.ts';
import { currentSettings } from '../runtime/settings.ts';
import type { TypedArray } from '../runtime/typed-arrays.ts';
import type { TaskHandle } from '../tasks/spawn.ts';
import { Encoding, encode, toggle, type Width } from './keys.ts';
import { boundsOf, copyRange, countDigits, type Digit, digitFor, scatter, sortAlone } from './radix.ts';
import { checkArray, inParts, joinAll, step } from './steps.ts';

/** Below this, the built-in sort is as fast. */
const MIN_RADIX_LENGTH = 512;
/** The fewest keys that are worth a task. */
const KEYS_PER_TASK = 1 << 15;
const MIN_PARALLEL_LENGTH = 4 * KEYS_PER_TASK;
/** More parts than threads, so that a thread that starts late holds nobody up. */
const PARTS_PER_THREAD = 4;

/** Sorts a typed array in place, in the order of its own `sort()`: -0 before 0, and NaN last. Returns the array. */
export function sort<Values extends TypedArray>(array: Values): Values {
  checkArray('sort', array);
  if (array.length < MIN_RADIX_LENGTH) array.sort();
  else if (array.BYTES_PER_ELEMENT <= 2) sortByCounting(array as Uint16Array);
  else sortByRadix(array);
  return array;
}

/** One pass to read and one to write, which other threads could not speed up by more than they cost. */
function sortByCounting(array: Uint16Array): void {
  const size = 2 ** (8 * array.BYTES_PER_ELEMENT);
  const least = array[Symbol.toStringTag].startsWith('Int') ? -size / 2 : 0;
  const counts = new Float64Array(size);
  for (let index = 0; index < array.length; index++) counts[array[index]! - least]!++;
  for (let bucket = 0, place = 0; bucket < size; bucket++) {
    const count = counts[bucket]!;
    if (count > 0) array.fill(bucket + least, place, place + count);
    place += count;
  }
}

function sortByRadix(array: TypedArray): void {
  const { length } = array;
  const width = (array.BYTES_PER_ELEMENT / 4) as Width;
  const name = array[Symbol.toStringTag];
  const encoding = name.startsWith('Float')
    ? Encoding.float
    : name.includes('Uint')
      ? Encoding.unsigned
      : Encoding.signed;
  const words = new Int32Array(array.buffer, array.byteOffset, length * width);
  if (partsFor(length) === 1) {
    encode(words, 0, length, width, encoding);
    sortAlone(words, new Int32Array(words.length), 0, length, width, width - 1);
    toggle(words, 0, length, width, encoding);
    return;
  }
  const keys = isAllocated(words) ? words : alloc(Int32Array, words.length);
  if (keys !== words) keys.set(words);
  inParts(0, length, partsFor(length), (from, to) => encodePart.spawn(keys, from, to, width, encoding));
  sortTogether(keys, alloc(Int32Array, words.length), 0, length, width, width - 1);
  inParts(0, length, partsFor(length), (from, to) => decodePart.spawn(keys, from, to, width, encoding));
  if (keys !== words) words.set(keys);
}

function partsFor(count: number): number {
  const { threads } = currentSettings();
  if (threads === 1 || count < MIN_PARALLEL_LENGTH) return 1;
  return Math.min(threads * PARTS_PER_THREAD, Math.floor(count / KEYS_PER_TASK));
}

/** Like `sortAlone`, on all threads. */
function sortTogether(
  keys: Int32Array,
  scratch: Int32Array,
  from: number,
  to: number,
  width: Width,
  word: number,
): void {
  const parts = partsFor(to - from);
  const bounds = inParts(from, to, parts, (start, end) => boundsOfPart.spawn(keys, start, end, width, word));
  const extremes = bounds.flat();
  const digit = digitFor([Math.min(...extremes), Math.max(...extremes)], word, to - from);
  if (digit.buckets === 1) {
    if (word > 0) sortTogether(keys, scratch, from, to, width, word - 1);
    return;
  }
  const table = alloc(Uint32Array, parts * digit.buckets);
  const rowOf = (part: number): Uint32Array => table.subarray(part * digit.buckets, (part + 1) * digit.buckets);
  inParts(from, to, parts, (start, end, part) => countPart.spawn(keys, start, end, width, digit, rowOf(part)));
  countsToPlaces(table, digit, from);
  inParts(from, to, parts, (start, end, part) =>
    scatterPart.spawn(keys, scratch, start, end, width, digit, rowOf(part)),
  );

  // The last part has been placed last in each bucket, so its row now holds the buckets' ends.
  const ends = rowOf(parts - 1);
  const batches: TaskHandle<void>[] = [];
  for (let bucket = 0, first = 0, start = from; bucket < digit.buckets; bucket++) {
    if (ends[bucket]! - start < KEYS_PER_TASK && bucket < digit.buckets - 1) continue;
    batches.push(sortBatch.spawn(keys, scratch, start, ends.subarray(first, bucket + 1), width, word));
    first = bucket + 1;
    start = ends[bucket]!;
  }
  joinAll(batches);
}

function countsToPlaces(table: Uint32Array, { buckets }: Digit, from: number): void {
  for (let bucket = 0, place = from; bucket < buckets; bucket++) {
    for (let at = bucket; at < table.length; at += buckets) {
      const count = table[at]!;
      table[at] = place;
      place += count;
    }
  }
}

/** Brings consecutive buckets back from `scratch`, and sorts each. */
function sortBuckets(
  keys: Int32Array,
  scratch: Int32Array,
  from: number,
  ends: Uint32Array,
  width: Width,
  word: number,
): void {
  let start = from;
  for (const end of ends) {
    copyRange(scratch, keys, start * width, end * width);
    // A bucket that one thread can finish while the others do the rest is not worth more passes.
    const isLarge = partsFor(end - start) > 1 && (end - start) * width > keys.length / partsFor(keys.length);
    (isLarge ? sortTogether : sortAlone)(keys, scratch, start, end, width, word);
    start = end;
  }
}

const encodePart = step(import.meta.url, 'sort: encode', encode);
const decodePart = step(import.meta.url, 'sort: decode', toggle);
const boundsOfPart = step(import.meta.url, 'sort: bounds', boundsOf);
const countPart = step(import.meta.url, 'sort: count', countDigits);
const scatterPart = step(import.meta.url, 'sort: scatter', scatter);
const sortBatch = step(import.meta.url, 'sort: buckets', sortBuckets);

exportedBy(import.meta.url, { sort });
