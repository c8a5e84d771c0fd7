import type { Precision } from '../../base/precision.ts';
import type { Remark, Tuning } from '../../compiler/compilation.ts';
import type { EngineForm } from '../../compiler/engine-form.ts';
import type { Fault } from '../../compiler/frontend/faults.ts';
import type { LiveGuards } from '../../compiler/guards/guards.ts';
import type { Place, Rebuild } from '../../compiler/guards/rebuilds.ts';
import type { Reduction } from '../../compiler/ir/ir.ts';
import type { Backend, Executable, LaunchArray, LoadedBackend } from '../backend.ts';
import type { KernelLoop } from '../host/kernel-loop.ts';
import { LaunchFrame } from './frame.ts';
import { type GuardStub, writeGuardStub } from './guard-stub.ts';
import { type Folder, folderFor } from './results.ts';

const MAX_SPARE_FRAMES = 16;

/** What decides a loop's code, apart from its arguments. */
export interface Recipe {
  readonly backend: Backend;
  readonly precision: Precision;
  readonly checkRaces: boolean;
  readonly acrossRanks: boolean;
  readonly tuning: Tuning;
}

/** What the compiler or a store gives for a variant. */
export type VariantParts = Pick<
  Variant,
  | 'executable'
  | 'guards'
  | 'arrays'
  | 'reductions'
  | 'outputs'
  | 'faults'
  | 'races'
  | 'remarks'
  | 'lanes'
  | 'hasParallelInside'
  | 'engineForm'
>;

/** A loop compiled for one kind of launch. */
export class Variant {
  readonly loop: KernelLoop;
  readonly executable: Executable;
  readonly guards: LiveGuards;
  readonly bind: GuardStub;
  readonly addressOf: LoadedBackend['addressOf'];
  /** The arrays that the code uses, then the plain ones whose elements only have to be checked. */
  readonly arrays: readonly (LaunchArray & { readonly path: Place })[];
  readonly writtenPlainArrays: readonly number[];
  readonly reductions: readonly (Reduction | undefined)[];
  readonly fold: Folder;
  readonly outputs: readonly Rebuild[];
  /** Those that the code can raise, by their id. */
  readonly faults: ReadonlyMap<number, Fault>;
  /** Whether a launch may find a tail too short, and then has to start again. */
  readonly mayOverflow: boolean;
  /** The faults of `checkRaces`, each with the user's text for an element. */
  readonly races: ReadonlyMap<number, (index: number) => string>;
  readonly remarks: readonly Remark[];
  /** The most iterations that one register holds. */
  readonly lanes: number;
  /** See `CompiledLoop`. */
  readonly hasParallelInside: boolean;
  /** Set if it copies plain data, and the engine could run the loop instead. */
  readonly engineForm: EngineForm | undefined;
  /** Whether it has a fault other than an exit. */
  readonly canFail: boolean;
  /** Whether it checks a guess as it runs, and whether one has proved wrong. Then it takes no more launches. */
  readonly guesses: boolean;
  isRetired = false;
  /** Whether the latest launch ended early. If so, the next will probably do so too. */
  endedEarly = false;
  /** Launches that do not overlap only ever need this one, which is quicker to reach than the end of a list. */
  #spareFrame: LaunchFrame | undefined;
  readonly #moreSpareFrames: LaunchFrame[] = [];

  constructor(loop: KernelLoop, backend: Backend, parts: VariantParts) {
    this.loop = loop;
    this.executable = parts.executable;
    this.arrays = parts.arrays;
    this.writtenPlainArrays = this.arrays.flatMap(({ packed, written }, index) => (packed && written ? [index] : []));
    this.guards = parts.guards;
    this.addressOf = backend.load().addressOf;
    this.bind = writeGuardStub(this.guards, loop, this.addressOf);
    this.reductions = parts.reductions;
    this.fold = folderFor(this.reductions);
    this.outputs = parts.outputs;
    this.faults = parts.faults;
    this.guesses = [...this.faults.values()].some((fault) => fault.kind === 'limit' && fault.guess);
    this.mayOverflow = [...this.faults.values()].some((fault) => fault.kind === 'bounds' && fault.tail);
    this.races = parts.races;
    this.remarks = parts.remarks;
    this.lanes = parts.lanes;
    this.hasParallelInside = parts.hasParallelInside;
    this.engineForm = parts.engineForm;
    this.canFail = [...parts.faults.values()].some(({ kind }) => kind !== 'exit');
  }

  /** Tells whether the fault is for a wrong guess, which the loop's next compilation will not make. */
  learnFrom(fault: Fault): boolean {
    if (fault.kind !== 'limit' || !fault.guess) return false;
    this.loop.profile.noteWrong(fault.guess);
    this.isRetired = true;
    return true;
  }

  takeFrame(): LaunchFrame {
    const frame = this.#spareFrame ?? this.#moreSpareFrames.pop() ?? new LaunchFrame(this);
    this.#spareFrame = undefined;
    return frame;
  }

  takeBack(frame: LaunchFrame): void {
    if (!this.#spareFrame) this.#spareFrame = frame;
    else if (this.#moreSpareFrames.length < MAX_SPARE_FRAMES) this.#moreSpareFrames.push(frame);
  }
}
