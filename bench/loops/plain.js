import { readFileSync } from 'node:fs';

const PARALLEL_LOOP = /for \(const (\w+) of parallel\((?:([^,()]+), )?([^,()]+)\)\)/g;

/** A set's loops as ordinary counting loops, so that the JavaScript baseline pays for no iterator. */
export function importPlainLoops(set) {
  const source = readFileSync(new URL(`${set}.js`, import.meta.url), 'utf8')
    .replace("import { parallel } from 'lanewise';", '')
    .replace(PARALLEL_LOOP, (_, i, start, end) => `for (let ${i} = ${start ?? 0}; ${i} < ${end}; ${i}++)`);
  return import(`data:text/javascript,${encodeURIComponent(source)}`);
}
