import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { FairSemaphore } from './fair-semaphore.ts';

function createHarness(maxRunning, maxQueued) {
  const semaphore = new FairSemaphore({ maxRunning, maxQueued });
  const started: string[] = [];
  const rejected: string[] = [];
  const releases: (() => void)[] = [];
  async function submit(rootId, count = 1, options = {}) {
    for (let index = 0; index < count; index++) {
      semaphore
        .run(rootId, options, () => new Promise<void>((resolve) => (started.push(rootId), releases.push(resolve))))
        .catch((error) => rejected.push(`${rootId} ${error.reason}`));
    }
    await yieldToEventLoop();
  }
  async function release(count) {
    for (let index = 0; index < count; index++) {
      releases.shift()!();
      await yieldToEventLoop();
    }
  }
  return { semaphore, started, rejected, submit, release };
}

test('root keys are served round-robin, regardless of arrival order', async () => {
  const { started, submit, release } = createHarness(1, 100);
  await submit('a', 4);
  await submit('b', 2);
  await release(5);
  expect(started.join('')).toBe('ababaa');
});

test('one root key cannot take the reserve', async () => {
  const { started, submit } = createHarness(32, 100);
  await submit('a', 40);
  expect(started).toHaveLength(28);
  await submit('b', 40);
  await submit('c');
  expect(started.slice(28).join('')).toBe('bbc');
});

test('a full queue rejects calls of the root key with the most', async () => {
  const { started, rejected, submit, release } = createHarness(1, 2);
  await submit('a', 4);
  await submit('b');
  expect(rejected).toEqual(['a queue_full', 'a queue_full']);
  await release(2);
  expect(started.join('')).toBe('aba');
});

test('a waiter that is cancelled or times out frees its queue entry', async () => {
  const { semaphore, started, rejected, submit } = createHarness(1, 1);
  const controller = new AbortController();
  await submit('a', 2, { signal: controller.signal });
  controller.abort();
  await submit('a', 1, { timeoutMs: 1 });
  await expect.poll(() => rejected).toEqual(['a cancelled', 'a timeout']);
  await submit('b');
  semaphore.setLimits(2, 1);
  await expect.poll(() => started).toEqual(['a', 'b']);
});
