// Measures the Mandelbrot set on all cores while it answers other requests: npx tsx examples/server.ts --port 8080
//   curl 'http://127.0.0.1:8080/area?steps=20000'
//   curl 'http://127.0.0.1:8080/delay'
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { kernel, parallel } from 'lanewise';
import { fail, readCommandLine } from './support/command.ts';

const HOST = '127.0.0.1';
const MOST_STEPS = 1_000_000;
const SIDE = 1024;

/** The area of the points of a grid over the square from -2 to 2 that have not escaped after `steps` steps. */
const mandelbrotArea = kernel((steps: number) => {
  let inside = 0;
  for (const point of parallel(SIDE * SIDE)) {
    const re = (4 * (point % SIDE)) / SIDE - 2;
    const im = (4 * Math.floor(point / SIDE)) / SIDE - 2;
    let x = 0;
    let y = 0;
    let step = 0;
    for (; step < steps && x * x + y * y <= 4; step++) {
      const next = x * x - y * y + re;
      y = 2 * x * y + im;
      x = next;
    }
    if (step === steps) inside++;
  }
  return (16 * inside) / (SIDE * SIDE);
});

const delay = monitorEventLoopDelay({ resolution: 1 });
let since = { time: performance.now(), cpu: process.cpuUsage() };

async function answerArea(query: URLSearchParams, response: ServerResponse): Promise<void> {
  const text = query.get('steps') ?? '';
  const steps = Number(text);
  if (!/^\d+$/.test(text) || steps > MOST_STEPS) {
    return reply(response, 400, { error: `steps must be a whole number from 0 to ${MOST_STEPS}` });
  }
  // A client that hangs up gives its cores back.
  const hangUp = new AbortController();
  response.once('close', () => hangUp.abort());
  try {
    reply(response, 200, { steps, area: await mandelbrotArea.with({ signal: hangUp.signal }).async(steps) });
  } catch (error) {
    if (!hangUp.signal.aborted) reply(response, 500, { error: (error as Error).message });
  }
}

/** The time between ticks of a 1 ms timer, and how many cores were busy, since the last such request. */
function answerDelay(response: ServerResponse): void {
  const [median, p99, longest] = [50, 99, 100].map((percent) => delay.percentile(percent) / 1e6);
  const { user, system } = process.cpuUsage(since.cpu);
  const busyCores = (user + system) / 1e3 / (performance.now() - since.time);
  delay.reset();
  since = { time: performance.now(), cpu: process.cpuUsage() };
  reply(response, 200, { unit: 'ms', median, p99, longest, busyCores });
}

function reply(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(`${JSON.stringify(body)}\n`);
}

const server = createServer((request, response) => {
  const url = URL.parse(request.url ?? '', `http://${HOST}`);
  if (url?.pathname === '/area') void answerArea(url.searchParams, response);
  else if (url?.pathname === '/delay') answerDelay(response);
  else reply(response, 404, { error: 'Ask for /area?steps=N or /delay' });
});

const { options } = readCommandLine([], { port: { default: 8080, min: 0, max: 65535, integer: true } });
// The first call compiles the kernel and starts the workers, which no request should wait for.
await mandelbrotArea.async(1000);
delay.enable();
server.on('error', (error) => fail(`Cannot listen on port ${options.port}: ${error.message}`));
server.listen(options.port, HOST, () => {
  console.log(`Listening on http://${HOST}:${(server.address() as AddressInfo).port}`);
});
