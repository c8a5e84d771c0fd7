// `npm run test:long`: the tests that take too long for `npm test`.
import { defineConfig } from 'vitest/config';
import usual from '../vitest.config.ts';

export default defineConfig({
  test: { ...usual.test, include: ['test/**/*.long.js'], testTimeout: 600_000, hookTimeout: 600_000 },
});
