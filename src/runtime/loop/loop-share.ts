import { LoopStatus } from '../../base/launch-abi.ts';
import { nowNanos } from '../../platform/index.ts';
import { isClosed, unlessEnding } from '../pool/closing.ts';
import { Outcome, RecordWord, type WorkRecord } from '../pool/records.ts';
import type { PoolThread } from '../pool/thread.ts';
import { tracing } from '../trace/hooks.ts';
import { CLAIM_BY_SCHEDULE, type Claimant, highOf, lowOf, NO_CLAIM } from './claims.ts';
import { codeOf, type LoopCode, ShareRecordWord } from './code.ts';
import { PoolLaunch } from './launch.ts';
import { type PollListener, polling } from './poll.ts';
import { workNanos } from './timing.ts';

/** A claim should outweigh the cost of making it, yet leave nobody waiting long at the end. */
const SHORTEST_CLAIM_NANOS = 4000;
const LONGEST_CLAIM_NANOS = 100_000;
/** No claim takes more than this part of an even share, in case the cost is all in one place. */
const CLAIMS_PER_SHARE = 8;
/** A longer claim is run in slices, between which the thread can be stopped. */
const LONGEST_SLICE_NANOS = 1_000_000;

/** One thread's part in a launch: it claims pieces and runs them until none is left. */
export class LoopShare implements Claimant, PollListener {
  readonly launch: PoolLaunch;
  readonly index: number;
  claims = 0;
  readonly #thread: PoolThread;
  readonly #runUnits: (start: number, end: number) => LoopStatus;
  readonly #claim: (share: Claimant) => number;
  /** What the latest slice cost. */
  #nanosPerUnit: number;
  #clock = nowNanos();
  /** The first piece of the current claim, and the units that remain of it. */
  #piece = 0;
  #next = 0;
  #end = 0;

  constructor(thread: PoolThread, launch: PoolLaunch, index: number, code: LoopCode) {
    this.#thread = thread;
    this.launch = launch;
    this.index = index;
    this.#runUnits = launch.take(index, code);
    this.#claim = CLAIM_BY_SCHEDULE[launch.schedule];
    this.#nanosPerUnit = launch.nanosPerUnit;
  }

  run(): void {
    while (this.runSlice());
  }

  /** Returns false when the share has no more to do. */
  runSlice(): boolean {
    const { launch } = this;
    if ((this.#next === this.#end || !this.onPoll()) && !this.#claimMore()) return false;
    const start = this.#next;
    const end = Math.min(this.#end, start + Math.ceil(LONGEST_SLICE_NANOS / this.#nanosPerUnit));
    polling.listener = this;
    tracing.tracer?.switchTo(launch.work);
    const status = this.#runUnits(start, end);
    tracing.tracer?.switchTo(undefined);
    polling.listener = undefined;

    const now = nowNanos();
    if (status === LoopStatus.done) {
      const nanos = workNanos(this.#clock, now);
      launch.reportWork(this.index, end - start, nanos);
      // The clock may be coarse, so trust a fall in cost only by steps.
      this.#nanosPerUnit = Math.max(nanos / (end - start), this.#nanosPerUnit / 16);
      this.#next = end;
    } else {
      if (status === LoopStatus.fault) launch.reportFault(this.index, this.#piece);
      this.#next = this.#end;
    }
    this.#clock = now;
    return true;
  }

  onPoll(): boolean {
    const { launch } = this;
    if (this.#thread.isCancelled || (launch.isLent && isClosed(this.#thread.words))) launch.stop();
    return launch.isWanted(this.#piece);
  }

  appetite(available: number): number {
    const { launch } = this;
    const pieceNanos = launch.pieceUnits * Math.max(this.#nanosPerUnit, launch.nanosPerUnit);
    const fair = Math.min(available / 2, launch.pieces / (launch.shares * CLAIMS_PER_SHARE));
    const wanted = Math.min(Math.max(fair, SHORTEST_CLAIM_NANOS / pieceNanos), LONGEST_CLAIM_NANOS / pieceNanos);
    return Math.min(Math.ceil(wanted), available);
  }

  #claimMore(): boolean {
    for (;;) {
      const claim = this.#claim(this);
      if (claim === NO_CLAIM) return false;
      this.claims++;
      this.#piece = lowOf(claim);
      this.#next = this.launch.firstUnitOf(this.#piece);
      this.#end = this.launch.firstUnitOf(highOf(claim));
      if (this.#next < this.#end && this.onPoll()) return true;
    }
  }
}

export function runLoopShare(thread: PoolThread, record: WorkRecord): Outcome {
  const { words, leases } = thread;
  const buffer = leases.find<SharedArrayBuffer>(words[record + RecordWord.subject]!)?.value;
  let share: LoopShare | undefined;
  try {
    share = unlessEnding(words, thread.slot, () => {
      const code = codeOf(leases, words, record);
      const index = words[record + ShareRecordWord.share]!;
      return buffer && code && new LoopShare(thread, PoolLaunch.over(buffer), index, code);
    });
  } catch {
    // The caller has the code loaded, and can finish without this thread.
  }
  if (!share) return Outcome.declined;
  share.run();
  return Outcome.done;
}
