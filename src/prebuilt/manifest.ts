/** The format of a prebuilt folder. docs/build.md describes it. */
import { join } from 'node:path';
import type { TranslationUnit } from '../native/compiler.ts';
import { digestOf } from '../native/content-name.ts';

export const FORMAT = 1;
export const MANIFEST = 'manifest.json';
export const PLATFORM = `${process.platform}-${process.arch}`;

/** One loop, compiled for one target and one kind of launch. */
export interface Library {
  readonly kernel: string;
  readonly target: string;
  readonly key: string;
  readonly checksum: string;
  readonly symbol: string;
  /** The launch's arguments that were compiled to take any number, not only whole ones. */
  readonly reals: readonly number[];
}

export interface Manifest {
  readonly format: typeof FORMAT;
  readonly lanewise: string;
  readonly compiler: string;
  readonly libraries: readonly Library[];
}

export type NamedUnit = TranslationUnit & { readonly symbol: string };

const matches = (pattern: RegExp) => (value: unknown) => typeof value === 'string' && pattern.test(value);

/** None of the words that make up a path can lead out of the folder. */
const LIBRARY_FIELDS: Record<keyof Library, (value: unknown) => boolean> = {
  kernel: (value) => typeof value === 'string',
  target: matches(/^\w[\w.]*$/),
  key: matches(/^[0-9a-f]{32}$/),
  checksum: matches(/^[0-9a-f]{32}$/),
  symbol: matches(/^\w+$/),
  reals: (value) => Array.isArray(value) && value.every(Number.isInteger),
};

/**
 * A library is found by the C that it was built from, so no change to a kernel, its helpers or its constants can lead
 * to old code. The symbol is left out, since it holds a line number, which does not change what the code does.
 */
export function keyOf({ source, flags, symbol }: NamedUnit): string {
  return digestOf(JSON.stringify([flags, source.replace(symbol, '')]));
}

export function fileOf({ target, key, checksum }: Library): string {
  return join(target, `${key}.${checksum}.so`);
}

/** Throws a clause that says what is wrong. */
export function parseManifest(text: string): Manifest {
  const manifest = JSON.parse(text.trimStart());
  if (typeof manifest?.format !== 'number') throw new Error('it has no format number');
  if (manifest.format !== FORMAT)
    throw new Error(`it has format ${manifest.format}, and this Lanewise reads ${FORMAT}`);
  if (typeof manifest.lanewise !== 'string') throw new Error('it names no version of Lanewise');
  if (!Array.isArray(manifest.libraries)) throw new Error('it has no list of libraries');
  for (const [k, library] of manifest.libraries.entries()) {
    const [field] = Object.entries(LIBRARY_FIELDS).find(([name, isValid]) => !isValid(library?.[name])) ?? [];
    if (field) throw new Error(`library ${k} has no valid '${field}'`);
  }
  return manifest;
}
