import { expect, test } from 'vitest';
import { SessionHistoryCache } from './session-history.cache.ts';

test("one root key cannot evict another's sessions, locally, on a peer or on a replica that joins", () => {
  const [local, peer, joined] = [new SessionHistoryCache(), new SessionHistoryCache(), new SessionHistoryCache()];
  local.onOpened = (record) => peer.merge([record], []);
  expect(local.recordOpened('server/other', 'other')).toBe(false);
  for (let index = 0; index < 20_000; index++) local.recordOpened(`server/${index}`, 'greedy');
  joined.merge(local.listRecords(), []);
  local.onOpened = undefined;
  for (const history of [local, peer, joined]) {
    expect(history.recordOpened('server/other', 'other')).toBe(true);
    expect(history.recordOpened('server/19999', 'greedy')).toBe(true);
    expect(history.recordOpened('server/0', 'greedy')).toBe(false);
  }
});
