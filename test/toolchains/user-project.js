import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, ROOT, tool } from '../support/programs.js';

/** Lanewise is copied, not linked: Vitest transforms a linked package, but leaves an installed one alone. */
export function installPackages(folder) {
  for (const part of ['dist', 'package.json']) {
    cpSync(join(ROOT, part), join(folder, 'node_modules/lanewise', part), { recursive: true });
  }
  for (const name of readdirSync(join(ROOT, 'node_modules')).filter((entry) => !entry.startsWith('.'))) {
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
  }
}

/** A project with the fixtures in src/, and a copy of faults.ts as a Windows editor saves it. */
export function createProject(project, type) {
  cpSync(new URL('fixtures', import.meta.url), join(project, 'src'), { recursive: true });
  writeFileSync(join(project, 'package.json'), JSON.stringify({ type }));
  const faults = readFileSync(join(project, 'src/faults.ts'), 'utf8');
  mkdirSync(join(project, 'src/dossier été'));
  writeFileSync(join(project, 'src/dossier été/faults.ts'), `\ufeff${faults.replaceAll('\n', '\r\n')}`);
}

/** Type-checks a file of a project and compiles it into build/. */
export function compileWithTsc(cwd, file) {
  const flags = '--strict --skipLibCheck --target es2023 --module nodenext --types node --sourceMap';
  const paths = '--rewriteRelativeImportExtensions --rootDir src --outDir build';
  return outputOf(tool('tsc'), [...`${flags} ${paths}`.split(' '), file], { cwd });
}
