import type { CompiledLoop } from '../../compiler/compile.ts';
import type { GangFunction } from '../../compiler/gang/code.ts';
import { widen } from '../../compiler/gang/widen.ts';
import { type BlockLayout, layOutBlock } from '../../compiler/targets/block-layout.ts';
import type { Site } from '../../diagnostics/location.ts';
import type { Backend, Executable } from '../backend.ts';
import type { AddressSpace } from './address-space.ts';
import { CpuExecutable, type PrintedLoop } from './executable.ts';

/** What sets one CPU target apart from the others. */
export interface CpuTarget extends Pick<Backend, 'target' | 'facts' | 'obstacle'> {
  readonly space: AddressSpace;
  print(gang: GangFunction, layout: BlockLayout, symbol: string): PrintedLoop;
}

/** The back end for a target that runs gang code on the pool. */
export function cpuBackend({ target, facts, obstacle, space, print }: CpuTarget): Backend {
  return {
    target,
    facts,
    obstacle,
    automatic: true,
    addressOf: space.addressOf,
    generate(loop: CompiledLoop, symbol: string, site: Site): Executable {
      const gang = widen(loop.compilation);
      // Where every launch copies its arrays, it pays to know how much of them.
      const copied = space.reachesEveryArray ? [] : loop.arrays;
      const layout = layOutBlock(
        gang,
        copied.flatMap(({ extent = [], gaps }) => (gaps ? [...extent, gaps] : extent)),
      );
      return new CpuExecutable(loop, layout, print(gang, layout, symbol), space, site, target);
    },
  };
}
