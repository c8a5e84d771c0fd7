import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { instructionSets, nativeTargets } from '#dist/backends/native/cpu';
import { fileOf, PLATFORM, parseManifest } from '#dist/backends/native/prebuilt/manifest';
import { parseSignature } from '#dist/backends/native/prebuilt/signatures';
import { requireComponent } from '../support/components.js';
import { ROOT, run, temporaryFolder } from '../support/programs.js';
import { bareEnvironment, buildApp, runBuild, runCounting } from './app.js';

const scratch = temporaryFolder();
const built = join(scratch, 'built');
const [best] = nativeTargets();
const CODE = join('lanewise-prebuilt', PLATFORM);

const build = (cwd, ...args) => runBuild(scratch, cwd, ...args);

/** From another working directory than the app's. */
const start = (app, args = [], env = {}) =>
  runCounting(scratch, process.execPath, [join(app, 'src/main.mjs'), ...args], env);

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
const NATIVE = { status: 0, stdout: `${best} ${best}\n` };
const quietlyCompiling = (compiled) => ({ ...NATIVE, stderr: '', compiled });

describe('a built app', () => {
  beforeAll(() => buildApp(scratch));

  test('compiles nothing, also with other sizes and a whole gain', async () => {
    const app = shippedCopy();
    expect(await start(app)).toEqual(quietlyCompiling(0));
    expect(await start(app, ['77', '2', '9'])).toEqual(quietlyCompiling(0));
  });

  test("finds its folder in the app's own workers, wherever their script is", async () => {
    const app = shippedCopy();
    cpSync(join(app, 'src'), join(scratch, 'elsewhere'), { recursive: true });
    const args = [join(app, 'src/in-worker.mjs'), '../../elsewhere/main.mjs'];
    expect(await runCounting(scratch, process.execPath, args)).toEqual(quietlyCompiling(0));
  });

  test("is seen by 'lanewise info', and under the path that the build prints", async () => {
    const command = (...args) =>
      run(process.execPath, [join(ROOT, 'dist/cli/main.js'), ...args], { cwd: built, env: bareEnvironment(scratch) });
    expect(JSON.parse((await command('info', '--json')).stdout).prebuilt).toBe(join(built, CODE));
    expect(await start(built, [], { LANEWISE_PREBUILT: join(built, CODE) })).toEqual(quietlyCompiling(0));
  });

  test.for([
    ['helper', 'gain + 1', 'gain + 2', 1],
    // The looser variants read the constant at each launch, so they still suit.
    ['constant', 'LIMIT = 255', 'LIMIT = 200', 0],
  ])('does not run the old code of a kernel whose %s has changed', async ([, from, to, compiled]) => {
    const app = shippedCopy();
    // The blank lines move the other kernel too, which does not make it stale.
    edit(join(app, 'src/kernels.mjs'), (text) => `\n\n${text.replace(from, to)}`);
    expect(await start(app)).toEqual(quietlyCompiling(compiled));
  });

  test.skipIf(!instructionSets().includes('ice-lake'))(
    'has no instruction that only later AVX-512 CPUs know',
    async (context) => {
      const app = join(scratch, 'counts');
      mkdirSync(app);
      writeFileSync(join(app, 'package.json'), '{}');
      writeFileSync(
        join(app, 'main.mjs'),
        `import { kernel, parallel } from 'lanewise';
      const count = kernel((words, out) => {
        for (const i of parallel(words.length)) {
          let bits = 0;
          for (let x = words[i]; x; x &= x - 1) bits++;
          out[i] = bits;
        }
      });
      count(new Int32Array(1000), new Int32Array(1000));`,
      );
      const live = await run(process.execPath, [join(ROOT, 'dist/cli/main.js'), 'explain', '-S', 'main.mjs'], {
        cwd: app,
      });
      expect(live.stdout).toContain('vpopcntd');

      expect((await build(app, 'main.mjs')).status).toBe(0);
      const listed = manifestOf(app).variants.find(({ target }) => target === 'avx512');
      const [, base64] = /"base64":"(.*?)"/.exec(readFileSync(join(app, CODE, fileOf(listed)), 'utf8'));
      const text = execFileSync(requireComponent(context, 'llvm-mc-19'), ['-triple=x86_64', '--disassemble'], {
        input: [...Buffer.from(base64, 'base64')].join(' '),
        encoding: 'utf8',
        stdio: ['pipe', 'pipe', 'ignore'],
      });
      expect([text.includes('vpshufb'), text.includes('vpopcnt')]).toEqual([true, false]);
    },
  );

  test('compiles what it lacks', async () => {
    expect(await start(built, ['100', '1.5', '4', 'Int16Array'])).toEqual(quietlyCompiling(1));
  });

  const eachVariant = (harm) => (app) => {
    for (const variant of manifestOf(app).variants) harm(join(app, CODE, fileOf(variant)));
  };
  const setField = (name, value) => (app) =>
    edit(join(app, CODE, 'manifest.json'), (text) => JSON.stringify({ ...JSON.parse(text), [name]: value }));
  test.for([
    ["another version's folder", setField('lanewise', '0.0.1'), /built by Lanewise 0\.0\.1/],
    ["another build's folder", setField('build', 'other'), /built by another build/],
    [
      'a truncated file',
      eachVariant((path) => truncateSync(path, 900)),
      /'brighten' is not used: .*\.variant is damaged/,
    ],
    ['a missing file', eachVariant(rmSync), /'brighten' is not used: ENOENT/],
    ['a truncated manifest', (app) => truncateSync(join(app, CODE, 'manifest.json'), 99), /is not used: .*JSON/],
  ])('passes over %s, with one warning', async ([, harm, message]) => {
    const app = shippedCopy();
    harm(app);
    const { stderr, ...rest } = await start(app);
    expect(rest).toEqual({ ...NATIVE, compiled: 2 });
    expect(stderr).toMatch(message);
    expect(stderr.match(/Run 'lanewise build' again/g)).toHaveLength(1);
  });

  test('runs natively beside a folder of format 1, which a build replaces', async () => {
    const app = shippedCopy();
    rmSync(join(app, CODE), { recursive: true });
    cpSync(join(app, 'src/format-1'), join(app, CODE), { recursive: true });
    expect(await start(app)).toEqual({ ...NATIVE, compiled: 2, stderr: expect.stringMatching('it has format 1') });
    expect((await build(app, 'src/main.mjs')).stderr).toBe('');
    expect(readdirSync(join(app, CODE), { recursive: true }).filter((name) => name.endsWith('.so'))).toEqual([]);
    expect(await start(app)).toEqual(quietlyCompiling(0));
  });

  test("is built for other platforms, each with its own conventions, beside this one's code", async () => {
    const app = shippedCopy();
    const platforms = ['win32-x64', 'darwin-x64'];
    const signature = ['src/kernels.mjs', '-s', 'brighten(Uint8ClampedArray, number)'];
    expect((await build(app, ...signature, ...platforms.flatMap((name) => ['--platform', name]))).stderr).toBe('');
    const firstCode = (platform) => {
      const folder = join(app, 'lanewise-prebuilt', platform);
      const [first] = parseManifest(readFileSync(join(folder, 'manifest.json'), 'utf8')).variants;
      return /"base64":"(.+?)"/.exec(readFileSync(join(folder, fileOf(first)), 'utf8'))[1];
    };
    expect(new Set(platforms.map(firstCode)).size).toBe(platforms.length);
    expect(await start(app)).toEqual(quietlyCompiling(0));
  });

  test('is built from declared signatures, over a damaged folder', async () => {
    const app = shippedCopy();
    truncateSync(join(app, CODE, 'manifest.json'), 99);
    const signatures = ['brighten(Uint8ClampedArray, number)', 'rowSums(Float32Array, size, Float64Array[1000])'];
    const { stderr } = await build(app, 'src/kernels.mjs', ...signatures.flatMap((each) => ['--signature', each]));
    expect(stderr).toBe('');
    expect(readdirSync(join(app, 'lanewise-prebuilt'))).toEqual([PLATFORM]);
    expect(await start(app)).toEqual(quietlyCompiling(0));
  });

  test.for([
    [['src/kernels.mjs'], /'src\/kernels\.mjs' called no kernel/],
    [['src/kernels.mjs', '-s', 'plainBrighten(Int8Array, 1)'], /exports no kernel named 'plainBrighten'/],
    [['src/kernels.mjs', '-s', 'brighten(pixels: Int8Array)'], /takes 2 arguments, but its signature lists 1/],
    [['src/main.mjs', '--out', 'package.json'], /package\.json is a file/],
    [['src/main.mjs', '--platform', 'linux-s390x'], /no native code for 'linux-s390x'/],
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

const VARIANT = { kernel: 'k', target: 'avx2', key: 'a'.repeat(32), checksum: 'b'.repeat(32) };

test.for([
  [null, 'it has no format number'],
  [{ format: 3 }, 'it has format 3, and this Lanewise reads 2'],
  [{ format: 2 }, 'it has no list of variants'],
  [{ format: 2, variants: [VARIANT, { ...VARIANT, target: '..' }] }, "variant 1 has no valid 'target'"],
])('the manifest %j is refused', ([manifest, message]) => {
  expect(() => parseManifest(JSON.stringify(manifest))).toThrow(message);
});

test('a signature gives samples of its types, or names the word that is wrong', () => {
  expect(parseSignature(' f( Int16Array[3],-2, true )')).toEqual({ name: 'f', samples: [new Int16Array(3), -2, true] });
  expect(() => parseSignature('f(Float32array)')).toThrow("'Float32array' in the signature");
  expect(() => parseSignature('f')).toThrow('is not of the form');
});
