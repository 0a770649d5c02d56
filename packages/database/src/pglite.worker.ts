// PGlite executes statements synchronously, so it runs on a worker thread.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parentPort } from 'node:worker_threads';
import { PGlite, type Extension } from '@electric-sql/pglite';
import { pg_trgm } from '@electric-sql/pglite/contrib/pg_trgm';
import { vector } from '@electric-sql/pglite-pgvector';
import type {
  IsolationLevel,
  SqlDriverAdapter,
  SqlQuery,
  SqlResultSet,
  Transaction,
} from '@prisma/driver-adapter-utils';
import { createBirpc } from 'birpc';
import { PrismaPGlite } from 'pglite-prisma-adapter';
import { runMigrations } from './migrations.ts';
import { DURABLE_START_PARAMS, fsyncExtension, syncDirectoryTree } from './pglite-fsync.ts';
import { scheduleMaintenance } from './pglite-maintenance.ts';

const LOG_SQLSTATE_PARAMS = ['-c', 'log_line_prefix=[%e] '];

let pglite: PGlite;
let adapter: SqlDriverAdapter;
const transactions = new Map<number, Transaction>();
let lastTransactionId = 0;

/**
 * PGlite ignores a Postgres PANIC and then hangs in the next statement. This reports the panic and exits the thread.
 */
const crashReporter: Extension = {
  name: 'crash reporter',
  async setup(_pglite, options) {
    let report: { panic: string; sqlState?: string } = { panic: 'it crashed' };
    return {
      emscriptenOpts: {
        ...options,
        printErr(line: string) {
          const [, sqlState, panic] = /\[(\w{5})\] PANIC: +(.*)/.exec(line) ?? [];
          if (panic) report = { panic, sqlState };
        },
        onAbort() {
          parentPort?.postMessage(report);
          process.exit(1);
        },
      },
    };
  },
};

function getConnection(transaction: number | undefined): SqlDriverAdapter | Transaction {
  const found = transaction === undefined ? adapter : transactions.get(transaction);
  if (!found) throw new Error('The transaction has ended');
  return found;
}

const functions = {
  async open(directory: string, migrationsDirectory: string): Promise<void> {
    const isNew = !existsSync(join(directory, 'PG_VERSION'));
    const extensions = { vector, pg_trgm, crashReporter, realFsync: fsyncExtension };
    pglite = await PGlite.create(directory, {
      extensions,
      startParams: [...DURABLE_START_PARAMS, ...LOG_SQLSTATE_PARAMS],
    });
    if (isNew) syncDirectoryTree(directory);
    await pglite.exec(`SET TimeZone = 'UTC'`);
    await runMigrations(pglite, migrationsDirectory);
    adapter = await new PrismaPGlite(pglite).connect();
    scheduleMaintenance(pglite);
  },
  query: (transaction: number | undefined, query: SqlQuery): Promise<SqlResultSet> =>
    getConnection(transaction).queryRaw(query),
  execute: (transaction: number | undefined, query: SqlQuery): Promise<number> =>
    getConnection(transaction).executeRaw(query),
  executeScript: (executeScript: string): Promise<void> => adapter.executeScript(executeScript),
  async begin(isolation: IsolationLevel | undefined): Promise<{ id: number; options: Transaction['options'] }> {
    const transaction = await adapter.startTransaction(isolation);
    transactions.set(++lastTransactionId, transaction);
    return { id: lastTransactionId, options: transaction.options };
  },
  async end(id: number, action: 'commit' | 'rollback'): Promise<void> {
    const transaction = transactions.get(id);
    transactions.delete(id);
    try {
      // The adapter's `commit` swallows errors, which would acknowledge a write that was not stored.
      if (action === 'commit') await transaction?.executeRaw({ sql: 'COMMIT', args: [], argTypes: [] });
    } finally {
      await transaction?.[action]();
    }
  },
  close: (): Promise<void> => pglite.close(),
};
export type PgliteThread = typeof functions;

createBirpc(functions, {
  post: (message) => parentPort?.postMessage(message),
  on: (listener) => void parentPort?.on('message', listener),
  // Structured cloning drops `name`, by which Prisma recognizes adapter errors.
  serialize: (message: { e?: unknown }) =>
    message.e instanceof Error
      ? {
          ...message,
          e: {
            name: message.e.name,
            message: message.e.message,
            code: (message.e as NodeJS.ErrnoException).code,
            cause: message.e.cause,
          },
        }
      : message,
});
