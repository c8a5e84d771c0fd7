import type { Precision } from '../compiler/precision.ts';
import { MAX_THREADS } from '../runtime/pool/layout.ts';
import { SCHEDULES } from '../runtime/schedule.ts';
import { PRECISIONS, type Schedule, TARGETS } from '../runtime/settings.ts';
import { show } from '../runtime/show.ts';
import { type Across, acrossRanks } from './across.ts';
import type { TargetName } from './backend.ts';

/** How a kernel is compiled and run. What is left out comes from the settings in force. */
export interface KernelOptions {
  /** `exact`, the default, gives the bits of plain JavaScript. `fast64` and `fast32` compute reals in that width. */
  readonly precision?: Precision | undefined;
  /** The kind of code to run. `auto`, the default, takes the best CPU target; `js` runs the function untouched. */
  readonly target?: TargetName | 'auto' | undefined;
  /** The most threads that share a loop, the caller included. */
  readonly threads?: number | undefined;
  /** How iterations are dealt out to threads. */
  readonly schedule?: Schedule | undefined;
  /** The fewest iterations that a thread takes at a time. */
  readonly grain?: number | undefined;
  /** Runs slowly and in order, and throws if one iteration stores an element that another touches. */
  readonly checkRaces?: boolean | undefined;
  /** What errors, traces and profilers call the kernel. */
  readonly name?: string | undefined;
  /** Lists what the kernel captures, as `() => ({ parallel, helper })`, where there is no inspector to find it. */
  readonly captures?: (() => Record<string, unknown>) | undefined;
  /** Stops asynchronous calls, whose promises reject with its reason. No call starts once it has been aborted. */
  readonly signal?: AbortSignal | undefined;
  /** Hears the share of an asynchronous call that is done. The share only rises, and is 1 when it has succeeded. */
  readonly onProgress?: ((share: number) => void) | undefined;
  /** A communicator from `lanewise/mpi`. Each rank runs the loops on its own shard, and reductions span the ranks. */
  readonly across?: Across | undefined;
}

interface Rule {
  readonly type: 'string' | 'number' | 'boolean' | 'function' | 'object';
  readonly wanted: string;
  readonly accepts?: (value: never) => boolean;
}

function oneOf(choices: readonly string[]): Rule {
  return { type: 'string', wanted: `one of ${choices.map(show).join(', ')}`, accepts: (v) => choices.includes(v) };
}

const RULES: Record<keyof KernelOptions, Rule> = {
  precision: oneOf(PRECISIONS),
  target: oneOf(TARGETS),
  threads: {
    type: 'number',
    wanted: `an integer from 1 to ${MAX_THREADS}`,
    accepts: (v: number) => Number.isInteger(v) && v >= 1 && v <= MAX_THREADS,
  },
  schedule: oneOf(SCHEDULES),
  grain: {
    type: 'number',
    wanted: 'an integer of 0 or more',
    accepts: (v: number) => Number.isSafeInteger(v) && v >= 0,
  },
  checkRaces: { type: 'boolean', wanted: 'true or false' },
  name: { type: 'string', wanted: 'a string' },
  captures: { type: 'function', wanted: 'a function such as () => ({ helper, TABLE })' },
  signal: { type: 'object', wanted: 'an AbortSignal', accepts: (v: unknown) => v instanceof AbortSignal },
  onProgress: { type: 'function', wanted: 'a function' },
  across: {
    type: 'object',
    wanted: "a communicator from 'lanewise/mpi'",
    accepts: (v: object | null) => v !== null && acrossRanks in v,
  },
};

/** Checks `change`, and applies it to `base`. An option that is undefined stays as it is. */
export function changeOptions(base: KernelOptions, change: unknown): KernelOptions {
  if (typeof change !== 'object' || change === null || Array.isArray(change)) {
    throw new TypeError(`A kernel's options must be an object such as { threads: 4 }, but got ${show(change)}.`);
  }
  const given = Object.entries(change).filter(([name, value]) => {
    if (!Object.hasOwn(RULES, name)) {
      throw new TypeError(`A kernel has no option '${name}'. Its options are ${Object.keys(RULES).join(', ')}.`);
    }
    if (value !== undefined) check(name, value, RULES[name as keyof KernelOptions]);
    return value !== undefined;
  });
  return Object.freeze({ ...base, ...Object.fromEntries(given) });
}

function check(name: string, value: unknown, { type, wanted, accepts }: Rule): void {
  const hasType = typeof value === type;
  if (hasType && (accepts?.(value as never) ?? true)) return;
  const Problem = hasType && type !== 'object' ? RangeError : TypeError;
  throw new Problem(`The option '${name}' must be ${wanted}, but is ${show(value)}.`);
}
