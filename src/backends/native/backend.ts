/** The targets that run machine code. */
import { isShared } from '../../base/shared-buffers.ts';
import type { LoadedBackend } from '../../kernel/backend.ts';
import { addressOf } from '../../platform/node/address.ts';
import { LoopBlock, type LoopCode } from '../../runtime/loops.ts';
import type { AddressSpace, Workspace } from '../cpu/address-space.ts';
import { cpuBackend } from '../cpu/backend.ts';
import { NEON_FACTS } from './arm64/facts.ts';
import { NEON } from './arm64/target.ts';
import { instructionSets } from './cpu.ts';
import { loadable } from './loadable.ts';
import { generateInStages, type MachineTarget } from './machine/generate.ts';
import { nativeStore } from './store.ts';
import { AVX2_FACTS, AVX512_FACTS, ICE_LAKE_FACTS, SSE2_FACTS, SSE4_FACTS } from './x64/facts.ts';
import { x64Target } from './x64/targets.ts';

const ALIGNMENT = 64;

function workspaceIn(asynchronous: boolean): Workspace {
  // Only addresses reach the code, so nothing else keeps these alive.
  const allocated: Uint8Array[] = [];
  return {
    addressInPlace: (array) => (copyReason(array, asynchronous) ? undefined : addressOf(array)),
    allocate(length) {
      const whole = new Uint8Array(length + ALIGNMENT);
      const start = addressOf(whole);
      const padding = ALIGNMENT - (start % ALIGNMENT);
      allocated.push(whole);
      return { address: start + padding, bytes: whole.subarray(padding, padding + length) };
    },
    bind: (built) => built as LoopCode,
    close: () => void allocated.splice(0),
  };
}

function copyReason({ buffer }: ArrayBufferView, asynchronous: boolean): string | undefined {
  return asynchronous && !isShared(buffer) ? 'its buffer could be transferred while the loop runs' : undefined;
}

const processMemory: AddressSpace = {
  addressOf,
  canOverlap: () => true,
  copyReason,
  reachesEveryArray: true,
  newBlock: (bytes) => new LoopBlock(bytes),
  open: (_, asynchronous) => workspaceIn(asynchronous),
};

/** Functions, so that only one instruction set is loaded. */
const FACTS = {
  'ice-lake': () => ICE_LAKE_FACTS,
  avx512: () => AVX512_FACTS,
  avx2: () => AVX2_FACTS,
  'sse4.2': () => SSE4_FACTS,
  sse2: () => SSE2_FACTS,
  neon: () => NEON_FACTS,
};

type InstructionSet = keyof typeof FACTS;
type NativeTarget = Exclude<InstructionSet, 'ice-lake'>;

/** Code that is compiled here uses all that this CPU adds to its target. Code that is built ahead cannot. */
export function loadNative(target: NativeTarget): LoadedBackend {
  const best = target === 'avx512' && instructionSets().includes('ice-lake') ? 'ice-lake' : target;
  const store = nativeStore(target, best, processMemory);
  return { ...backendFor(target, best), store, portable: backendFor(target, target) };
}

function backendFor(target: NativeTarget, instructionSet: InstructionSet): LoadedBackend {
  return cpuBackend({
    target,
    facts: { ...FACTS[instructionSet](), reachesAnyAddress: true },
    addressOf,
    spaceFor: () => processMemory,
    *print(gang, layout, symbol, platform = process.platform) {
      const machine: MachineTarget<unknown> = instructionSet === 'neon' ? NEON : x64Target(instructionSet, platform);
      const { bytes, listing } = yield* generateInStages(gang, layout, machine, process.env.LANEWISE_VERIFY === '1');
      return loadable(bytes, () => symbol, listing);
    },
  });
}
