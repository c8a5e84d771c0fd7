import { join } from 'node:path';
import { expect, test } from 'vitest';
import { requireComponent } from '../support/components.js';
import { outputOf, temporaryFolder } from '../support/programs.js';
import { bareEnvironment, buildApp } from './app.js';

const scratch = temporaryFolder();

test('one prebuilt folder gives each emulated CPU its best variant, with no compiler', async (context) => {
  context.skip(process.arch !== 'x64', 'this Node is not for x86-64');
  requireComponent(context, 'gcc');
  const qemu = requireComponent(context, 'qemu-x86_64');
  await buildApp(scratch);
  const start = (cpu) =>
    outputOf(qemu, ['-cpu', cpu, process.execPath, join(scratch, 'built/src/main.mjs')], {
      env: bareEnvironment(scratch),
    });
  expect(await Promise.all(['Haswell', 'Nehalem'].map(start))).toEqual(['avx2 avx2\n', 'sse4.2 sse4.2\n']);
});
