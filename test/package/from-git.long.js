import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { test } from 'vitest';
import { requireComponent } from '../support/components.js';
import { outputOf, ROOT, temporaryFolder } from '../support/programs.js';
import { expectToWorkInstalled } from './installed.js';

const folder = temporaryFolder();

test('the package builds itself and works when installed from a git URL', async (context) => {
  const git = requireComponent(context, 'git');
  // A new repository holds the working tree, so that uncommitted changes are tested too.
  const repository = join(folder, 'lanewise.git');
  await outputOf(git, ['init', '--bare', repository]);
  const inRepository = ['--git-dir', repository, '--work-tree', ROOT];
  const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  await outputOf(git, [...inRepository, 'add', '.']);
  await outputOf(git, [...inRepository, ...author, 'commit', '--quiet', '--no-verify', '--message', 'Snapshot']);
  await expectToWorkInstalled(join(folder, 'project'), `git+${pathToFileURL(repository)}`);
});
