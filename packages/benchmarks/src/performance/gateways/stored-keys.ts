import { hash } from 'node:crypto';
import { IMPORT_BATCH_SIZE } from '@toolgate/contracts/keys';
import type { Toolgate } from '@toolgate/testkit';

/** Stores many keys with tool search on, through the import route, which takes them in batches. */
export async function storeKeys(gateway: Toolgate, count: number, servers: string[]): Promise<string[]> {
  const secrets = Array.from({ length: count }, (_, index) => `sk-bench-${String(index).padStart(12, '0')}`);
  const settings = { object_permission: { mcp_tool_search_enabled: true, mcp_servers: servers } };
  const unset = {
    userId: null,
    teamId: null,
    expires: null,
    createdAt: null,
    blocked: false,
    allowedRoutes: [],
    metadata: {},
  };
  for (let start = 0; start < count; start += IMPORT_BATCH_SIZE) {
    const keys = secrets
      .slice(start, start + IMPORT_BATCH_SIZE)
      .map((secret) => ({ ...unset, id: hash('sha256', secret), name: 'sk-...', alias: secret.slice(3), settings }));
    const { status, text } = await gateway.post('/import/records', { keys });
    if (status !== 200) throw new Error(`Storing keys failed: ${text}`);
  }
  return secrets;
}
