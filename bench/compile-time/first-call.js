// Prints the time of the first call of a generated kernel with the given number of stages.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { kernel } from 'lanewise';
import { scratchFolder } from '../support/scratch.js';

/** Ten lines with a load, a divergent branch and a divergent loop. Constants differ, so that no two stages merge. */
const stage = (k) => `
    const sample${k} = input[i + ${k}] * ${1 + k / 64};
    if (sample${k} > x) {
      x = Math.sqrt(x * x + sample${k});
    } else {
      y += Math.min(sample${k}, ${k + 0.5}) / (1 + x * x);
    }
    for (let step = 0; step < 8 && y > ${1 + k / 32}; step++) {
      y = 0.5 * y + 0.01 * x;
    }
    x = 0.75 * x + 0.25 * y;`;

const moduleSource = (stages) => `
import { parallel } from ${JSON.stringify(import.meta.resolve('lanewise'))};
export function generated(input, out) {
  for (const i of parallel(out.length)) {
    let x = 0, y = 1;${Array.from({ length: stages }, (_, k) => stage(k)).join('')}
    out[i] = x + y;
  }
}`;

async function firstCallMilliseconds(stages) {
  const file = join(scratchFolder(), 'generated.mjs');
  writeFileSync(file, moduleSource(stages));
  const { generated } = await import(pathToFileURL(file));
  const input = Float64Array.from({ length: 100 + stages }, (_, i) => 2 + 2 * Math.sin(i));
  const [got, want] = [new Float64Array(100), new Float64Array(100)];
  const start = performance.now();
  kernel(generated)(input, got);
  const milliseconds = performance.now() - start;
  generated(input, want);
  if (!want.every((value, i) => Object.is(value, got[i]))) throw new Error(`${stages} stages give a wrong answer`);
  return milliseconds;
}

// An empty kernel goes first and pays what a process pays once, which would hide how the rest grows.
await firstCallMilliseconds(0);
console.log(JSON.stringify(await firstCallMilliseconds(Number(process.argv[2]))));
