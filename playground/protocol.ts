/** What the page and its runner say to each other. */
import type { Settings } from 'lanewise';

export interface Job {
  readonly text: string;
  readonly width: number;
  readonly height: number;
  readonly options: Pick<Settings, 'target' | 'precision' | 'threads'>;
}

export interface Note {
  /** Undefined for a remark on code that is not in the editor. */
  readonly line: number | undefined;
  readonly message: string;
}

export type Report =
  | { kind: 'ready'; targets: readonly string[]; threads: number }
  | { kind: 'drawn'; pixels: Uint8ClampedArray<ArrayBuffer>; engine: string; remarks: Note[] }
  | { kind: 'timed'; kernelMillis: number; plainMillis: number; differingPixels: number }
  | { kind: 'failed'; message: string };
