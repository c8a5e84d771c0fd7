// For tests that run whole programs, as a user would.
import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** The command of a development dependency. */
export function tool(name) {
  return join(ROOT, 'node_modules/.bin', name);
}

/** A new folder outside the checkout, removed after the file's tests. Call it at the top level of a test file. */
export function temporaryFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'lanewise-test-')));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Lanewise is copied, not linked: Vitest transforms a linked package, but leaves an installed one alone. */
export function installPackages(folder) {
  for (const part of ['dist', 'package.json']) {
    cpSync(join(ROOT, part), join(folder, 'node_modules/lanewise', part), { recursive: true });
  }
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((entry) => !entry.startsWith('.'))) {
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
  }
}

/** Resolves to `{ status, stdout, stderr }`, however the program ends. */
export function run(command, args, options = {}) {
  return new Promise((resolve) => {
    execFile(command, args, { cwd: ROOT, ...options }, (error, stdout, stderr) =>
      resolve({ status: error ? (error.code ?? error.signal) : 0, stdout, stderr }),
    );
  });
}

/** The standard output of a program that must succeed. */
export async function outputOf(command, args, options) {
  const { status, stdout, stderr } = await run(command, args, options);
  if (status !== 0) throw new Error(`${[command, ...args].join(' ')} ended with ${status}\n${stdout}${stderr}`);
  return stdout;
}
