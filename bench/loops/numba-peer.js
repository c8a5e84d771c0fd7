import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { findComponent } from '../../test/support/components.js';

const SCRIPT = fileURLToPath(new URL('numba_loops.py', import.meta.url));

function encode(value, letter) {
  if (letter !== 'p') return { type: { i: 'int64', f: 'float32', d: 'float64' }[letter], value };
  return { type: value.constructor.name.replace('Array', '').toLowerCase(), value: [...value] };
}

/** Times a loop in Numba, in a process of its own. Undefined without Numba, or where it has no such loop. */
export function timeInNumba(name, { args, signature, numba }, instructionSet) {
  const python = findComponent('numba');
  if (!numba || !python) return undefined;
  const output = execFileSync(python, [SCRIPT, name], {
    input: JSON.stringify(args().map((value, k) => encode(value, signature[k]))),
    env: { ...process.env, ...instructionSet.numba },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  return JSON.parse(output);
}
