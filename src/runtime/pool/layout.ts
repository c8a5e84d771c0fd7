/**
 * The shared memory of a pool, as indices of 32-bit words. It is reserved whole, because a thread that is busy cannot
 * be handed more; the system backs only the pages that are touched.
 *
 *     pool words | slot 0 | slot 1 | ... | slot MAX_THREADS | inbox
 *     each slot:   thread words | deque | records | scopes
 */
import { powerOfTwoAtLeast } from '../../base/bits.ts';

export const MAX_THREADS = 256;
/** The slot of the thread that owns the pool. Asynchronous work needs `threads` workers beside it. */
export const OWNER = 0;
/** Not a thread: the deque and records of asynchronous work, which only idle workers take. */
export const INBOX = MAX_THREADS + 1;

/** Words that different threads write lie this far apart: two cache lines, since processors fetch them in pairs. */
export const LINE = 32;
export const RECORD_WORDS = 64;
export const RECORDS_PER_SLOT = 1536;
export const SCOPE_WORDS = 4;
export const SCOPES_PER_SLOT = 8192;
/** Every entry of a deque is a record of its slot, so a deque cannot overflow. */
export const DEQUE_CAPACITY = powerOfTwoAtLeast(RECORDS_PER_SLOT + 1);

export const PoolWord = {
  /** One more than the highest slot that has had a worker. */
  slotsInUse: 0,
  /** How many workers have started to listen for broadcasts. */
  arrivals: 1,
  deaths: 2,
  /** Only slots below this take work from the inbox. */
  inboxReach: 3,
  /** The lease on the trace that is being recorded, or 0. */
  recording: 4,
  /** 1 once workers may not lend their memory; see closing.ts. */
  closed: 5,
  /** 1 once the host is about to stop the workers. */
  ending: 6,
  nextLease: LINE,
  /** A bit for each slot whose thread sleeps and would steal. */
  hungry: 2 * LINE,
  /** One more than the slot of the thread that is inside `critical`, or 0. */
  criticalHolder: 3 * LINE,
  criticalWaiters: 3 * LINE + 1,
} as const;

export const SlotWord = {
  top: 0,
  bottom: LINE,
  /** A `Life`, or the system's id of a running worker. */
  life: 2 * LINE,
  asleep: 2 * LINE + 1,
  /** The record of a team member that this worker must run next, or 0. */
  summons: 2 * LINE + 2,
  /** Whether the worker is running anything. */
  busy: 3 * LINE,
  /** Counts the records of this slot that other threads have settled. */
  settled: 3 * LINE + 1,
  /** Whether the worker may be terminated; see exposure.ts. */
  exposure: 3 * LINE + 2,
  /** Above 0 while the thread loads a loop's code; see closing.ts. */
  loading: 3 * LINE + 3,
  entries: 4 * LINE,
  records: 4 * LINE + DEQUE_CAPACITY,
  scopes: 4 * LINE + DEQUE_CAPACITY + RECORDS_PER_SLOT * RECORD_WORDS,
} as const;

export const Life = { absent: 0, starting: -1, dying: -2, dead: -3 } as const;

const FIRST_SLOT = 4 * LINE;
const SLOT_WORDS = SlotWord.scopes + SCOPES_PER_SLOT * SCOPE_WORDS;

export const ARENA_BYTES = 4 * slotBase(INBOX + 1);

export function slotBase(slot: number): number {
  return FIRST_SLOT + slot * SLOT_WORDS;
}

/** The slot that a word, such as a record, belongs to. */
export function slotOf(word: number): number {
  return Math.floor((word - FIRST_SLOT) / SLOT_WORDS);
}
