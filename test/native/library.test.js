import { once } from 'node:events';
import { copyFileSync, readFileSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { buildLibrary } from '#dist/native/compiler';
import { loadEntry, MAX_LOADED_LIBRARIES } from '#dist/native/library';
import { requireComponent } from '../support/components.js';
import { distUrl, moduleArgs, runForJson, scratchFolder } from './sandbox.js';

let library;

beforeEach((context) => {
  vi.stubEnv('LANEWISE_CC', requireComponent(context, 'gcc'));
  vi.stubEnv('LANEWISE_CACHE', scratchFolder());
  const source = 'int span(void *block, double start, double end) { return end - start; }';
  library = buildLibrary({ source, symbol: 'span', flags: [] });
});
afterEach(() => vi.unstubAllEnvs());

test('an entry is loaded once, and takes bounds past 2^32', () => {
  expect(loadEntry(library)).toBe(loadEntry({ ...library }));
  expect(loadEntry(library)(0, 2 ** 40, 2 ** 40 + 2)).toBe(2);
});

test('a truncated file, a missing file and a missing symbol are errors', () => {
  expect(() => loadEntry({ ...library, symbol: 'other' })).toThrow(/has no function 'other'/);
  truncateSync(library.path, 4096);
  expect(() => loadEntry(library)).toThrow(/is damaged/);
  rmSync(library.path);
  expect(() => loadEntry(library)).toThrow(/Cannot load the compiled library/);
});

test('an entry survives garbage collection', () => {
  const source = `
    import { loadEntry } from ${distUrl('native/library')};
    const entry = loadEntry(${JSON.stringify(library)});
    gc();
    await new Promise(setImmediate);
    console.log(entry(0, 1, 2));`;
  expect(runForJson(process.execPath, ['--expose-gc', ...moduleArgs(source)])).toBe(1);
});

test.runIf(process.platform === 'linux')('a worker loads a library that has left the cache since', async () => {
  const entry = loadEntry(library);
  rmSync(library.path);
  const source = `import(${distUrl('native/library')}).then(({ loadEntry }) => {
    const { parentPort, workerData } = require('node:worker_threads');
    parentPort.postMessage(loadEntry(workerData)(0, 1, 3));
  })`;
  const worker = new Worker(source, { eval: true, workerData: library, execArgv: [] });
  const [message] = await Promise.all([once(worker, 'message'), once(worker, 'exit')]);
  expect(message).toEqual([2]);
  expect(entry(0, 1, 2)).toBe(1);
});

test.runIf(process.platform === 'linux')('old libraries are unloaded, and come back without their file', () => {
  const isMapped = () => readFileSync('/proc/self/maps', 'utf8').includes(library.path);
  const first = loadEntry(library);
  expect(isMapped()).toBe(true);
  const folder = scratchFolder();
  for (let k = 0; k < MAX_LOADED_LIBRARIES; k++) {
    const path = join(folder, `${k}.so`);
    copyFileSync(library.path, path);
    loadEntry({ path, symbol: 'span' });
  }
  expect(isMapped()).toBe(false);
  rmSync(library.path);
  expect(first(0, 1, 3)).toBe(2);
});
