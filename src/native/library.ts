import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { LibraryHandle } from 'koffi';
import type { LoopEntry } from '../runtime/loop-abi.ts';
import { contentName, isDamaged } from './content-name.ts';
import { ffi } from './ffi.ts';

/** Where a compiled loop is. Plain data, so that it can be sent to another thread. */
export interface LibrarySymbol {
  readonly path: string;
  readonly symbol: string;
}

/** Each library takes a few of the process's 65,530 memory mappings, and V8 aborts when they run out. */
export const MAX_LOADED_LIBRARIES = 1024;

interface LoadedEntry {
  readonly entry: LoopEntry;
  unload(): void;
}

/** Oldest first. Holding a library here also keeps koffi from unloading it when its handle is collected. */
const loaded = new Map<string, LoadedEntry>();

/**
 * The compiled loop at `symbol`, for the calling thread. The result stays callable for good: a library that was
 * unloaded to make room comes back on its next call, even if its file has gone.
 */
export function loadEntry({ path, symbol }: LibrarySymbol): LoopEntry {
  const key = `${symbol}@${path}`;
  const known = loaded.get(key);
  if (known) return known.entry;

  const bytes = readIntact(path);
  const entry: LoopEntry = (block, start, end) => call(block, start, end);
  const reloadAndCall: LoopEntry = (block, start, end) => {
    loaded.get(key)?.unload();
    return bind(bytes ? openCopy(bytes) : open(path))(block, start, end);
  };
  const bind = (library: LibraryHandle): LoopEntry => {
    call = declareEntry(library, path, symbol);
    if (loaded.size >= MAX_LOADED_LIBRARIES) loaded.values().next().value?.unload();
    loaded.set(key, {
      entry,
      unload() {
        call = reloadAndCall;
        loaded.delete(key);
        library.unload();
      },
    });
    return call;
  };
  let call = reloadAndCall;
  bind(open(path));
  return entry;
}

/** Mapping a truncated library is a SIGBUS, so check it first. */
function readIntact(path: string): Uint8Array | undefined {
  let bytes: Uint8Array;
  try {
    bytes = readFileSync(path);
  } catch {
    // The cache may have been cleared since another thread loaded the file. The linker still knows it by name.
    return undefined;
  }
  if (isDamaged(path, bytes)) throw new Error(`The compiled library ${path} is damaged: its checksum does not match.`);
  return bytes;
}

function open(path: string): LibraryHandle {
  try {
    return ffi().load(path);
  } catch (cause) {
    throw new Error(`Cannot load the compiled library ${path}: ${(cause as Error).message}`, { cause });
  }
}

function openCopy(bytes: Uint8Array): LibraryHandle {
  const folder = mkdtempSync(join(tmpdir(), 'lanewise-'));
  try {
    const path = join(folder, contentName(bytes, 'so'));
    writeFileSync(path, bytes);
    return open(path);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function declareEntry(library: LibraryHandle, path: string, symbol: string): LoopEntry {
  try {
    // The block travels in the same register as an integer, which koffi converts faster than a pointer.
    return library.func(symbol, 'int32_t', ['int64_t', 'double', 'double']);
  } catch (cause) {
    library.unload();
    throw new Error(`The compiled library ${path} has no function '${symbol}'.`, { cause });
  }
}
