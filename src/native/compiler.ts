import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { cacheKey, findEntry, storeEntry } from './cache.ts';
import { nativeObstacle } from './cpu.ts';
import { ffi } from './ffi.ts';
import type { LibrarySymbol } from './library.ts';

/** A C compiler that has built a library which loads in this process. */
export interface Compiler extends Executable {
  readonly family: 'gcc' | 'clang';
  readonly version: string;
}

interface Executable {
  readonly path: string;
  /** Changes when the program does, and is known without running it. */
  readonly identity: string;
}

export type CompilerSearch =
  | { readonly compiler: Compiler; readonly reason?: undefined }
  | { readonly compiler?: undefined; readonly reason: string };

/** C text, and the `-m` flags of its target. */
export interface TranslationUnit {
  readonly source: string;
  readonly flags: readonly string[];
}

export interface BuiltLibrary extends LibrarySymbol {
  /** Whether it came from the disk cache. */
  readonly cached: boolean;
}

const CANDIDATES = ['gcc', 'clang', 'cc'];
const TIME_LIMIT_MS = 300_000;
const MAX_REPORTED_LINES = 20;

/** GCC and Clang both take every one of these. */
const COMPILE_FLAGS = [
  ['-O2', '-fPIC'],
  // JavaScript's arithmetic: no fused rounding, wrapping integers, and views of one buffer that may overlap.
  ['-ffp-contract=off', '-fwrapv', '-fno-strict-aliasing', '-fno-math-errno'],
  // The source is vector code already.
  ['-fno-tree-vectorize', '-fno-tree-slp-vectorize'],
  ['-fno-stack-protector', '-fno-asynchronous-unwind-tables', '-pipe'],
].flat();

/** Reading libc takes the linker longer than all else. `memset` and `memcpy` come from the process at load time. */
const LINK_FLAGS = process.platform === 'darwin' ? ['-dynamiclib'] : ['-shared', '-nostdlib', '-lgcc'];

const PROBE: TranslationUnit = {
  flags: [],
  source: `
    #define TEXT(x) #x
    #define VERSION(major, minor, patch) TEXT(major) "." TEXT(minor) "." TEXT(patch)
    const char *describe(void) {
    #if defined(__clang__)
      return "clang " VERSION(__clang_major__, __clang_minor__, __clang_patchlevel__);
    #elif defined(__GNUC__)
      return "gcc " VERSION(__GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
    #else
      #error "this is neither GCC nor Clang"
    #endif
    }`,
};

let lastSearch: { readonly environment: string; readonly result: CompilerSearch } | undefined;

/** The compiler that LANEWISE_CC names, or else the first on the PATH that works; or the reason why there is none. */
export function findCompiler(): CompilerSearch {
  const { LANEWISE_CC, PATH = '' } = process.env;
  const environment = `${LANEWISE_CC}\0${PATH}`;
  if (lastSearch?.environment !== environment) lastSearch = { environment, result: search(LANEWISE_CC, PATH) };
  return lastSearch.result;
}

function search(chosen: string | undefined, searchPath: string): CompilerSearch {
  const obstacle = nativeObstacle();
  if (obstacle) return { reason: obstacle };
  const failures: string[] = [];
  for (const command of chosen ? [chosen] : CANDIDATES) {
    const executable = findExecutable(command, searchPath);
    if (!executable) continue;
    try {
      return { compiler: probe(executable) };
    } catch (error) {
      failures.push((error as Error).message);
    }
  }
  if (failures.length > 0) return { reason: failures.join('\n') };
  if (chosen) return { reason: `LANEWISE_CC is '${chosen}', which is not a program that can be run` };
  return { reason: `none of ${CANDIDATES.join(', ')} is on the PATH` };
}

function findExecutable(command: string, searchPath: string): Executable | undefined {
  // A relative entry of the PATH would run a program from whatever the working directory is.
  const folders = searchPath.split(delimiter).filter(isAbsolute);
  for (const path of command.includes('/') ? [resolve(command)] : folders.map((folder) => join(folder, command))) {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile()) continue;
      accessSync(path, constants.X_OK);
      return { path, identity: [path, realpathSync(path), stats.size, stats.mtimeMs].join(':') };
    } catch {
      // A shell, too, passes over what it may not read or run.
    }
  }
  return undefined;
}

/** Builds and calls a small library, which tries the assembler and the linker too. It is cached like any other. */
function probe(executable: Executable): Compiler {
  const { path } = build(executable, PROBE);
  try {
    const library = ffi().load(path);
    const [family, version] = library.func('const char *describe(void)')().split(' ');
    library.unload();
    return { ...executable, family, version };
  } catch (cause) {
    throw new Error(`what ${executable.path} builds does not load: ${(cause as Error).message}`, { cause });
  }
}

/** Compiles C text to a shared library, unless the disk cache has it. */
export function buildLibrary(unit: TranslationUnit & { readonly symbol: string }): BuiltLibrary {
  return { ...build(requireCompiler(), unit), symbol: unit.symbol };
}

/** The assembly that `buildLibrary` makes of the same text. */
export function assemblyOf({ source, flags }: TranslationUnit): string {
  return run(requireCompiler(), [...COMPILE_FLAGS, ...flags, '-S', '-x', 'c', '-', '-o', '-'], source, process.env);
}

function requireCompiler(): Compiler {
  const { compiler, reason } = findCompiler();
  if (compiler) return compiler;
  throw new Error(`Cannot build native code: ${reason}\n\nInstall GCC or Clang, or point LANEWISE_CC at one.`);
}

function build(executable: Executable, { source, flags }: TranslationUnit): { path: string; cached: boolean } {
  const args = [...COMPILE_FLAGS, ...flags, '-x', 'c', '-', ...LINK_FLAGS];
  const key = cacheKey(process.platform, process.arch, executable.identity, args, source);
  const cached = findEntry(key);
  if (cached) return { path: cached.path, cached: true };
  const { path } = storeEntry(key, 'so', (output) => {
    // The object file goes beside the output, the one place that is known to be writable.
    run(executable, [...args, '-o', output], source, { ...process.env, TMPDIR: dirname(output) });
  });
  return { path, cached: false };
}

function run({ path }: Executable, args: readonly string[], input: string, env: NodeJS.ProcessEnv): string {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const options = { input, env, encoding: 'utf8', timeout: TIME_LIMIT_MS, maxBuffer: Infinity } as const;
  const { status, signal, error, stdout, stderr } = spawnSync(path, args, options);
  if (status === 0) return stdout;
  const ending = status === null ? (error?.message ?? `signal ${signal}`) : `exit status ${status}`;
  const report = (stderr ?? '').trim().split('\n').slice(0, MAX_REPORTED_LINES).join('\n');
  throw new Error(`${path} failed (${ending})${report && `:\n${report}`}`);
}
