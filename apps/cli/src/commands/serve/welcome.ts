import { createHmac } from 'node:crypto';
import { BUS_CLIENT, ToolgateError } from '@toolgate/contracts';
import { KeyOperations } from '@toolgate/contracts/keys';
import type { Runtime } from '@toolgate/service-runtime';

/** Creates the key for the example config. It derives from the master key, so each start can print it without storing it. */
export async function ensureExampleKey({ bus, deployment, settings }: Runtime): Promise<string> {
  const key = `sk-${createHmac('sha256', deployment.masterKey).update('example key').digest('base64url').slice(0, 22)}`;
  const object_permission = { mcp_tool_search_enabled: true, mcp_servers: Object.keys(settings.current.mcp_servers) };
  const caller = { key: deployment.masterKey, client: BUS_CLIENT, requestId: 'example-key' };
  await bus.request(KeyOperations.generate, { key, object_permission }, { caller }).catch((error: unknown) => {
    if (ToolgateError.from(error).code !== 'conflict') throw error;
  });
  return key;
}

export function formatExampleInstructions(url: string, key: string): string {
  return `
This is the example config; pass --config to serve your own. A key with tool search on:

  ${key}

Try it:

  curl ${url}/mcp-rest/tools/call -H 'Authorization: Bearer ${key}' -d '{"name":"mcp_tool_search","arguments":{"query":"add numbers"}}'

MCP clients connect to ${url}/mcp with that key.
`;
}
