import type { Site } from '../../diagnostics/location.ts';
import { BLOCK_HEADER_BYTES, type LoopEntry } from '../loop-abi.ts';
import { addressOf, loadEntry } from '../platform/index.ts';
import type { Settings } from '../settings.ts';
import type { LoopHistory } from './history.ts';
import { writeBlockHeader } from './poll.ts';

/** A compiled loop. */
export type LoopCode = {
  readonly kind: 'native';
  readonly path: string;
  readonly symbol: string;
  readonly entry: LoopEntry;
};

/** A compiled loop in a form that can be sent to another thread. */
export type PortableCode = Omit<LoopCode, 'entry'>;

/** One call of a compiled loop. The launcher may reuse it as soon as `runLoop` or `runLoopAsync` returns. */
export interface LoopJob {
  code: LoopCode;
  site: Site;
  history: LoopHistory;
  /** How many of the smallest pieces there are. It may pass 2^32. */
  units: number;
  block: LoopBlock;
  /** `chunk` is counted in units. */
  settings: Settings;
  /** Adjusts the copy of the block for each slot above 0, before any work runs with it. */
  prepareThread?: ((slot: number, copy: Float64Array) => void) | undefined;
}

/** The earliest fault of a launch. */
export interface LoopFault {
  /** The block that describes it. It may be the job's own, so read it before the next launch. */
  readonly block: Float64Array;
}

/** The arguments of a compiled loop. The first `BLOCK_HEADER_BYTES` belong to the scheduler. */
export class LoopBlock {
  readonly address: number;
  readonly f64: Float64Array;
  readonly i32: Int32Array;

  constructor(bytes: number) {
    this.f64 = new Float64Array(Math.ceil(Math.max(bytes, BLOCK_HEADER_BYTES) / 8));
    this.i32 = new Int32Array(this.f64.buffer);
    this.address = addressOf(this.f64);
    writeBlockHeader(this.i32, 0);
  }
}

const portableForms = new WeakMap<LoopCode, PortableCode>();
const entries = new WeakMap<PortableCode, LoopEntry>();

/** The same object for the same code, so that it is sent only once. */
export function toPortable(code: LoopCode): PortableCode {
  let portable = portableForms.get(code);
  if (!portable) {
    portable = { kind: code.kind, path: code.path, symbol: code.symbol };
    portableForms.set(code, portable);
  }
  return portable;
}

export function entryOf(code: PortableCode): LoopEntry {
  let entry = entries.get(code);
  if (!entry) {
    entry = loadEntry(code);
    entries.set(code, entry);
  }
  return entry;
}
