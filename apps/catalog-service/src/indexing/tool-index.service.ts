import { isDeepStrictEqual } from 'node:util';
import { Injectable } from '@nestjs/common';
import { getPassages, SearchIndex, type SearchDocument } from '@toolgate/search';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import type { Server } from '../model/server.ts';
import type { Tool, ToolList } from '../model/tool.ts';
import { toSearchDocument } from './tool-document.ts';
import { ToolVectorService } from './tool-vector.service.ts';

/** A reference that is resolved through the caller's view, so a stale index entry never returns a removed tool. */
export interface IndexedTool {
  group: string;
  toolId: string;
  serverId: string;
  position: number;
}

interface Entry {
  item: IndexedTool;
  tool: Tool;
  document: SearchDocument;
}

/** Keeps the search index in sync with the tool lists. */
@Injectable()
export class ToolIndexService {
  readonly searchIndex = new SearchIndex<IndexedTool>({
    listOrder: (item, other) =>
      this.getServerPosition(item) - this.getServerPosition(other) || item.position - other.position,
  });
  /** Incremented whenever a repeated search could rank differently. */
  version = 0;
  private readonly groups = new Map<string, Map<string, Entry>>();
  /** The fully indexed list of each group. A group is absent while `replace` runs for it. */
  private readonly lists = new Map<string, ToolList>();
  private serverPositions = new Map<string, number>();

  constructor(private readonly vectors: ToolVectorService) {
    vectors.onVector((id, vector) => {
      this.searchIndex.setVector(id, vector);
      this.version++;
    });
  }

  orderServers(servers: readonly Server[]): void {
    this.serverPositions = new Map(servers.map(({ id }, position) => [id, position]));
  }

  isIndexed(list: ToolList): boolean {
    return this.lists.get(list.group) === list;
  }

  /** Indexes what differs from the group's last list. One group's calls must not overlap. */
  async replace(list: ToolList): Promise<void> {
    const { group, tools } = list;
    this.lists.delete(group);
    this.version++;
    const before = this.groups.get(group) ?? new Map<string, Entry>();
    const entries = new Map<string, Entry>();
    await forEachYielding(tools, (tool) => {
      const entry = this.update(group, tool, before.get(tool.id));
      entry.item.position = entries.size;
      entries.set(tool.id, entry);
      before.delete(tool.id);
    });
    await forEachYielding(before.values(), (entry) => this.remove(entry));
    if (entries.size === 0) this.groups.delete(group);
    else {
      this.groups.set(group, entries);
      this.lists.set(group, list);
    }
    this.version++;
    this.vectors.wake();
  }

  private update(group: string, tool: Tool, before: Entry | undefined): Entry {
    if (before?.tool === tool) return before;
    const document = toSearchDocument(tool, group);
    if (before && this.ownsDocument(before) && isDeepStrictEqual(before.document, document)) return { ...before, tool };
    if (before) this.remove(before);
    const item = { group, toolId: tool.id, serverId: tool.server.id, position: 0 };
    this.searchIndex.set(document, item);
    this.vectors.enqueueEmbedding(document.id, getPassages(document));
    return { item, tool, document };
  }

  private remove(entry: Entry): void {
    if (!this.ownsDocument(entry)) return;
    this.searchIndex.delete(entry.document.id);
    this.vectors.removeDocument(entry.document.id);
  }

  /** False when another server has taken over the name. */
  private ownsDocument({ document, item }: Entry): boolean {
    return this.searchIndex.get(document.id) === item;
  }

  private getServerPosition({ serverId }: IndexedTool): number {
    return this.serverPositions.get(serverId) ?? 0;
  }
}
