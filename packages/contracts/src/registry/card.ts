import { z } from 'zod';
import { TextSchema } from '../fields.ts';

export const A2A_VERSIONS = ['0.3', '1.0'] as const;
export type A2aVersion = (typeof A2A_VERSIONS)[number];

export const HttpUrlSchema = z.url({ protocol: /^https?$/, error: 'expected an http or https URL' });

export const AgentEndpointSchema = z.object({
  url: z.string(),
  version: z.enum(A2A_VERSIONS),
  tenant: z.string().optional(),
});
export type AgentEndpoint = z.infer<typeof AgentEndpointSchema>;

/** 0.2 has the methods of 0.3. A bare `1` is how YAML reads an unquoted `1.0`. */
export function parseA2aVersion(declared: string | null | undefined): A2aVersion | undefined {
  if (!declared || /^0\.[23](\.\d+)?$/.test(declared)) return '0.3';
  return /^1(\.\d+){0,2}$/.test(declared) ? '1.0' : undefined;
}

const texts = z.array(TextSchema).nullish();

const CardFieldsSchema = z.looseObject({
  name: z.string().min(1),
  description: z.string().nullish(),
  version: TextSchema.nullish(),
  capabilities: z.looseObject({ streaming: z.boolean().nullish() }).nullish(),
  skills: z
    .array(
      z.looseObject({
        id: TextSchema.nullish(),
        name: z.string().min(1),
        description: z.string().nullish(),
        tags: texts,
        examples: texts,
      }),
    )
    .nullish(),
  url: z.string().nullish().describe('A2A 0.3: where the agent listens'),
  protocolVersion: TextSchema.nullish(),
  preferredTransport: z.string().nullish(),
  additionalInterfaces: z.array(z.looseObject({ url: z.string(), transport: z.string() })).nullish(),
  supportedInterfaces: z
    .array(
      z.looseObject({
        url: z.string(),
        protocolBinding: z.string(),
        protocolVersion: TextSchema.nullish(),
        tenant: z.string().nullish(),
      }),
    )
    .nullish()
    .describe('A2A 1.0: where the agent listens'),
});
export type AgentCard = z.infer<typeof CardFieldsSchema>;

function isJsonRpc(binding: string | null | undefined): boolean {
  return /^json-?rpc/i.test(binding || 'JSONRPC');
}

/** The agent's JSON-RPC endpoints, in order of preference. */
export function listAgentEndpoints(card: AgentCard): AgentEndpoint[] {
  const listed = (card.supportedInterfaces ?? []).flatMap(({ url, protocolBinding, protocolVersion, tenant }) => {
    const version = parseA2aVersion(protocolVersion);
    return version && isJsonRpc(protocolBinding) ? [{ url, version, tenant: tenant || undefined }] : [];
  });
  if (listed.length > 0) return listed;

  const url = [{ url: card.url, transport: card.preferredTransport }, ...(card.additionalInterfaces ?? [])].find(
    (candidate) => candidate.url && isJsonRpc(candidate.transport),
  )?.url;
  const version = parseA2aVersion(card.protocolVersion);
  if (!url || !version) return [];
  // Many cards in the 0.3 format declare version 1.0, and their agents may implement either version.
  return [...new Set([version, '0.3'] as const)].map((candidate) => ({ url, version: candidate }));
}

function findCardError(card: AgentCard): string | undefined {
  const endpoints = listAgentEndpoints(card);
  if (endpoints.some(({ url }) => !HttpUrlSchema.safeParse(url).success)) {
    return "the agent's url must be an http or https URL";
  }
  if (endpoints.length > 0) return undefined;
  if (!card.url && !card.supportedInterfaces?.length) return 'the card needs a url or supportedInterfaces';
  const unknown = [card, ...(card.supportedInterfaces ?? [])].find((part) => !parseA2aVersion(part.protocolVersion));
  return unknown
    ? `protocolVersion ${unknown.protocolVersion} is not supported; use ${A2A_VERSIONS.join(' or ')}`
    : 'the card offers no JSONRPC interface, which is the binding that Toolgate relays';
}

/** An A2A card of either version. Only the fields that Toolgate uses are required, since real cards omit many. */
export const AgentCardSchema = CardFieldsSchema.superRefine((card, context) => {
  const message = findCardError(card);
  if (message) context.addIssue({ code: 'custom', message });
});

/** The card without its addresses, which only admins see, and the signatures that covered them. */
export function removeCardAddresses(card: AgentCard): AgentCard {
  const {
    url: _url,
    additionalInterfaces: _additional,
    supportedInterfaces: _supported,
    signatures: _signatures,
    ...rest
  } = card;
  return rest;
}
