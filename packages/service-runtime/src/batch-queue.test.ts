import { expect, test, vi } from 'vitest';
import { BatchQueue } from './batch-queue.ts';

test('a failed batch is retried, in order', async () => {
  const write = vi.fn().mockRejectedValueOnce(new Error('down'));
  const queue = new BatchQueue({ name: 'items', write, logger: { error: vi.fn() }, maxBatch: 2 });
  for (const item of [1, 2, 3]) queue.push(item);
  await queue.flush();
  await queue.close();
  expect(write.mock.calls).toEqual([[[1, 2]], [[1, 2]], [[3]]]);
});

test('a full queue drops new items and logs their count', async () => {
  const [write, error] = [vi.fn(), vi.fn()];
  const queue = new BatchQueue({ name: 'items', write, logger: { error }, maxQueued: 2 });
  for (const item of [1, 2, 3, 4, 5]) queue.push(item);
  await queue.close();
  expect(write.mock.calls).toEqual([[[1, 2]]]);
  expect(error).toHaveBeenCalledWith({ count: 3 }, expect.stringContaining('dropped'));
});

test('an item pushed during a write waits for the next flush', async () => {
  const write = vi.fn(async ([item]) => queue.push(item + 1));
  const queue = new BatchQueue({ name: 'items', write, logger: { error: vi.fn() }, intervalMs: 60_000 });
  queue.push(1);
  await queue.flush();
  expect(write.mock.calls).toEqual([[[1]]]);
  await queue.close();
  expect(write.mock.calls).toEqual([[[1]], [[2]]]);
});

test('one owner cannot fill the queue, and regains its share after a write', async () => {
  const write = vi.fn();
  const queue = new BatchQueue({ name: 'items', write, logger: { error: vi.fn() }, maxQueued: 4 });
  for (const item of [1, 2, 3, 4]) queue.push(item, 'a');
  queue.push(5, 'b');
  await queue.flush();
  for (const item of [6, 7]) queue.push(item, 'a');
  await queue.close();
  expect(write.mock.calls).toEqual([[[1, 2, 5]], [[6, 7]]]);
});
