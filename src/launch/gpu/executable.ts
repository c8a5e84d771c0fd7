import type { Remark } from '../../compiler/compilation.ts';
import type { ArrayUse, CompiledLoop } from '../../compiler/compile.ts';
import type { Term } from '../../compiler/symbolic/terms.ts';
import type { GpuProgram } from '../../compiler/targets/gpu/program.ts';
import type { TypedArray } from '../../compiler/typed-arrays.ts';
import type { Site } from '../../diagnostics/location.ts';
import type { Executable, Runner } from '../backend.ts';
import { formatBytes } from './device.ts';
import { planGeometry } from './geometry.ts';
import { isShadow } from './resident.ts';
import { GpuRunner } from './runner.ts';

/** One of `program.arrays`. */
export interface GpuArray {
  /** Its place in `Launch.arrays`. */
  readonly index: number;
  readonly name: string;
  readonly written: boolean;
  /** The launcher makes it anew for each launch, so it cannot stay on the device. */
  readonly transient: boolean;
}

export class GpuExecutable implements Executable {
  readonly program: GpuProgram;
  readonly site: Site;
  readonly terms: ReadonlyMap<Term, number>;
  readonly listings: Executable['listings'];
  readonly arrays: readonly GpuArray[];
  /** Binding it copies the rows of a table, which may be typed arrays that an earlier loop wrote. */
  readonly copiesRows: boolean;

  constructor({ arrays, compilation }: CompiledLoop, program: GpuProgram, language: string, site: Site) {
    const terms = [...program.numbers.map(({ source }) => source), ...program.axes.map(({ trips }) => trips)];
    this.program = program;
    this.site = site;
    this.terms = new Map([...new Set(terms.filter((term) => typeof term === 'object'))].map((term, k) => [term, k]));
    this.listings = { [language]: () => program.source };
    this.arrays = program.arrays.map((array) => {
      const index = arrays.findIndex((use) => use.array === array);
      const { written, packed, path } = arrays[index]!;
      return { index, name: array.name, written, transient: packed || path.kind === 'derived' };
    });
    this.copiesRows = compilation.env.inputs.copiedRows.size > 0;
  }

  threadsFor(count: number): number {
    const innerTrips = this.program.axes.slice(1).map(({ trips }) => trips?.sample ?? 1);
    return planGeometry(this.program, [count, ...innerTrips]).threads;
  }

  copyReason(): undefined {
    return undefined;
  }

  transferOf({ array: { name }, written }: ArrayUse, array: TypedArray): Pick<Remark, 'message' | 'advice'> {
    if (isShadow(array)) return { message: `'${name}' is on the device already, and stays there` };
    return {
      message: `Each call transfers '${name}' (${formatBytes(array.byteLength)}) to the device${written ? ' and back' : ''}`,
      advice: "toDevice() from 'lanewise/gpu' keeps an array there.",
    };
  }

  newRunner(): Runner {
    return new GpuRunner(this);
  }
}
