import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.{js,ts}'],
    exclude: ['**/node_modules/**', '**/fixtures/**'],
    // Tests load the built package as Node does, because worker threads need plain JavaScript.
    server: { deps: { external: [/\/dist\//] } },
    env: { LANEWISE_VERIFY: '1' },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
