import { Command } from 'commander';
import { formatExamples } from '../../output/output.ts';
import type { InitOptions } from './init.ts';

export function createInitCommand(): Command {
  return new Command('init')
    .description('write a config, with the MCP servers of your Claude, Cursor and VS Code files')
    .argument('[files...]', 'the files to import; by default those in their usual places')
    .option('-o, --output <file>', 'where to write it', 'config.yaml')
    .option('--force', 'replace the file if it exists')
    .addHelpText('after', formatExamples('toolgate init', 'toolgate init .vscode/mcp.json --output team.yaml'))
    .action(async (files: string[], options: InitOptions) => (await import('./init.ts')).runInit(files, options));
}
