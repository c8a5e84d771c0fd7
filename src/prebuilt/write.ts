/** Writes a prebuilt folder. */
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { buildLibrary, type Compiler } from '../native/compiler.ts';
import { digestOf } from '../native/content-name.ts';
import { VERSION } from '../native/version.ts';
import { FORMAT, fileOf, keyOf, type Library, MANIFEST, type Manifest, type NamedUnit, PLATFORM } from './manifest.ts';

export interface Source extends Pick<Library, 'kernel' | 'target' | 'reals'> {
  readonly unit: NamedUnit;
}

export interface Written {
  readonly path: string;
  readonly libraries: readonly Library[];
  readonly bytes: number;
}

/** The part of `root` that a build replaces. It is only ever one that an earlier build has made. */
export function destinationIn(root: string): string {
  if (statSync(root, { throwIfNoEntry: false })?.isFile())
    throw new Error(`${root} is a file. Name a folder with --out.`);
  const path = join(root, PLATFORM);
  if (!existsSync(path) || existsSync(join(path, MANIFEST))) return path;
  throw new Error(
    `${path} has no ${MANIFEST}, so it may not be Lanewise's to replace. Remove it, or choose another --out.`,
  );
}

/** Builds beside the destination and then swaps, so that a failure leaves the old code, and no loaded file is overwritten. */
export function writeFolder(root: string, sources: Iterable<Source>, compiler: Compiler): Written {
  const path = destinationIn(root);
  const draft = `${path}.${process.pid}.tmp`;
  const libraries = new Map<string, Library>();
  let bytes = 0;
  const write = (name: string, content: Uint8Array | string): void => {
    mkdirSync(dirname(join(draft, name)), { recursive: true });
    writeFileSync(join(draft, name), content);
    bytes += content.length;
  };
  try {
    for (const { kernel, target, reals, unit } of sources) {
      const key = keyOf(unit);
      if (libraries.has(key)) continue;
      const content = readFileSync(buildLibrary(unit).path);
      const library = { kernel, target, key, checksum: digestOf(content), symbol: unit.symbol, reals };
      libraries.set(key, library);
      write(fileOf(library), content);
    }
    const manifest: Manifest = {
      format: FORMAT,
      lanewise: VERSION,
      compiler: `${compiler.family} ${compiler.version}`,
      libraries: [...libraries.values()],
    };
    write(MANIFEST, `${JSON.stringify(manifest, null, 2)}\n`);
    rmSync(path, { recursive: true, force: true });
    renameSync(draft, path);
    return { path, libraries: manifest.libraries, bytes };
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
