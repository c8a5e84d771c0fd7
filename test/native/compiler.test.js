import { chmodSync, readFileSync, truncateSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { addressOf } from '#dist/native/address';
import { assemblyOf, buildLibrary, findCompiler } from '#dist/native/compiler';
import { loadEntry } from '#dist/native/library';
import { requireComponent } from '../support/components.js';
import { distUrl, moduleArgs, runForJson, scratchFolder } from './sandbox.js';

const CLEAR = {
  symbol: 'clear',
  flags: [],
  source: `int clear(double *block, double start, double end) {
    __builtin_memset(block + (long)start, 0, (long)(end - start) * 8);
    return __builtin_popcountll((long)end);
  }`,
};

beforeEach(() => vi.stubEnv('LANEWISE_CACHE', scratchFolder({}, 'lanewise caché ')));
afterEach(() => vi.unstubAllEnvs());

function script(name, body) {
  const path = join(scratchFolder({ [name]: `#!/bin/sh\n${body}\n` }), name);
  chmodSync(path, 0o755);
  return path;
}

describe.for(['gcc', 'clang'])('%s', (family) => {
  beforeEach((context) => vi.stubEnv('LANEWISE_CC', requireComponent(context, family)));

  test('builds a library that calls memset and runs in place', () => {
    expect(findCompiler().compiler).toMatchObject({ family, version: expect.stringMatching(/^\d+\.\d+\.\d+$/) });
    const block = Float64Array.of(1, 2, 3, 4);
    expect(loadEntry(buildLibrary(CLEAR))(addressOf(block), 1, 3)).toBe(2);
    expect([...block]).toEqual([1, 0, 0, 4]);
  });

  test.runIf(process.arch === 'x64')('neither fuses nor vectorises', () => {
    const source =
      'void f(float *restrict a, float *restrict b) { for (int i = 0; i < 64; i++) a[i] = a[i] * b[i] + 1; }';
    const assembly = assemblyOf({ source, flags: ['-mavx2', '-mfma'] });
    expect(assembly).toMatch(/vmulss/);
    expect(assembly).not.toMatch(/vfmadd|vmulps/);
  });

  test("passes on the compiler's complaint", () => {
    expect(() => buildLibrary({ ...CLEAR, source: 'int f(void) { return missing; }' })).toThrow(/failed.*missing/s);
  });
});

test('the cache is keyed by code and flags, and a truncated library is built again', (context) => {
  vi.stubEnv('LANEWISE_CC', requireComponent(context, 'gcc'));
  const built = buildLibrary(CLEAR);
  expect(built.cached).toBe(false);
  expect(buildLibrary(CLEAR)).toEqual({ ...built, cached: true });
  expect(buildLibrary({ ...CLEAR, flags: ['-mtune=generic'] }).cached).toBe(false);
  expect(buildLibrary({ ...CLEAR, source: `${CLEAR.source} int more;` }).cached).toBe(false);
  truncateSync(built.path, 1000);
  expect(buildLibrary(CLEAR)).toEqual(built);
  expect(loadEntry(built)(0, 0, 0)).toBe(0);
});

test('a second process does not run the compiler, unless that has changed', (context) => {
  const wrapper = script('cc', `echo run >> "$0.log"; exec ${requireComponent(context, 'gcc')} "$@"`);
  const source = `
    import { buildLibrary } from ${distUrl('native/compiler')};
    console.log(buildLibrary(${JSON.stringify(CLEAR)}).cached);`;
  const isCached = () => runForJson(process.execPath, moduleArgs(source), { env: { LANEWISE_CC: wrapper } });
  expect(isCached()).toBe(false);
  const log = readFileSync(`${wrapper}.log`, 'utf8');
  expect(isCached()).toBe(true);
  expect(readFileSync(`${wrapper}.log`, 'utf8')).toBe(log);
  utimesSync(wrapper, 1, 1);
  expect(isCached()).toBe(false);
});

test('a broken compiler on the PATH is passed over', (context) => {
  const broken = script('gcc', 'exit 1');
  const working = script('clang', `exec ${requireComponent(context, 'gcc')} "$@"`);
  vi.stubEnv('LANEWISE_CC', '');
  vi.stubEnv('PATH', [join(broken, '..'), join(working, '..'), process.env.PATH].join(':'));
  expect(findCompiler().compiler).toMatchObject({ path: working, family: 'gcc' });
});

test.for([
  ['an empty PATH', () => ({ PATH: '', LANEWISE_CC: '' }), /none of gcc, clang, cc is on the PATH/],
  ['a missing program', () => ({ LANEWISE_CC: 'no-such-cc' }), /LANEWISE_CC is 'no-such-cc'/],
  ['a failing program', () => ({ LANEWISE_CC: script('cc', 'echo no licence >&2; exit 3') }), /status 3.*no licence/s],
  ['a program that builds nothing', () => ({ LANEWISE_CC: script('cc', 'exit 0') }), /does not load/],
])('with %s the reason is given', ([, environment, reason]) => {
  for (const [name, value] of Object.entries(environment())) vi.stubEnv(name, value);
  expect(findCompiler()).toEqual({ reason: expect.stringMatching(reason) });
  expect(() => buildLibrary(CLEAR)).toThrow(/Install GCC or Clang/);
});
