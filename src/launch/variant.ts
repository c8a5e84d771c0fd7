import type { Remark, Tuning } from '../compiler/compilation.ts';
import { type ArrayUse, type CompiledLoop, compileLoop } from '../compiler/compile.ts';
import type { Fault } from '../compiler/frontend/faults.ts';
import type { Rebuild } from '../compiler/frontend/leaving.ts';
import type { Reduction } from '../compiler/ir/ir.ts';
import type { Precision } from '../compiler/precision.ts';
import type { Fit } from '../compiler/symbolic/assumptions.ts';
import type { Backend, Executable } from './backend.ts';
import { type Binder, writeBinder } from './binder.ts';
import { Frame } from './frame.ts';
import type { KernelLoop } from './kernel-loop.ts';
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

/** A loop compiled for one kind of launch. */
export class Variant {
  readonly loop: KernelLoop;
  readonly backend: Backend;
  readonly executable: Executable;
  readonly bind: Binder;
  /** The arrays that the code uses, then the plain ones whose elements only have to be checked. */
  readonly arrays: readonly ArrayUse[];
  readonly writtenPlainArrays: readonly number[];
  readonly reductions: readonly (Reduction | undefined)[];
  readonly fold: Folder;
  readonly outputs: readonly Rebuild[];
  readonly faults: readonly Fault[];
  /** The faults of `checkRaces`, each with the user's text for an element. */
  readonly races: ReadonlyMap<number, (index: number) => string>;
  readonly remarks: readonly Remark[];
  /** The most iterations that one register holds. */
  readonly lanes: number;
  readonly #spareFrames: Frame[] = [];

  /** Compiles for the launch whose arguments are `args`. */
  constructor(loop: KernelLoop, args: readonly unknown[], { backend, ...recipe }: Recipe, fit: Fit) {
    const { facts, addressOf, lower } = backend;
    const compiled = compileLoop(loop.outline, args, {
      ...recipe,
      reflector: loop.reflector,
      facts,
      addressOf,
      lower,
      fit,
    });
    const { compilation } = compiled;
    const { env } = compilation;
    this.loop = loop;
    this.backend = backend;
    this.executable = backend.generate(compiled, loop.symbol, loop);
    this.arrays = [...compiled.arrays, ...unusedPlainArrays(compiled)];
    this.writtenPlainArrays = this.arrays.flatMap(({ packed, written }, index) => (packed && written ? [index] : []));
    this.bind = writeBinder({ loop, compiled, arrays: this.arrays, slots: this.executable.terms, addressOf });
    this.reductions = compilation.results.map(({ reduction }) => reduction);
    this.fold = folderFor(this.reductions);
    this.outputs = compiled.outputs;
    this.faults = env.faults;
    this.races = compilation.races;
    this.remarks = compilation.remarks;
    this.lanes = Math.max(1, ...[...compilation.widenings.values()].map(({ lanes }) => lanes));

    for (const path of env.inputs.paths) if (path.kind !== 'fixed') path.sample = undefined;
  }

  takeFrame(): Frame {
    return this.#spareFrames.pop() ?? new Frame(this);
  }

  takeBack(frame: Frame): void {
    if (this.#spareFrames.length < MAX_SPARE_FRAMES) this.#spareFrames.push(frame);
  }
}

/** The code may rely on their holding numbers, although no load from them is left. */
function unusedPlainArrays({ compilation, arrays }: CompiledLoop): ArrayUse[] {
  return [...compilation.env.inputs.arrays]
    .filter(([, { path, packed }]) => packed && !arrays.some((use) => use.path === path))
    .map(([array, source]) => ({ ...source, array, read: false, written: false, combine: undefined }));
}
