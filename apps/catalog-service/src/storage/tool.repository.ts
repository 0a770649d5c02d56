import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { DefinitionDiff, ToolInfo } from '@toolgate/contracts/catalog';
import { Database, type Transaction } from '@toolgate/database';
import { parseJson } from '@toolgate/json';
import { splitIntoChunks, forEachYielding } from '@toolgate/service-runtime/event-loop';
import { parseDefinition } from '../model/definitions.ts';
import { parseToolInfo } from '../model/stored-json.ts';
import type { ToolRecord } from '../model/tool.ts';

/** Small enough that encoding one statement does not block the event loop. */
export const ROWS_PER_STATEMENT = 64;

export interface ToolRow {
  id: string;
  hash: string;
  json: string;
  pending: boolean;
  approvedJson: string | null;
}

export interface ToolChange {
  toolId: string;
  name: string;
  kind: 'added' | 'changed' | 'removed';
  hash: string | null;
  diff: DefinitionDiff;
}

type ToolHeader = [id: string, hash: string, pending: boolean, addedAt: number | null];

@Injectable()
export class ToolRepository {
  constructor(private readonly database: Database) {}

  /** A server's tools in its own order. Definitions that `known` already holds are not read again. */
  async listRecords(serverId: string, known: ReadonlyMap<string, ToolRecord>): Promise<ToolRecord[]> {
    const [row] = await this.database.$queryRaw<{ order: string; outlines: string; infos: string }[]>`
      SELECT tool_order_json AS "order",
        (SELECT coalesce(json_agg(json_build_array(id, hash, pending, extract(epoch FROM added_at) * 1000)), '[]')::text
          FROM catalog_tools WHERE server_id = ${serverId}) AS outlines,
        (SELECT coalesce(json_agg(json_build_array(tool_id, info_json)), '[]')::text
          FROM catalog_tool_info WHERE server_id = ${serverId}) AS infos
      FROM catalog_servers WHERE id = ${serverId}`;
    if (!row) return [];
    const infos = new Map(JSON.parse(row.infos) as [string, string][]);
    const records = new Map<string, ToolRecord>();
    const unread = new Map<string, number | null>();
    await forEachYielding(JSON.parse(row.outlines) as ToolHeader[], ([id, hash, pending, addedAt]) => {
      const before = known.get(id);
      if (before?.hash !== hash) return void unread.set(id, addedAt);
      const { upstream, characters } = before;
      records.set(id, { id, hash, upstream, characters, pending, addedAt, infoJson: infos.get(id) });
    });
    for (const ids of splitIntoChunks([...unread.keys()], ROWS_PER_STATEMENT)) {
      // `pending` is read again with the definition: the two must never come from different refreshes.
      await forEachYielding(await this.findRows(this.database, ids), ({ id, hash, json, pending }) => {
        const [upstream, addedAt] = [parseDefinition(json), unread.get(id) ?? null];
        records.set(id, { id, hash, upstream, characters: json.length, pending, addedAt, infoJson: infos.get(id) });
      });
    }
    const order = new Set(JSON.parse(row.order) as string[]);
    const registered = records
      .values()
      .filter(({ id }) => !order.has(id))
      .toArray();
    return [
      ...[...order].flatMap((id) => records.get(id) ?? []),
      ...registered.sort((a, b) => (a.upstream.name < b.upstream.name ? -1 : 1)),
    ];
  }

  findRows(tx: Transaction, ids: string[]): Promise<ToolRow[]> {
    return tx.$queryRaw`
      SELECT id, hash, definition_json AS json, pending, approved_json AS "approvedJson"
      FROM catalog_tools WHERE id = ANY(${ids}::text[])`;
  }

  async getApprovedJson(id: string): Promise<string | null> {
    const [row] = await this.findRows(this.database, [id]);
    return row?.approvedJson ?? null;
  }

  async listHashes(tx: Transaction, serverId: string): Promise<Map<string, string>> {
    const [{ pairs }] = await tx.$queryRaw<[{ pairs: string }]>`
      SELECT coalesce(json_agg(json_build_array(id, hash)), '[]')::text AS pairs
      FROM catalog_tools WHERE server_id = ${serverId}`;
    return new Map(JSON.parse(pairs) as [string, string][]);
  }

  async put(tx: Transaction, serverId: string, rows: ToolRow[], addedAt: Date | null): Promise<void> {
    await tx.$executeRaw`
      INSERT INTO catalog_tools (id, server_id, hash, definition_json, pending, approved_json, added_at)
      SELECT id, ${serverId}, hash, json, pending, "approvedJson", ${addedAt?.toISOString() ?? null}::timestamptz
      FROM json_to_recordset(${JSON.stringify(rows)}::text::json)
        AS row(id text, hash text, json text, pending boolean, "approvedJson" text)
      ON CONFLICT (id) DO UPDATE SET hash = excluded.hash, definition_json = excluded.definition_json,
        pending = excluded.pending, approved_json = excluded.approved_json`;
  }

  async delete(tx: Transaction, ids: string[]): Promise<void> {
    await tx.$executeRaw`DELETE FROM catalog_tools WHERE id = ANY(${ids}::text[])`;
  }

  /** Approves one tool, or with no `tool` all of the server's. Returns how many were waiting. */
  async approve(tx: Transaction, serverId: string, tool?: { id: string; hash: string }): Promise<number> {
    const where = { serverId, pending: true, ...tool };
    const { count } = await tx.mcpTool.updateMany({ where, data: { pending: false, approvedJson: null } });
    await this.bumpInfoRevision(tx, serverId);
    return count;
  }

  async getInfo(tx: Transaction, toolId: string): Promise<ToolInfo> {
    const row = await tx.mcpToolInfo.findUnique({ where: { toolId } });
    return parseToolInfo(row?.infoJson ?? '{}');
  }

  async setInfo(tx: Transaction, serverId: string, toolId: string, info: ToolInfo): Promise<void> {
    const infoJson = JSON.stringify(info);
    await tx.mcpToolInfo.upsert({ where: { toolId }, create: { toolId, serverId, infoJson }, update: { infoJson } });
    await this.bumpInfoRevision(tx, serverId);
  }

  async recordChanges(tx: Transaction, serverId: string, changes: ToolChange[]): Promise<void> {
    if (changes.length === 0) return;
    const rows = changes.map(({ name, diff, ...rest }) => ({
      ...rest,
      name: JSON.stringify(name),
      diff: JSON.stringify(diff),
    }));
    await tx.$executeRaw`
      INSERT INTO catalog_tool_changes (server_id, tool_id, name_json, kind, hash, diff_json)
      SELECT ${serverId}, "toolId", name, kind, hash, diff
      FROM json_to_recordset(${JSON.stringify(rows)}::text::json)
        AS row("toolId" text, name text, kind text, hash text, diff text)`;
  }

  async listChanges(
    where: { serverId?: string; toolId?: string },
    page: { skip: number; take: number },
  ): Promise<{ changes: (ToolChange & { at: Date; serverId: string })[]; total: number }> {
    const rows = await this.database.mcpToolChange.findMany({ where, orderBy: { id: 'desc' }, ...page });
    const changes = rows.map(({ at, serverId, toolId, hash, kind, nameJson, diffJson }) => ({
      at,
      serverId,
      toolId,
      hash,
      kind: kind as ToolChange['kind'],
      name: JSON.parse(nameJson) as string,
      diff: parseJson(diffJson) as DefinitionDiff,
    }));
    return { changes, total: await this.database.mcpToolChange.count({ where }) };
  }

  async deleteChangesBefore(time: Date): Promise<void> {
    await this.database.mcpToolChange.deleteMany({ where: { at: { lt: time } } });
  }

  /** Resets `listHash` so that the next listing is stored in full: a registered tool may have shadowed a listed one. */
  async invalidateListHash(tx: Transaction, id: string): Promise<void> {
    await tx.mcpServer.updateMany({ where: { id, listHash: { not: null } }, data: { listHash: '' } });
  }

  /** Changes `infoRevision`, which makes every replica reload the server's tools. */
  async bumpInfoRevision(tx: Transaction, id: string): Promise<void> {
    await tx.mcpServer.updateMany({ where: { id }, data: { infoRevision: randomUUID() } });
  }
}
