// Checks of the ways to install and deploy. They need a build, the npm registry, and the programs in docs/operations/deployment.md.
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    root: import.meta.dirname,
    maxWorkers: 2,
    testTimeout: 600_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 120_000, interval: 200 } },
  },
});
