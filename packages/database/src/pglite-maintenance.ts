// PGlite has no checkpointer and no autovacuum, so without this module its WAL and dead rows grow without bound.
import type { PGlite } from '@electric-sql/pglite';

const INTERVAL_MS = 10_000;
const CHECKPOINT_WAL_BYTES = 64 * 1024 * 1024;
/** VACUUM blocks all other statements while it scans the indexes. On larger tables, authentication would time out. */
const MAX_VACUUM_ROWS = 3_000_000;

/**
 * The scale factors are autovacuum's defaults. Tables with an HNSW index are not vacuumed, which is as slow as a
 * rebuild.
 */
const DUE_STATEMENTS_QUERY = `
  WITH tables AS (
    SELECT relid::regclass AS name, greatest(reltuples, 0) AS size, n_dead_tup AS dead, n_mod_since_analyze AS changed
    FROM pg_stat_user_tables JOIN pg_class ON pg_class.oid = relid),
  hnsw_tables AS (
    SELECT indrelid FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid JOIN pg_am ON pg_am.oid = relam
    WHERE amname = 'hnsw')
  SELECT 'CHECKPOINT' AS statement FROM pg_control_checkpoint()
  WHERE pg_current_wal_lsn() - redo_lsn > ${CHECKPOINT_WAL_BYTES}
  UNION ALL
  SELECT 'VACUUM ' || name FROM tables
  WHERE dead > 1000 + size / 5 AND size <= ${MAX_VACUUM_ROWS} AND name NOT IN (TABLE hnsw_tables)
  UNION ALL
  SELECT 'ANALYZE ' || name FROM tables WHERE changed > 1000 + size / 10`;

export async function runDueMaintenance(pglite: PGlite): Promise<void> {
  await pglite.query('SELECT pg_stat_force_next_flush()');
  const { rows } = await pglite.query<{ statement: string }>(DUE_STATEMENTS_QUERY);
  for (const { statement } of rows) {
    await pglite.exec(statement);
    // Yield so that queued application statements run first.
    await new Promise(setImmediate);
  }
}

export function scheduleMaintenance(pglite: PGlite): void {
  // A failed statement, as on a full disk, is retried in the next run. Application writes report the same cause.
  const run = (): Promise<void> => runDueMaintenance(pglite).catch(() => undefined);
  setTimeout(() => void run().then(() => scheduleMaintenance(pglite)), INTERVAL_MS).unref();
}
