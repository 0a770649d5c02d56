// Imported first, because it compiles only the schemas that are created after it.
import 'zod/compile';
import { runProgram, VERSION } from '@toolgate/service-runtime/command-line';
import { Command } from 'commander';
import { createAgentsCommand } from './commands/agents/command.ts';
import { createCallCommand } from './commands/call/command.ts';
import { createKeysCommand } from './commands/keys/command.ts';
import { createSearchCommand } from './commands/search/command.ts';
import { createServersCommand } from './commands/servers/command.ts';
import { createSkillsCommand } from './commands/skills/command.ts';
import { createDatabaseCommands } from './commands/backup/commands.ts';
import { createConnectCommand } from './commands/connect/command.ts';
import { createDoctorCommand } from './commands/doctor/command.ts';
import { createLitellmCommand } from './commands/import-litellm/command.ts';
import { createInitCommand } from './commands/init/command.ts';
import { createServeCommand } from './commands/serve/command.ts';

const program = new Command('toolgate')
  .description('An MCP gateway: any number of tools, agents and skills behind four tools and one key')
  .version(VERSION)
  .showHelpAfterError('Add --help for the options.');

const groups = {
  'Run:': [createInitCommand(), createDoctorCommand(), createServeCommand()],
  'Use:': [createSearchCommand(), createCallCommand(), createConnectCommand()],
  'Manage:': [createKeysCommand(), createServersCommand(), createAgentsCommand(), createSkillsCommand()],
  'Stored data:': createDatabaseCommands(),
};
for (const [heading, commands] of Object.entries(groups)) {
  for (const command of commands) program.addCommand(command.helpGroup(heading));
}
program.commands.find((command) => command.name() === 'import')?.addCommand(createLitellmCommand());

await runProgram(program);
