import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { nativeTargets } from '#dist/native/cpu';
import { fileOf, PLATFORM, parseManifest } from '#dist/prebuilt/manifest';
import { parseSignature } from '#dist/prebuilt/signatures';
import { findComponent } from '../support/components.js';
import { ROOT, run, temporaryFolder } from '../support/programs.js';
import { bareEnvironment, buildApp, runBuild } from './app.js';

const scratch = temporaryFolder();
const built = join(scratch, 'built');
const [best] = nativeTargets();
const CODE = join('lanewise-prebuilt', PLATFORM);
const BARE = bareEnvironment(scratch);

const build = (cwd, ...args) => runBuild(scratch, cwd, ...args);

/** From another working directory than the app's. */
const start = (app, args = [], env = {}) =>
  run(process.execPath, [join(app, 'src/main.mjs'), ...args], { env: { ...BARE, ...env } });

let copies = 0;
function shippedCopy() {
  const app = join(scratch, `app ${copies++}`);
  cpSync(built, app, { recursive: true });
  return app;
}

function edit(path, change) {
  const text = readFileSync(path, 'utf8');
  expect(change(text)).not.toBe(text);
  writeFileSync(path, change(text));
}

const manifestOf = (app) => parseManifest(readFileSync(join(app, CODE, 'manifest.json'), 'utf8'));
const quietlyOn = (first, second = first) => ({ status: 0, stdout: `${first} ${second}\n`, stderr: '' });

describe.skipIf(!findComponent('gcc') && !process.env.LANEWISE_REQUIRE_COMPONENTS)('a built app', () => {
  beforeAll(() => buildApp(scratch));

  test('runs natively without a compiler, also with other sizes and a whole gain', async () => {
    const app = shippedCopy();
    expect(await start(app)).toEqual(quietlyOn(best));
    expect(await start(app, ['77', '2', '9'])).toEqual(quietlyOn(best));
  });

  test("finds its folder in the app's own workers, wherever their script is", async () => {
    const app = shippedCopy();
    cpSync(join(app, 'src'), join(scratch, 'elsewhere'), { recursive: true });
    const args = [join(app, 'src/in-worker.mjs'), '../../elsewhere/main.mjs'];
    expect(await run(process.execPath, args, { env: BARE })).toEqual(quietlyOn(best));
  });

  test("is seen by 'lanewise info' and 'lanewise explain', and under the path that the build prints", async () => {
    const command = (...args) =>
      run(process.execPath, [join(ROOT, 'dist/cli/main.js'), ...args], { cwd: built, env: BARE });
    expect(JSON.parse((await command('info', '--json')).stdout).targets[0]).toBe(best);
    expect((await command('explain', 'src/main.mjs')).stdout).toContain(`brighten: ${best},`);
    expect(await start(built, [], { LANEWISE_PREBUILT: join(built, CODE) })).toEqual(quietlyOn(best));
  });

  test.for([
    ['helper', 'gain + 1', 'gain + 2'],
    ['constant', 'LIMIT = 255', 'LIMIT = 200'],
  ])('does not run the old code of a kernel whose %s has changed', async ([, from, to]) => {
    const app = shippedCopy();
    // The blank lines move the other kernel too, which does not make it stale.
    edit(join(app, 'src/kernels.mjs'), (text) => `\n\n${text.replace(from, to)}`);
    const { stderr, ...rest } = await start(app);
    // The looser variants read the constant at each launch, so they still suit.
    expect(rest).toEqual({ status: 0, stdout: `${from.includes('LIMIT') ? best : 'wasm'} ${best}\n` });
    expect(/nothing for 'brighten' as it is now.*kernels\.mjs:\d+.*lanewise build/.test(stderr)).toBe(
      !from.includes('LIMIT'),
    );
  });

  test('compiles what it lacks where there is a compiler', async () => {
    const args = ['100', '1.5', '4', 'Int16Array'];
    expect((await start(built, args)).stdout).toBe(`wasm ${best}\n`);
    expect(await start(built, args, { PATH: process.env.PATH, LANEWISE_CACHE: join(scratch, 'cache') })).toEqual(
      quietlyOn(best),
    );
  });

  test("passes over another version's folder, and says so", async () => {
    const app = shippedCopy();
    edit(join(app, CODE, 'manifest.json'), (text) => text.replace(/"lanewise": ".*"/, '"lanewise": "0.0.1"'));
    const { stdout, stderr } = await start(app);
    expect(stdout).toBe('wasm wasm\n');
    expect(stderr).toMatch(/is not used: it was built by Lanewise 0\.0\.1/);
  });

  const eachLibrary = (harm) => (app) => {
    for (const library of manifestOf(app).libraries) harm(join(app, CODE, fileOf(library)));
  };
  test.for([
    [
      'a truncated library',
      eachLibrary((path) => truncateSync(path, 4096)),
      /\.so, of the kernel 'brighten', is damaged/,
    ],
    ['a missing library', eachLibrary(rmSync), /\.so, of the kernel 'brighten', is missing/],
    [
      'a truncated manifest',
      (app) => truncateSync(join(app, CODE, 'manifest.json'), 99),
      /Cannot read .*manifest\.json: /,
    ],
  ])('reports %s', async ([, harm, message]) => {
    const app = shippedCopy();
    harm(app);
    const { status, stderr } = await start(app);
    expect(status).toBe(1);
    expect(stderr).toMatch(message);
    expect(stderr).toMatch("Run 'lanewise build' again.");
  });

  test('is built from declared signatures, over a damaged folder', async () => {
    const app = shippedCopy();
    truncateSync(join(app, CODE, 'manifest.json'), 99);
    const signatures = ['brighten(Uint8ClampedArray, number)', 'rowSums(Float32Array, size, Float64Array[1000])'];
    const { stderr } = await build(app, 'src/kernels.mjs', ...signatures.flatMap((each) => ['--signature', each]));
    expect(stderr).toBe('');
    expect(readdirSync(join(app, 'lanewise-prebuilt'))).toEqual([PLATFORM]);
    expect(await start(app)).toEqual(quietlyOn(best));
  });

  test.for([
    [['src/kernels.mjs'], /'src\/kernels\.mjs' called no kernel/],
    [['src/kernels.mjs', '-s', 'plainBrighten(Int8Array, 1)'], /exports no kernel named 'plainBrighten'/],
    [['src/kernels.mjs', '-s', 'brighten(pixels: Int8Array)'], /takes 2 arguments, but its signature lists 1/],
    [['src/main.mjs', '--out', 'package.json'], /package\.json is a file/],
    [['src'], /There is no file 'src'/],
    [['src/main.mjs', '--', '1', '1', '1', 'NoSuchArray'], /Nothing was built.*TypeError/s],
  ])('is not built from %j', async ([args, message]) => {
    const { status, stderr } = await build(built, '--out', 'unbuilt', ...args);
    expect({ status, written: existsSync(join(built, 'unbuilt')) }).toEqual({ status: 1, written: false });
    expect(stderr).toMatch(message);
  });

  test("leaves a folder that is not a build's alone", async () => {
    mkdirSync(join(built, 'other', PLATFORM), { recursive: true });
    expect((await build(built, '--out', 'other', 'src/main.mjs')).stderr).toMatch('has no manifest.json');
  });
});

const LIBRARY = { kernel: 'k', target: 'avx2', key: 'a'.repeat(32), checksum: 'b'.repeat(32), symbol: 's', reals: [] };

test.for([
  [null, 'it has no format number'],
  [{ format: 2 }, 'it has format 2, and this Lanewise reads 1'],
  [{ format: 1, lanewise: '1' }, 'it has no list of libraries'],
  [{ format: 1, lanewise: '1', libraries: [LIBRARY, { ...LIBRARY, target: '..' }] }, "library 1 has no valid 'target'"],
])('the manifest %j is refused', ([manifest, message]) => {
  expect(() => parseManifest(JSON.stringify(manifest))).toThrow(message);
});

test('a signature gives samples of its types, or names the word that is wrong', () => {
  expect(parseSignature(' f( Int16Array[3],-2, true )')).toEqual({ name: 'f', samples: [new Int16Array(3), -2, true] });
  expect(() => parseSignature('f(Float32array)')).toThrow("'Float32array' in the signature");
  expect(() => parseSignature('f')).toThrow('is not of the form');
});
