import { rmSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { build, type Plugin } from 'rolldown';

const MODULE_URL = /new URL\(['"]([^'"]+\.worker[^'"]*\.[jt]s)['"], import\.meta\.url\)/g;

interface BundleOptions {
  /** Source files by output name. */
  entries: Record<string, string>;
  outputDirectory: string;
  /** Whether `@toolgate/*` packages are included in the output, as the installable package requires. */
  inlineWorkspaces: boolean;
}

/** Emits each worker module as a separate entry and rewrites its `new URL(...)` to the emitted file. */
const workerPlugin: Plugin = {
  name: 'workers',
  transform: {
    filter: { code: '.worker' },
    handler(code, id) {
      return code.replaceAll(MODULE_URL, (_match, path: string) => {
        const chunk = this.emitFile({ type: 'chunk', id: resolve(dirname(id), path) });
        return `new URL(import.meta.ROLLUP_FILE_URL_${chunk})`;
      });
    },
  },
};

export async function bundle({ entries, outputDirectory, inlineWorkspaces }: BundleOptions): Promise<void> {
  const internalPrefixes = ['.', '\0', '@oxc-project/', ...(inlineWorkspaces ? ['@toolgate/'] : [])];
  rmSync(outputDirectory, { recursive: true, force: true });
  await build({
    input: entries,
    platform: 'node',
    tsconfig: 'tsconfig.json',
    external: (id) => !isAbsolute(id) && !internalPrefixes.some((prefix) => id.startsWith(prefix)),
    plugins: [workerPlugin],
    checks: { pluginTimings: false },
    output: { dir: outputDirectory, keepNames: true },
  });
}
