/** Runs the JavaScript that another thread's record names. */

import { Cancelled, NO_SCOPE } from '../runtime/pool/cancel-scopes.ts';
import { INBOX, OWNER, slotOf } from '../runtime/pool/layout.ts';
import { Outcome, RecordKind, RecordWord, type WorkRecord } from '../runtime/pool/records.ts';
import { defineRecordKind, type PoolThread } from '../runtime/pool/thread.ts';
import { tracing } from '../trace/hooks.ts';
import '../trace/marks.ts';
import type { Blueprint } from './copy/blueprint.ts';
import { Program } from './copy/program.ts';
import { packError } from './errors.ts';
import { Frame, OUTERMOST, running } from './frame.ts';
import { runInFrame } from './joining.ts';
import { Alarm, readNesting, readSettings, TaskWord } from './task-record.ts';
import { MissingLease, readValues, writeResult } from './values.ts';

/** The program that a record names, or undefined if this thread has not been sent it. */
export function programOf(thread: PoolThread, record: WorkRecord): Program | undefined {
  const lease = thread.leases.find<Blueprint>(thread.words[record + RecordWord.subject]!);
  return lease && Program.of(lease.value);
}

/** Runs `work`, and leaves its result or its error in the record. */
export function answer(thread: PoolThread, record: WorkRecord, work: () => unknown): Outcome {
  try {
    writeResult(thread, record, work());
    return Outcome.done;
  } catch (error) {
    if (error instanceof MissingLease) return Outcome.declined;
    writeResult(thread, record, packError(error));
    return Outcome.failed;
  }
}

defineRecordKind(RecordKind.task, (thread, record) => {
  const { words, scopes, scope } = thread;
  const program = programOf(thread, record);
  if (!program) return Outcome.declined;

  const run = (): unknown => {
    if (thread.isCancelled) throw new Cancelled();
    const args = readValues(thread, record, []);
    const fn = program.functionAt(words[record + TaskWord.node]!);
    const frame = new Frame(readNesting(thread, record), program, words[record + RecordWord.subject]!);
    return runInFrame(frame, readSettings(thread, record), fn, args);
  };
  const root = thread.detached && thread.slot !== OWNER ? scopes.rootOf(scope) : NO_SCOPE;
  const { tracer } = tracing;
  const label = words[record + TaskWord.label]!;
  if (slotOf(record) !== INBOX) tracer?.noteSteal({ label, launch: 0 });
  const outerWork = tracer?.beginTask(label);
  const outcome = answer(thread, record, () => thread.exposure.during(root, running.frame === OUTERMOST, run));
  tracer?.switchTo(outerWork);
  if (outcome === Outcome.failed && words[record + TaskWord.alarm] === Alarm.armed && scopes.cancel(scope)) {
    words[record + TaskWord.alarm] = Alarm.raised;
  }
  return outcome;
});
