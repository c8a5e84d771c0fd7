import { KernelError } from '../diagnostics/kernel-error.ts';
import { environmentVariable } from '../runtime/platform/index.ts';
import { currentSettings, TARGETS } from '../runtime/settings.ts';
import { show } from '../runtime/show.ts';
import { expectWasmWhen } from '../wasm/heap.ts';
import type { Backend, TargetName } from './backend.ts';
import { BACKENDS } from './platform.ts';

let wasmWasChosen = false;

/**
 * The targets that a synchronous call can use here, best first. The last is always `js`, the untouched function.
 * WebGPU answers only by promise, so `gpuTargets()` from 'lanewise/gpu' asks it.
 */
export function targets(): TargetName[] {
  const usable = BACKENDS.filter((backend) => backend.device?.blocks !== false && backend.obstacle() === undefined);
  return [...usable.map(({ target }) => target), 'js'];
}

/** The back end for a target, or else for the one that the environment names. Undefined for `js`. */
export function backendFor(target: TargetName | 'auto' = targetInEnvironment()): Backend | undefined {
  if (target === 'js') return undefined;
  wasmWasChosen ||= target === 'wasm';
  if (target === 'auto') return bestBackend();
  const backend = BACKENDS.find((candidate) => candidate.target === target);
  const obstacle = backend ? backend.obstacle() : 'this build of Lanewise has no code for it';
  if (obstacle === undefined) return backend;
  throw new KernelError(`The target '${target}' cannot be used here: ${obstacle}`, {
    hint: `Choose 'auto', or one of ${targets().map(show).join(', ')}.`,
  });
}

/** Whether kernels that name no target run as Wasm, or some kernel has asked for it. */
function isWasmExpected(): boolean {
  const target = currentSettings().target ?? environmentVariable('LANEWISE_TARGET')?.trim();
  const best = (): Backend | undefined => BACKENDS.find((backend) => backend.automatic && !backend.obstacle());
  return wasmWasChosen || target === 'wasm' || ((!target || target === 'auto') && best()?.target === 'wasm');
}

expectWasmWhen(isWasmExpected);

function bestBackend(): Backend {
  const candidates = BACKENDS.filter(({ automatic }) => automatic);
  const best = candidates.find((backend) => backend.obstacle() === undefined);
  if (best) return best;
  const obstacles = candidates.map((backend) => `  ${backend.target}: ${backend.obstacle()}`);
  throw new KernelError(`No CPU target can be used here:\n${obstacles.join('\n')}`, {
    hint: "Install GCC or Clang, or run the function as it is with the target 'js'.",
  });
}

function targetInEnvironment(): TargetName | 'auto' {
  const text = environmentVariable('LANEWISE_TARGET')?.trim() || 'auto';
  const target = TARGETS.find((name) => name === text);
  if (target) return target;
  throw new RangeError(`LANEWISE_TARGET must be one of ${TARGETS.map(show).join(', ')}, but is ${show(text)}.`);
}
