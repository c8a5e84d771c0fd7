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
      const layout = layOutBlock(gang);
      return new CpuExecutable(loop, layout, print(gang, layout, symbol), space, site, target);
    },
  };
}
