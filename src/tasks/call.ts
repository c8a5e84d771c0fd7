import { Cancelled, type CancelScope, NO_SCOPE } from '../runtime/pool/cancel-scopes.ts';
import { workerDied } from '../runtime/pool/deaths.ts';
import type { Lease } from '../runtime/pool/leases.ts';
import { Outcome, RecordWord, type WorkRecord } from '../runtime/pool/records.ts';
import type { PoolThread } from '../runtime/pool/thread.ts';
import { currentSettings, type Settings } from '../runtime/settings.ts';
import { type TypedArray, typeIndexOf } from '../runtime/typed-arrays.ts';
import { traced, tracing } from '../trace/hooks.ts';
import type { PackedError } from './errors.ts';
import { Frame, running } from './frame.ts';
import { runInFrame } from './joining.ts';
import { Mirror } from './mirror.ts';
import { copyBackCaptures, describe, localError, type Routine, receivedError } from './routine.ts';
import { Alarm, TaskWord, writeInherited } from './task-record.ts';
import {
  arePlain,
  cloneResult,
  type Holder,
  type Parcel,
  packParcel,
  releaseAll,
  takeResult,
  unpackParcel,
  writeParcel,
  writePlain,
} from './values.ts';
import { isSharedView, kindOf, viewOfKind } from './views.ts';

const NO_ARGUMENTS: readonly unknown[] = [];

/** This thread's unfinished calls that hold copies of ordinary arrays, and the size of those. */
export const copiesInUse = { calls: 0, bytes: 0 };

/** One call of a task, from its arguments to its result. It behaves alike whichever thread runs it. */
export class Call implements Holder {
  readonly thread: PoolThread;
  readonly routine: Routine;
  readonly settings: Settings = currentSettings();
  readonly parent: Frame = running.frame;
  /** The lease on the routine's program. */
  readonly subject: number;
  held: Lease[] | undefined = undefined;
  scope: CancelScope = NO_SCOPE;
  /** An `Alarm`. */
  alarm: number = Alarm.none;
  hasFailed = false;
  /** What it returned or threw. */
  result: unknown = undefined;
  /** What its work belongs to in a trace. */
  readonly #label: number;
  #args: readonly unknown[];
  #parcel: Parcel | undefined = undefined;
  /** For each argument that is an ordinary typed array. */
  #mirrors: Map<TypedArray, Mirror> | undefined = undefined;

  /** Throws if an argument cannot be cloned. */
  constructor(thread: PoolThread, routine: Routine, args: readonly unknown[]) {
    this.thread = thread;
    this.routine = routine;
    this.#args = args;
    this.#label = tracing.tracer?.labelTask(routine.isStep ? undefined : routine.site) ?? 0;
    if (!arePlain(args)) this.#copyArguments();
    this.subject = this.parent.program === routine.program ? this.parent.subject : this.#holdProgram();
    if (this.#mirrors) countCopies(this.#mirrors, 1);
  }

  writeTo(record: WorkRecord): void {
    const { thread } = this;
    thread.words[record + RecordWord.scope] = this.scope;
    thread.words[record + TaskWord.node] = this.routine.node;
    thread.words[record + TaskWord.alarm] = this.alarm;
    thread.words[record + TaskWord.label] = this.#label;
    writeInherited(thread, record, this.settings, this.parent);
    if (this.#parcel) writeParcel(thread, record, this.#parcel);
    else writePlain(thread, record, this.#args, this);
  }

  /** Runs it on this thread. Does not throw. */
  runHere(): void {
    const { thread, routine, scope } = this;
    const outerScope = thread.scope;
    const { tracer } = tracing;
    const outerWork = tracer?.beginTask(this.#label);
    thread.scope = scope;
    try {
      if (scope !== NO_SCOPE && thread.isCancelled) throw new Cancelled();
      const args = this.#parcel ? unpackParcel(thread, this.#parcel, []) : this.#args;
      const frame = new Frame(this.parent, routine.program, this.subject);
      const result = runInFrame(frame, this.settings, routine.program.functionAt(routine.node), args);
      this.result = cloneResult(result);
    } catch (error) {
      this.#fail(localError(routine, error));
    }
    thread.scope = outerScope;
    tracer?.switchTo(outerWork);
    this.#end();
  }

  /** Takes the end of a run on another thread from its record. Does not throw. */
  readFrom(record: WorkRecord, outcome: Outcome): void {
    const { thread, routine } = this;
    if (outcome === Outcome.done) {
      this.result = takeResult(thread, record);
    } else if (outcome === Outcome.failed) {
      this.alarm = thread.words[record + TaskWord.alarm]!;
      this.#fail(receivedError(routine, takeResult(thread, record) as PackedError));
    } else {
      this.#fail(outcome === Outcome.lost ? workerDied(describe(routine, 'task')) : new Cancelled());
    }
    this.#end();
  }

  #fail(error: unknown): void {
    this.hasFailed = true;
    this.result = error;
    if (this.alarm === Alarm.armed && this.thread.scopes.cancel(this.scope)) this.alarm = Alarm.raised;
  }

  #end(): void {
    if (this.held) releaseAll(this.thread, this.held);
    if (this.#mirrors || this.routine.originals) this.#copyBack();
  }

  #copyBack(): void {
    try {
      for (const [original, mirror] of this.#mirrors ?? []) {
        const copy = (): void => mirror.copyBack(() => `an argument of ${describe(this.routine, 'task')}`);
        traced('copy', this.routine.site, copy, { detail: 'back', amount: original.byteLength });
        if (isSharedView(this.result) && isWhole(this.result, original, mirror)) this.result = original;
      }
      copyBackCaptures(this.routine);
    } catch (error) {
      if (!this.hasFailed) this.#fail(error);
    }
    if (this.#mirrors) countCopies(this.#mirrors, -1);
    // The task's handle may live on for long.
    this.#mirrors = undefined;
    this.#args = NO_ARGUMENTS;
  }

  #holdProgram(): number {
    const lease = this.routine.program.hold(this.thread);
    this.held ??= [];
    this.held.push(lease);
    return lease.id;
  }

  #copyArguments(): void {
    this.#args = this.#args.map((arg) =>
      typeIndexOf(arg) < 0 || isSharedView(arg) ? arg : this.#mirror(arg as TypedArray),
    );
    if (arePlain(this.#args)) return;
    try {
      this.held = [];
      this.#parcel = packParcel(this.thread, this.#args, this.held);
    } catch (cause) {
      const problem = `An argument of ${describe(this.routine, 'task')} cannot go to another thread`;
      throw new TypeError(`${problem}: ${(cause as Error).message} Pass data, and let the task capture functions.`, {
        cause,
      });
    }
  }

  #mirror(array: TypedArray): TypedArray {
    this.#mirrors ??= new Map();
    const copy = (): Mirror => new Mirror(bytesOf(array, this.routine));
    const mirror =
      this.#mirrors.get(array) ?? traced('copy', this.routine.site, copy, { detail: 'in', amount: array.byteLength });
    this.#mirrors.set(array, mirror);
    return viewOfKind(kindOf(array), mirror.buffer, 0, array.length);
  }
}

function countCopies(mirrors: ReadonlyMap<TypedArray, Mirror>, sign: 1 | -1): void {
  copiesInUse.calls += sign;
  for (const { buffer } of mirrors.values()) copiesInUse.bytes += sign * buffer.byteLength;
}

function bytesOf(array: TypedArray, routine: Routine): Uint8Array {
  try {
    return new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
  } catch (cause) {
    throw new TypeError(`An argument of ${describe(routine, 'task')} has a detached buffer.`, { cause });
  }
}

/** Whether a result is the argument itself. */
function isWhole(result: TypedArray, original: TypedArray, mirror: Mirror): boolean {
  return result.buffer === mirror.buffer && result.length === original.length && kindOf(result) === kindOf(original);
}
