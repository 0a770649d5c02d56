import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { toStorableText } from '@toolgate/contracts';
import { Database, escapeLike, type Prisma, type Row, type Transaction } from '@toolgate/database';
import { MAX_FEEDBACK_SAMPLES, MAX_FEEDBACK_SAMPLES_PER_KEY, type FeedbackSample } from '@toolgate/search';

const DELETE_BATCH_SIZE = 10_000;

export interface NewSearch {
  /** Assigned on the first insert attempt, which makes retries idempotent. */
  id?: string;
  at: number;
  keyId: string;
  rootId: string;
  scope: string;
  keyAlias: string | null;
  query: string;
  hits: string[];
  durationMs: number;
  tokensSaved: number;
}

export interface LinkableSearch {
  id: string;
  at: number;
  keyId: string;
  rootId: string;
  scope: string;
  query: string;
  hits: string[];
  called: string | null;
  calledRank: number | null;
  outcome: string | null;
}

export interface SearchFilter {
  since?: string;
  until?: string;
  keyId?: string;
  text?: string;
  empty?: boolean;
}

export interface Miss {
  query: string;
  count: number;
  lastAt: Date;
  /** The tool that was most often called successfully after this query. */
  called: string | null;
}

export interface SearchCounts {
  bucket: number;
  searches: number;
  empty: number;
  followed: number;
  first: number;
  firstThree: number;
  totalMs: number;
  tokensSaved: number;
}

@Injectable()
export class SearchLogRepository {
  constructor(private readonly database: Database) {}

  async insert(searches: NewSearch[]): Promise<void> {
    const rows = searches.map((search) => ({
      ...search,
      id: (search.id ??= randomUUID()),
      query: toStorableText(search.query),
      hits: JSON.stringify(search.hits),
    }));
    await this.database.$executeRaw`
      INSERT INTO catalog_searches (id, at, key_id, root_id, scope, key_alias, query, hits_json, took_ms, tokens_saved)
      SELECT id, to_timestamp(at / 1000), "keyId", "rootId", scope, "keyAlias", query, hits, "durationMs", "tokensSaved"
      FROM json_to_recordset(${JSON.stringify(rows)}::text::json) AS row(
        id uuid, at float8, "keyId" text, "rootId" text, scope text, "keyAlias" text,
        query text, hits text, "durationMs" real, "tokensSaved" int)
      ON CONFLICT DO NOTHING`;
  }

  /** Each key's last `count` searches in its period, oldest first. */
  async listRecent(
    tx: Transaction,
    periods: { keyId: string; since: number; until: number; count: number }[],
  ): Promise<LinkableSearch[]> {
    const rows = await tx.$queryRaw<(Omit<LinkableSearch, 'hits'> & { hits: string })[]>`
      SELECT id::text, (extract(epoch FROM at) * 1000)::float8 AS at, "keyId", query, hits_json AS hits, called,
        called_rank AS "calledRank", outcome, root_id AS "rootId", scope
      FROM json_to_recordset(${JSON.stringify(periods)}::text::json)
        AS period("keyId" text, since float8, until float8, count int)
      CROSS JOIN LATERAL (
        SELECT * FROM catalog_searches
        WHERE key_id = "keyId" AND at BETWEEN to_timestamp(since / 1000) AND to_timestamp((until + 0.5) / 1000)
        ORDER BY at DESC LIMIT period.count) AS search
      ORDER BY search.at`;
    return rows.map((row) => ({ ...row, hits: JSON.parse(row.hits) as string[] }));
  }

  async link(tx: Transaction, searches: LinkableSearch[]): Promise<void> {
    const rows = searches.map(({ id, at, keyId, called, calledRank, outcome }) => ({
      id,
      at: new Date(at),
      keyId,
      called: toStorableText(called ?? ''),
      calledRank,
      outcome,
    }));
    await tx.$executeRaw`
      UPDATE catalog_searches AS search SET called = link.called, called_rank = "calledRank", outcome = link.outcome
      FROM json_to_recordset(${JSON.stringify(rows)}::text::json)
        AS link(id uuid, at timestamptz, "keyId" text, called text, "calledRank" int, outcome text)
      WHERE search.key_id = "keyId" AND search.at = link.at AND search.id = link.id`;
  }

  /**
   * The latest searches that led to a successful call, oldest first. They are taken round-robin among scopes, and
   * among the root keys of each, so that the limit cuts only the busiest.
   */
  async listFeedbackSamples(since: Date | null, includeUnscoped: boolean): Promise<Required<FeedbackSample>[]> {
    const [{ samples }] = await this.database.$queryRaw<[{ samples: string }]>`
      WITH roots AS (
        SELECT DISTINCT scope, root_id FROM catalog_searches
        WHERE outcome = 'ok' AND (scope <> '' OR ${includeUnscoped}::boolean)),
      latest AS (
        SELECT scope, coalesce(nullif(root_id, ''), key_id) AS "keyId", query, called AS id, max(at) AS at
        FROM roots CROSS JOIN LATERAL (
          SELECT key_id, query, called, at FROM catalog_searches
          WHERE outcome = 'ok' AND scope = roots.scope AND root_id = roots.root_id
            AND at > ${(since ?? new Date(0)).toISOString()}::timestamptz
          ORDER BY at DESC LIMIT ${MAX_FEEDBACK_SAMPLES_PER_KEY}) AS search
        GROUP BY 1, 2, 3, 4),
      ranked AS (SELECT *, row_number() OVER (PARTITION BY scope, "keyId" ORDER BY at DESC) AS key_rank FROM latest)
      SELECT coalesce(
          json_agg(json_build_object('scope', scope, 'keyId', "keyId", 'query', query, 'id', id) ORDER BY at),
          '[]')::text AS samples
      FROM (
        SELECT * FROM ranked ORDER BY row_number() OVER (PARTITION BY scope ORDER BY key_rank, at DESC), at DESC
        LIMIT ${MAX_FEEDBACK_SAMPLES}) AS selected`;
    return JSON.parse(samples) as Required<FeedbackSample>[];
  }

  async listPage(
    { since, until, keyId, text, empty }: SearchFilter,
    page: { skip: number; take: number },
  ): Promise<{ rows: Row.ToolSearch[]; total: number }> {
    const where: Prisma.ToolSearchWhereInput = {
      keyId,
      at: { gte: since && new Date(since), lte: until && new Date(until) },
      ...(text && { query: { contains: escapeLike(text), mode: 'insensitive' } }),
      ...(empty !== undefined && { hitsJson: empty ? '[]' : { not: '[]' } }),
    };
    const rows = await this.database.toolSearch.findMany({ where, orderBy: [{ at: 'desc' }, { id: 'asc' }], ...page });
    return { rows, total: await this.database.toolSearch.count({ where }) };
  }

  countByBucket(since: Date, until: Date, buckets: number, keyId: string | null): Promise<SearchCounts[]> {
    return this.database.$queryRaw`
      SELECT width_bucket(date_part('epoch', at), ${since.getTime() / 1_000}::float8, ${until.getTime() / 1_000}::float8,
          ${buckets}::int) - 1 AS bucket,
        count(*)::int AS searches, count(*) FILTER (WHERE hits_json = '[]')::int AS empty, count(called)::int AS followed,
        count(*) FILTER (WHERE called_rank = 1)::int AS first, count(*) FILTER (WHERE called_rank <= 3)::int AS "firstThree",
        sum(took_ms::float8) AS "totalMs", sum(tokens_saved)::float8 AS "tokensSaved"
      FROM catalog_searches
      WHERE at >= ${since.toISOString()}::timestamptz AND at < ${until.toISOString()}::timestamptz
        AND (${keyId}::text IS NULL OR key_id = ${keyId})
      GROUP BY 1`;
  }

  listMisses(since: Date, until: Date, limit: number): Promise<Miss[]> {
    return this.database.$queryRaw`
      SELECT min(query) AS query, count(*)::int AS count, max(at) AS "lastAt",
        mode() WITHIN GROUP (ORDER BY called) FILTER (WHERE outcome = 'ok') AS called
      FROM catalog_searches
      WHERE hits_json = '[]' AND at >= ${since.toISOString()}::timestamptz AND at < ${until.toISOString()}::timestamptz
      GROUP BY lower(trim(query)) ORDER BY 2 DESC, 3 DESC LIMIT ${limit}`;
  }

  /** Deletes in batches, since in embedded mode one long statement blocks all others. */
  async deleteBefore(time: Date): Promise<void> {
    for (let deleted = DELETE_BATCH_SIZE; deleted === DELETE_BATCH_SIZE;) {
      deleted = await this.database.$executeRaw`
        DELETE FROM catalog_searches WHERE ctid = ANY(ARRAY(
          SELECT ctid FROM catalog_searches WHERE at < ${time.toISOString()}::timestamptz LIMIT ${DELETE_BATCH_SIZE}))`;
    }
  }
}
