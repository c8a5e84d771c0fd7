import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/programs.js';

const FENCE = /^( *)```(\w*)\n(.*?)^\1```$/gms;

const markdownIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith('.md'))
    .map((name) => join(folder, name));

/** The README, the manual, and the notes beside the examples and benchmarks. */
export const PAGES = ['.', 'docs', 'examples', 'bench'].flatMap(markdownIn).map((path) => {
  const text = readFileSync(join(ROOT, path), 'utf8').replaceAll('\r\n', '\n');
  const fences = [...text.matchAll(FENCE)].map(({ index, 2: language, 3: code }) => {
    return { page: path, line: text.slice(0, index).split('\n').length, language, code };
  });
  return { path, fences, prose: text.replace(FENCE, '') };
});
