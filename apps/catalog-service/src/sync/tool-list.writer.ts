import { Injectable } from '@nestjs/common';
import { isHttpApi } from '@toolgate/contracts/catalog';
import type { Transaction } from '@toolgate/database';
import { splitIntoChunks, forEachYielding } from '@toolgate/service-runtime/event-loop';
import { isRegistered } from '../model/http-binding.ts';
import type { Server } from '../model/server.ts';
import { diffDefinitions, computeFingerprint, parseDefinition, type ListedTool } from '../model/definitions.ts';
import { getSearchName } from '../model/tool-names.ts';
import { ROWS_PER_STATEMENT, ToolRepository, type ToolChange, type ToolRow } from '../storage/tool.repository.ts';
import type { UpstreamList } from '../upstreams/upstream.lister.ts';

/** If `pinned`, the row is pending unless its hash equals that of the last approved definition. */
export function buildToolRow(
  id: string,
  { hash, json }: ListedTool,
  before: ToolRow | undefined,
  pinned: boolean,
): ToolRow {
  const approvedJson = (before?.pending ? before.approvedJson : before?.json) ?? null;
  const pending = pinned && (approvedJson === null || computeFingerprint(parseDefinition(approvedJson)) !== hash);
  return { id, hash, json, pending, approvedJson: pending ? approvedJson : null };
}

export function buildToolChange(server: Server, toolId: string, before?: ToolRow, after?: ListedTool): ToolChange {
  return {
    toolId,
    name: getSearchName(server.prefix, after?.name ?? parseDefinition(before?.json ?? '{}').name),
    kind: after ? (before ? 'changed' : 'added') : 'removed',
    hash: after?.hash ?? null,
    diff: diffDefinitions(before?.json ?? null, after?.json ?? null),
  };
}

/** Stores the difference between a server's new list and its last one. */
@Injectable()
export class ToolListWriter {
  constructor(private readonly tools: ToolRepository) {}

  /** If `isFirst`, the tools are approved and no history is recorded. Returns the number of changed tools. */
  async write(tx: Transaction, server: Server, { tools }: UpstreamList, isFirst: boolean): Promise<number> {
    const hashes = await this.tools.listHashes(tx, server.id);
    const changedIds = new Set([...hashes.keys(), ...tools.keys()])
      .values()
      .filter((id) => hashes.get(id) !== tools.get(id)?.hash)
      .toArray();
    const pinned = server.stored.settings.pin_tools && !isFirst;
    for (const ids of splitIntoChunks(changedIds, ROWS_PER_STATEMENT)) {
      const stored = new Map((hashes.size === 0 ? [] : await this.tools.findRows(tx, ids)).map((row) => [row.id, row]));
      const rows: ToolRow[] = [];
      const removed: string[] = [];
      const changes: ToolChange[] = [];
      await forEachYielding(ids, (id) => {
        const [before, after] = [stored.get(id), tools.get(id)];
        if (isHttpApi(server.definition) && isRegistered(before)) return;
        if (after) rows.push(buildToolRow(id, after, before, pinned));
        else removed.push(id);
        if (!isFirst) changes.push(buildToolChange(server, id, before, after));
      });
      if (removed.length > 0) await this.tools.delete(tx, removed);
      await this.tools.put(tx, server.id, rows, isFirst ? null : new Date());
      await this.tools.recordChanges(tx, server.id, changes);
    }
    return changedIds.length;
  }
}
