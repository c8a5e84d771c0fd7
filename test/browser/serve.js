import { once } from 'node:events';
import { createServer } from 'node:http';

const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

/** Serves `scripts`, by path, and a blank page at every other path, until the test ends. Resolves to the page's URL. */
export async function serve(context, scripts, { isolated = false, headers = {} } = {}) {
  const server = createServer(({ url }, response) => {
    const type = url in scripts ? 'text/javascript' : 'text/html';
    response.writeHead(200, { 'Content-Type': `${type}; charset=utf-8`, ...(isolated && ISOLATION), ...headers });
    response.end(scripts[url] ?? '<!doctype html><title>Test</title><link rel="icon" href="data:,">');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/`;
}
