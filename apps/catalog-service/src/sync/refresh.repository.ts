import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { ServerStatus } from '@toolgate/contracts/catalog';
import { Database, type Transaction } from '@toolgate/database';
import type { UpstreamList } from '../upstreams/upstream.lister.ts';

const LEASE_SECONDS = 10;
const MAX_CLAIMS_PER_POLL = 100;

/**
 * One replica's exclusive right to list a server. It expires unless renewed, and an update of the server revokes it.
 */
export interface Lease {
  leaseId: string;
  serverId: string;
  requestedSeq: number;
  failures: number;
  status: ServerStatus;
  listHash: string | null;
}

export interface RefreshOutcome {
  status: ServerStatus;
  error: string | null;
  failures: number;
  nextInSeconds: number;
}

/** The `refreshRequestedSeq` of each server at the time of a request. */
export type RefreshRequests = { id: string; requestedSeq: number }[];

@Injectable()
export class RefreshRepository {
  constructor(private readonly database: Database) {}

  requestRefresh(serverIds: string[]): Promise<RefreshRequests> {
    return this.database.$queryRaw`
      UPDATE catalog_servers SET refresh_asked = refresh_asked + 1
      WHERE id IN (SELECT id FROM catalog_servers WHERE id = ANY(${serverIds}::text[]) ORDER BY id FOR NO KEY UPDATE)
      RETURNING id, refresh_asked AS "requestedSeq"`;
  }

  getRefreshRequests(serverIds: string[]): Promise<RefreshRequests> {
    return this.database.$queryRaw`
      SELECT id, refresh_asked AS "requestedSeq" FROM catalog_servers WHERE id = ANY(${serverIds}::text[])`;
  }

  async areCompleted(requests: RefreshRequests): Promise<boolean> {
    const pendingRows = await this.database.$queryRaw<unknown[]>`
      SELECT id FROM catalog_servers
      JOIN json_to_recordset(${JSON.stringify(requests)}::text::json) AS ticket(id text, "requestedSeq" int) USING (id)
      WHERE refresh_served < "requestedSeq" LIMIT 1`;
    return pendingRows.length === 0;
  }

  claimDue(): Promise<Lease[]> {
    return this.database.$queryRaw`
      UPDATE catalog_servers
      SET lease_id = gen_random_uuid()::text, lease_until = now() + make_interval(secs => ${LEASE_SECONDS}::float8)
      WHERE id IN (
        SELECT id FROM catalog_servers
        WHERE source <> 'retired' AND (refresh_asked > refresh_served OR refresh_at <= now())
          AND (lease_until IS NULL OR lease_until <= now())
        LIMIT ${MAX_CLAIMS_PER_POLL} FOR NO KEY UPDATE SKIP LOCKED)
      RETURNING lease_id AS "leaseId", id AS "serverId", refresh_asked AS "requestedSeq", failures, status,
        list_hash AS "listHash"`;
  }

  /** Returns the leases that this replica still owns. A locked row is being written, so it needs no renewal. */
  async renew(leaseIds: string[]): Promise<Set<string>> {
    const activeLeases = await this.database.$queryRaw<{ leaseId: string }[]>`
      WITH renewed AS (
        UPDATE catalog_servers SET lease_until = now() + make_interval(secs => ${LEASE_SECONDS}::float8)
        WHERE id IN (
          SELECT id FROM catalog_servers WHERE lease_id = ANY(${leaseIds}::text[]) FOR NO KEY UPDATE SKIP LOCKED))
      SELECT lease_id AS "leaseId" FROM catalog_servers WHERE lease_id = ANY(${leaseIds}::text[])`;
    return new Set(activeLeases.map(({ leaseId }) => leaseId));
  }

  /** Releases `leaseIds`, or all leases if omitted. Their refreshes stay due. */
  async release(leaseIds?: string[]): Promise<void> {
    const where = leaseIds ? { leaseId: { in: leaseIds } } : {};
    await this.database.mcpServer.updateMany({ where, data: { leaseId: null, leaseUntil: null } });
  }

  /** Returns false if the lease was lost, in which case the caller must not store the listing. */
  async finish(tx: Transaction, lease: Lease, outcome: RefreshOutcome, cooldownSeconds: number): Promise<boolean> {
    const updated = await tx.$executeRaw`
      UPDATE catalog_servers SET lease_id = NULL, lease_until = now() + make_interval(secs => ${cooldownSeconds}::float8),
        refresh_served = ${lease.requestedSeq}, refresh_at = now() + make_interval(secs => ${outcome.nextInSeconds}::float8),
        status = ${outcome.status}, last_error = ${outcome.error}, failures = ${outcome.failures}, checked_at = now()
      WHERE lease_id = ${lease.leaseId}`;
    return updated > 0;
  }

  async setList(tx: Transaction, id: string, { hash, tools }: UpstreamList): Promise<void> {
    const toolOrderJson = JSON.stringify([...tools.keys()]);
    const data = { listHash: hash, toolCount: tools.size, toolOrderJson, toolsRevision: randomUUID() };
    await tx.mcpServer.updateMany({ where: { id }, data });
  }

  /** Stores the upstream's title and instructions, and whether it requires a caller credential. */
  async setUpstreamInfo(
    tx: Transaction,
    id: string,
    requiresCallerCredential: boolean,
    info: UpstreamList['info'],
  ): Promise<void> {
    const data = { requiresCallerCredential, upstreamInfoJson: JSON.stringify(info), settingsRevision: randomUUID() };
    await tx.mcpServer.updateMany({ where: { id }, data });
  }

  async bumpToolsRevision(tx: Transaction, id: string): Promise<void> {
    await tx.mcpServer.updateMany({ where: { id }, data: { toolsRevision: randomUUID() } });
  }
}
