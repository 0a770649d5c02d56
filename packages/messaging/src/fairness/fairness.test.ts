import { expect, test } from 'vitest';
import { CacheQuota, FairQueue, ShareCounter } from '../index.ts';

test('each owner gets half of the free capacity', () => {
  const counter = new ShareCounter();
  const owners = ['a', 'b', 'c'];
  for (const owner of owners) while (counter.hasRoom(owner, 1, 80)) counter.add(owner, 1);
  expect(owners.map((owner) => counter.getUsage(owner))).toEqual([40, 20, 10]);
});

test('the queue alternates between owners and continues after a failure', async () => {
  const queue = new FairQueue();
  const order = [];
  const tasks = ['a1', 'a2', 'a3', 'b1', 'b2'].map((name) =>
    queue.run(name[0], async () => {
      order.push(name);
      if (name === 'a2') throw new Error(name);
    }),
  );
  const outcomes = await Promise.allSettled(tasks);
  expect(order).toEqual(['a1', 'b1', 'a2', 'b2', 'a3']);
  expect(outcomes.findIndex(({ status }) => status === 'rejected')).toBe(1);
});

test('an owner at its cache quota evicts only its own oldest entries', () => {
  const evicted = [];
  const quota = new CacheQuota(2, (key) => evicted.push(key));
  for (const key of ['b1', 'a1', 'a2', 'a1', 'a3', 'a4']) quota.add(key[0], key);
  expect(evicted).toEqual(['a2', 'a1']);
});
