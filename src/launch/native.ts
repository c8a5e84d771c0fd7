/** The targets that go through C and the system's compiler. */
import { isVector } from '../compiler/gang/code.ts';
import { printC } from '../compiler/targets/c/print.ts';
import { C_TARGETS } from '../compiler/targets/c/targets.ts';
import { addressOf } from '../native/address.ts';
import { assemblyOf, buildLibrary, buildLibraryAsync, findCompiler } from '../native/compiler.ts';
import { nativeObstacle, nativeTargets } from '../native/cpu.ts';
import { type LibrarySymbol, loadEntry } from '../native/library.ts';
import { orPrebuilt } from '../prebuilt/attempts.ts';
import { prebuiltFolder } from '../prebuilt/folder.ts';
import { LoopBlock, type LoopCode } from '../runtime/loops.ts';
import type { Backend } from './backend.ts';
import type { AddressSpace, Workspace } from './cpu/address-space.ts';
import { cpuBackend } from './cpu/backend.ts';

type NativeTarget = keyof typeof C_TARGETS;

const BEST_FIRST: readonly NativeTarget[] = ['avx512', 'avx2', 'sse4.2', 'sse2', 'neon'];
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
  return asynchronous && !(buffer instanceof SharedArrayBuffer)
    ? 'its buffer could be transferred while the loop runs'
    : undefined;
}

const processMemory: AddressSpace = {
  addressOf,
  canOverlap: () => true,
  copyReason,
  reachesEveryArray: true,
  newBlock: (bytes) => new LoopBlock(bytes),
  open: (_, asynchronous) => workspaceIn(asynchronous),
};

function obstacleTo(target: NativeTarget): string | undefined {
  if (!nativeTargets().includes(target)) return nativeObstacle() ?? 'this CPU cannot run it';
  return prebuiltFolder()?.hasTarget(target) ? undefined : findCompiler().reason;
}

function codeIn({ path, symbol }: LibrarySymbol): LoopCode {
  return { kind: 'native', path, symbol, entry: loadEntry({ path, symbol }) };
}

export const NATIVE_BACKENDS: readonly Backend[] = BEST_FIRST.map((target) => {
  const backend = cpuBackend({
    target,
    facts: C_TARGETS[target].facts,
    space: processMemory,
    obstacle: () => obstacleTo(target),
    print(gang, layout, symbol) {
      const source = printC(gang, layout, C_TARGETS[target], symbol);
      const scalar = !gang.variables.some(({ kind }) => isVector(kind));
      return printed({ source, flags: C_TARGETS[target].flags, scalar, symbol });
    },
  });
  return orPrebuilt(backend, C_TARGETS[target].flags);
});

/** Its own function, so that the closures hold the text and not the gang code. */
function printed(unit: Parameters<typeof buildLibrary>[0]) {
  return {
    listings: { c: () => unit.source, assembly: () => assemblyOf(unit) },
    load: () => codeIn(prebuiltFolder()?.find(unit) ?? buildLibrary(unit)),
    loadAsync: async () => codeIn(prebuiltFolder()?.find(unit) ?? (await buildLibraryAsync(unit))),
  };
}
