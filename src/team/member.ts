import { SlotWord, slotBase } from '../runtime/pool/layout.ts';
import { NO_RECORD, RecordKind, RecordWord } from '../runtime/pool/records.ts';
import { defineRecordKind } from '../runtime/pool/thread.ts';
import type { Settings } from '../runtime/settings.ts';
import type { Program } from '../tasks/copy/program.ts';
import { Frame, type Nesting } from '../tasks/frame.ts';
import { runInFrame } from '../tasks/joining.ts';
import { answer, programOf } from '../tasks/stolen.ts';
import { readNesting, readSettings, TaskWord } from '../tasks/task-record.ts';
import { takeResult } from '../tasks/values.ts';
import { tracing } from '../trace/hooks.ts';
import { TeamState } from './state.ts';

/** What all members of one team have in common. */
export interface Region extends Nesting {
  /** The thread numbers of the master in the teams around this one, outermost first. */
  readonly ancestors: readonly number[];
  readonly settings: Settings;
  /** Absent from a team of one. */
  readonly state?: TeamState;
  readonly program?: Program | undefined;
  readonly subject: number;
}

/** One member's run of a team's function. Its settings and its level last exactly as long as `run`. */
export class Member extends Frame {
  readonly region: Region;
  readonly number: number;
  /** The construct that it is inside, where the other members cannot join it at a barrier. */
  inside: 'single' | 'share' | 'critical' | undefined = undefined;

  constructor(region: Region, number: number) {
    super(region, region.program, region.subject);
    this.region = region;
    this.number = number;
  }

  /** `load` gives the team's function. */
  run(load: () => () => unknown): unknown {
    const { state, settings } = this.region;
    const { tracer } = tracing;
    const outerWork = tracer?.switchTo(state?.work ?? tracer.span);
    let threw = true;
    try {
      const result = runInFrame(this, settings, load(), []);
      threw = false;
      return result;
    } finally {
      tracer?.switchTo(outerWork);
      state?.depart(this.number, threw);
    }
  }
}

// The master has sent both leases to every worker that it summons.
defineRecordKind(RecordKind.member, (thread, record) => {
  const { words, leases } = thread;
  const state = new TeamState(thread, leases.find<SharedArrayBuffer>(words[record + TaskWord.team]!)!.value);
  const program = programOf(thread, record)!;
  const region: Region = {
    ...readNesting(thread, record),
    ancestors: (takeResult(thread, record) as number[] | undefined) ?? [],
    settings: readSettings(thread, record),
    state,
    program,
    subject: words[record + RecordWord.subject]!,
  };
  state.waitForStart();
  const member = new Member(region, words[record + TaskWord.member]!);
  const outcome = answer(thread, record, () => member.run(() => program.functionAt(words[record + TaskWord.node]!)));
  // Free before the master hears of the end, so that its next team can have this worker again.
  Atomics.store(words, slotBase(thread.slot) + SlotWord.busy, 0);
  Atomics.store(words, slotBase(thread.slot) + SlotWord.summons, NO_RECORD);
  return outcome;
});
