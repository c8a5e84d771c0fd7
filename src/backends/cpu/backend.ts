import type { Site } from '../../base/diagnostics/location.ts';
import type { Stages } from '../../base/stages.ts';
import type { ArrayUse, CompiledLoop } from '../../compiler/compile.ts';
import type { GangFunction } from '../../compiler/gang/code.ts';
import { widen } from '../../compiler/gang/widen.ts';
import { ELEMENT_BYTES } from '../../compiler/ir/ir.ts';
import { LANE_PASSES, passesInStages, SCALAR_PASSES } from '../../compiler/pipeline.ts';
import type { GeneratedExecutable, LoadedBackend, TargetName } from '../../kernel/backend.ts';
import { DIRECT_CALLS } from '../../kernel/call/direct-calls.ts';
import { launchArray } from '../../kernel/store/stored-variant.ts';
import type { AddressSpace } from './address-space.ts';
import { type BlockLayout, layOutBlock } from './block-layout.ts';
import { CpuExecutable, type LoopShape, type PrintedLoop } from './executable.ts';
import { layOutHeap } from './thread-memory.ts';

/** What sets one CPU target apart from the others. */
export interface CpuTarget extends Pick<LoadedBackend, 'facts' | 'addressOf'> {
  readonly target: TargetName;
  spaceFor(uses: readonly ArrayUse[]): AddressSpace;
  print(gang: GangFunction, layout: BlockLayout, symbol: string, platform?: string): Stages<PrintedLoop>;
}

/** What `GeneratedExecutable.stored` gives for machine code. */
export interface StoredCode {
  readonly shape: LoopShape;
  readonly base64: string;
}

/** The back end for a target that runs gang code on the pool. */
export function cpuBackend(cpu: CpuTarget): LoadedBackend {
  return {
    facts: cpu.facts,
    addressOf: cpu.addressOf,
    calls: DIRECT_CALLS,
    lower: (compilation) => passesInStages(compilation, [...SCALAR_PASSES, ...LANE_PASSES]),
    generate: (...args) => generate(cpu, ...args),
  };
}

function* generate(
  cpu: CpuTarget,
  loop: CompiledLoop,
  symbol: string,
  site: Site,
  platform?: string,
): Stages<GeneratedExecutable> {
  yield;
  const space = cpu.spaceFor(loop.arrays);
  const gang = widen(loop.compilation);
  // A launch that may have to be undone saves only what it can reach.
  const retries = loop.compilation.env.faults.some((fault) => ('guess' in fault && fault.guess) || 'tail' in fault);
  const copied = loop.arrays.filter(({ feedsBack }) => !space.reachesEveryArray || (retries && feedsBack));
  const layout = layOutBlock(gang, copied);
  const printed = yield* cpu.print(gang, layout, symbol, platform);
  const shape = shapeOf(loop, gang, layout);
  const stored = (): StoredCode | undefined =>
    printed.bytes && { shape, base64: Buffer.from(printed.bytes).toString('base64') };
  return Object.assign(new CpuExecutable(cpu.target, shape, printed, space, site), { exprs: layout.exprs, stored });
}

function shapeOf(loop: CompiledLoop, gang: GangFunction, layout: BlockLayout): LoopShape {
  const { ordered, mayRunAhead, joinsBlocks, leastUnit, iterationCost, hasInnerLoops } = loop;
  const { lanes = 1, interleaveFactor = 1 } = loop.rootWidening ?? {};
  const arrays = loop.arrays.flatMap((use, index) => {
    const slot = layout.arrays.get(use.array);
    const [lowSlot, highSlot] = use.extent?.map((expr) => layout.exprs.get(expr)) ?? [];
    const extentSlots = lowSlot && highSlot ? { lowSlot, highSlot } : undefined;
    const gapsSlot = extentSlots && use.gaps && layout.exprs.get(use.gaps);
    return slot === undefined ? [] : [{ ...launchArray(use), index, slot, extentSlots, gapsSlot }];
  });
  const { slots, results } = layout;
  const first = loop.compilation.phases;
  const phases = first && {
    saved: first.saved.flatMap((array) => {
      const slot = layout.arrays.get(array);
      return slot === undefined ? [] : [{ slot, bytes: ELEMENT_BYTES[array.element] }];
    }),
    cost: first.cost,
  };
  return {
    layout: { slots, results },
    arrays,
    heap: layOutHeap(loop, gang, layout),
    lanes,
    interleaveFactor,
    ordered,
    mayRunAhead,
    joinsBlocks,
    leastUnit,
    iterationCost,
    hasInnerLoops,
    phases,
  };
}
