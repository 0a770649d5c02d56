import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { HttpClient } from '@toolgate/client/http';
import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject } from '@toolgate/json';
import { createDataDirOption, stripControlCharacters } from '@toolgate/service-runtime/command-line';
import { Command, InvalidArgumentError, Option } from 'commander';
import { withProgress } from '../output/output.ts';

interface GatewayOptions {
  url: string;
  key?: string;
  dataDir: string;
}

const LOCAL_URL = /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])(:\d+)?\/?$/;

function addGatewayOptions(command: Command): Command {
  const options = [
    new Option('--url <url>', 'the gateway').env('TOOLGATE_URL').default('http://127.0.0.1:4000'),
    new Option('--key <key>', 'the key to act with; by default LITELLM_MASTER_KEY, or the generated master key').env(
      'TOOLGATE_KEY',
    ),
    createDataDirOption(),
  ];
  for (const option of options) command.addOption(option.helpGroup('Gateway:'));
  return command;
}

function findKey({ url, key, dataDir }: GatewayOptions): string {
  // `--key "$KEY"` with KEY unset must not act as the master key.
  if (key === '') throw new ToolgateError('unauthenticated', 'The key in --key or TOOLGATE_KEY is empty.');
  const file = join(dataDir, 'master-key');
  // The generated master key is used only with a loopback `url`, so that a typo cannot send it to another host.
  const generatedKey = LOCAL_URL.test(url) && existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined;
  const resolvedKey = key ?? (process.env.LITELLM_MASTER_KEY || generatedKey);
  if (resolvedKey) return resolvedKey;
  throw new ToolgateError('unauthenticated', 'No key was found. Pass --key, or set TOOLGATE_KEY.');
}

interface AdminCommandHandlers<Options, Result> {
  run(client: HttpClient, args: string[], options: Options): Promise<Result>;
  /** Formats the result as text. Not called with `--json`. */
  format(result: Result): string;
  /** Whether to exit with code 1 although the request succeeded. */
  hasFailed?(result: Result): boolean;
}

function getWarnings(result: unknown): string[] {
  return isJsonObject(result) && Array.isArray(result.warnings) ? result.warnings.map(String) : [];
}

/** Creates a command that sends a request to a running gateway. `usage` is its name and arguments, such as `show <key>`. */
export function createAdminCommand<Options, Result>(
  usage: string,
  description: string,
  handlers: AdminCommandHandlers<Options, Result>,
): Command {
  const [name, ...parameters] = usage.split(' ');
  const command = addGatewayOptions(new Command(name).description(description)).option(
    '--json',
    'print the response as JSON',
  );
  for (const parameter of parameters) command.argument(parameter);
  return command.action(async () => {
    const options = command.opts() as Options & GatewayOptions & { json?: boolean };
    const client = new HttpClient(options.url, findKey(options));
    const result = await withProgress(`Waiting for ${client.url}`, handlers.run(client, command.args, options));
    for (const warning of getWarnings(result)) console.error(`Warning: ${stripControlCharacters(warning)}`);
    console.log(options.json ? JSON.stringify(result, null, 2) : handlers.format(result));
    if (handlers.hasFailed?.(result)) process.exitCode = 1;
  });
}

export function parseList(text: string, previous: string[] = []): string[] {
  return [
    ...previous,
    ...text
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean),
  ];
}

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

export function parseHeader(text: string, previous: Record<string, string> = {}): Record<string, string> {
  const [, name, value] = /^([^:\s]+):\s*(.*)$/.exec(text) ?? [];
  if (name === undefined || value === undefined) throw new InvalidArgumentError('Write it as "Name: value".');
  return { ...previous, [name]: value };
}
