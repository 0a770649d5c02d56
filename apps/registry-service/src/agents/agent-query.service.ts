import { Injectable } from '@nestjs/common';
import { ToolgateError, type RequestOf, type ResponseOf } from '@toolgate/contracts';
import {
  AGENT_TOOL,
  type Agent,
  type AgentOperations,
  type AgentRoute,
  type RegistrySearchOperations,
} from '@toolgate/contracts/registry';
import { formatAgentDeniedMessage, createAgentFilter, canReadAll } from '@toolgate/policy';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { getManagementScope, type VisibilityScope } from '../search/visibility-scope.ts';
import { getCredentialHeaders } from './agent-card.service.ts';
import { AgentHealthService } from './agent-health.service.ts';
import { hasForeignCard, listTrustedEndpoints } from './agent-origins.ts';
import { AgentCache, parsePublicCard } from './agent.cache.ts';
import { AgentRepository, type AgentRow } from './agent.repository.ts';
import { maskSettings } from './masking.ts';

const FOREIGN_CARD_WARNING =
  "The stored card names an origin other than that of agent_card_url, and nothing is sent there. Set litellm_params.api_base to the agent's URL, or give the card as agent_card_params.";

type ListRequest = RequestOf<typeof AgentOperations.list>;

interface AgentMatch {
  row: AgentRow;
  score?: number;
}

export function createAgentNotFoundError(idOrName: string): ToolgateError {
  return new ToolgateError('not_found', `Agent with ID ${idOrName} not found`);
}

/** Reads and searches agents, filtered by the caller's grants. */
@Injectable()
export class AgentQueryService {
  constructor(
    private readonly agents: AgentRepository,
    private readonly cache: AgentCache,
    private readonly health: AgentHealthService,
    private readonly rateLimitService: RateLimitService,
  ) {}

  async get(caller: Caller, idOrName: string): Promise<Agent> {
    const agent = await this.cache.findVisible(getManagementScope(caller), idOrName);
    if (agent) return this.toResponse(caller, agent.row);
    // A restricted key gets 403 whether or not the agent exists, so that it cannot enumerate names.
    if (!canReadAll(caller) && createAgentFilter(caller).length > 0)
      throw new ToolgateError('forbidden', formatAgentDeniedMessage(idOrName));
    throw createAgentNotFoundError(idOrName);
  }

  async list(caller: Caller, request: ListRequest): Promise<Agent[]> {
    const { query, health_check } = request;
    const find = async (): Promise<AgentMatch[]> => {
      const matches = await this.find(getManagementScope(caller), request);
      return health_check ? this.health.filterHealthy(matches) : matches;
    };
    const isRateLimitExempt = query === undefined && !health_check;
    const matches = await (isRateLimitExempt ? find() : this.rateLimitService.run(caller, undefined, find));
    return matches.map(({ row, score }) => ({ ...this.toResponse(caller, row), search_score: score }));
  }

  async search(
    caller: Caller,
    query: string,
    limit: number,
  ): Promise<ResponseOf<typeof RegistrySearchOperations.agents>> {
    const matches = await this.rateLimitService.run(caller, undefined, () => this.cache.search(caller, query, limit));
    const hits = matches.map(({ item, score }) => {
      const card = parsePublicCard(item.row);
      return {
        agent_id: item.id,
        agent_name: item.name,
        description: card.description ?? '',
        skills: (card.skills ?? []).map(({ name, description, tags }) => ({
          name,
          description: description ?? '',
          tags: tags ?? [],
        })),
        score,
        tool_name: AGENT_TOOL.prefix + item.name,
        inputSchema: AGENT_TOOL.inputSchema,
      };
    });
    return { hits };
  }

  async getRoute(idOrName: string): Promise<AgentRoute | null> {
    const row = (await this.cache.find(idOrName))?.row;
    if (!row) return null;
    const settings = this.agents.decryptSettings(row);
    return {
      id: row.id,
      name: row.name,
      accessGroups: row.groups,
      endpoints: settings ? listTrustedEndpoints(row.source, settings) : [],
      headers: settings ? getCredentialHeaders(settings) : {},
      forwardedHeaders: settings?.extra_headers?.map((name) => name.toLowerCase()) ?? [],
      rpmLimit: settings?.rpm_limit ?? null,
    };
  }

  toResponse(caller: Caller, row: AgentRow, warnings: string[] = []): Agent {
    const isAdmin = canReadAll(caller);
    const stored = isAdmin ? this.agents.decryptSettings(row) : undefined;
    const settings = stored && maskSettings(stored);
    const allWarnings = isAdmin && !stored ? [this.createDecryptionError(row).message] : [...warnings];
    if (stored && hasForeignCard(row.source, stored)) allWarnings.push(FOREIGN_CARD_WARNING);
    return {
      agent_id: row.id,
      agent_name: row.name,
      tool_name: AGENT_TOOL.prefix + row.name,
      source: row.source as Agent['source'],
      agent_card_params: settings?.agent_card_params ?? parsePublicCard(row),
      agent_card_url: settings?.agent_card_url ?? null,
      agent_access_groups: row.groups,
      static_headers: settings?.static_headers ?? null,
      extra_headers: settings?.extra_headers ?? null,
      rpm_limit: settings?.rpm_limit ?? null,
      litellm_params: settings?.litellm_params ?? null,
      created_at: row.createdAt.toISOString(),
      updated_at: row.updatedAt.toISOString(),
      ...(allWarnings.length > 0 && { warnings: allWarnings }),
    };
  }

  createDecryptionError({ name }: AgentRow): ToolgateError {
    return new ToolgateError(
      'invalid_request',
      `The address and credentials of agent ${name} were encrypted with a secret that is no longer set. Set that secret again, or replace the agent with PUT.`,
    );
  }

  private async find(
    scope: VisibilityScope,
    { query, top_k, offset, limit = Infinity }: ListRequest,
  ): Promise<AgentMatch[]> {
    if (query !== undefined) {
      return (await this.cache.search(scope, query, top_k)).map(({ item, score }) => ({ row: item.row, score }));
    }
    return [...(await this.cache.listVisible(scope)).values()]
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .slice(offset, offset + limit);
  }
}
