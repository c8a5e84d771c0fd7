/** The `wasm` target. It needs nothing of Node. */
import { WASM_FACTS } from '../../compiler/targets/wasm/facts.ts';
import { printWasm } from '../../compiler/targets/wasm/print.ts';
import type { TypedArray } from '../../compiler/typed-arrays.ts';
import { LoopBlock } from '../../runtime/loops.ts';
import type { WasmProgram } from '../../wasm/abi.ts';
import { isShared } from '../../wasm/arena.ts';
import { engine } from '../../wasm/engine.ts';
import type { Backend } from '../backend.ts';
import type { AddressSpace, BuiltLoop } from '../cpu/address-space.ts';
import { cpuBackend } from '../cpu/backend.ts';
import type { PrintedLoop } from '../cpu/executable.ts';
import { virtualAddressOf } from '../virtual-address.ts';
import { homeOf, WasmWorkspace } from './workspace.ts';

export interface WasmHost extends Pick<Backend, 'caveat'> {
  /** The real address of a view, where the host has one. Only that shows two shared buffers to be clones. */
  addressOf?: () => ((view: ArrayBufferView) => number) | undefined;
}

export function wasmBackend({ caveat, addressOf }: WasmHost = {}): Backend {
  const space: AddressSpace = {
    addressOf: (view) => ((isShared(view.buffer) && addressOf?.()) || virtualAddressOf)(view),
    canOverlap: (a, b) => a === b || (isShared(a) && isShared(b) && addressOf?.() !== undefined),
    copyReason,
    reachesEveryArray: false,
    newBlock: (bytes) => new LoopBlock(bytes, 'wasm'),
    open: (arrays, _, site) => new WasmWorkspace(arrays, site),
  };
  const backend = cpuBackend({
    target: 'wasm',
    facts: WASM_FACTS,
    space,
    obstacle: () => (engine ? undefined : 'WebAssembly is switched off'),
    print: (gang, layout, symbol) => printed(printWasm(gang, layout, symbol)),
  });
  return { ...backend, caveat };
}

function copyReason({ buffer }: TypedArray, _: boolean, arrays: readonly TypedArray[]): string | undefined {
  if (homeOf(arrays)?.holds(buffer)) return undefined;
  return isShared(buffer)
    ? "it lies outside the Wasm memory that holds the loop's arrays from alloc()"
    : 'Wasm reaches only arrays from alloc() in place';
}

/** The engine only validates a module here. It compiles each function when that is called. */
function printed({ bytes, frameBytes }: WasmProgram): PrintedLoop {
  const load = (): BuiltLoop => ({ kind: 'module', module: new engine!.Module(bytes), frameBytes });
  return { listings: {}, load, loadAsync: async () => load() };
}
