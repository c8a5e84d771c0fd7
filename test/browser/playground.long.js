// Set LANEWISE_SCREENSHOTS to a folder to keep a picture of each state.
import { join } from 'node:path';
import { createServer } from 'vite';
import { expect, test } from 'vitest';
import { openPage } from '../support/browser.js';
import { ROOT, temporaryFolder } from '../support/programs.js';

const cacheDir = join(temporaryFolder(), 'node_modules/.vite');

const PATIENCE_MILLIS = 90_000;
const STRIPES = `import { kernel, parallel } from 'lanewise';
export default kernel((pixels: Uint8ClampedArray) => {
  for (const i of parallel(pixels.length)) pixels[i] = i % 4 === 3 ? 255 : 10 * (i % 4);
});`;

async function openPlayground(context, mode) {
  const { page, errors } = await openPage(context, { viewport: { width: 1400, height: 860 } });
  const root = join(ROOT, 'playground');
  const local = { host: '127.0.0.1', port: 0, watch: null };
  const server = await createServer({ root, mode, cacheDir, logLevel: 'warn', server: local });
  context.onTestFinished(() => server.close());
  await page.goto((await server.listen()).resolvedUrls.local[0]);
  const untilBusy = (busy) => page.locator(`#results[aria-busy=${busy}]`).waitFor({ timeout: PATIENCE_MILLIS });
  return {
    page,
    errors,
    async type(text, effect) {
      await page.locator('.cm-content').fill(text);
      await page.locator('#results').getByText(effect).waitFor({ timeout: PATIENCE_MILLIS });
    },
    async results(name) {
      await untilBusy(false);
      const folder = process.env.LANEWISE_SCREENSHOTS;
      if (folder) await page.screenshot({ path: join(folder, `${mode}-${name}.png`) });
      return page.locator('#results').innerText();
    },
  };
}

function coloursIn(page) {
  return page.locator('#picture').evaluate((canvas) => {
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return [...new Set(new Uint32Array(data.buffer))].map((pixel) => pixel.toString(16));
  });
}

test('with isolation, every example is drawn on all threads, timed and explained', async (context) => {
  const { page, errors, results } = await openPlayground(context, 'development');
  const cores = await page.evaluate('navigator.hardwareConcurrency');
  for (const name of ['mandelbrot', 'ray-marching', 'waves']) {
    if (name !== 'mandelbrot') await page.getByLabel('Example').selectOption(name);
    const text = await results(name);
    expect(text).toMatch(new RegExp(`Lanewise \\(wasm, \\d+ lanes?, ${cores} threads?\\)`));
    expect(text).toMatch(/\d× as fast\. Every pixel is the same\..*line \d+/s);
    expect((await coloursIn(page)).length).toBeGreaterThan(100);
  }
  expect(await page.locator('#target option').allInnerTexts()).toEqual(expect.arrayContaining(['wasm', 'js']));
  expect(errors).toEqual([]);
});

test('without isolation, edits run on one thread, and neither an error nor an endless loop ends the session', async (context) => {
  const { page, errors, results, type } = await openPlayground(context, 'unisolated');
  expect(await results('mandelbrot')).toMatch(/Lanewise \(wasm, \d+ lanes, 1 thread\).*Every pixel is the same/s);

  await type(STRIPES.replace('10 * (i % 4)', "Math.random() + '<b>'.length"), 'KernelError');
  expect(await results('error')).toMatch(/KernelError: .*kernel\.ts:3:\d+.*> 3 \|.*'<b>'/s);

  await type('for (;;);', 'Running…');
  await type(STRIPES, 'Every pixel is the same');
  expect(await results('edited')).toContain('Every pixel is the same');
  expect(await coloursIn(page)).toEqual(['ff140a00']);
  expect(errors).toEqual([]);
});
