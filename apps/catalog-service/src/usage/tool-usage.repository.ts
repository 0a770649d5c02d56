import { Injectable } from '@nestjs/common';
import { Database, type Transaction } from '@toolgate/database';
import type { Transition, Totals } from './topics.ts';

/** The maximum weight that one root key can add to a transition. */
const KEY_WEIGHT_CAP = 5;
const MEASURED_DAYS = 7;
/** Applies to totals and to transitions separately, across all scopes. */
export const MAX_CACHED_ROWS = 100_000;

export interface KeyTransition {
  toolId: string;
  next: string;
  scope: string;
  /** The id of the root key. */
  keyId: string;
  count: number;
}

@Injectable()
export class ToolUsageRepository {
  constructor(private readonly database: Database) {}

  /** Runs `work` under a cluster-wide advisory lock, so that two batches cannot link the same search or deadlock. */
  runExclusive<Result>(work: (tx: Transaction) => Promise<Result>): Promise<Result> {
    return this.database.$transaction(async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext('catalog usage'))`;
      return work(tx);
    });
  }

  async addTotals(tx: Transaction, totals: Totals[]): Promise<void> {
    await tx.$executeRaw`
      INSERT INTO catalog_tool_usage AS stored
        (scope, tool_id, day, calls, answered, succeeded, total_ms, sampled, sampled_ok, sampled_ms)
      SELECT scope, "toolId", current_date, calls, answered, succeeded, "totalMs", sampled, "sampledOk", "sampledMs"
      FROM json_to_recordset(${JSON.stringify(totals)}::text::json)
        AS row(scope text, "toolId" text, calls int, answered int, succeeded int, "totalMs" float8,
          sampled int, "sampledOk" int, "sampledMs" float8)
      ON CONFLICT (tool_id, day, scope) DO UPDATE SET calls = stored.calls + excluded.calls,
        answered = stored.answered + excluded.answered, succeeded = stored.succeeded + excluded.succeeded,
        total_ms = stored.total_ms + excluded.total_ms, sampled = stored.sampled + excluded.sampled,
        sampled_ok = stored.sampled_ok + excluded.sampled_ok, sampled_ms = stored.sampled_ms + excluded.sampled_ms`;
  }

  /** Returns the weight that was added to each transition. */
  addTransitions(tx: Transaction, transitions: KeyTransition[]): Promise<Transition[]> {
    return tx.$queryRaw`
      WITH seen AS (
        SELECT scope, "toolId" AS tool_id, next, "keyId" AS key_id, count
        FROM json_to_recordset(${JSON.stringify(transitions)}::text::json)
          AS row(scope text, "toolId" text, next text, "keyId" text, count int)),
      capped AS (
        SELECT scope, tool_id, next, key_id, coalesce(stored.count, 0) AS before,
          least(coalesce(stored.count, 0) + seen.count, ${KEY_WEIGHT_CAP}::int) AS after
        FROM seen LEFT JOIN catalog_tool_sequels AS stored USING (tool_id, next, key_id, scope)),
      written AS (
        INSERT INTO catalog_tool_sequels (scope, tool_id, next, key_id, count)
        SELECT scope, tool_id, next, key_id, after FROM capped
        ON CONFLICT (tool_id, next, key_id, scope) DO UPDATE SET count = excluded.count, at = now())
      SELECT scope, tool_id AS "toolId", next, sum(after - before)::int AS weight
      FROM capped WHERE after > before GROUP BY 1, 2, 3`;
  }

  /** Rows are taken round-robin among scopes, so that the limit cuts only the largest. */
  async load(
    includeUnscoped: boolean,
  ): Promise<{ globalTotals: Totals[]; totals: Totals[]; transitions: Transition[] }> {
    const [row] = await this.database.$queryRaw<[{ globalTotals: string; totals: string; transitions: string }]>`
      WITH sums AS (
        SELECT scope, tool_id AS "toolId", sum(calls) AS calls, sum(answered) AS answered, sum(succeeded) AS succeeded,
          sum(total_ms) AS "totalMs", sum(sampled) AS sampled, sum(sampled_ok) AS "sampledOk",
          sum(sampled_ms) AS "sampledMs"
        FROM catalog_tool_usage WHERE day > current_date - ${MEASURED_DAYS}::int
        GROUP BY GROUPING SETS ((tool_id, scope), (tool_id)))
      SELECT
        (SELECT coalesce(json_agg(sums), '[]')::text FROM sums WHERE scope IS NULL) AS "globalTotals",
        (SELECT coalesce(json_agg(totals), '[]')::text FROM (
          SELECT * FROM sums WHERE scope <> ''
          ORDER BY row_number() OVER (PARTITION BY scope ORDER BY calls DESC) LIMIT ${MAX_CACHED_ROWS}) AS totals) AS totals,
        (SELECT coalesce(json_agg(transitions), '[]')::text FROM (
          SELECT scope, tool_id AS "toolId", next, sum(count) AS weight FROM catalog_tool_sequels
          WHERE scope <> '' OR ${includeUnscoped}::boolean GROUP BY 1, 2, 3
          ORDER BY row_number() OVER (PARTITION BY scope ORDER BY sum(count) DESC)
          LIMIT ${MAX_CACHED_ROWS}) AS transitions) AS transitions`;
    return {
      globalTotals: JSON.parse(row.globalTotals) as Totals[],
      totals: JSON.parse(row.totals) as Totals[],
      transitions: JSON.parse(row.transitions) as Transition[],
    };
  }

  async clear(tx: Transaction): Promise<void> {
    await tx.toolUsage.deleteMany();
    await tx.toolTransition.deleteMany();
  }

  async deleteBefore(time: Date): Promise<void> {
    await this.database.$executeRaw`DELETE FROM catalog_tool_usage WHERE day <= current_date - ${MEASURED_DAYS}::int`;
    await this.database.toolTransition.deleteMany({ where: { at: { lt: time } } });
  }
}
