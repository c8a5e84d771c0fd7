import { nextTurn } from '../runtime/platform/index.ts';
import { NO_SCOPE } from '../runtime/pool/cancel-scopes.ts';
import { ownPool } from '../runtime/pool/current.ts';
import type { Errand } from '../runtime/pool/inbox.ts';
import type { PoolOwner } from '../runtime/pool/owner.ts';
import { Outcome, RecordKind, type WorkRecord } from '../runtime/pool/records.ts';
import { type AsyncOptions, type Stoppable, supervise } from '../runtime/supervise.ts';
import { tracing } from '../trace/hooks.ts';
import { Call } from './call.ts';
import type { Routine } from './routine.ts';

/** How long an aborted task has to notice, before its workers are terminated. */
const GRACE_MILLIS = 50;

export async function callAsync(
  prepare: () => Routine,
  args: readonly unknown[],
  options: AsyncOptions,
): Promise<unknown> {
  const { signal, onProgress } = options;
  signal?.throwIfAborted();
  const owner = ownPool('An asynchronous task call');
  const call = new AsyncCall(owner, new Call(owner, prepare(), args), Boolean(signal || onProgress));
  const result = await supervise(call, options);
  onProgress?.(1);
  return result;
}

class AsyncCall implements Errand, Stoppable<unknown> {
  readonly kind = RecordKind.task;
  readonly subject: number;
  readonly threads: number;
  readonly finished: Promise<unknown>;
  readonly #owner: PoolOwner;
  readonly #call: Call;
  readonly #isSupervised: boolean;
  #onSettled: (outcome: Outcome) => void = () => {};
  #isSettled = false;
  #stopping: { readonly error: unknown; readonly evicted: Promise<void> } | undefined;
  #evictNow: () => void = () => {};

  constructor(owner: PoolOwner, call: Call, isSupervised: boolean) {
    this.#owner = owner;
    this.#call = call;
    this.#isSupervised = isSupervised;
    this.subject = call.subject;
    this.threads = call.settings.threads;
    this.finished = this.#run();
  }

  get shareDone(): number {
    return this.#owner.scopes.progressOf(this.#call.scope);
  }

  fill(record: WorkRecord): void {
    if (this.#isSupervised) this.#call.scope = this.#owner.scopes.open(NO_SCOPE);
    this.#call.writeTo(record);
  }

  settle(outcome: Outcome, record: WorkRecord): void {
    if (outcome !== Outcome.declined) this.#call.readFrom(record, outcome);
    this.#isSettled = true;
    this.#evictNow();
    this.#onSettled(outcome);
  }

  fail(error: unknown): void {
    if (this.#stopping || this.#isSettled) return;
    this.#stopping = { error, evicted: this.#evict() };
    if (this.#call.scope !== NO_SCOPE) this.#owner.scopes.cancel(this.#call.scope);
    this.#owner.inbox.withdraw(this);
  }

  async #run(): Promise<unknown> {
    const call = this.#call;
    const outcome = await new Promise((resolve) => {
      this.#onSettled = resolve;
      this.#owner.inbox.submit([this], this.threads);
    });
    if (outcome === Outcome.declined) {
      await nextTurn();
      call.runHere();
      tracing.tracer?.rest();
    }
    if (this.#stopping) await this.#stopping.evicted;
    if (call.scope !== NO_SCOPE) this.#owner.scopes.close(call.scope);
    if (this.#stopping) throw this.#stopping.error;
    if (call.hasFailed) throw call.result;
    return call.result;
  }

  /** Resolves when no worker is inside the call. The tasks of a terminated worker may outlive it. */
  #evict(): Promise<void> {
    return new Promise((resolve) => {
      this.#evictNow = () => {
        const { scope } = this.#call;
        if ((scope !== NO_SCOPE && this.#owner.evict(scope)) || !this.#isSettled) return;
        clearInterval(timer);
        resolve();
      };
      const timer = setInterval(this.#evictNow, GRACE_MILLIS);
    });
  }
}
