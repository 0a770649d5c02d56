import { ToolgateError } from '@toolgate/contracts';
import {
  AgentCardSchema,
  listAgentEndpoints,
  type AgentCard,
  type AgentRoute,
  type AgentSettings,
} from '@toolgate/contracts/registry';

function getApiBase({ litellm_params }: AgentSettings): string | undefined {
  const apiBase = litellm_params?.api_base;
  return typeof apiBase === 'string' && /^https?:\/\//i.test(apiBase) && URL.canParse(apiBase) ? apiBase : undefined;
}

/** Every URL to which the agent's credentials can be sent. */
export function listAgentUrls(settings: AgentSettings): string[] {
  const card = AgentCardSchema.safeParse(settings.agent_card_params).data;
  const endpoints = card ? listAgentEndpoints(card) : [];
  return [settings.agent_card_url, getApiBase(settings), ...endpoints.map(({ url }) => url)].filter(
    (url) => typeof url === 'string',
  );
}

export function listAgentOrigins(settings: AgentSettings): Set<string> {
  return new Set(listAgentUrls(settings).map((url) => new URL(url).origin));
}

/** The endpoint URLs in `card` whose origin is that of neither `agent_card_url` nor `api_base`. */
export function listForeignUrls(card: AgentCard, settings: AgentSettings): string[] {
  const origins = listAgentOrigins({ ...settings, agent_card_params: undefined });
  return listAgentEndpoints(card)
    .map(({ url }) => url)
    .filter((url) => !origins.has(new URL(url).origin));
}

/** A fetched card must not redirect messages and credentials: a foreign URL becomes `api_base`, or is rejected. */
export function restrictCardOrigins(card: AgentCard, settings: AgentSettings): AgentCard {
  const foreignUrls = new Set(listForeignUrls(card, settings));
  const [foreignUrl] = foreignUrls;
  if (foreignUrl === undefined) return card;
  const apiBase = getApiBase(settings);
  if (apiBase === undefined) {
    throw new ToolgateError(
      'invalid_request',
      `The agent card names the origin ${new URL(foreignUrl).origin}, which is not the origin of agent_card_url. Set litellm_params.api_base to the agent's URL, or give the card as agent_card_params.`,
      { param: 'agent_card_url' },
    );
  }
  const replaceUrl = <Target extends { url?: string | null }>(target: Target): Target =>
    foreignUrls.has(target.url ?? '') ? { ...target, url: apiBase } : target;
  const { supportedInterfaces, additionalInterfaces } = card;
  return {
    ...replaceUrl(card),
    ...(supportedInterfaces && { supportedInterfaces: supportedInterfaces.map(replaceUrl) }),
    ...(additionalInterfaces && { additionalInterfaces: additionalInterfaces.map(replaceUrl) }),
  };
}

type SettingsWithCard = AgentSettings & { agent_card_params: AgentCard };

/**
 * Whether an API agent's stored card was fetched and names a foreign origin, which release 0.1.0 accepted.
 * `AgentSyncService` checks the cards of config agents.
 */
export function hasForeignCard(source: string, settings: SettingsWithCard): boolean {
  return (
    source === 'api' && !!settings.agent_card_url && listForeignUrls(settings.agent_card_params, settings).length > 0
  );
}

/** The endpoints that may receive messages and credentials. A foreign URL becomes `api_base`, or is omitted. */
export function listTrustedEndpoints(source: string, settings: SettingsWithCard): AgentRoute['endpoints'] {
  const card = settings.agent_card_params;
  if (!hasForeignCard(source, settings)) return listAgentEndpoints(card);
  if (getApiBase(settings) !== undefined) return listAgentEndpoints(restrictCardOrigins(card, settings));
  const foreignUrls = listForeignUrls(card, settings);
  return listAgentEndpoints(card).filter(({ url }) => !foreignUrls.includes(url));
}
