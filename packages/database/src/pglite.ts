import { Worker } from 'node:worker_threads';
import type { SqlDriverAdapter, SqlDriverAdapterFactory, SqlQueryable } from '@prisma/driver-adapter-utils';
import { SetupError } from '@toolgate/config';
import { createBirpc } from 'birpc';
import { CONNECTION_FAILURE, createAdapterError, DISK_FULL } from './errors.ts';
import type { PgliteThread } from './pglite.worker.ts';

const ADAPTER_INFO = { provider: 'postgres', adapterName: 'pglite-thread' } as const;

interface RunningThread {
  thread: PgliteThread;
  worker: Worker;
}

/** Resolves when the database is open. After a crash, all pending and later calls to this thread are rejected. */
async function startThread(directory: string, migrationsDirectory: string, onExit: () => void): Promise<RunningThread> {
  const worker = new Worker(new URL('./pglite.worker.ts', import.meta.url));
  let failure: Error | undefined;
  const thread = createBirpc<PgliteThread>(
    {},
    {
      post(message) {
        if (failure) throw failure;
        worker.postMessage(message);
      },
      on: (listener) =>
        void worker.on('message', (message) =>
          'panic' in message ? terminate(message.panic, message.sqlState) : listener(message),
        ),
      deserialize: (message: { e?: object }) =>
        message.e ? { ...message, e: Object.assign(new Error(), message.e) } : message,
      timeout: -1,
    },
  );

  // `onExit` is deferred to the exit event, because only one thread at a time may open `directory`.
  function terminate(reason: string, sqlState?: string): void {
    failure ??= createAdapterError(
      sqlState === DISK_FULL ? DISK_FULL : CONNECTION_FAILURE,
      `The embedded database stopped: ${reason}`,
    );
    void worker.terminate();
  }
  worker.on('error', (error: Error) => terminate(error.message));
  worker.once('exit', () => {
    terminate('its thread exited');
    onExit();
    void thread.$rejectPendingCalls(({ reject }) => reject(failure));
  });

  await thread.open(directory, migrationsDirectory).catch(async (error: Error) => {
    terminate(error.message, (error as NodeJS.ErrnoException).code);
    await worker.terminate();
    throw failure;
  });
  return { thread, worker };
}

/**
 * Creates a Prisma adapter for PGlite on a worker thread. The caller must hold the data directory's lock. After a
 * crash, as on a full disk, the next statement reopens the database and Postgres recovers from the WAL.
 */
export async function openPglite(directory: string, migrationsDirectory: string): Promise<SqlDriverAdapterFactory> {
  let running: Promise<RunningThread> | undefined;
  let isDisposed = false;
  async function getOrStartThread(): Promise<PgliteThread> {
    if (isDisposed) throw createAdapterError(CONNECTION_FAILURE, 'The embedded database stopped: Toolgate is stopping');
    running ??= startThread(directory, migrationsDirectory, () => (running = undefined));
    return (await running).thread;
  }
  await getOrStartThread().catch((error: Error) => {
    throw new SetupError(`Cannot open the database in ${directory}. ${error.message}`);
  });

  const createQueryable = (
    getThread: () => PgliteThread | Promise<PgliteThread>,
    transactionId?: number,
  ): SqlQueryable => ({
    ...ADAPTER_INFO,
    queryRaw: async (query) => (await getThread()).query(transactionId, query),
    executeRaw: async (query) => (await getThread()).execute(transactionId, query),
  });
  const adapter: SqlDriverAdapter = {
    ...createQueryable(getOrStartThread),
    executeScript: async (script) => (await getOrStartThread()).executeScript(script),
    async startTransaction(isolation) {
      const thread = await getOrStartThread();
      const { id, options } = await thread.begin(isolation);
      return {
        ...createQueryable(() => thread, id),
        options,
        commit: () => thread.end(id, 'commit'),
        rollback: () => thread.end(id, 'rollback'),
      };
    },
    async dispose() {
      isDisposed = true;
      const last = await running?.catch(() => undefined);
      await last?.thread.close();
      await last?.worker.terminate();
    },
  };
  return { ...ADAPTER_INFO, connect: async () => adapter };
}
