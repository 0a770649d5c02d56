import { defineConfig } from 'vite';

export default defineConfig({
  base: '/ui/',
  // The gateway replaces this placeholder with a new nonce in every response.
  html: { cspNonce: '__CSP_NONCE__' },
  server: { proxy: { '^/(?!ui(/|$))': process.env.TOOLGATE_URL ?? 'http://127.0.0.1:4000' } },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1_000,
    license: { fileName: 'assets/licenses.txt' },
    rolldownOptions: { checks: { pluginTimings: false, moduleLevelDirective: false } },
  },
});
