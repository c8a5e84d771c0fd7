// Headless Chromium, for tests of pages and of the package in a browser.
import { chromium } from 'playwright-core';
import { requireComponent } from './components.js';

/**
 * A blank Playwright page in a browser that closes when the test ends. `context` is the argument that Vitest passes to
 * the test, and `args` are more flags for Chromium. `errors` collects what the page throws or logs as an error.
 */
export async function openPage(context, { args = [], viewport } = {}) {
  const browser = await chromium.launch({ executablePath: requireComponent(context, 'chromium'), args });
  context.onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error') errors.push(message.text());
  });
  return { page, errors };
}
