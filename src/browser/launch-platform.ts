/** Replaces src/launch/platform.ts. */
import { listedReflector } from '../closures/listed.ts';
import { WEBGPU_BACKEND } from '../launch/gpu/webgpu/backend.ts';
import type * as Node from '../launch/platform.ts';
import { wasmBackend } from '../launch/wasm/backend.ts';
import { probeReflector } from './reflector.ts';

export const BACKENDS: typeof Node.BACKENDS = [wasmBackend(), WEBGPU_BACKEND];

export const reflectorFor: typeof Node.reflectorFor = (captures) =>
  captures ? listedReflector(captures, probeReflector) : probeReflector;

export const copyBytes: typeof Node.copyBytes = (target, source) => target.set(source);

export const equalBytes: typeof Node.equalBytes = (a, b) => {
  if (a.length !== b.length) return false;
  const [left, right] = [a, b].map(({ buffer, byteOffset }) => new DataView(buffer, byteOffset)) as [
    DataView,
    DataView,
  ];
  let k = 0;
  for (; k + 4 <= a.length; k += 4) if (left.getInt32(k, true) !== right.getInt32(k, true)) return false;
  for (; k < a.length; k++) if (a[k] !== b[k]) return false;
  return true;
};
