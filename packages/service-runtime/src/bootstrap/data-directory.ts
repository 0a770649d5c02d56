import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { SetupError } from '@toolgate/config';

const SQLITE_BUSY = 5;

/** The state of an embedded install. PGlite has no lock of its own, and two processes on one directory lose rows. */
export class DataDirectory {
  readonly path: string;
  private readonly lock: DatabaseSync;

  /** SQLite is used only for its file lock, which the operating system releases however the process ends. */
  constructor(path: string) {
    this.path = path;
    try {
      mkdirSync(path, { recursive: true, mode: 0o700 });
      this.lock = new DatabaseSync(join(path, 'lock'));
      this.lock.exec('PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE');
      // The default location is inside a project, whose repository must not receive the keys.
      if (!existsSync(join(path, '.gitignore'))) writeFileSync(join(path, '.gitignore'), '*\n');
    } catch (error) {
      if ((error as { errcode?: number }).errcode === SQLITE_BUSY) {
        throw new SetupError(
          `Another Toolgate process is using the data directory ${path}. Stop it, or pass another --data-dir.`,
        );
      }
      throw new SetupError(`Cannot use ${path} as the data directory: ${(error as Error).message}`);
    }
  }

  get databasePath(): string {
    return join(this.path, 'postgres');
  }

  /** Reads the file `name`. The first call generates it, with a random value and mode 0600. */
  getOrCreateSecret(name: string, prefix = ''): { value: string; file: string } {
    const file = join(this.path, name);
    if (!existsSync(file)) {
      writeFileSync(`${file}.new`, `${prefix}${randomBytes(32).toString('base64url')}\n`, { mode: 0o600, flush: true });
      renameSync(`${file}.new`, file);
    }
    return { value: readFileSync(file, 'utf8').trim(), file };
  }

  release(): void {
    this.lock.close();
  }
}
