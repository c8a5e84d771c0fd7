/**
 * The shared state of a loop that runs on several threads. The units are cut into pieces, and each of the launch's
 * seats has a copy of the block and a range of pieces. README.md describes the schedules.
 *
 *     header | cursor | seat 0 | seat 1 | ... | block 0 | block 1 | ...
 */

import { powerOfTwoAtLeast } from '../../bits/index.ts';
import { readWork, writeWork } from '../../trace/hooks.ts';
import type { Work } from '../../trace/tracer.ts';
import type { LoopStatus } from '../loop-abi.ts';
import { addressOf } from '../platform/index.ts';
import { LINE } from '../pool/layout.ts';
import { SCHEDULES, type Schedule } from '../schedule.ts';
import type { LoopCode } from './code.ts';
import type { LoopFault, LoopJob } from './job.ts';
import { writeBlockHeader } from './poll.ts';

/** Both ends of a range of pieces fit in one word, which one compare-and-swap can change. */
const MAX_PIECES = 0x7fff;
const LINE_BYTES = 4 * LINE;

const Word = {
  lastWanted: 0,
  seats: 1,
  pieces: 2,
  schedule: 3,
  chunked: 4,
  blockWords: 5,
  work: 6,
  /** After the figures. */
  lent: 18,
  cursor: LINE,
} as const;
const Figure = { first: 4, end: 5, pieceUnits: 6, nanosPerUnit: 7, address: 8 } as const;
const SeatWord = { range: 0, occupied: 1 } as const;
const SeatFigure = { faultAt: 1, unitsDone: 2, nanos: 3 } as const;

export function packRange(low: number, high: number): number {
  return (low << 16) | high;
}

const views = new WeakMap<SharedArrayBuffer, Launch>();

export class Launch {
  readonly buffer: SharedArrayBuffer;
  readonly words: Int32Array;
  readonly #figures: Float64Array;

  private constructor(buffer: SharedArrayBuffer) {
    this.buffer = buffer;
    this.words = new Int32Array(buffer);
    this.#figures = new Float64Array(buffer);
  }

  /** A launch with room for a job: `spare`, if that is large enough. */
  static sized(job: LoopJob, seats: number, spare: Launch | undefined): Launch {
    const bytes = 4 * seatBase(seats) + seats * blockStride(job);
    if (spare && spare.buffer.byteLength >= bytes) return spare;
    return new Launch(new SharedArrayBuffer(powerOfTwoAtLeast(bytes)));
  }

  /** This thread's view of a launch that another thread made. */
  static over(buffer: SharedArrayBuffer): Launch {
    let launch = views.get(buffer);
    if (!launch) {
      launch = new Launch(buffer);
      views.set(buffer, launch);
    }
    return launch;
  }

  /** Sets out the units from `first` on. Nobody else may be using the launch. */
  prepare(job: LoopJob, first: number, seats: number, nanosPerUnit: number): void {
    const { words } = this;
    const figures = this.#figures;
    const { chunk, schedule } = job.settings;
    const grain = Math.max(chunk, 1);
    const pieceUnits = grain * Math.ceil((job.units - first) / grain / MAX_PIECES);
    const pieces = Math.ceil((job.units - first) / pieceUnits);
    words[Word.lastWanted] = pieces;
    words[Word.seats] = seats;
    words[Word.pieces] = pieces;
    words[Word.schedule] = SCHEDULES.indexOf(schedule);
    words[Word.chunked] = chunk > 0 ? 1 : 0;
    words[Word.blockWords] = blockStride(job) / 4;
    words[Word.lent] = 0;
    words[Word.cursor] = 0;
    figures[Figure.first] = first;
    figures[Figure.end] = job.units;
    figures[Figure.pieceUnits] = pieceUnits;
    figures[Figure.nanosPerUnit] = nanosPerUnit;
    if (job.code.kind === 'native') figures[Figure.address] ||= addressOf(words);

    for (let seat = 0, low = 0; seat < seats; seat++) {
      const base = seatBase(seat);
      const high = Math.ceil((pieces * (seat + 1)) / seats);
      words[base + SeatWord.range] = packRange(low, high);
      low = high;
      words[base + SeatWord.occupied] = 0;
      figures[figuresOf(seat) + SeatFigure.faultAt] = Infinity;
      figures[figuresOf(seat) + SeatFigure.unitsDone] = 0;
      figures[figuresOf(seat) + SeatFigure.nanos] = 0;
      words.set(job.block.i32, this.#blockBase(seat));
      if (seat > 0) job.prepareThread?.(seat, this.#block(seat, job.block.f64.length));
    }
  }

  /** What the pieces belong to in a trace. */
  get work(): Work {
    return readWork(this.words, Word.work);
  }

  set work(work: Work | undefined) {
    writeWork(this.words, Word.work, work);
  }

  /** Whether the loop uses memory that would go with a worker. */
  get isLent(): boolean {
    return this.words[Word.lent] === 1;
  }

  set isLent(isLent: boolean) {
    this.words[Word.lent] = isLent ? 1 : 0;
  }

  get seats(): number {
    return this.words[Word.seats]!;
  }

  get pieces(): number {
    return this.words[Word.pieces]!;
  }

  get pieceUnits(): number {
    return this.#figures[Figure.pieceUnits]!;
  }

  get schedule(): Schedule {
    return SCHEDULES[this.words[Word.schedule]!]!;
  }

  /** Whether the user chose the size of a piece. */
  get isChunked(): boolean {
    return this.words[Word.chunked] === 1;
  }

  /** What a unit was expected to cost when the launch began. */
  get nanosPerUnit(): number {
    return this.#figures[Figure.nanosPerUnit]!;
  }

  /** The word with the first piece that the dynamic and guided schedules have not handed out. */
  get cursorWord(): number {
    return Word.cursor;
  }

  rangeWord(seat: number): number {
    return seatBase(seat) + SeatWord.range;
  }

  firstUnitOf(piece: number): number {
    const figures = this.#figures;
    return Math.min(figures[Figure.first]! + piece * figures[Figure.pieceUnits]!, figures[Figure.end]!);
  }

  /** Makes a seat this thread's, and returns what runs units with its block. */
  occupy(seat: number, code: LoopCode): (start: number, end: number) => LoopStatus {
    const base = this.#blockBase(seat);
    Atomics.store(this.words, seatBase(seat) + SeatWord.occupied, 1);
    if (code.kind === 'wasm') {
      const block = this.#block(seat, this.words[Word.blockWords]! / 2);
      return (start, end) => code.entry(block, seat, start, end);
    }
    writeBlockHeader(this.words, base);
    const address = this.#figures[Figure.address]! + 4 * base;
    return (start, end) => code.entry(address, start, end);
  }

  isOccupied(seat: number): boolean {
    return Atomics.load(this.words, seatBase(seat) + SeatWord.occupied) === 1;
  }

  /** False for the pieces after a fault, and for all once the launch has stopped. */
  isWanted(piece: number): boolean {
    return piece <= Atomics.load(this.words, Word.lastWanted);
  }

  get isStopped(): boolean {
    return !this.isWanted(0);
  }

  stop(): void {
    Atomics.store(this.words, Word.lastWanted, -1);
  }

  /** Notes a fault in the run of pieces that starts at `piece`. */
  reportFault(seat: number, piece: number): void {
    this.#figures[figuresOf(seat) + SeatFigure.faultAt] = piece;
    for (let last = Atomics.load(this.words, Word.lastWanted); piece < last; ) {
      const seen = Atomics.compareExchange(this.words, Word.lastWanted, last, piece);
      last = seen === last ? piece : seen;
    }
  }

  reportWork(seat: number, units: number, nanos: number): void {
    this.#figures[figuresOf(seat) + SeatFigure.unitsDone]! += units;
    this.#figures[figuresOf(seat) + SeatFigure.nanos]! += nanos;
  }

  get unitsDone(): number {
    return this.#sum(SeatFigure.unitsDone);
  }

  /** The time that all seats together have spent in the loop. */
  get workNanos(): number {
    return this.#sum(SeatFigure.nanos);
  }

  /** Call when all seats have been left. `blockLength` counts doubles. */
  earliestFault(blockLength: number): LoopFault | undefined {
    const lastWanted = this.words[Word.lastWanted];
    if (lastWanted === this.pieces) return undefined;
    for (let seat = 0; seat < this.seats; seat++) {
      if (this.#figures[figuresOf(seat) + SeatFigure.faultAt] !== lastWanted) continue;
      return { block: this.#block(seat, blockLength).slice() };
    }
    return undefined;
  }

  #sum(figure: number): number {
    let sum = 0;
    for (let seat = 0; seat < this.seats; seat++) sum += this.#figures[figuresOf(seat) + figure]!;
    return sum;
  }

  #blockBase(seat: number): number {
    return seatBase(this.seats) + seat * this.words[Word.blockWords]!;
  }

  #block(seat: number, length: number): Float64Array {
    return new Float64Array(this.buffer, 4 * this.#blockBase(seat), length);
  }
}

function seatBase(seat: number): number {
  return (2 + seat) * LINE;
}

function figuresOf(seat: number): number {
  return seatBase(seat) >> 1;
}

function blockStride(job: LoopJob): number {
  return (8 * job.block.f64.length + LINE_BYTES - 1) & -LINE_BYTES;
}

/** How many seats the units from `first` on can keep busy. */
export function seatsFor({ units, settings }: LoopJob, first: number): number {
  return Math.min(settings.threads, Math.ceil((units - first) / Math.max(settings.chunk, 1)));
}
