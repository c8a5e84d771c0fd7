import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/programs.js';

test('the example server answers other requests during a long one, and survives a client that hangs up', async () => {
  const args = ['--import', 'tsx', 'examples/server.ts', '--port', '0'];
  const server = spawn(process.execPath, args, { cwd: ROOT, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => server.kill());
  const [origin] = /http:\S+/.exec(await once(server.stdout, 'data'));
  const ask = async (path, signal) => (await fetch(origin + path, { signal })).json();

  const hangUp = new AbortController();
  const long = ask('/area?steps=1000000', hangUp.signal).catch(({ name }) => name);
  expect(await ask('/area?steps=-1')).toEqual({ error: 'steps must be a whole number from 0 to 1000000' });
  expect(await ask('/delay')).toMatchObject({ unit: 'ms', p99: expect.any(Number) });
  hangUp.abort();
  expect(await long).toBe('AbortError');
  // Plain JavaScript finds 99,137 points inside.
  expect(await ask('/area?steps=1000')).toEqual({ steps: 1000, area: (16 * 99_137) / 2 ** 20 });
});
