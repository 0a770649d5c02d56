import { Injectable } from '@nestjs/common';
import { ChangeFeedRegistry } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { AGENT_TOOL, type AgentCard } from '@toolgate/contracts/registry';
import { Database } from '@toolgate/database';
import { createAgentFilter, decideAgent } from '@toolgate/policy';
import { Logger } from '@toolgate/telemetry';
import { RegistryItemCache, type CachedItem } from '../search/registry-item.cache.ts';
import { RegistrySearchIndex } from '../search/registry-search-index.ts';
import { AgentRepository, type AgentRow } from './agent.repository.ts';

export interface CachedAgent extends CachedItem {
  row: AgentRow;
}

/** The change tags that invalidate the agent `id`, or all agents if `id` is omitted. */
export function getAgentTags(id = ''): string[] {
  return ['agents', `agent:${id}`];
}

export function parsePublicCard(row: AgentRow): AgentCard {
  return JSON.parse(row.card) as AgentCard;
}

function toCachedItem(row: AgentRow): CachedAgent {
  const card = parsePublicCard(row);
  const skills = card.skills ?? [];
  const document = {
    id: row.name,
    name: row.name,
    aliases: [AGENT_TOOL.prefix + row.name, card.name],
    description: card.description ?? '',
    labels: [card.name, ...skills.flatMap(({ name, tags }) => [name, ...(tags ?? [])])],
    examples: [
      ...skills.map(({ name, description }) => `${name}: ${description ?? ''}`),
      ...skills.flatMap(({ examples }) => examples ?? []),
    ],
  };
  return { id: row.id, name: row.name, accessGroups: row.groups, document, row };
}

@Injectable()
export class AgentCache extends RegistryItemCache<CachedAgent> {
  constructor(
    agents: AgentRepository,
    database: Database,
    feeds: ChangeFeedRegistry,
    settings: Settings,
    logger: Logger,
  ) {
    async function* load(ids?: string[]): AsyncIterable<CachedAgent[]> {
      for await (const rows of agents.readPages(ids)) yield rows.map(toCachedItem);
    }
    const source = { tag: 'agent', load, filter: createAgentFilter, decide: decideAgent };
    super(source, new RegistrySearchIndex('agents', database, settings, logger), feeds.get('registry'));
  }
}
