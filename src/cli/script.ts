import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const TYPESCRIPT_FILE = /\.(?:[cm]?ts|tsx)$/;

/** A user's program that a command runs. */
export interface Script {
  readonly path: string;
  /** The URLs of the modules that Node has to import before it can run the script. */
  readonly loaders: readonly string[];
}

export function findScript(name: string): Script {
  const path = resolve(name);
  if (!existsSync(path)) throw new Error(`There is no file '${name}'.`);
  return { path, loaders: TYPESCRIPT_FILE.test(path) ? typeScriptLoaders(path) : [] };
}

function typeScriptLoaders(path: string): string[] {
  try {
    return [pathToFileURL(createRequire(path).resolve('tsx')).href];
  } catch {
    if ((process.features as { typescript?: unknown }).typescript) return [];
    throw new Error(`Node ${process.versions.node} does not run TypeScript itself. Run: npm install --save-dev tsx`);
  }
}
