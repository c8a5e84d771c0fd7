import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

/** Runs a script in a new process, for figures that depend on a clean start, and returns the JSON that it prints. */
export function probe(url, { target, cache }, ...args) {
  const env = { ...process.env, LANEWISE_TARGET: target, ...(cache && { LANEWISE_CACHE: cache }) };
  return JSON.parse(execFileSync(process.execPath, [fileURLToPath(url), ...args], { env }));
}
