import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import type { AuditOperations, CallRecord, CallAggregate } from '@toolgate/contracts/keys';
import { canReadAll } from '@toolgate/policy';
import type { Caller } from '@toolgate/service-runtime';
import { createForbiddenError } from '../authorization/management-principal.ts';
import { toKeyHash } from '../storage/key-secret.ts';
import { CallLogRepository, type Period } from './call-log.repository.ts';
import { ChangeAuditRepository } from './change-audit.repository.ts';

type Operations = typeof AuditOperations;

const MAX_BUCKETS = 2_000;
const DEFAULT_PERIOD_MS = Temporal.Duration.from({ hours: 24 }).total('milliseconds');
const NO_CALLS: CallAggregate = { calls: 0, errors: 0, denied: 0, mean_ms: 0, max_ms: 0 };

function parsePeriod({ since, until }: { since?: string; until?: string }): Period {
  return { since: since ? new Date(since) : undefined, until: until ? new Date(until) : undefined };
}

/**
 * Admins can read the calls of every key. Other callers read only those of the calling key, without server ids, which
 * would reveal that a denied server exists.
 */
function getVisibilityFilter(
  { principal }: Caller,
  { key, server_id }: { key?: string; server_id?: string },
): { token?: string; serverId?: string } {
  const token = key && toKeyHash(key);
  if (canReadAll({ principal })) return { token, serverId: server_id };
  if (server_id === undefined && (token ?? principal.id) === principal.id) return { token: principal.id };
  throw createForbiddenError('Only admins may select calls by server, or read those of another key.');
}

/** `rows` must be fetched with `limit + 1`; the extra row indicates that another page follows. */
function paginateRows<Item>(
  rows: Item[],
  limit: number,
  formatCursor: (last: Item) => string,
): { page: Item[]; next_cursor: string | null } {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { page: rows.slice(0, limit), next_cursor: last ? formatCursor(last) : null };
}

@Injectable()
export class AuditService {
  constructor(
    private readonly changeAudit: ChangeAuditRepository,
    private readonly callLog: CallLogRepository,
  ) {}

  record(calls: CallRecord[]): Promise<void> {
    return this.callLog.insert(calls);
  }

  async listChanges(request: RequestOf<Operations['changes']>): Promise<ResponseOf<Operations['changes']>> {
    const { action, target, actor_key, actor_user_id, limit, cursor } = request;
    const filter = { action, target, actorKeyId: actor_key && toKeyHash(actor_key), actorUserId: actor_user_id };
    const rows = await this.changeAudit.list(
      filter,
      parsePeriod(request),
      limit + 1,
      cursor ? BigInt(cursor) : undefined,
    );
    const { page, next_cursor } = paginateRows(rows, limit, ({ id }) => String(id));
    const entries = page.map((row) => ({
      id: String(row.id),
      at: row.at.toISOString(),
      action: row.action,
      target: row.target,
      actor_key: row.actorKeyId,
      actor_user_id: row.actorUserId,
      address: row.address,
      request_id: row.requestId,
      detail: row.detail,
    }));
    return { entries, next_cursor };
  }

  async listCalls(caller: Caller, request: RequestOf<Operations['calls']>): Promise<ResponseOf<Operations['calls']>> {
    const { user_id: userId, team_id: teamId, request_id: requestId, tool, outcome, limit } = request;
    const [time, id] = request.cursor?.split(/_(.*)/) ?? [];
    const filter = { ...getVisibilityFilter(caller, request), userId, teamId, requestId, tool, outcomes: outcome };
    const rows = await this.callLog.list(
      filter,
      parsePeriod(request),
      limit + 1,
      id ? { at: new Date(Number(time)), id } : undefined,
    );
    const { page, next_cursor } = paginateRows(rows, limit, (last) => `${last.at.getTime()}_${last.id}`);
    const aliases = await this.callLog.findKeyAliases([...new Set(page.map(({ token }) => token))]);
    const calls = page.map((row) => ({
      id: row.id,
      at: row.at.toISOString(),
      request_id: row.requestId,
      token: row.token,
      key_alias: aliases.get(row.token) ?? null,
      user_id: row.userId,
      team_id: row.teamId,
      address: row.address,
      server_id: canReadAll(caller) ? row.serverId : null,
      tool: row.tool,
      outcome: row.outcome as CallRecord['outcome'],
      code: row.code,
      duration_ms: row.durationMs,
      arguments: row.arguments,
      result: row.result,
    }));
    return { calls, next_cursor };
  }

  /** The period starts at the beginning of the bucket that contains `since`. */
  async getStatistics(
    caller: Caller,
    request: RequestOf<Operations['statistics']>,
  ): Promise<ResponseOf<Operations['statistics']>> {
    const { until = new Date(), since = new Date(until.getTime() - DEFAULT_PERIOD_MS) } = parsePeriod(request);
    const bucketMs = request.bucket_minutes * 60_000;
    const firstBucket = Math.floor(since.getTime() / bucketMs);
    const length = Math.ceil(until.getTime() / bucketMs) - firstBucket;
    if (length > MAX_BUCKETS) {
      const message = `bucket_minutes: this period would have over ${MAX_BUCKETS} buckets. Use larger ones.`;
      throw new ToolgateError('invalid_request', message, { param: 'bucket_minutes' });
    }
    const filter = { since: new Date(firstBucket * bucketMs), until, ...getVisibilityFilter(caller, request) };
    const aggregates = await this.callLog.aggregateByBucket(filter, bucketMs);
    return {
      total: await this.callLog.aggregateTotal(filter),
      buckets: Array.from({ length }, (_, index) => ({
        start: new Date((firstBucket + index) * bucketMs).toISOString(),
        ...(aggregates.get(firstBucket + index) ?? NO_CALLS),
      })),
      top_tools: await this.callLog.listTopTools(filter, request.top),
    };
  }
}
