// The event-loop delay of examples/server.ts, idle and while clients on loopback keep its pool busy.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { rounded } from '../support/timing.js';

const CLIENTS = 4;
const BUSY_MILLISECONDS = 4000;
const STEPS = 5000;

const example = fileURLToPath(new URL('../../examples/server.ts', import.meta.url));
const server = spawn(process.execPath, ['--import', import.meta.resolve('tsx'), example, '--port', '0'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
process.on('exit', () => server.kill());
const [origin] = /http:\S+/.exec(await once(server.stdout, 'data'));

const ask = async (path) => (await fetch(origin + path)).json();

async function delayDuring(activity) {
  await ask('/delay');
  await activity();
  const { median, p99, longest, busyCores } = await ask('/delay');
  return {
    'median, ms': rounded(median),
    '99th percentile, ms': rounded(p99),
    'longest, ms': rounded(longest),
    'busy cores': rounded(busyCores),
  };
}

async function client() {
  for (const start = performance.now(); performance.now() - start < BUSY_MILLISECONDS; ) {
    const answer = await ask(`/area?steps=${STEPS}`);
    if (!(Math.abs(answer.area - 1.51) < 0.01)) throw new Error(`The server answered ${JSON.stringify(answer)}.`);
  }
}

const idle = await delayDuring(() => setTimeout(1000));
const busy = await delayDuring(() => Promise.all(Array.from({ length: CLIENTS }, client)));
server.kill();
console.table({ idle, [`${CLIENTS} clients`]: busy });
console.log(`Event-loop delay under load: ${busy['99th percentile, ms']} ms at the 99th percentile (aim: under 10)`);
