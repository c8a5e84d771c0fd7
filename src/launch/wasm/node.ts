/** The `wasm` target under Node, where it stands in for native code. */
import { addressOf } from '../../native/address.ts';
import { findCompiler } from '../../native/compiler.ts';
import { nativeObstacle } from '../../native/cpu.ts';
import { ffi } from '../../native/ffi.ts';
import { wasmBackend } from './backend.ts';

let hasAddresses: boolean | undefined;

function loadsAddon(): boolean {
  try {
    return Boolean(ffi());
  } catch {
    return false;
  }
}

export const NODE_WASM_BACKEND = wasmBackend({
  addressOf() {
    hasAddresses ??= loadsAddon();
    return hasAddresses ? addressOf : undefined;
  },
  caveat() {
    const { reason } = findCompiler();
    if (reason === undefined) return undefined;
    return {
      message: `This runs as WebAssembly, because native code cannot be built here: ${reason}`,
      advice: nativeObstacle()
        ? undefined
        : "For native speed, install GCC or Clang, point LANEWISE_CC at one, or ship the output of 'lanewise build'.",
    };
  },
});
