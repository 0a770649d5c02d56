import { AgentOperations, type Agent } from '@toolgate/contracts/registry';
import { stripControlCharacters } from '@toolgate/service-runtime/command-line';
import { Command } from 'commander';
import { formatExamples, formatTable } from '../../output/output.ts';
import { createAdminCommand, parseHeader, parseList } from '../../admin-client/admin-command.ts';

function formatAgents(agents: Agent[]): string {
  return formatTable(
    agents,
    {
      name: (agent) => agent.agent_name,
      'call as': (agent) => agent.tool_name,
      description: (agent) => agent.agent_card_params.description as string | undefined,
    },
    'No agents.',
  );
}

const listCommand = createAdminCommand('list [query...]', 'list the agents, or search them', {
  run: (client, words) => client.request(AgentOperations.list, { query: words.join(' ') || undefined }),
  format: formatAgents,
}).alias('search');

const addCommand = createAdminCommand('add <name> <url>', "register an A2A agent by its card's URL or its base URL", {
  run: (
    client,
    [agent_name = '', agent_card_url],
    { header, groups }: { header?: Record<string, string>; groups?: string[] },
  ) =>
    client.request(AgentOperations.create, {
      agent_name,
      agent_card_url,
      static_headers: header,
      agent_access_groups: groups,
    }),
  format: (agent) => formatAgents([agent]),
})
  .option('-H, --header <header>', 'sent with every request, as "Name: value"', parseHeader)
  .option('--groups <names>', 'its access groups, separated by commas', parseList);

const deleteCommand = createAdminCommand('delete <agent>', 'remove an agent', {
  run: (client, [agent_id = '']) => client.request(AgentOperations.delete, { agent_id }),
  format: ({ message }) => stripControlCharacters(message),
});

export function createAgentsCommand(): Command {
  return new Command('agents')
    .description('manage A2A agents')
    .addCommand(listCommand)
    .addCommand(addCommand)
    .addCommand(deleteCommand)
    .addHelpText(
      'after',
      formatExamples('toolgate agents add travel https://travel.example', 'toolgate agents search book a flight'),
    );
}
