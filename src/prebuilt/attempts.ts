/** Finds a variant for a launch where none can be built. */
import { formatLocation } from '../diagnostics/location.ts';
import type { Attempt, Backend, Executable } from '../launch/backend.ts';
import type { KernelLoop } from '../launch/kernel-loop.ts';
import { NODE_WASM_BACKEND } from '../launch/wasm/node.ts';
import { findCompiler } from '../native/compiler.ts';
import { prebuiltFolder, warn } from './folder.ts';

const warned = new WeakSet<KernelLoop>();

/** A native back end that makes do with prebuilt code, and after that with Wasm, on a machine without a compiler. */
export function orPrebuilt(native: Backend, flags: readonly string[]): Backend {
  const backend = { ...native, attempts };

  function* attempts(loop: KernelLoop, args: readonly unknown[]): Iterable<Attempt> {
    const folder = prebuiltFolder();
    if (!folder) return yield { backend, samples: args };

    const canRun = ({ listings }: Executable): boolean =>
      folder.has({ source: listings.c!(), flags, symbol: loop.symbol }) || findCompiler().compiler !== undefined;
    yield { backend, samples: args, canRun };
    // A gain of 2 would get code for whole numbers, but that for 1.5 serves it too.
    for (const reals of folder.realsOf(loop.name)) {
      const samples = args.map((arg, k) => (reals.includes(k) && Number.isInteger(arg) ? (arg as number) + 0.5 : arg));
      if (samples.some((sample, k) => !Object.is(sample, args[k]))) yield { backend, samples, canRun };
    }

    const miss = `The prebuilt code in ${folder.path} has nothing for '${loop.name}' as it is now, with these arguments`;
    const obstacle = NODE_WASM_BACKEND.obstacle();
    if (obstacle) throw loop.error(`${miss}, and ${obstacle}`, "Run 'lanewise build' again.");
    if (!warned.has(loop)) warn(`${miss}, so it runs as WebAssembly (${formatLocation(loop.location())}).`);
    warned.add(loop);
    yield { backend: NODE_WASM_BACKEND, samples: args };
  }

  return backend;
}
