import { ServerOperations, type ServerView } from '@toolgate/contracts/catalog';
import { stripControlCharacters } from '@toolgate/service-runtime/command-line';
import { Command } from 'commander';
import { readClientServers } from '../init/client-files.ts';
import { formatExamples, formatTable } from '../../output/output.ts';
import { createAdminCommand, parseHeader, parseList } from '../../admin-client/admin-command.ts';

interface AddOptions {
  sse?: true;
  header?: Record<string, string>;
  groups?: string[];
  description?: string;
}

const isUnhealthy = ({ status }: ServerView): boolean => status === 'unhealthy';

function formatServers(servers: ServerView[]): string {
  const rows = formatTable(
    servers,
    {
      name: (server) => server.server_name,
      status: (server) => (server.disabled ? 'disabled' : server.status),
      tools: (server) => server.tool_count,
      transport: (server) => server.transport,
      source: (server) => server.source,
      description: (server) => server.description,
    },
    'No servers. Add one with `toolgate servers add`.',
  );
  const errors = servers
    .filter(isUnhealthy)
    .map((server) => stripControlCharacters(`${server.server_name}: ${server.health_check_error}`));
  return [rows, ...errors].join('\n');
}

const listCommand = createAdminCommand('list', 'list the servers, with their health', {
  run: (client) => client.request(ServerOperations.list, {}),
  format: formatServers,
});

const addCommand = createAdminCommand(
  'add <name> <url>',
  'add an HTTP server; exits with 1 when it is stored but does not respond',
  {
    run: (client, [server_name, url], { sse, header, groups, description }: AddOptions) =>
      client.request(ServerOperations.create, {
        server_name,
        url,
        description,
        transport: sse ? 'sse' : 'http',
        static_headers: header,
        mcp_access_groups: groups,
      }),
    format: (server) => formatServers([server]),
    hasFailed: isUnhealthy,
  },
)
  .option('-H, --header <header>', 'sent with every request, as "Name: value"', parseHeader)
  .option('--sse', 'the server uses the legacy HTTP+SSE transport')
  .option('--groups <names>', 'its access groups, separated by commas', parseList)
  .option('--description <text>', 'what it is for');

const importCommand = createAdminCommand('import <file>', 'add the servers of a Claude, Cursor or VS Code file', {
  run: (client, [file = '']) => client.request(ServerOperations.import, { mcpServers: readClientServers(file) }),
  format: formatServers,
  hasFailed: (servers) => servers.some(isUnhealthy),
});

const stateCommands = Object.entries({
  enable: 'enable a disabled server',
  disable: 'disable a server immediately',
  refresh: "list a server's tools again",
}).map(([action, description]) =>
  createAdminCommand(`${action} <server>`, description, {
    run: (client, [server_id = '']) => client.request(ServerOperations[action as 'enable'], { server_id }),
    format: (server) => formatServers([server]),
    hasFailed: (server) => action === 'refresh' && isUnhealthy(server),
  }),
);

const deleteCommand = createAdminCommand('delete <server>', 'remove a server and its tools', {
  run: (client, [server_id = '']) => client.request(ServerOperations.delete, { server_id }),
  format: () => 'Deleted the server.',
});

export function createServersCommand(): Command {
  const servers = new Command('servers').description('manage MCP servers');
  for (const command of [listCommand, addCommand, importCommand, ...stateCommands, deleteCommand])
    servers.addCommand(command);
  return servers.addHelpText(
    'after',
    formatExamples(
      'toolgate servers add docs https://docs.example/mcp -H "Authorization: Bearer $TOKEN"',
      'toolgate servers disable docs',
    ),
  );
}
