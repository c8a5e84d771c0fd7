// Builds a set's ISPC and C peers into libraries, and loads them.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import koffi from 'koffi';
import { findComponent } from '../../test/support/components.js';
import { scratchFolder } from '../support/scratch.js';

const C_TYPES = { p: 'void *', i: 'int', f: 'float', d: 'double' };

/** ISPC is built for several gang widths, and counts with its fastest on each loop. */
function builds(set, instructionSet) {
  const source = (extension) => fileURLToPath(new URL(`${set}.${extension}`, import.meta.url));
  return [
    ...instructionSet.ispc.map((target) => ({
      peer: 'ispc',
      flags: ['-O3', '--pic', '--woff', `--target=${target}`, source('ispc')],
    })),
    { peer: 'gcc', flags: ['-O3', ...instructionSet.gcc, '-ffast-math', '-fopenmp-simd', '-fPIC', '-c', source('c')] },
  ];
}

function buildLibrary({ peer, flags }) {
  const cwd = scratchFolder();
  execFileSync(findComponent(peer), [...flags, '-o', 'peer.o'], { cwd });
  // Linked in a step of its own: linking with -ffast-math would flush denormals in the whole process.
  // glibc's -lm brings in its vector functions, libmvec, where they are used.
  execFileSync(findComponent('gcc'), ['-shared', 'peer.o', '-lm', '-o', 'peer.so'], { cwd });
  return koffi.load(join(cwd, 'peer.so'));
}

/** Returns a function that gives a loop's `[peer, call]` pairs, for the peers that are installed. */
export function loadNativePeers(set, instructionSet) {
  const libraries = builds(set, instructionSet)
    .filter(({ peer }) => findComponent(peer) && findComponent('gcc'))
    .map((build) => [build.peer, buildLibrary(build)]);
  return (name, { signature, returns = 'void' }) => {
    const parameters = [...signature].map((letter) => C_TYPES[letter]);
    return libraries.map(([peer, library]) => [peer, library.func(name, returns, parameters)]);
  };
}
