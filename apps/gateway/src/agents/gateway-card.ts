import { A2A_VERSIONS, type A2aVersion, type AgentCard } from '@toolgate/contracts/registry';
import type { JsonObject } from '@toolgate/json';

/**
 * `securitySchemes` has incompatible formats in A2A 0.3 and 1.0, so it is chosen by version. The other fields serve
 * both.
 */
const SECURITY: Record<A2aVersion, JsonObject> = {
  '0.3': { securitySchemes: { toolgate: { type: 'http', scheme: 'bearer' } }, security: [{ toolgate: [] }] },
  '1.0': {
    securitySchemes: { toolgate: { httpAuthSecurityScheme: { scheme: 'Bearer' } } },
    securityRequirements: [{ schemes: { toolgate: { list: [] } } }],
  },
};

/** Returns `card` with the gateway's `url` and security scheme, and with defaults for the fields that A2A requires. */
export function createGatewayCard(card: AgentCard, url: string, version: A2aVersion): JsonObject {
  const { name, provider, documentationUrl, iconUrl, capabilities } = card;
  return {
    name,
    description: card.description ?? '',
    version: card.version ?? '1.0.0',
    provider,
    documentationUrl,
    iconUrl,
    url,
    protocolVersion: '0.3.0',
    preferredTransport: 'JSONRPC',
    supportedInterfaces: A2A_VERSIONS.toReversed().map((protocolVersion) => ({
      url,
      protocolBinding: 'JSONRPC',
      protocolVersion,
    })),
    capabilities: {
      streaming: capabilities?.streaming ?? false,
      pushNotifications: false,
      extensions: capabilities?.extensions,
    },
    defaultInputModes: card.defaultInputModes ?? ['text/plain'],
    defaultOutputModes: card.defaultOutputModes ?? ['text/plain'],
    skills: (card.skills ?? []).map(({ security: _security, securityRequirements: _requirements, ...skill }) => ({
      ...skill,
      id: skill.id ?? skill.name,
      description: skill.description ?? '',
      tags: skill.tags ?? [],
    })),
    ...SECURITY[version],
  };
}
