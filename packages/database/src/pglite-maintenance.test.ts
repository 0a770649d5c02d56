import { PGlite } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { expect, test } from 'vitest';
import { runDueMaintenance } from './pglite-maintenance.ts';

test('maintenance analyzes, vacuums and checkpoints, each only when it is due', { timeout: 60_000 }, async () => {
  await using pglite = await PGlite.create({ extensions: { vector } });
  const executeAndMaintain = async (sql) => {
    await pglite.exec(sql);
    await runDueMaintenance(pglite);
    const { rows } = await pglite.query(`
      SELECT analyze_count::int AS analyzed, vacuum_count::int AS vacuumed, redo_lsn::text AS checkpoint
      FROM pg_stat_user_tables, pg_control_checkpoint()`);
    return rows[0] as any;
  };
  const { checkpoint, ...counts } = await executeAndMaintain('CREATE TABLE "Notes" (body text STORAGE PLAIN)');
  expect(counts).toEqual({ analyzed: 0, vacuumed: 0 });
  const createInsert = (length) => `INSERT INTO "Notes" SELECT repeat('x', ${length}) FROM generate_series(1, 10000)`;
  expect(await executeAndMaintain(createInsert(1))).toEqual({ analyzed: 1, vacuumed: 0, checkpoint });
  expect(await executeAndMaintain('DELETE FROM "Notes"')).toMatchObject({ vacuumed: 1, checkpoint });
  await executeAndMaintain(
    'CREATE EXTENSION vector; ALTER TABLE "Notes" ADD v vector(2); CREATE INDEX ON "Notes" USING hnsw (v vector_ip_ops)',
  );
  expect(await executeAndMaintain(`${createInsert(1)}; DELETE FROM "Notes"`)).toMatchObject({
    vacuumed: 1,
    checkpoint,
  });
  expect((await executeAndMaintain(createInsert(7_500))).checkpoint).not.toBe(checkpoint);
});
