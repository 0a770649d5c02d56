// Shared by every workspace. It also works from the repository root, as in `npx vitest run --project unit FILE`.
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const EXCLUDED = ['**/node_modules', 'infra'];

// On a loaded CI host, a timing race between services must not fail a whole run. The report marks each retry.
const endToEnd = { retry: process.env.CI ? 1 : 0, exclude: EXCLUDED, expect: { poll: { timeout: 20_000 } } };

export default defineConfig({
  test: {
    maxWorkers: 2,
    testTimeout: 60_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          include: ['**/*.test.ts'],
          exclude: [...EXCLUDED, '**/*.{e2e,cluster,embedded}.test.ts'],
          isolate: false,
        },
      },
      {
        extends: true,
        test: {
          ...endToEnd,
          name: 'embedded',
          include: ['**/*.{e2e,embedded}.test.ts'],
          env: { TOOLGATE_TEST_MODE: 'embedded' },
        },
      },
      {
        extends: true,
        test: {
          ...endToEnd,
          name: 'cluster',
          include: ['**/*.{e2e,cluster}.test.ts'],
          env: { TOOLGATE_TEST_MODE: 'cluster' },
          globalSetup: [join(import.meta.dirname, 'packages/testkit/src/cluster-setup.ts')],
        },
      },
    ],
  },
});
