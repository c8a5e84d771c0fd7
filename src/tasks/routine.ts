import { formatLocation, type Site } from '../diagnostics/location.ts';
import { traced } from '../trace/hooks.ts';
import type { Program } from './copy/program.ts';
import { type ErrorOrigin, type PackedError, packError, unpackError } from './errors.ts';

/** The caller's own functions and state, of which a program is a copy. */
export interface Originals extends ErrorOrigin {
  /** The size of the ordinary arrays that it captures. */
  readonly copiedBytes: number;
  /** Brings back what the copy has written to captured arrays. */
  copyBack(): void;
}

/** A function that any thread can run. */
export interface Routine {
  readonly site: Site;
  readonly program: Program;
  /** The function's place in the program. */
  readonly node: number;
  /** A step of one of Lanewise's own algorithms. A trace shows it as part of the work that spawned it. */
  readonly isStep?: boolean;
  /** Absent when the caller itself runs in the copy. */
  readonly originals?: Originals | undefined;
}

export function copyBackCaptures({ originals, site }: Routine): void {
  if (!originals?.copiedBytes) return;
  traced('copy', site, () => originals.copyBack(), { detail: 'back', amount: originals.copiedBytes });
}

export function describe({ site }: Routine, noun: 'task' | 'team'): string {
  return `the ${noun}${site.name ? ` '${site.name}'` : ''} (${formatLocation(site.location())})`;
}

/** An error from another thread, as the routine's caller should see it. */
export function receivedError({ originals, program }: Routine, packed: PackedError): unknown {
  return unpackError(packed, originals ?? program);
}

/** An error from this thread's copy, as the routine's caller should see it. */
export function localError({ originals }: Routine, error: unknown): unknown {
  return originals ? unpackError(packError(error), originals) : error;
}

/** Refuses a promise, which would settle when its thread has long gone on to other work. */
export function checkIsSynchronous(result: unknown): void {
  if (!(result instanceof Promise)) return;
  result.catch(() => {});
  throw new TypeError('A task or team member returned a promise, but cannot await. Use a function that is not async.');
}
