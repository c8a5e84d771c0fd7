// Counts primes on all cores while it goes on answering other requests: npx tsx examples/server.ts --port 8080
//   curl 'http://127.0.0.1:8080/primes?below=20000000'
//   curl 'http://127.0.0.1:8080/delay'
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { kernel, parallel } from 'lanewise';
import { fail, readCommandLine } from './support/command.ts';

const HOST = '127.0.0.1';
const LARGEST_BOUND = 2e9;

const countPrimes = kernel((below: number) => {
  let count = below > 2 ? 1 : 0;
  for (const candidate of parallel(3, below, 2)) {
    let divisor = 3;
    while (divisor * divisor <= candidate && candidate % divisor !== 0) divisor += 2;
    if (divisor * divisor > candidate) count++;
  }
  return count;
});

const delay = monitorEventLoopDelay({ resolution: 1 });
let since = { time: performance.now(), cpu: process.cpuUsage() };

async function answerPrimes(query: URLSearchParams, response: ServerResponse): Promise<void> {
  const text = query.get('below') ?? '';
  const below = Number(text);
  if (!/^\d+$/.test(text) || below > LARGEST_BOUND) {
    return reply(response, 400, { error: `below must be a whole number from 0 to ${LARGEST_BOUND}` });
  }
  // A client that hangs up gives its cores back.
  const hangUp = new AbortController();
  response.once('close', () => hangUp.abort());
  try {
    reply(response, 200, { below, primes: await countPrimes.with({ signal: hangUp.signal }).async(below) });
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
  if (url?.pathname === '/primes') void answerPrimes(url.searchParams, response);
  else if (url?.pathname === '/delay') answerDelay(response);
  else reply(response, 404, { error: 'Ask for /primes?below=N or /delay' });
});

const { options } = readCommandLine([], { port: { default: 8080, min: 0, max: 65535, integer: true } });
// The first call compiles the kernel and starts the workers, which no request should wait for.
await countPrimes.async(100_000);
delay.enable();
server.on('error', (error) => fail(`Cannot listen on port ${options.port}: ${error.message}`));
server.listen(options.port, HOST, () => {
  console.log(`Listening on http://${HOST}:${(server.address() as AddressInfo).port}`);
});
