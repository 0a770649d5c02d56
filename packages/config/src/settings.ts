import { unwatchFile, watchFile } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { loadConfig } from './load.ts';
import type { Config } from './schema.ts';

const POLL_INTERVAL_MS = 500;

/** The active config. Read `current` at the time of use, since a reload replaces it. */
export class Settings {
  readonly file: string;
  private config: Config;
  private readonly listeners = new Set<(config: Config) => void>();

  constructor(file: string, config: Config) {
    this.file = file;
    this.config = config;
  }

  get current(): Config {
    return this.config;
  }

  /** Paths in the config are relative to its directory. */
  resolvePath(path: string): string {
    return resolve(dirname(this.file), path);
  }

  onChange(listener: (config: Config) => void): void {
    this.listeners.add(listener);
  }

  /** Reloads on each edit until the returned function is called. After an invalid edit, the last valid config stays active. */
  watch(report: { onReload(): void; onIgnored(names: string[]): void; onError(error: Error): void }): () => void {
    const reload = async (): Promise<void> => {
      // Editors truncate a file before they write it, and an empty config would remove every server.
      const first = await loadConfig(this.file);
      await sleep(POLL_INTERVAL_MS / 5);
      const { config, ignored } = await loadConfig(this.file);
      if (!isDeepStrictEqual(config, first.config)) return;
      report.onIgnored(ignored);
      if (isDeepStrictEqual(config, this.config)) return;
      this.config = config;
      for (const listener of this.listeners) listener(config);
      report.onReload();
    };
    const handleFileChange = (): void => void reload().catch((error: Error) => report.onError(error));
    // Polling also sees a file that is replaced, as editors and Kubernetes volumes do.
    watchFile(this.file, { interval: POLL_INTERVAL_MS, persistent: false }, handleFileChange);
    return () => unwatchFile(this.file, handleFileChange);
  }
}
