import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { outputOf, tool } from '../support/programs.js';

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
