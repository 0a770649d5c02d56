import { getServerDescription, type Server } from '../model/server.ts';
import { parseListedTool, type ListedTool } from '../model/definitions.ts';
import { computeToolId } from '../model/tool-names.ts';

const NAME = 'connect_account';

/**
 * Returns a placeholder tool for a server on which the caller has no connected account, so that search still finds the
 * server. The executor responds to every call to it with the authorization URL.
 */
export function createConnectTool(server: Server): Map<string, ListedTool> {
  const description = getServerDescription(server.stored.settings) ?? '';
  const tool = parseListedTool({
    name: NAME,
    description: `Get a link with which the user connects their ${server.name} account. Its tools appear after that. ${description}`,
    inputSchema: { type: 'object' },
    annotations: { readOnlyHint: true },
  });
  return new Map([[computeToolId(server.id, NAME), tool as ListedTool]]);
}
