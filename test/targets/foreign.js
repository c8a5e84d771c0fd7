// Builds C with a chosen compiler and runs it in another process: under QEMU where it is for AArch64.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SLOTS } from '#dist/compiler/targets/block-layout';
import { printC } from '#dist/compiler/targets/c/print';
import { C_TARGETS } from '#dist/compiler/targets/c/targets';
import { compileFlags } from '#dist/native/compiler';
import { nativeTargets } from '#dist/native/cpu';
import { requireComponent } from '../support/components.js';

const HARNESS = fileURLToPath(new URL('fixtures/run-loop.c', import.meta.url));
const SYMBOL = 'loop';
const ARM_LIBRARIES = '/usr/aarch64-linux-gnu';

const harnesses = new Set();
let libraries = 0;

/** `compiler` is 'gcc' or 'clang'. Files go into `folder`. The result builds gang code into a function like `callLoop`. */
export function toolchain(context, folder, compiler, target) {
  context.skip(target !== 'neon' && !nativeTargets().includes(target), `this CPU has no ${target}`);
  const emulated = target === 'neon' && process.arch !== 'arm64';
  const gcc = requireComponent(context, emulated ? 'aarch64-linux-gnu-gcc' : 'gcc');
  const clang = () => [requireComponent(context, 'clang'), ...(emulated ? ['--target=aarch64-linux-gnu'] : [])];
  const [cc, ...ccFlags] = compiler === 'gcc' ? [gcc] : clang();
  const harness = join(folder, emulated ? 'run-arm' : 'run');
  const command = emulated ? [requireComponent(context, 'qemu-aarch64'), '-L', ARM_LIBRARIES, harness] : [harness];
  if (!harnesses.has(harness)) execFileSync(gcc, [HARNESS, '-o', harness, '-ldl']);
  harnesses.add(harness);

  return function build(gang, layout) {
    const library = join(folder, `${libraries++}.so`);
    const flags = [...ccFlags, ...compileFlags({ family: compiler }), ...C_TARGETS[target].flags];
    const input = printC(gang, layout, C_TARGETS[target], SYMBOL);
    execFileSync(cc, [...flags, '-x', 'c', '-', '-shared', '-nostdlib', '-o', library], { input, stdio: 'pipe' });
    return (block, views, start, end) => callLoop([...command, library, SYMBOL], block, views, start, end);
  };
}

/** `views` maps each slot that holds an address to its array. Their buffers and the block get their new contents. */
function callLoop([program, ...args], block, views, start, end) {
  const sent = block.slice();
  // There is no scheduler on the other side.
  sent.fill(0, 0, SLOTS.count);
  const buffers = [...new Set([sent, ...views.values()].map(({ buffer }) => buffer))];
  const numbers = (...values) => Buffer.from(Float64Array.from(values).buffer);
  const input = Buffer.concat([
    numbers(start, end, buffers.length),
    ...buffers.flatMap((buffer) => [numbers(buffer.byteLength), Buffer.from(buffer)]),
    numbers(views.size),
    ...[...views].map(([slot, { buffer, byteOffset }]) => numbers(slot, buffers.indexOf(buffer), byteOffset)),
  ]);
  const output = execFileSync(program, args, { input, maxBuffer: Infinity, stdio: 'pipe' });
  let position = 1;
  for (const buffer of buffers) position += output.copy(Buffer.from(buffer), 0, position);
  for (let slot = SLOTS.fault; slot < sent.length; slot++) if (!views.has(slot)) block[slot] = sent[slot];
  return output[0];
}
