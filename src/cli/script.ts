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
  const path = fileOf(name);
  return { path, loaders: TYPESCRIPT_FILE.test(path) ? typeScriptLoaders(path) : [] };
}

/** As Node finds it, so a folder stands for its package's `main`. */
function fileOf(name: string): string {
  try {
    return createRequire(import.meta.url).resolve(resolve(name));
  } catch {
    throw new Error(`There is no file '${name}'.`);
  }
}

function typeScriptLoaders(path: string): string[] {
  try {
    return [pathToFileURL(createRequire(path).resolve('tsx')).href];
  } catch {
    if ((process.features as { typescript?: unknown }).typescript) return [];
    throw new Error(`Node ${process.versions.node} does not run TypeScript itself. Run: npm install --save-dev tsx`);
  }
}
