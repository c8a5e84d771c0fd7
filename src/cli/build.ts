import { runMain } from 'node:module';
import { relative, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { kernelDefinition } from '../launch/definition.ts';
import type { Kernel } from '../launch/kernel.ts';
import { findCompiler } from '../native/compiler.ts';
import { defaultFolderFor } from '../prebuilt/location.ts';
import { parseSignature, type Signature } from '../prebuilt/signatures.ts';
import { destinationIn, type Written, writeFolder } from '../prebuilt/write.ts';
import { type Command, type Invocation, UsageError } from './command.ts';
import { columns, formatBytes, type Row } from './format.ts';
import { findScript } from './script.ts';

const PATIENCE_MILLIS = 10_000;

export const build: Command = {
  summary: "Compile a program's kernels ahead of time, for machines without a C compiler",
  operands: 'ENTRY [-- ARGUMENTS]',
  maxOperands: Infinity,
  options: {
    out: {
      type: 'string',
      short: 'o',
      placeholder: 'FOLDER',
      description: "Where to write. The default is lanewise-prebuilt, beside ENTRY's package.json",
    },
    signature: {
      type: 'string',
      short: 's',
      multiple: true,
      placeholder: 'CALL',
      description: "Also build a kernel that ENTRY exports, as in 'scale(Float32Array, number)'",
    },
  },
  details: 'ENTRY is run to its end. Each kernel that it calls or explains is built for the types of those arguments.',
  run,
};

async function run({ options, operands: [file, ...args] }: Invocation): Promise<void> {
  if (file === undefined) throw new UsageError('Name the program to build.');
  const { path, loaders } = findScript(file);
  const signatures = ((options.signature ?? []) as string[]).map(parseSignature);
  const root = options.out ? resolve(String(options.out)) : defaultFolderFor(path);
  destinationIn(root);
  const { compiler, reason } = findCompiler();
  if (!compiler) throw new Error(`Building needs GCC or Clang: ${reason}`);

  // The folder that is about to be replaced may be stale or damaged.
  process.env.LANEWISE_PREBUILT = 'off';
  // The other commands start sooner without the compiler.
  const sources = (await import('../prebuilt/collect.ts')).collectSources();
  const start = process.cwd();
  process.once('exit', (status) => {
    try {
      if (status !== 0) throw new Error('Nothing was built.');
      if (sources.length === 0)
        throw new Error(
          `'${file}' called no kernel that its main thread compiled for a CPU. Call one, or declare one with --signature.`,
        );
      console.log(summary(writeFolder(root, sources, compiler), start));
      if (root !== defaultFolderFor(path))
        console.log("Set LANEWISE_PREBUILT to this folder's path when the program runs.");
    } catch (error) {
      console.error(`lanewise: ${(error as Error).message}`);
      process.exitCode = status || 1;
    }
  });

  setTimeout(offerToStop, PATIENCE_MILLIS, file).unref();
  process.argv = [process.argv[0]!, path, ...args];
  for (const loader of loaders) await import(loader);
  if (signatures.length > 0) declare(signatures, await import(pathToFileURL(path).href), file);
  // From the event loop, so that Node reports what the program throws, with its stack.
  else setImmediate(runMain);
}

/** A server never ends by itself. */
function offerToStop(file: string): void {
  console.error(
    `lanewise: '${file}' is still running. Wait, or press Ctrl-C to build the kernels it has called so far.`,
  );
  process.once('SIGINT', () => process.exit(0));
}

function declare(signatures: readonly Signature[], exports: Record<string, unknown>, file: string): void {
  for (const { name, samples } of signatures) {
    // Those of a CommonJS module may only be reached through `default`.
    const kernel = exports[name] ?? Object(exports.default)[name];
    const fn = kernelDefinition(kernel)?.fn;
    if (!fn) throw new Error(`'${file}' exports no kernel named '${name}'.`);
    if (samples.length < fn.length)
      throw new Error(`The kernel '${name}' takes ${fn.length} arguments, but its signature lists ${samples.length}.`);
    (kernel as Kernel).explain(...samples);
  }
}

function summary({ path, libraries, bytes }: Written, start: string): string {
  const distinct = (words: readonly string[]): string[] => [...new Set(words)];
  const rows = distinct(libraries.map(({ kernel }) => kernel)).map((name): Row => {
    const targets = libraries.filter(({ kernel }) => kernel === name).map(({ target }) => target);
    return [name, `${targets.length} for ${distinct(targets).join(', ')}`];
  });
  return `Built ${libraries.length} libraries (${formatBytes(bytes)}) in ${relative(start, path)}\n${columns(rows, '  ')}`;
}
