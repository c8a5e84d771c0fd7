import type { Path } from '../compiler/symbolic/paths.ts';
import type { TypedArray } from '../compiler/typed-arrays.ts';
import type { Launch, Runner } from './backend.ts';
import { Packer, unpack } from './packing.ts';
import type { Variant } from './variant.ts';

const NO_ARRAY = new Float64Array(0);

/** The state of one launch of a variant. No two launches in progress share one. */
export class Frame implements Launch {
  readonly variant: Variant;
  readonly runner: Runner;
  /** What the launch found at each path, by its id. */
  readonly values: unknown[] = [];
  readonly arrays: TypedArray[];
  readonly packers: readonly (Packer | undefined)[];
  /** Each result's value before the loop, and then after it. */
  readonly totals: Float64Array;
  count = 0;
  partials: Float64Array = NO_ARRAY;
  rows = 0;

  constructor(variant: Variant) {
    this.variant = variant;
    this.runner = variant.executable.newRunner();
    this.arrays = variant.arrays.map(() => NO_ARRAY);
    this.packers = variant.arrays.map((use) => (use.packed ? new Packer(use, variant.loop) : undefined));
    this.totals = new Float64Array(variant.reductions.length);
  }

  readonly read = (path: Path): unknown => (path.kind === 'fixed' ? path.sample : this.values[path.id]);

  /** The written plain arrays as they are now, for `unpack` after others have had the chance to change them. */
  packedContents(): TypedArray[] {
    return this.variant.writtenPlainArrays.map((index) => this.arrays[index]!.slice());
  }

  /** Stores the packed copies that the loop wrote into their plain arrays. */
  unpack(before?: readonly TypedArray[]): void {
    const { writtenPlainArrays, arrays } = this.variant;
    for (let k = 0; k < writtenPlainArrays.length; k++) {
      const index = writtenPlainArrays[k]!;
      unpack(this.arrays[index] as Float64Array, this.read(arrays[index]!.path) as number[], this.read, before?.[k]);
    }
  }

  /** Folds the runner's partial results into `totals`. */
  fold(): void {
    this.variant.fold(this.totals, this.partials, 0, this.rows);
  }

  /** The new values of the variables that the loop assigns. */
  outputs(): unknown[] | undefined {
    const { outputs } = this.variant;
    if (outputs.length === 0) return undefined;
    const values: unknown[] = new Array(outputs.length);
    for (let k = 0; k < outputs.length; k++) values[k] = outputs[k]!(this.totals, this.read);
    return values;
  }

  /** Lets go of the call's values, and offers the frame to the next launch. */
  release(): void {
    const { values, arrays } = this;
    for (let k = 0; k < values.length; k++) values[k] = undefined;
    for (let k = 0; k < arrays.length; k++) arrays[k] = NO_ARRAY;
    this.variant.takeBack(this);
  }
}
