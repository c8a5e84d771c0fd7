import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { targets } from 'lanewise';
import { expect } from 'vitest';
import { outputOf, ROOT } from '../support/programs.js';

export const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const { './package.json': _, ...entries } = manifest.exports;

/** Installs the package into a new project at `cwd`, and uses it there. */
export async function expectToWorkInstalled(cwd, specifier) {
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{}');
  cpSync(new URL('fixtures', import.meta.url), cwd, { recursive: true });
  await outputOf('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', specifier], { cwd });

  for (const way of ['import', 'require']) {
    expect(JSON.parse(await outputOf(process.execPath, ['use-package.cjs', way], { cwd }))).toEqual({
      loaded: Object.fromEntries(Object.keys(entries).map((entry) => [entry, true])),
      sums: [332_833_500, 332_833_500],
      last: 998_001,
      target: targets()[0],
    });
  }
  const declarations = Object.values(entries).map(({ types }) => join(cwd, 'node_modules/lanewise', types));
  expect(declarations.filter((file) => !existsSync(file))).toEqual([]);
  expect(await outputOf(join(cwd, 'node_modules/.bin/lanewise'), ['info'], { cwd })).toContain(targets()[0]);
}
