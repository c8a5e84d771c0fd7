/** Reads the native code that ships with a program. */
import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { isDamaged } from '../native/content-name.ts';
import type { LibrarySymbol } from '../native/library.ts';
import { VERSION } from '../native/version.ts';
import { findFolder } from './location.ts';
import {
  fileOf,
  keyOf,
  type Library,
  MANIFEST,
  type Manifest,
  type NamedUnit,
  PLATFORM,
  parseManifest,
} from './manifest.ts';

const CURE = "Run 'lanewise build' again.";

export class PrebuiltFolder {
  readonly path: string;
  readonly #libraries: ReadonlyMap<string, Library>;
  readonly #targets: ReadonlySet<string>;

  constructor(path: string, { libraries }: Manifest) {
    this.path = path;
    this.#libraries = new Map(libraries.map((library) => [library.key, library]));
    this.#targets = new Set(libraries.map(({ target }) => target));
  }

  hasTarget(target: string): boolean {
    return this.#targets.has(target);
  }

  has(unit: NamedUnit): boolean {
    return this.#libraries.has(keyOf(unit));
  }

  /** The library that was built from this very text, once its file has proved whole. */
  find(unit: NamedUnit): LibrarySymbol | undefined {
    const library = this.#libraries.get(keyOf(unit));
    if (!library) return undefined;
    const path = join(this.path, fileOf(library));
    const problem = !existsSync(path) ? 'missing' : isDamaged(path, readFileSync(path)) ? 'damaged' : undefined;
    if (problem)
      throw new Error(`The prebuilt library ${path}, of the kernel '${library.kernel}', is ${problem}. ${CURE}`);
    return { path, symbol: library.symbol };
  }

  /** The different `reals` among a kernel's libraries. */
  realsOf(kernel: string): (readonly number[])[] {
    const lists = [...this.#libraries.values()]
      .filter((library) => library.kernel === kernel)
      .map(({ reals }) => reals);
    return [...new Map(lists.map((reals) => [reals.join(), reals])).values()];
  }
}

let opened: { readonly folder: PrebuiltFolder | undefined } | undefined;

/** This program's prebuilt code for this platform, if it has any. */
export function prebuiltFolder(): PrebuiltFolder | undefined {
  opened ??= { folder: open(findFolder()) };
  return opened.folder;
}

function open(root: string | undefined): PrebuiltFolder | undefined {
  if (!root) return undefined;
  const path = basename(root) === PLATFORM && existsSync(join(root, MANIFEST)) ? root : join(root, PLATFORM);
  if (!existsSync(path)) return passOver(root, `it has none for ${PLATFORM}`);
  const manifest = readManifest(join(path, MANIFEST));
  if (manifest.lanewise === VERSION) return new PrebuiltFolder(path, manifest);
  return passOver(root, `it was built by Lanewise ${manifest.lanewise}, and this is ${VERSION}`);
}

function readManifest(path: string): Manifest {
  try {
    return parseManifest(readFileSync(path, 'utf8'));
  } catch (cause) {
    throw new Error(`Cannot read the prebuilt code's manifest ${path}: ${(cause as Error).message}. ${CURE}`, {
      cause,
    });
  }
}

function passOver(root: string, reason: string): undefined {
  warn(`The prebuilt code in ${root} is not used: ${reason}.`);
}

export function warn(message: string): void {
  process.emitWarning(`${message} ${CURE}`, { code: 'LANEWISE_PREBUILT' });
}
