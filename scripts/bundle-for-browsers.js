// Builds dist/bundle, which the `browser` export condition names: Lanewise and its parser, with nothing of Node.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const source = (path) => join(root, 'src', path);

const REPLACEMENTS = new Map([
  [source('closures/call-site.ts'), source('browser/call-site.ts')],
  [source('closures/function-text.ts'), source('browser/function-text.ts')],
  [source('launch/gpu/webgpu/platform.ts'), source('launch/gpu/webgpu/browser.ts')],
  [source('launch/platform.ts'), source('browser/launch-platform.ts')],
  [source('runtime/platform/index.ts'), source('browser/runtime-platform.ts')],
]);
const BUNDLED_PACKAGES = ['acorn', 'eslint-scope', 'estraverse'];

const replacePlatform = {
  name: 'replace-platform',
  setup(bundler) {
    const filter = new RegExp([...REPLACEMENTS.keys()].map((path) => basename(path)).join('|'));
    bundler.onResolve({ filter }, ({ path, resolveDir }) => ({ path: REPLACEMENTS.get(join(resolveDir, path)) }));
  },
};

// On the platform 'browser', an import of Node fails the build.
const common = {
  absWorkingDir: root,
  bundle: true,
  platform: 'browser',
  target: 'es2023',
  inject: [source('browser/shared-array-buffer.ts')],
  // Only tasks use a module's URL, and a user's bundler may have no `import.meta` to give.
  define: { 'import.meta.url': "'lanewise'" },
  plugins: [replacePlatform],
};

function licenceOf(name) {
  const folder = join(root, 'node_modules', name);
  const file = readdirSync(folder).find((entry) => entry.startsWith('LICENSE'));
  return `/*! ${name}\n\n${readFileSync(join(folder, file), 'utf8').trim()}\n*/`;
}

const worker = await build({ ...common, entryPoints: [source('browser/worker.ts')], minify: true, write: false });
await build({
  ...common,
  entryPoints: { lanewise: source('browser/index.ts') },
  outdir: 'dist/bundle',
  format: 'esm',
  define: { ...common.define, WORKER_SCRIPT: JSON.stringify(worker.outputFiles[0].text) },
  footer: { js: BUNDLED_PACKAGES.map(licenceOf).join('\n') },
});
