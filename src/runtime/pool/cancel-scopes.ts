import { SCOPE_WORDS, SCOPES_PER_SLOT, SlotWord, slotBase } from './layout.ts';

/** A task group or an asynchronous call, as all threads see it: the index of its first word in the arena. */
export type CancelScope = number;

export const NO_SCOPE: CancelScope = 0;

const ScopeWord = { cancelled: 0, parent: 1, progress: 2 } as const;
const PROGRESS_STEPS = 2 ** 30;

/** Unwinds work whose group or call has been cancelled. */
export class Cancelled extends Error {
  override readonly name = 'AbortError';

  constructor() {
    super('The work was cancelled, with its task group or its asynchronous call.');
  }
}

/** Scopes form a tree. Cancelling marks only one node, and work looks up the tree before it starts. */
export class CancelScopes {
  readonly #words: Int32Array;
  readonly #free: CancelScope[] = [];
  readonly #end: CancelScope;
  #unused: CancelScope;

  constructor(words: Int32Array, slot: number) {
    this.#words = words;
    this.#unused = slotBase(slot) + SlotWord.scopes;
    this.#end = this.#unused + SCOPES_PER_SLOT * SCOPE_WORDS;
  }

  open(parent: CancelScope): CancelScope {
    const scope = this.#free.pop() ?? this.#fresh();
    this.#words[scope + ScopeWord.cancelled] = 0;
    this.#words[scope + ScopeWord.parent] = parent;
    this.#words[scope + ScopeWord.progress] = 0;
    return scope;
  }

  /** Call when no work in the scope remains. */
  close(scope: CancelScope): void {
    this.#free.push(scope);
  }

  /** Returns whether this was the first call to cancel it. */
  cancel(scope: CancelScope): boolean {
    return Atomics.exchange(this.#words, scope + ScopeWord.cancelled, 1) === 0;
  }

  isCancelled(scope: CancelScope): boolean {
    for (let node = scope; node !== NO_SCOPE; node = this.#parentOf(node)) {
      if (Atomics.load(this.#words, node + ScopeWord.cancelled) === 1) return true;
    }
    return false;
  }

  rootOf(scope: CancelScope): CancelScope {
    let root = scope;
    for (let node = scope; node !== NO_SCOPE; node = this.#parentOf(node)) root = node;
    return root;
  }

  progressOf(scope: CancelScope): number {
    return scope === NO_SCOPE ? 0 : Atomics.load(this.#words, scope + ScopeWord.progress) / PROGRESS_STEPS;
  }

  setProgress(scope: CancelScope, share: number): void {
    if (scope !== NO_SCOPE) Atomics.store(this.#words, scope + ScopeWord.progress, share * PROGRESS_STEPS);
  }

  #parentOf(scope: CancelScope): CancelScope {
    return this.#words[scope + ScopeWord.parent]!;
  }

  #fresh(): CancelScope {
    if (this.#unused === this.#end) {
      throw new RangeError(
        `More than ${SCOPES_PER_SLOT} task groups have unfinished tasks. Call wait() on each group.`,
      );
    }
    this.#unused += SCOPE_WORDS;
    return this.#unused - SCOPE_WORDS;
  }
}
