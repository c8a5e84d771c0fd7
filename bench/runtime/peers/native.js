import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { scratchFolder } from '../../support/scratch.js';

const SOURCE = fileURLToPath(new URL('peers.cpp', import.meta.url));
const PEERS = {
  oneTBB: { flags: ['-DTBB', '-ltbb'], needs: "Debian's g++ and libtbb-dev" },
  OpenMP: { flags: ['-fopenmp'], needs: "Debian's g++" },
};

/** The figures of each peer in peers.cpp that builds here. The others are named. */
export function measureNativePeers(threads) {
  const figures = {};
  for (const [name, { flags, needs }] of Object.entries(PEERS)) {
    const program = join(scratchFolder(), 'peers');
    try {
      execFileSync('g++', ['-O3', '-march=native', '-std=c++17', SOURCE, '-o', program, ...flags], { stdio: 'pipe' });
    } catch {
      console.log(`${name} is not installed (${needs}).`);
      continue;
    }
    figures[name] = JSON.parse(execFileSync(program, [String(threads)]));
  }
  return figures;
}
