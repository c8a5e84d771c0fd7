/** How a seat gets its next run of pieces under each schedule. A claim is a packed range, and 0 when none is left. */
import { tracing } from '../../trace/hooks.ts';
import type { Schedule } from '../schedule.ts';
import { type Launch, packRange } from './launch.ts';

export const NO_CLAIM = 0;

export interface Claimant {
  readonly launch: Launch;
  readonly index: number;
  /** How many claims it has made. */
  readonly claims: number;
  /** How many of `available` pieces it would best run in one go. At least one. */
  appetite(available: number): number;
}

export const lowOf = (range: number): number => range >> 16;
export const highOf = (range: number): number => range & 0xffff;

export const CLAIM_BY_SCHEDULE: Record<Schedule, (seat: Claimant) => number> = {
  stealing: claimOrSteal,
  static: claimOwnShare,
  dynamic: (seat) => claimFromCursor(seat, (left) => (seat.launch.isChunked ? 1 : seat.appetite(left))),
  guided: (seat) => claimFromCursor(seat, (left) => Math.ceil(left / (2 * seat.launch.seats))),
};

function claimOwnShare({ launch, index, claims }: Claimant): number {
  if (!launch.isChunked) return claims === 0 ? launch.words[launch.rangeWord(index)]! : NO_CLAIM;
  const piece = index + claims * launch.seats;
  return piece < launch.pieces && launch.isWanted(piece) ? packRange(piece, piece + 1) : NO_CLAIM;
}

function claimFromCursor({ launch }: Claimant, size: (left: number) => number): number {
  for (;;) {
    const low = Atomics.load(launch.words, launch.cursorWord);
    if (low >= launch.pieces || !launch.isWanted(low)) return NO_CLAIM;
    const high = low + size(launch.pieces - low);
    if (Atomics.compareExchange(launch.words, launch.cursorWord, low, high) === low) return packRange(low, high);
  }
}

/**
 * A seat eats its own range from the front. Then it eats the ranges of seats that nobody has taken, in order, so that
 * a caller left alone runs the loop as plain JavaScript would. Last, it steals the back half of the longest range.
 */
function claimOrSteal(seat: Claimant): number {
  const { launch } = seat;
  do {
    let claim = takeFront(seat, seat.index);
    for (let other = 0; claim === NO_CLAIM && other < launch.seats; other++) {
      if (!launch.isOccupied(other)) claim = takeFront(seat, other);
    }
    if (claim !== NO_CLAIM) return claim;
  } while (stealBackHalf(seat));
  return NO_CLAIM;
}

function takeFront(seat: Claimant, from: number): number {
  const { launch } = seat;
  const word = launch.rangeWord(from);
  for (;;) {
    const range = Atomics.load(launch.words, word);
    const low = lowOf(range);
    const high = highOf(range);
    if (low === high || !launch.isWanted(low)) return NO_CLAIM;
    const split = low + seat.appetite(high - low);
    if (Atomics.compareExchange(launch.words, word, range, packRange(split, high)) === range) {
      return packRange(low, split);
    }
  }
}

/** Moves pieces into the seat's own range. Returns false when no range has any that are wanted. */
function stealBackHalf({ launch, index }: Claimant): boolean {
  for (;;) {
    let victim = -1;
    let range = 0;
    for (let other = 0; other < launch.seats; other++) {
      const candidate = Atomics.load(launch.words, launch.rangeWord(other));
      if (lengthOf(candidate) > lengthOf(range) && launch.isWanted(lowOf(candidate))) {
        victim = other;
        range = candidate;
      }
    }
    if (victim < 0) return false;
    const split = lowOf(range) + (lengthOf(range) >> 1);
    const kept = packRange(lowOf(range), split);
    if (Atomics.compareExchange(launch.words, launch.rangeWord(victim), range, kept) === range) {
      Atomics.store(launch.words, launch.rangeWord(index), packRange(split, highOf(range)));
      tracing.tracer?.noteSteal(launch.work);
      return true;
    }
  }
}

function lengthOf(range: number): number {
  return highOf(range) - lowOf(range);
}
