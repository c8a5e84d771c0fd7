import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../support/programs.js';
import { PAGES } from './pages.js';

const LOCAL_LINK = /\]\((?!\w+:)([^)#\s]*)(?:#([^)\s]+))?\)/g;

/** The anchors that GitHub gives to a page's headings. */
function anchorsOf(path) {
  const headings = PAGES.find((page) => page.path === path)?.prose.match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test.for(PAGES)('the links of $path lead somewhere', ({ path, prose }) => {
  const broken = [...prose.replace(/`[^`]*`/g, '').matchAll(LOCAL_LINK)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(path), file) : path;
    return !existsSync(join(ROOT, target)) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
