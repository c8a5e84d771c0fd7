import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A suite made of the stand-alone .mjs scripts in a folder of bench/. Its result is what each of them prints. */
export function scriptsSuite(name) {
  const folder = fileURLToPath(new URL(`../${name}`, import.meta.url));
  return {
    measure({ target }) {
      const options = { encoding: 'utf8', env: { ...process.env, LANEWISE_TARGET: target } };
      const scripts = readdirSync(folder).filter((file) => file.endsWith('.mjs'));
      return Object.fromEntries(
        scripts.map((script) => [script, execFileSync(process.execPath, [join(folder, script)], options)]),
      );
    },
    print(outputs) {
      for (const [script, output] of Object.entries(outputs)) console.log(`${name}/${script}\n${output}`);
    },
  };
}
