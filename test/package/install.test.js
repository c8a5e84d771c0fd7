import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { targets } from 'lanewise';
import { expect, test } from 'vitest';
import { requireComponent } from '../support/components.js';
import { outputOf, ROOT, temporaryFolder } from '../support/programs.js';

const folder = temporaryFolder();
const manifest = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
const { './package.json': _, ...entries } = manifest.exports;

async function expectToWorkInstalled(name, specifier) {
  const cwd = join(folder, name);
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

test('the package has no install script', () => {
  expect(Object.keys(manifest.scripts).filter((name) => /^(pre|post)?install$/.test(name))).toEqual([]);
});

test('the package works installed from npm pack', async () => {
  // Without scripts, since other tests are running the build that `prepare` would replace.
  await outputOf('npm', ['pack', '--ignore-scripts', '--pack-destination', folder]);
  await expectToWorkInstalled('from-tarball', join(folder, `lanewise-${manifest.version}.tgz`));
});

test('the package builds itself and works when installed from a git URL', { timeout: 300_000 }, async (context) => {
  const git = requireComponent(context, 'git');
  // A new repository holds the working tree, so that uncommitted changes are tested too.
  const repository = join(folder, 'lanewise.git');
  await outputOf(git, ['init', '--bare', repository]);
  const inRepository = ['--git-dir', repository, '--work-tree', ROOT];
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await outputOf(git, [...inRepository, 'add', '.']);
  await outputOf(git, [...inRepository, ...author, 'commit', '--quiet', '--no-verify', '--message', 'Snapshot']);
  await expectToWorkInstalled('from-git', `git+${pathToFileURL(repository)}`);
});
