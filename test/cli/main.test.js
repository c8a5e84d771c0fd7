import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { beforeEach, expect, test } from 'vitest';
import { nativeTargets } from '#dist/native/cpu';
import { scratchFolder } from '../native/sandbox.js';
import { requireComponent } from '../support/components.js';

const MAIN = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
let cache;

beforeEach(() => {
  cache = scratchFolder();
});

function lanewise(args, env = {}) {
  return spawnSync(process.execPath, [MAIN, ...args], {
    encoding: 'utf8',
    env: { ...process.env, LANEWISE_CACHE: cache, ...env },
  });
}

test('help lists the commands, and each has its own', () => {
  expect(lanewise([]).stdout).toMatch(/^ {2}info .*\n {2}explain .*^ {2}cache /ms);
  expect(lanewise(['cache', '--help']).stdout).toMatch(/^Usage: lanewise cache \[show \| clear\]/);
  expect(lanewise(['--version']).stdout).toMatch(/^\d+\.\d+\.\d+/);
});

test('info reports the machine, and cache clears what that built', (context) => {
  const path = requireComponent(context, 'gcc');
  const report = JSON.parse(lanewise(['info', '--json'], { LANEWISE_CC: path }).stdout);
  expect(report).toMatchObject({ nativeTargets: nativeTargets(), compiler: { family: 'gcc', path } });
  expect(lanewise(['cache']).stdout).toContain(`${cache} (1 entry`);
  expect(lanewise(['cache', 'clear']).stdout).toMatch(/^Removed 1 entry/);
  expect(JSON.parse(lanewise(['cache', '--json']).stdout)).toEqual([{ folder: cache, entries: 0, bytes: 0 }]);
});

test('without a compiler, info says why and what to do', () => {
  const { status, stdout } = lanewise(['info'], { PATH: '', LANEWISE_CC: '' });
  expect(status).toBe(0);
  expect(stdout).toMatch(/is on the PATH\n +So kernels run as WebAssembly.\n +For native speed, install GCC or Clang/);
});

test.for([
  [['constructor'], /Unknown command 'constructor'/],
  [['info', '--jsno'], /Unknown option '--jsno'/],
  [['cache', 'purge'], /Use show or clear/],
  [['cache', 'clear', 'all'], /Unexpected argument 'all'/],
])('%j is a usage error', ([args, message]) => {
  expect(lanewise(args)).toMatchObject({ status: 2, stdout: '', stderr: expect.stringMatching(message) });
});
