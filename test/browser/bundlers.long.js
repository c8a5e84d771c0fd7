// One program through each bundler, minified, in Chromium. One bundle also runs in Safari's engine.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import * as esbuild from 'esbuild';
import { lanewise } from 'lanewise/plugin';
import * as vite from 'vite';
import { expect, test } from 'vitest';
import webpack from 'webpack';
import { openPage } from '../support/browser.js';
import { requireComponent } from '../support/components.js';
import { outputOf, ROOT, temporaryFolder } from '../support/programs.js';
import { serve } from './serve.js';

const root = join(ROOT, 'test/browser/fixtures');
const scratch = temporaryFolder();

const BUNDLERS = {
  async esbuild(options) {
    const plugins = [lanewise.esbuild(options)];
    const settings = { absWorkingDir: root, entryPoints: ['app.ts'], bundle: true, minify: true, write: false };
    return (await esbuild.build({ ...settings, plugins })).outputFiles[0].text;
  },
  async vite(options) {
    const build = { write: false, rolldownOptions: { input: join(root, 'app.ts') } };
    const plugins = [lanewise.vite(options)];
    return (await vite.build({ root, configFile: false, logLevel: 'warn', plugins, build })).output[0].code;
  },
  async webpack(options) {
    const stats = await promisify(webpack)({
      mode: 'production',
      context: root,
      entry: './app.ts',
      output: { path: scratch },
      module: { rules: [{ test: /\.ts$/, loader: join(root, 'strip-types.cjs') }] },
      performance: false,
      plugins: [lanewise.webpack(options)],
    });
    expect([...stats.compilation.errors, ...stats.compilation.warnings]).toEqual([]);
    return readFileSync(join(scratch, 'main.js'), 'utf8');
  },
};

async function reportOf(context, url, script) {
  const { page, errors } = await openPage(context);
  await page.goto(url);
  await page.evaluate(`import('${script}').then(() => {})`);
  const report = await page.evaluate('report');
  expect(errors).toEqual([]);
  return withAnswersChecked(report);
}

function withAnswersChecked(report) {
  expect(report.target).toBe('wasm');
  for (const { compiled, plain } of report.answers) expect(compiled).toEqual(plain);
  expect(report.answers[1].compiled[5]).toBe(3 * report.answers[0].compiled[5]);
  return report;
}

const OVERRUN = /^RangeError: .*\bout\b.*\(app\.ts:25:\d+\).*> 25 \|.*out\[2 \* out\.length\]!;/s;

test.for(Object.keys(BUNDLERS))('a minified bundle from %s needs no captures option', async (name, context) => {
  const bundle = await BUNDLERS[name]();
  const report = await reportOf(context, await serve(context, { '/app.js': bundle }), '/app.js');
  expect(report.overrun).toMatch(OVERRUN);
  expect(report.overrunInHelper).toMatch(/^RangeError: .*\(shading\.ts:25:8\)/s);
  expect(bundle).not.toMatch(/shaken out|["']node:/);
});

test("Vite gives a kernel in the app's own worker its captures", async (context) => {
  const build = { write: false, assetsDir: '', rolldownOptions: { input: join(root, 'start-worker.js') } };
  const worker = { plugins: () => [lanewise.vite()] };
  const { output } = await vite.build({ root, configFile: false, logLevel: 'warn', worker, build });
  const scripts = Object.fromEntries(output.map(({ fileName, code, source }) => [`/${fileName}`, code ?? source]));
  await reportOf(context, await serve(context, scripts, { isolated: true }), `/${output[0].fileName}`);
});

test('a bundle works in JavaScriptCore', async (context) => {
  // The engine's shell lacks this part of the web platform.
  const textEncoder = 'globalThis.TextEncoder = class { encode = (text) => Array.from(text, (c) => c.charCodeAt(0)) };';
  const script = join(scratch, 'shell.js');
  writeFileSync(script, `${textEncoder}\n${await BUNDLERS.esbuild()}\nprint(JSON.stringify(report));`);
  const report = withAnswersChecked(JSON.parse(await outputOf(requireComponent(context, 'jsc'), [script])));
  expect(report.overrun).toMatch(OVERRUN);
});

test('without any source in the bundle, errors name the line on which the function starts', async (context) => {
  const bundle = await BUNDLERS.esbuild({ sources: 'none' });
  const report = await reportOf(context, await serve(context, { '/app.js': bundle }), '/app.js');
  expect(report.overrun).toMatch(/^RangeError: .*\(app\.ts:24:24\)/s);
  expect(bundle).not.toContain("A user's program");
});

test("under Vite's development server, errors in helpers have code frames too", async (context) => {
  const server = await vite.createServer({
    root,
    configFile: false,
    logLevel: 'warn',
    cacheDir: join(scratch, 'node_modules/.vite'),
    optimizeDeps: { entries: 'app.ts' },
    server: { host: '127.0.0.1', port: 0, watch: null },
    plugins: [lanewise.vite()],
  });
  context.onTestFinished(() => server.close());
  const [url] = (await server.listen()).resolvedUrls.local;
  const report = await reportOf(context, url, '/app.ts');
  expect(report.overrun).toMatch(OVERRUN);
  expect(report.overrunInHelper).toMatch(/\(shading\.ts:26:\d+\).*> 26 \| {3}return values\[i \+ 1\];/s);
});
