import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { cacheKey, findEntry, storeEntry, storeEntryAsync } from './cache.ts';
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
  /** It has no loop on lanes. */
  readonly scalar?: boolean;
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

/**
 * Ordering instructions before registers are given out saves spills in wide gangs, and adds them in scalar code. On
 * x86, GCC has to be asked to.
 */
const GANG_FLAGS = { gcc: ['-fschedule-insns', '-fsched-pressure'], clang: [] };

export function compileFlags({ family }: Partial<Compiler>, scalar = false): string[] {
  return [...COMPILE_FLAGS, ...(family && !scalar ? GANG_FLAGS[family] : [])];
}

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
  const failures = new Set<string>();
  for (const command of chosen ? [chosen] : CANDIDATES) {
    const executable = findExecutable(command, searchPath);
    if (!executable) continue;
    try {
      return { compiler: probe(executable) };
    } catch (error) {
      failures.add((error as Error).message);
    }
  }
  if (failures.size > 0) return { reason: [...failures].join('\n') };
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

/** `buildLibrary`, while the event loop goes on. */
export async function buildLibraryAsync(unit: TranslationUnit & { readonly symbol: string }): Promise<BuiltLibrary> {
  const compiler = requireCompiler();
  const { key, commandFor } = planBuild(compiler, unit);
  const cached = findEntry(key);
  const { path } = cached ?? (await storeEntryAsync(key, 'so', (output) => runAsync(compiler, commandFor(output))));
  return { path, cached: cached !== undefined, symbol: unit.symbol };
}

/** The assembly that `buildLibrary` makes of the same text. */
export function assemblyOf({ source, flags, scalar }: TranslationUnit): string {
  const compiler = requireCompiler();
  const args = [...compileFlags(compiler, scalar), ...flags, '-S', '-x', 'c', '-', '-o', '-'];
  return run(compiler, { args, input: source, env: process.env });
}

function requireCompiler(): Compiler {
  const { compiler, reason } = findCompiler();
  if (compiler) return compiler;
  throw new Error(`Cannot build native code: ${reason}\n\nInstall GCC or Clang, or point LANEWISE_CC at one.`);
}

interface CommandLine {
  readonly args: readonly string[];
  readonly input: string;
  readonly env: NodeJS.ProcessEnv;
}

const RUN_OPTIONS = { encoding: 'utf8', timeout: TIME_LIMIT_MS, maxBuffer: Infinity } as const;

function planBuild(executable: Executable, { source, flags, scalar }: TranslationUnit) {
  const args = [...compileFlags(executable, scalar), ...flags, '-x', 'c', '-', ...LINK_FLAGS];
  return {
    key: cacheKey(process.platform, process.arch, executable.identity, args, source),
    commandFor: (output: string): CommandLine => ({
      args: [...args, '-o', output],
      input: source,
      // The object file goes beside the output, the one place that is known to be writable.
      env: { ...process.env, TMPDIR: dirname(output) },
    }),
  };
}

function build(executable: Executable, unit: TranslationUnit): { path: string; cached: boolean } {
  const { key, commandFor } = planBuild(executable, unit);
  const cached = findEntry(key);
  const { path } = cached ?? storeEntry(key, 'so', (output) => run(executable, commandFor(output)));
  return { path, cached: cached !== undefined };
}

function run({ path }: Executable, { args, input, env }: CommandLine): string {
  const { spawnSync } = process.getBuiltinModule('node:child_process');
  const { status, signal, error, stdout, stderr } = spawnSync(path, args, { ...RUN_OPTIONS, input, env });
  if (status === 0) return stdout;
  throw failure(path, status === null ? (error?.message ?? `signal ${signal}`) : `exit status ${status}`, stderr);
}

function runAsync({ path }: Executable, { args, input, env }: CommandLine): Promise<void> {
  const { execFile } = process.getBuiltinModule('node:child_process');
  return new Promise((resolve, reject) => {
    const child = execFile(path, args, { ...RUN_OPTIONS, env }, (error, _, stderr) => {
      if (!error) return resolve();
      const { code, signal, message } = error;
      reject(
        failure(path, typeof code === 'number' ? `exit status ${code}` : signal ? `signal ${signal}` : message, stderr),
      );
    });
    // A compiler that stops reading has failed, and its exit status says so.
    child.stdin?.on('error', () => {}).end(input);
  });
}

function failure(path: string, ending: string, stderr: string | null): Error {
  const report = (stderr ?? '').trim().split('\n').slice(0, MAX_REPORTED_LINES).join('\n');
  return new Error(`${path} failed (${ending})${report && `:\n${report}`}`);
}
