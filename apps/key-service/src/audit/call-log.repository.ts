import { Injectable } from '@nestjs/common';
import { toStorableText } from '@toolgate/contracts';
import { MAX_RECORDED_PAYLOAD, type CallRecord, type CallAggregate } from '@toolgate/contracts/keys';
import { Database, Prisma, type Row } from '@toolgate/database';

const MAX_NAME_LENGTH = 300;
const DELETE_BATCH_SIZE = 20_000;

const AGGREGATE_COLUMNS = Prisma.sql`
  coalesce(sum(calls), 0)::float8 AS calls,
  coalesce(sum(calls) FILTER (WHERE outcome IN ('tool_error', 'invalid', 'failed')), 0)::float8 AS errors,
  coalesce(sum(calls) FILTER (WHERE outcome = 'denied'), 0)::float8 AS denied,
  coalesce(sum(total_ms) / sum(calls), 0) AS mean_ms,
  coalesce(max(max_ms), 0) AS max_ms`;

export type CallFilter = Partial<Pick<Row.Call, 'token' | 'userId' | 'teamId' | 'serverId' | 'tool' | 'requestId'>>;

export interface Period {
  since?: Date;
  until?: Date;
}

export interface AggregateFilter extends Required<Period> {
  serverId?: string;
  token?: string;
}

/** `call_tallies` has no key column, so a filter with `token` aggregates the `calls` table instead. */
function buildAggregateSource({ since, until, serverId = '', token }: AggregateFilter): Prisma.Sql {
  const source =
    token === undefined
      ? Prisma.sql`call_tallies`
      : Prisma.sql`(SELECT at AS minute, server_id, tool, outcome, 1 AS calls, duration_ms AS total_ms, duration_ms AS max_ms
          FROM calls WHERE token = ${token}) AS own`;
  return Prisma.sql`FROM ${source} WHERE minute >= ${since} AND minute < ${until} AND ${serverId} IN ('', server_id)`;
}

@Injectable()
export class CallLogRepository {
  constructor(private readonly database: Database) {}

  /** Idempotent: one statement inserts the new calls and adds only those to the per-minute aggregates. */
  async insert(calls: CallRecord[]): Promise<void> {
    // Callers control some of this text, and one string that Postgres rejects would fail the whole batch.
    const rows = calls.map((call) => ({
      ...call,
      requestId: toStorableText(call.requestId, MAX_NAME_LENGTH),
      address: toStorableText(call.address, MAX_NAME_LENGTH),
      tool: toStorableText(call.tool, MAX_NAME_LENGTH),
      arguments: call.arguments && toStorableText(call.arguments, MAX_RECORDED_PAYLOAD),
      result: call.result && toStorableText(call.result, MAX_RECORDED_PAYLOAD),
    }));
    // Unresolved tool names share one aggregate row. ORDER BY prevents a deadlock between replicas.
    await this.database.$executeRaw`
      WITH stored AS (
        INSERT INTO calls (at, id, request_id, token, user_id, team_id, address, server_id, tool, outcome, code, duration_ms, arguments, result)
        SELECT to_timestamp(at / 1000), id, "requestId", "keyId", "userId", "teamId", address, "serverId", tool, outcome, code, "durationMs", arguments, result
        FROM json_to_recordset(${JSON.stringify(rows)}::text::json) AS call (
          at float8, id text, "requestId" text, "keyId" text, "userId" text, "teamId" text, address text,
          "serverId" text, tool text, outcome text, code text, "durationMs" float8, arguments text, result text)
        ON CONFLICT DO NOTHING
        RETURNING at, server_id, tool, outcome, duration_ms)
      INSERT INTO call_tallies AS existing (minute, server_id, tool, outcome, calls, total_ms, max_ms)
      SELECT date_trunc('minute', at), coalesce(server_id, ''),
        CASE WHEN server_id IS NULL AND outcome IN ('denied', 'invalid') THEN '' ELSE tool END,
        outcome, count(*), sum(duration_ms), max(duration_ms)
      FROM stored GROUP BY 1, 2, 3, 4 ORDER BY 1, 2, 3, 4
      ON CONFLICT (minute, server_id, tool, outcome) DO UPDATE
      SET calls = existing.calls + excluded.calls, total_ms = existing.total_ms + excluded.total_ms,
        max_ms = greatest(existing.max_ms, excluded.max_ms)`;
  }

  list(
    { outcomes, ...filter }: CallFilter & { outcomes?: string[] },
    { since, until }: Period,
    limit: number,
    before?: Pick<Row.Call, 'at' | 'id'>,
  ): Promise<Row.Call[]> {
    return this.database.call.findMany({
      where: {
        ...filter,
        outcome: outcomes && { in: outcomes },
        at: { gte: since, lt: until, lte: before?.at },
        OR: before && [{ at: { lt: before.at } }, { id: { lt: before.id } }],
      },
      orderBy: [{ at: 'desc' }, { id: 'desc' }],
      take: limit,
    });
  }

  async findKeyAliases(tokens: string[]): Promise<Map<string, string | null>> {
    const keys = await this.database.key.findMany({
      where: { token: { in: tokens } },
      select: { token: true, alias: true },
    });
    return new Map(keys.map(({ token, alias }) => [token, alias]));
  }

  async aggregateTotal(filter: AggregateFilter): Promise<CallAggregate> {
    const [total] = await this.database.$queryRaw<
      [CallAggregate]
    >`SELECT ${AGGREGATE_COLUMNS} ${buildAggregateSource(filter)}`;
    return total;
  }

  /** The map key is the bucket index, counted from the Unix epoch. */
  async aggregateByBucket(filter: AggregateFilter, bucketMs: number): Promise<Map<number, CallAggregate>> {
    const rows = await this.database.$queryRaw<(CallAggregate & { bucket: number })[]>`
      SELECT floor(extract(epoch FROM minute) / ${bucketMs / 1000}::int)::int AS bucket, ${AGGREGATE_COLUMNS} ${buildAggregateSource(filter)} GROUP BY 1`;
    return new Map(rows.map(({ bucket, ...aggregate }) => [bucket, aggregate]));
  }

  listTopTools(filter: AggregateFilter, limit: number): Promise<(CallAggregate & { tool: string })[]> {
    return this.database.$queryRaw`
      SELECT tool, ${AGGREGATE_COLUMNS} ${buildAggregateSource(filter)} AND tool <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT ${limit}`;
  }

  /**
   * Deletes at most `DELETE_BATCH_SIZE` calls, so that other queries are not blocked. Returns whether more may remain.
   */
  async deleteBatchBefore(time: Date): Promise<boolean> {
    await this.database.callAggregate.deleteMany({ where: { minute: { lt: time } } });
    const deleted = await this.database.$executeRaw`
      DELETE FROM calls WHERE ctid = ANY (ARRAY(SELECT ctid FROM calls WHERE at < ${time} LIMIT ${DELETE_BATCH_SIZE}))`;
    return deleted === DELETE_BATCH_SIZE;
  }
}
