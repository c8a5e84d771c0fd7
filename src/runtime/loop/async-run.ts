import type { Site } from '../../diagnostics/location.ts';
import { tracedAsync, tracing } from '../../trace/hooks.ts';
import type { Work } from '../../trace/tracer.ts';
import { nextTurn } from '../platform/index.ts';
import { ownPool } from '../pool/current.ts';
import type { Errand } from '../pool/inbox.ts';
import type { PoolOwner } from '../pool/owner.ts';
import { Outcome, RecordKind } from '../pool/records.ts';
import { currentSettings } from '../settings.ts';
import { type AsyncOptions, type Stoppable, supervise } from '../supervise.ts';
import { CodeLease, type LoopCode } from './code.ts';
import { loopLost } from './fork.ts';
import { type LoopFault, type LoopJob, launchDetails } from './job.ts';
import { Launch, seatsFor } from './launch.ts';
import { Seat, SeatRecordWord } from './seat.ts';

/** How long a loop may hold the event loop where no worker can run it. */
const TURN_MILLIS = 2;
const MAX_SPARE_LAUNCHES = 64;

const spareLaunches: Launch[] = [];

/**
 * Runs a loop on workers alone, so that even `threads: 1` takes one. The job is read before this returns; the memory
 * that its block points to must stay in place until the promise settles.
 */
export async function runLoopAsync(job: LoopJob, options: AsyncOptions = {}): Promise<LoopFault | undefined> {
  const { units, history } = job;
  const blockLength = job.block.f64.length;
  options.signal?.throwIfAborted();
  if (units > 0) {
    const run = new AsyncRun(job);
    try {
      await supervise(run, options);
      history.record(run.launch.unitsDone, run.launch.workNanos);
      const fault = run.launch.earliestFault(blockLength);
      if (fault) return fault;
    } finally {
      if (spareLaunches.length < MAX_SPARE_LAUNCHES) spareLaunches.push(run.launch);
    }
  }
  options.onProgress?.(1);
  return undefined;
}

/** A launch all of whose seats are errands. */
class AsyncRun implements Stoppable<void> {
  readonly launch: Launch;
  /** Settles when no thread is inside the loop any more. */
  readonly finished: Promise<void>;
  readonly #owner: PoolOwner = ownPool('An asynchronous kernel call');
  readonly #errands: Errand[] = [];
  readonly #units: number;
  #failure: { error: unknown } | undefined;

  constructor(job: LoopJob) {
    const seats = seatsFor(job, 0);
    this.#units = job.units;
    this.launch = Launch.sized(job, seats, spareLaunches.pop());
    this.launch.prepare(job, 0, seats, job.history.nanosPerUnit);
    const run = (work: Work | undefined): Promise<void> => {
      this.launch.work = work;
      return this.#run(job.code, job.site);
    };
    this.finished = tracedAsync('launch', job.site, run, launchDetails(job));
  }

  get shareDone(): number {
    return this.launch.unitsDone / this.#units;
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    this.launch.stop();
    for (const errand of this.#errands) this.#owner.inbox.withdraw(errand);
  }

  async #run(code: LoopCode, site: Site): Promise<void> {
    const { launch } = this;
    const { leases, inbox } = this.#owner;
    const launchLease = leases.hold(launch.buffer, launch.buffer.byteLength);
    const codeLease = new CodeLease(leases, code);
    const seats = Array.from({ length: launch.seats }, async (_, seat) => {
      const outcome = await this.#invite(seat, launchLease.id, codeLease);
      if (outcome === Outcome.lost) this.fail(loopLost(site));
      if (outcome === Outcome.declined) await runBetweenEvents(new Seat(this.#owner, launch, seat, code));
    });
    inbox.submit(this.#errands, currentSettings().threads);
    await Promise.all(seats);
    leases.release(launchLease);
    codeLease.release();
    if (this.#failure) throw this.#failure.error;
  }

  #invite(seat: number, subject: number, code: CodeLease): Promise<Outcome> {
    const { words } = this.#owner;
    return new Promise((settle) => {
      this.#errands.push({
        kind: RecordKind.seat,
        subject,
        threads: this.launch.seats,
        fill(record) {
          code.write(words, record + SeatRecordWord.code);
          words[record + SeatRecordWord.seat] = seat;
        },
        settle,
      });
    });
  }
}

async function runBetweenEvents(seat: Seat): Promise<void> {
  for (let more = true; more; ) {
    await nextTurn();
    const deadline = performance.now() + TURN_MILLIS;
    do more = seat.runSlice();
    while (more && performance.now() < deadline);
    tracing.tracer?.rest();
  }
}
