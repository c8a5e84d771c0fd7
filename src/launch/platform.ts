/** All that the launcher needs from its host. A build for another host replaces this one module. */
import { listedReflector } from '../closures/listed.ts';
import { nodeReflector } from '../closures/node.ts';
import type { Reflector } from '../closures/reflector.ts';
import type { Backend } from './backend.ts';
import { NATIVE_BACKENDS } from './native.ts';

/** Best first. */
export const BACKENDS: readonly Backend[] = [...NATIVE_BACKENDS];

export function reflectorFor(captures: (() => Record<string, unknown>) | undefined): Reflector {
  return captures ? listedReflector(captures, nodeReflector) : nodeReflector;
}

export function equalBytes(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}
