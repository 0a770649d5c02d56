import { getSupportedElicitationModes, type ClientCapabilities } from '@modelcontextprotocol/client';
import { ToolgateError } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import { isJsonObject, type JsonObject } from '@toolgate/json';

/** Declared on shared connections and for listings, so that servers also list the tools that require client input. */
export const ALL_CAPABILITIES: JsonObject = { elicitation: { form: {}, url: {} }, sampling: { tools: {} }, roots: {} };

export interface UpstreamInputRequest {
  method: string;
  params?: JsonObject;
}

function getElicitationModes(capabilities: JsonObject | undefined): { form: boolean; url: boolean } {
  const elicitation = isJsonObject(capabilities?.elicitation) ? capabilities.elicitation : undefined;
  const { supportsFormMode: form, supportsUrlMode: url } = getSupportedElicitationModes(
    elicitation as ClientCapabilities['elicitation'],
  );
  return { form, url };
}

export function supportsInputRequests(capabilities: JsonObject | undefined): boolean {
  return Boolean(capabilities && (capabilities.elicitation ?? capabilities.sampling ?? capabilities.roots));
}

/**
 * Returns the capabilities that both the caller and the gateway support, normalized so that equal callers share a
 * session. A stdio server may treat roots as its allowed directories on this host, so it receives them only with
 * `forward_roots`.
 */
export function getOfferedCapabilities(
  capabilities: JsonObject | undefined,
  server: ServerDefinition,
): ClientCapabilities {
  const { sampling, roots } = capabilities ?? {};
  const { form, url } = getElicitationModes(capabilities);
  const offered: ClientCapabilities = {};
  if (form || url) offered.elicitation = { ...(form && { form: {} }), ...(url && { url: {} }) };
  if (isJsonObject(sampling)) offered.sampling = sampling.tools ? { tools: {} } : {};
  if (roots && (server.transport !== 'stdio' || server.forward_roots)) offered.roots = {};
  return offered;
}

/** Returns the capability that the input request requires, if `capabilities` lacks it. */
export function findMissingCapability(
  { method, params }: UpstreamInputRequest,
  capabilities: JsonObject | undefined,
): JsonObject | undefined {
  if (method === 'roots/list') return capabilities?.roots ? undefined : { roots: {} };
  if (method === 'sampling/createMessage') return capabilities?.sampling ? undefined : { sampling: {} };
  const mode = params?.mode === 'url' ? 'url' : 'form';
  return getElicitationModes(capabilities)[mode] ? undefined : { elicitation: { [mode]: {} } };
}

export function createCapabilityError(requiredCapabilities: JsonObject): ToolgateError {
  const names = Object.keys(requiredCapabilities).join(' and ');
  const message = `This request requires client input, and the client has not declared ${names}. Send it from an MCP client that supports ${names}.`;
  return new ToolgateError('capability_missing', message, { data: { requiredCapabilities } });
}
