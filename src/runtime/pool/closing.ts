/**
 * When a pool ends, the host stops its workers one after another, and frees each one's memory as it goes. Native code
 * on another worker must not be using that memory then, as it is when it helps with a loop that a task has started.
 *
 * So the owner first closes the pool: workers lend no more memory, and those who have borrowed some leave its loop.
 * A helper takes its record and then reads `closed`; the owner sets `closed` and then reads the records. An owner that
 * can be terminated gets no chance to do this, so its pool is closed from the start.
 *
 * koffi aborts the process if a thread is stopped while it loads the addon or declares a function. So a helper raises
 * its `loading` and then reads `ending`; the owner sets `ending` and then waits for each `loading` to be 0.
 */
import { beforeThreadEnds, blockWhile } from '../../platform/index.ts';
import { PoolWord, SlotWord, slotBase } from './layout.ts';
import { QUEUED, RecordKind, RecordWord, recordsOf } from './records.ts';

/** A helper leaves within milliseconds, unless it has died. */
const PATIENCE_MILLIS = 5000;

export function closeBeforeEnd(words: Int32Array): void {
  if (!beforeThreadEnds(() => close(words))) words[PoolWord.closed] = 1;
}

export function isClosed(words: Int32Array): boolean {
  return Atomics.load(words, PoolWord.closed) === 1;
}

/** Runs `load` where the end of the process cannot interrupt it, or not at all. */
export function unlessEnding<T>(words: Int32Array, slot: number, load: () => T): T | undefined {
  const loading = slotBase(slot) + SlotWord.loading;
  Atomics.add(words, loading, 1);
  try {
    return Atomics.load(words, PoolWord.ending) === 0 ? load() : undefined;
  } finally {
    Atomics.sub(words, loading, 1);
  }
}

function close(words: Int32Array): void {
  Atomics.store(words, PoolWord.closed, 1);
  Atomics.store(words, PoolWord.ending, 1);
  const deadline = performance.now() + PATIENCE_MILLIS;
  const waitWhile = (word: number, holds: () => boolean): void => {
    while (holds() && performance.now() < deadline) blockWhile(words, word, words[word]!, 1);
  };
  for (let slot = 1; slot < words[PoolWord.slotsInUse]!; slot++) {
    const loading = slotBase(slot) + SlotWord.loading;
    waitWhile(loading, () => Atomics.load(words, loading) > 0);
    for (const record of recordsOf(slot)) {
      const word = record + RecordWord.state;
      const isShareTaken = (): boolean =>
        Atomics.load(words, word) > QUEUED && words[record + RecordWord.kind] === RecordKind.loopShare;
      waitWhile(word, isShareTaken);
    }
  }
}
