import { expect, onTestFinished, test } from 'vitest';
import { WorkerPool } from './worker-pool.ts';

const { signal } = new AbortController();

function createPool() {
  const options = { maxThreads: 1, maxQueued: 10, maxHeapMb: 32, idleTimeoutMs: Infinity, terminatesOnAbort: true };
  const pool = new WorkerPool(new URL('../../test/fixtures/pool-worker.mjs', import.meta.url), options);
  onTestFinished(() => pool.close());
  return pool;
}

test('serves owners in round-robin order', async () => {
  const pool = createPool();
  const results: unknown[] = [];
  await Promise.all(['a', 'a', 'a', 'b'].map(async (owner) => results.push(await pool.run(owner, owner, signal))));
  expect(results.join('')).toBe('abaa');
});

test('replaces a thread after a timeout or an out-of-memory error', async () => {
  const pool = createPool();
  await expect(pool.run('a', 'loop', AbortSignal.timeout(200))).rejects.toMatchObject({ name: 'AbortError' });
  await expect(pool.run('a', 'allocate', signal)).rejects.toMatchObject({ code: 'ERR_WORKER_OUT_OF_MEMORY' });
  expect(await pool.run('a', 'echo', signal)).toBe('echo');
});
