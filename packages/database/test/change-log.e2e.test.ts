import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { createTestDatabase, ROOT, createTempDirectory } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { ChangeLog, mapDatabaseError, isUniqueViolation, openDatabase } from '../src/index.ts';

const directory = createTempDirectory();
const location = process.env.TOOLGATE_TEST_MODE === 'cluster' ? { url: await createTestDatabase() } : { directory };
const database = await openDatabase(location, join(ROOT, 'prisma/migrations'), '0.1.0');
let lastCommit = Promise.resolve();
const commitQueue = { run: (_owner, task) => (lastCommit = lastCommit.then(task, task)) };
const log = new ChangeLog('keys', database, commitQueue, () => undefined);
afterAll(async () => {
  await database.$disconnect();
  rmSync(directory, { recursive: true });
});

test('concurrent commits get consecutive numbers, and a failed one leaves nothing', async () => {
  const commits = [0, 1, 2, 3, 4].map((n) =>
    log.commit('system', async (tx, note) => {
      await tx.changeFeed.create({ data: { name: `row${n}`, head: 0 } });
      note({ tags: [`key:${n}`], audit: { action: 'test', target: String(n) } });
      if (n === 2) throw new Error('refused');
    }),
  );
  await Promise.allSettled(commits);
  const { head, changes } = await log.listChangesSince(0);
  expect([head, changes.map(({ seq }) => seq)]).toEqual([4, [1, 2, 3, 4]]);
  expect(await database.auditEntry.count({ where: { target: '2' } })).toBe(0);
  expect(await database.auditEntry.count()).toBe(4);
  expect(await database.changeFeed.count({ where: { name: 'row2' } })).toBe(0);
});

test('a subscriber ahead of the log, as after a restore, is told to invalidate everything', async () => {
  expect((await log.listChangesSince(99)).changes).toBeNull();
});

test('a commit that the database rejects is not acknowledged', async () => {
  await database.$executeRaw`CREATE TABLE deferred (id int UNIQUE DEFERRABLE INITIALLY DEFERRED)`;
  const error = await log
    .commit('system', (tx) => tx.$executeRaw`INSERT INTO deferred VALUES (1), (1)`)
    .catch((thrown) => thrown);
  expect(isUniqueViolation(error)).toBe(true);
});

test('a taken id and a NUL character are told apart from faults', async () => {
  const create = (name) => database.changeFeed.create({ data: { name, head: 0 } }).catch((thrown) => thrown);
  expect(isUniqueViolation(await create('keys'))).toBe(true);
  expect(mapDatabaseError(await create('a\0b')).code).toBe('invalid_request');
});

test('a timestamp comes back as it went in', async () => {
  const at = new Date('2030-01-02T03:04:05.678Z');
  const { id } = await database.auditEntry.create({ data: { at, action: 'test', target: 'time' } });
  expect((await database.auditEntry.findUnique({ where: { id } })).at).toEqual(at);
});

test('the trigram indexes exist, although their migration would pass without them', async () => {
  const indexes = await database.$queryRaw`SELECT 1 FROM pg_indexes WHERE indexname LIKE '%trigram%'`;
  expect(indexes).toHaveLength(2);
});

test('errors are classified by type and code, not by message', async () => {
  for (const message of ['connect ECONNREFUSED', 'a surrogate key', 'No space left on device', 'P2002 23505']) {
    const error = Object.assign(new Error(message), { code: 'ECONNREFUSED' });
    expect([mapDatabaseError(error), isUniqueViolation(error)]).toEqual([error, false]);
  }
  const queryError = await database.$queryRaw`SELECT "ECONNREFUSED surrogate"`.catch((thrown) => thrown);
  expect(mapDatabaseError(queryError)).toBe(queryError);
});

test('a lone surrogate in jsonb is an invalid request', async () => {
  const error = await database.$queryRaw`SELECT ${JSON.stringify('\ud800')}::jsonb`.catch(mapDatabaseError);
  expect(error).toMatchObject({ code: 'invalid_request' });
});

test('a freshness check completes while 200 commits are blocked', async () => {
  const { head } = await log.listChangesSince(null);
  const started = Promise.withResolvers();
  const release = Promise.withResolvers();
  const commits = Array.from({ length: 200 }, () =>
    log.commit('system', () => {
      started.resolve(true);
      return release.promise;
    }),
  );
  await started.promise;
  expect(await log.listChangesSince(head)).toEqual({ head, changes: [] });
  release.resolve(true);
  await Promise.all(commits);
});
