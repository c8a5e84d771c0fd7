import { defineConfig } from 'vite';

/** A page that is served with these may share memory between threads. */
const ISOLATION = { 'Cross-Origin-Opener-Policy': 'same-origin', 'Cross-Origin-Embedder-Policy': 'require-corp' };

export default defineConfig(({ mode }) => ({
  server: { headers: mode === 'unisolated' ? {} : ISOLATION },
  worker: { format: 'es' },
  // Vite does not look into workers for packages, and would reload the page on meeting these.
  optimizeDeps: { include: ['@sveltejs/acorn-typescript', 'acorn', 'eslint-scope', 'magic-string'] },
}));
