import { formatLocation, type Site } from '../../diagnostics/location.ts';
import { tracing } from '../../trace/hooks.ts';
import { Cancelled } from '../pool/cancel-scopes.ts';
import { isClosed } from '../pool/closing.ts';
import { poolThread } from '../pool/current.ts';
import { workerDied } from '../pool/deaths.ts';
import { OWNER } from '../pool/layout.ts';
import type { Lease } from '../pool/leases.ts';
import { Outcome, RecordKind, type WorkRecord } from '../pool/records.ts';
import { CodeLease } from './code.ts';
import type { LoopFault, LoopJob } from './job.ts';
import { Launch, seatsFor } from './launch.ts';
import { Seat, SeatRecordWord } from './seat.ts';

/** A thread runs nothing else while it is inside a loop, so one launch serves all its synchronous calls. */
let reusable: Launch | undefined;

/** The rest of a synchronous loop, on offer to other threads. The caller takes seat 0, and can finish alone. */
export class Fork {
  readonly #thread = poolThread();
  readonly #job: LoopJob;
  readonly #launch: Launch;
  readonly #launchLease: Lease;
  readonly #codeLease: CodeLease;
  /** The record for seat `n` is at `n - 1`. */
  readonly #invitations: WorkRecord[] = [];

  /** Offers the units from `first` on. */
  constructor(job: LoopJob, first: number, seats: number, nanosPerUnit: number) {
    const thread = this.#thread;
    const launch = Launch.sized(job, seats, reusable);
    reusable = launch;
    launch.prepare(job, first, seats, nanosPerUnit);
    launch.work = tracing.tracer?.span;
    const lends = thread.slot !== OWNER && job.code.kind === 'native';
    const isAlone = lends && isClosed(thread.words);
    launch.isLent = lends && !isAlone;
    this.#job = job;
    this.#launch = launch;
    this.#launchLease = thread.leases.hold(launch.buffer, launch.buffer.byteLength);
    this.#codeLease = new CodeLease(thread.leases, job.code);

    // Other threads are about to use memory that would go with this one.
    thread.exposure.shield();
    thread.recruit(job.settings.threads);
    for (let seat = 1; !isAlone && seat < seats && thread.freeRecords > 0; seat++) {
      const record = thread.newRecord(RecordKind.seat, this.#launchLease.id, job.settings.threads);
      this.#codeLease.write(thread.words, record + SeatRecordWord.code);
      thread.words[record + SeatRecordWord.seat] = seat;
      this.#invitations.push(record);
      thread.offer(record);
    }
  }

  /** For a caller that is about to take its seat. */
  static whole(job: LoopJob, first: number, nanosPerUnit: number): Fork {
    return new Fork(job, first, seatsFor(job, first), nanosPerUnit);
  }

  /** Works on the loop until it is complete. */
  join(): LoopFault | undefined {
    const launch = this.#launch;
    try {
      new Seat(this.#thread, launch, 0, this.#job.code).run();
    } catch (error) {
      this.abandon();
      throw error;
    }
    this.#dismiss();
    if (launch.isStopped) throw new Cancelled();
    this.#job.history.record(launch.unitsDone, launch.workNanos);
    return launch.earliestFault(this.#job.block.f64.length);
  }

  /** Stops the loop, and waits until no thread is inside it. */
  abandon(): void {
    this.#launch.stop();
    this.#dismiss();
  }

  #dismiss(): void {
    const thread = this.#thread;
    let lost = false;
    // Newest first, as the deque gives them back.
    for (let seat = this.#launch.seats - 1; seat > 0; seat--) {
      const outcome = this.#close(this.#invitations[seat - 1]);
      if (outcome === Outcome.lost) {
        lost = true;
        this.#launch.stop();
      } else if (outcome !== Outcome.done && this.#launch.schedule === 'static') {
        // Under the other schedules, the seats that were taken have done an empty seat's share.
        new Seat(thread, this.#launch, seat, this.#job.code).run();
      }
    }
    thread.leases.release(this.#launchLease);
    this.#codeLease.release();
    thread.exposure.unshield();
    if (lost) throw loopLost(this.#job.site);
  }

  #close(invitation: WorkRecord | undefined): Outcome {
    const thread = this.#thread;
    if (invitation === undefined) return Outcome.withdrawn;
    const unanswered = thread.deque.newest() === invitation && thread.deque.pop() === invitation;
    const outcome = unanswered ? Outcome.withdrawn : thread.outcomeOf(invitation);
    thread.recycle(invitation);
    return outcome;
  }
}

export function loopLost(site: Site): Error {
  return workerDied(`the kernel '${site.name}' (${formatLocation(site.location())})`);
}
