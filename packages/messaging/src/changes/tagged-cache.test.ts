import { Bus } from '../bus/bus.ts';
import { InProcessTransport } from '../bus/in-process-transport.ts';
import { Responder } from '../bus/responder.ts';
import { ChangeOperations, createChangeTopic } from '@toolgate/contracts';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ChangeFeedRegistry, TaggedCache } from '../index.ts';

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function setUp() {
  const transport = new InProcessTransport();
  const bus = new Bus(transport);
  const log = [];
  const owner = new Responder(transport, bus, () => 100);
  owner.serve(ChangeOperations.keys, async (_sender, { after }) => ({
    head: log.length,
    changes: after === null ? null : log.slice(after),
  }));
  const cache = new TaggedCache(new ChangeFeedRegistry(bus, () => 5_000).get('keys'), 10);
  const store = { value: 'old' };
  return {
    owner,
    cache,
    store,
    get: () => cache.get('a', async () => ({ value: store.value, tags: ['key:a'] })),
    change(tag, { announced = true } = {}) {
      store.value = 'new';
      log.push({ seq: log.length + 1, tags: [tag] });
      if (announced) bus.publish(createChangeTopic('keys'), log.at(-1));
    },
  };
}

test('an event evicts at once what it names, and nothing else', async () => {
  const { get, change } = setUp();
  await get();
  change('key:b');
  expect(await get()).toBe('old');
  change('key:a');
  expect(await get()).toBe('new');
});

test('a lost event takes effect at the next poll, even when a later one arrived', async () => {
  const { get, change } = setUp();
  await get();
  change('key:a', { announced: false });
  change('key:b');
  expect(await get()).toBe('old');
  await vi.advanceTimersByTimeAsync(1_000);
  expect(await get()).toBe('new');
});

test('a feed that cannot be refreshed fails lookups instead of returning stale values', async () => {
  const { get, owner, cache } = setUp();
  await get();
  await owner.close();
  await vi.advanceTimersByTimeAsync(4_000);
  expect(await get()).toBe('old');
  await vi.advanceTimersByTimeAsync(1_001);
  expect(cache.peek('a')).toBeUndefined();
  await expect(get()).rejects.toMatchObject({ code: 'unavailable' });
});

test('a load that started before a change is neither shared nor cached', async () => {
  const { get, change, cache } = setUp();
  await cache.get('warm', async () => ({ value: '', tags: [] }));
  const slow = Promise.withResolvers();
  const staleLoad = cache.get('a', () => slow.promise);
  change('key:a');
  expect(await get()).toBe('new');
  slow.resolve({ value: 'old', tags: ['key:a'] });
  await staleLoad;
  expect(await get()).toBe('new');
});
