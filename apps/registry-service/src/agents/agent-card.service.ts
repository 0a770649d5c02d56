import { Injectable } from '@nestjs/common';
import { Bus } from '@toolgate/messaging';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { A2aOperations, AgentCardSchema, type AgentCard, type AgentSettings } from '@toolgate/contracts/registry';
import { z } from 'zod';
import { restrictCardOrigins } from './agent-origins.ts';

/** The credential headers for every request to the agent. `static_headers` overrides `api_key`. */
export function getCredentialHeaders({ static_headers, litellm_params }: AgentSettings): Record<string, string> {
  const staticHeaders = Object.entries(static_headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  const authorizationHeader = litellm_params?.api_key ? [['authorization', `Bearer ${litellm_params.api_key}`]] : [];
  return Object.fromEntries([...authorizationHeader, ...staticHeaders]);
}

@Injectable()
export class AgentCardService {
  constructor(
    private readonly bus: Bus,
    private readonly settings: Settings,
  ) {}

  parseCard(card: unknown): AgentCard {
    const maxBytes = this.settings.current.toolgate.agents.card_bytes;
    if (Buffer.byteLength(JSON.stringify(card)) > maxBytes) {
      throw new ToolgateError('too_large', `The agent card is over ${maxBytes} bytes (toolgate.agents.card_bytes).`);
    }
    const { data, error } = AgentCardSchema.safeParse(card);
    if (data) return data;
    const issues = error.issues
      .slice(0, 5)
      .map(({ path, message }) => [z.core.toDotPath(path), message].filter(Boolean).join(': '));
    throw new ToolgateError('invalid_request', `The agent card is invalid: ${issues.join('; ')}.`);
  }

  /** Fetches through the executor service, which makes all requests to upstreams. */
  async fetchCard(url: string, agent: AgentSettings): Promise<AgentCard> {
    const card = await this.bus.request(A2aOperations.fetchCard, { url, headers: getCredentialHeaders(agent) });
    return restrictCardOrigins(this.parseCard(card), agent);
  }
}
