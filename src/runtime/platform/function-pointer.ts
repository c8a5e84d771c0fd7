import { ffi } from '../../native/ffi.ts';

/** The address of a `void (*)(void)` that runs `callback`. Only the thread that made it may call it. */
export function functionPointer(callback: () => void): bigint {
  const koffi = ffi();
  return BigInt(koffi.address(koffi.register(callback, koffi.pointer(koffi.proto('void', [])))));
}
