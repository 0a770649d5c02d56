import type { HttpClient } from '@toolgate/client/http';
import { ToolgateError } from '@toolgate/contracts';
import { InsightOperations, KeyOperations, type IssuedKey, type KeyView } from '@toolgate/contracts/keys';
import { stripControlCharacters } from '@toolgate/service-runtime/command-line';
import { Command } from 'commander';
import { stringify } from 'yaml';
import { formatExamples, formatTable } from '../../output/output.ts';
import { createAdminCommand, parseCount, parseList } from '../../admin-client/admin-command.ts';

interface CreateOptions {
  alias?: string;
  servers?: string[];
  groups?: string[];
  agents?: string[];
  skills?: string[];
  team?: string;
  user?: string;
  duration?: string;
  rpm?: number;
  readOnly?: true;
  search: boolean;
}

const KEY_OR_HASH = /^(sk-.{13,}|[0-9a-f]{64})$/;

async function resolveKey(client: HttpClient, reference = ''): Promise<string> {
  if (KEY_OR_HASH.test(reference)) return reference;
  const { keys } = await client.request(KeyOperations.list, { key_alias: reference });
  if (typeof keys[0] === 'string') return keys[0];
  if (reference.startsWith('sk-')) return reference;
  throw new ToolgateError('not_found', `No key has the alias ${reference}. \`toolgate keys list\` shows them.`);
}

function formatIssuedKey({ key }: IssuedKey): string {
  // The key alone is on standard output, so that `$(toolgate keys create ...)` works.
  console.error('This key is shown only once:');
  return key;
}

function getKeyState({ blocked, expires }: KeyView): string {
  if (blocked) return 'blocked';
  return expires && Date.parse(expires) < Date.now() ? 'expired' : 'active';
}

const createCommand = createAdminCommand('create', 'create a key, with tool search on', {
  run: (client, _args, options: CreateOptions) =>
    client.request(KeyOperations.generate, {
      key_alias: options.alias,
      team_id: options.team,
      user_id: options.user,
      duration: options.duration,
      rpm_limit: options.rpm,
      read_only: options.readOnly,
      object_permission: {
        mcp_tool_search_enabled: options.search,
        mcp_servers: options.servers,
        mcp_access_groups: options.groups,
        agents: options.agents,
        skills: options.skills,
      },
    }),
  format: formatIssuedKey,
})
  .option('--alias <name>', 'a unique name for it')
  .option('--servers <names>', 'the servers that it may use, separated by commas', parseList)
  .option('--groups <names>', 'the access groups that it may use', parseList)
  .option('--agents <names>', 'the agents that it may use', parseList)
  .option('--skills <names>', 'the skills that it may use', parseList)
  .option('--team <id>', 'its team')
  .option('--user <id>', 'its user')
  .option('--duration <time>', 'its lifetime, such as 12h or 30d')
  .option('--rpm <count>', 'calls and searches a minute', parseCount)
  .option('--read-only', 'allow only tools that are marked read-only')
  .option('--no-search', 'list every tool instead of the four search tools');

const listCommand = createAdminCommand(
  'list [text]',
  'list keys, newest first; with a text, those whose alias contains it',
  {
    run: (client, [search], { team, page }: { team?: string; page?: number }) =>
      client.request(KeyOperations.list, { search, team_id: team, page, size: 100, return_full_object: true }),
    format: ({ keys, current_page, total_pages }) =>
      formatTable(
        keys as KeyView[],
        {
          alias: (key) => key.key_alias,
          key: (key) => key.key_name,
          state: getKeyState,
          team: (key) => key.team_id,
          servers: (key) => key.object_permission?.mcp_servers?.join(','),
          hash: (key) => key.token,
        },
        'No keys.',
      ) + (total_pages > 1 ? `\nPage ${current_page} of ${total_pages}; --page picks another.` : ''),
  },
)
  .option('--team <id>', 'only this team')
  .option('--page <number>', 'which page of 100', parseCount);

const showCommand = createAdminCommand('show <key>', 'show what a key may do', {
  run: async (client, [key]) => client.request(KeyOperations.info, { key: await resolveKey(client, key) }),
  format: ({ info }) =>
    stripControlCharacters(stringify(info, (_field, value: unknown) => value ?? undefined)).trimEnd(),
});

const [blockCommand, unblockCommand] = (['block', 'unblock'] as const).map((action) =>
  createAdminCommand(`${action} <key>`, `${action} a key`, {
    run: async (client, [key]) => client.request(KeyOperations[action], { key: await resolveKey(client, key) }),
    format: (key) => stripControlCharacters(`${key.key_alias ?? key.key_name} is ${getKeyState(key)}.`),
  }),
) as [Command, Command];

const rotateCommand = createAdminCommand('rotate <key>', 'give a key a new secret', {
  run: async (client, [key], { grace }: { grace?: string }) =>
    client.request(KeyOperations.regenerate, { key: await resolveKey(client, key), grace_period: grace }),
  format: formatIssuedKey,
}).option('--grace <time>', 'how long the old secret still works, such as 1h');

const deleteCommand = createAdminCommand('delete <keys...>', 'delete keys and their children', {
  run: async (client, keys) =>
    client.request(KeyOperations.delete, { keys: await Promise.all(keys.map((key) => resolveKey(client, key))) }),
  format: ({ deleted_keys: { length } }) => `Deleted ${length === 1 ? 'one key' : `${length} keys`}.`,
});

const explainCommand = createAdminCommand(
  'explain <key> <tool>',
  'show which rule allows or denies a tool; exits with 1 when denied',
  {
    run: async (client, [key, tool = ''], { address }: { address?: string }) =>
      client.request(InsightOperations.explain, { key: await resolveKey(client, key), tool, address }),
    format: ({ allowed, rule, reason }) =>
      stripControlCharacters(`${allowed ? 'Allowed' : 'Denied'} by ${rule}: ${reason}`),
    hasFailed: ({ allowed }) => !allowed,
  },
).option('--address <ip>', 'as if it called from this address');

export function createKeysCommand(): Command {
  const keys = new Command('keys').description('manage keys, each named by its alias, secret or hash');
  for (const command of [
    createCommand,
    listCommand,
    showCommand,
    blockCommand,
    unblockCommand,
    rotateCommand,
    deleteCommand,
    explainCommand,
  ])
    keys.addCommand(command);
  return keys.addHelpText(
    'after',
    formatExamples(
      'toolgate keys create --alias ci --servers github,jira --duration 30d',
      'toolgate keys explain ci github-create_issue',
      'toolgate keys rotate ci --grace 1h',
    ),
  );
}
