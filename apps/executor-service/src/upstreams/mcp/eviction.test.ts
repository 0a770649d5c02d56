import { totalmem } from 'node:os';
import { parseConfig, Settings } from '@toolgate/config';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { afterEach, expect, test, vi } from 'vitest';
import { ConnectionPool } from './connection-pool.ts';
import { findEntryToEvict } from './eviction.ts';
import { UpstreamLimitsService } from '../upstream-limits.service.ts';

afterEach(() => vi.restoreAllMocks().useRealTimers());

const createSessionPerKey = (count: number, referenceCount = 0) =>
  Array.from({ length: count }, (_, index) => ({ rootId: `key-${index}`, referenceCount, idleSince: index }));

const findEvicted = (entries, limits, rootId = 'new') => findEntryToEvict(entries, limits, rootId);

function getLimits(server: Partial<ServerDefinition>, upstreams = {}) {
  const { config } = parseConfig(JSON.stringify({ toolgate: { upstreams } }), 'config.yaml');
  return new UpstreamLimitsService(new Settings('config.yaml', config)).getLimits(server as ServerDefinition);
}

function mockFreeMemory(share: number, limit = 0) {
  vi.spyOn(process, 'constrainedMemory').mockReturnValue(limit);
  vi.spyOn(process, 'availableMemory').mockReturnValue(share * (limit || totalmem()));
}

test.each([0, 2 ** 28])('idle processes past 32 are kept while half of the memory is free (limit %d)', (limit) => {
  const limits = getLimits({ transport: 'stdio' });
  mockFreeMemory(0.6, limit);
  expect(findEvicted(createSessionPerKey(300), limits)).toBeUndefined();
  expect(findEvicted(createSessionPerKey(1_000), limits)?.rootId).toBe('key-0');
  mockFreeMemory(0.4, limit);
  expect(findEvicted(createSessionPerKey(31), limits)).toBeUndefined();
  expect(findEvicted(createSessionPerKey(32), limits)?.rootId).toBe('key-0');
});

test('when free memory drops, the longest idle processes are evicted until 32 remain', async () => {
  vi.useFakeTimers();
  mockFreeMemory(0.6);
  const [pool, limits, closed] = [new ConnectionPool(), getLimits({ transport: 'stdio' }), [] as number[]];
  for (let key = 0; key < 100; key++) {
    const connection: any = { endSubscriptions() {}, close: () => closed.push(key) };
    const entry = pool.acquire(`key-${key}`, `key-${key}`, limits, async () => connection);
    await vi.advanceTimersByTimeAsync(1);
    if (key !== 0) pool.release(entry, limits);
  }
  mockFreeMemory(0.3);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(closed).toEqual([]);
  mockFreeMemory(0.2);
  await vi.advanceTimersByTimeAsync(2_000);
  expect(closed).toEqual([1, 2, 3, 4, 5, 6, 7]);
  await vi.advanceTimersByTimeAsync(120_000);
  expect(closed).toHaveLength(68);
});

test('a burst starts no more than 32 processes, regardless of free memory', () => {
  mockFreeMemory(1);
  const limits = getLimits({ transport: 'stdio' });
  expect(() => findEvicted(createSessionPerKey(32, 1), limits)).toThrow('All 32 sessions of this server are busy');
  expect(
    findEvicted([...createSessionPerKey(32, 1), { rootId: 'idle', referenceCount: 0, idleSince: 0 }], limits)?.rootId,
  ).toBe('idle');
});

test.each([
  [{ transport: 'stdio' }, { max_processes: 40 }],
  [{ transport: 'stdio', max_sessions: 40 }, { max_processes: 5 }],
  [{ transport: 'http' }, { max_sessions: 40 }],
] as const)('a configured limit applies regardless of free memory: %o %o', (server, upstreams) => {
  mockFreeMemory(0);
  expect(findEvicted(createSessionPerKey(39, 1), getLimits(server, upstreams))).toBeUndefined();
  mockFreeMemory(1);
  expect(findEvicted(createSessionPerKey(40), getLimits(server, upstreams))?.rootId).toBe('key-0');
});

test('sessions of a root key with many are evicted first', () => {
  const limits = getLimits({ transport: 'stdio', max_sessions: 16 });
  const createOneKeySessions = (count: number) =>
    createSessionPerKey(count).map((_, index) => ({ rootId: 'many', referenceCount: 0, idleSince: 100 + index }));
  expect(findEvicted([...createSessionPerKey(12), ...createOneKeySessions(4)], limits)?.rootId).toBe('key-0');
  expect(findEvicted([...createSessionPerKey(11), ...createOneKeySessions(5)], limits)).toMatchObject({
    rootId: 'many',
    idleSince: 100,
  });
});

const createSessions = (rootId, count, referenceCount) =>
  Array.from({ length: count }, () => ({ rootId, referenceCount, idleSince: 100 }));

test.each([0, 1])(
  'a root key with busy sessions stops at its share and evicts no other key (free memory %d)',
  (share) => {
    mockFreeMemory(share);
    const limits = getLimits({ transport: 'stdio' });
    expect(
      findEvicted([...createSessionPerKey(1), ...createSessions('greedy', 26, 1)], limits, 'greedy'),
    ).toBeUndefined();
    const entries = [...createSessionPerKey(1), ...createSessions('greedy', 28, 1)];
    expect(() => findEvicted(entries, limits, 'greedy')).toThrow("root key's share");
    expect(findEvicted(entries, limits)).toBeUndefined();
  },
);

test.each([0, 1])('a root key that makes 100 idle sessions busy leaves the reserve (free memory %d)', (share) => {
  mockFreeMemory(share);
  expect(
    findEvicted([...createSessionPerKey(1), ...createSessions('greedy', 100, 1)], getLimits({ transport: 'stdio' })),
  ).toBeUndefined();
});
