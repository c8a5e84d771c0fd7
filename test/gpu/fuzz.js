// Random kernels on the GPU targets, against plain JavaScript. tools/fuzz/README.md describes the kernels.
//
//     node --import ./test/gpu/with-devices.js test/gpu/fuzz.js TARGET COUNT [FIRST_SEED]
//
// Without the `--import`, they run on this machine's own GPU.
import { trySeed } from './random-kernels.js';

const [target, ...numbers] = process.argv.slice(2);
const [count, first = 0] = numbers.map(Number);
if (!Number.isInteger(count) || !Number.isInteger(first)) {
  console.error('Usage: node test/gpu/fuzz.js webgpu|cuda COUNT [FIRST_SEED]');
  process.exit(2);
}

let failures = 0;
for (let seed = first; seed < first + count; seed++) {
  const report = await trySeed(target, seed);
  if (!report) continue;
  failures++;
  console.log(`${report}\n`);
}
console.log(`${count} random kernels on ${target} in ${Math.round(process.uptime())} s, ${failures} failed`);
process.exitCode = failures > 0 ? 1 : 0;
