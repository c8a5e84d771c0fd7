// The app in fixtures/, built ahead of time. Everything goes into the folder `scratch`.
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT, run } from '../support/programs.js';

/** No compiler, and no cache that holds the work of one. */
export function bareEnvironment(scratch) {
  return { PATH: '', LANEWISE_CACHE: join(scratch, 'empty-cache') };
}

export function runBuild(scratch, cwd, ...args) {
  const env = { PATH: process.env.PATH, LANEWISE_CACHE: join(scratch, 'cache') };
  return run(process.execPath, [join(ROOT, 'dist/cli/main.js'), 'build', ...args], { cwd, env });
}

/** Makes the subfolder `built`. */
export async function buildApp(scratch) {
  const built = join(scratch, 'built');
  mkdirSync(join(scratch, 'node_modules'));
  symlinkSync(ROOT, join(scratch, 'node_modules/lanewise'));
  cpSync(new URL('fixtures', import.meta.url), join(built, 'src'), { recursive: true });
  writeFileSync(join(built, 'package.json'), '{}');
  const { stdout, ...rest } = await runBuild(scratch, built, 'src/main.mjs');
  expect(rest).toEqual({ status: 0, stderr: '' });
  expect(stdout).toMatch(/^Built \d+ libraries .* in lanewise-prebuilt.*\n {2}brighten .*\n {2}rowSums /m);
}
