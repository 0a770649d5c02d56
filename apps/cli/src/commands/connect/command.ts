import { Command, Option } from 'commander';
import { formatExamples } from '../../output/output.ts';

export function createConnectCommand(): Command {
  return new Command('connect')
    .description('bridge a client that supports MCP only over stdio to a gateway')
    .addOption(
      new Option('--url <url>', 'the gateway, or one of its MCP endpoints')
        .env('TOOLGATE_URL')
        .default('http://127.0.0.1:4000'),
    )
    .addOption(new Option('--key <key>', "the client's key").env('TOOLGATE_KEY').makeOptionMandatory())
    .addHelpText(
      'after',
      formatExamples(
        '{"command": "toolgate", "args": ["connect", "--url", "https://tools.example"], "env": {"TOOLGATE_KEY": "sk-..."}}',
      ),
    )
    .action(async ({ url, key }: { url: string; key: string }) => (await import('./bridge.ts')).runBridge(url, key));
}
