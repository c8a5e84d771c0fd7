// `npm run test:gpu`: the GPU tests that take too long for `npm test`.
import { defineConfig } from 'vitest/config';
import usual from '../../vitest.config.ts';

export default defineConfig({ test: { ...usual.test, include: ['test/gpu/*.long.js'] } });
