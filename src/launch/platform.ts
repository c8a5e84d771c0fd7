/** All that the launcher needs from its host. A build for another host replaces this one module. */
import { listedReflector } from '../closures/listed.ts';
import { nodeReflector } from '../closures/node.ts';
import type { Reflector } from '../closures/reflector.ts';
import type { Backend } from './backend.ts';
import { CUDA_BACKEND } from './gpu/cuda/backend.ts';
import { WEBGPU_BACKEND } from './gpu/webgpu/backend.ts';
import { NATIVE_BACKENDS } from './native.ts';
import { NODE_WASM_BACKEND } from './wasm/node.ts';

const WORTH_A_NATIVE_CALL_BYTES = 2048;

/** Best first. */
export const BACKENDS: readonly Backend[] = [...NATIVE_BACKENDS, NODE_WASM_BACKEND, CUDA_BACKEND, WEBGPU_BACKEND];

export function reflectorFor(captures: (() => Record<string, unknown>) | undefined): Reflector {
  return captures ? listedReflector(captures, nodeReflector) : nodeReflector;
}

/** For views of one length that do not overlap. */
export function copyBytes(target: Uint8Array, source: Uint8Array): void {
  // On shared memory `set` moves a word at a time, at under half the speed of the `memcpy` in `fill`.
  if (source.length < WORTH_A_NATIVE_CALL_BYTES) target.set(source);
  else Buffer.prototype.fill.call(target, source);
}

export function equalBytes(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}
