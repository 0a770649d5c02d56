import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/server';
import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import { stripControlCharacters } from '@toolgate/service-runtime/command-line';
import type { Command } from 'commander';
import { formatExamples } from '../../output/output.ts';
import { createAdminCommand } from '../../admin-client/admin-command.ts';

const LOOKS_LIKE_JSON = /^[^={:]+=(-?[\d.]+|true|false|[[{].*)$/s;

function parseOrUndefined(text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}

function parseArgument(word: string): [string, unknown][] {
  const [, name, isJson, text = ''] = /^([^={:]+)(:?)=(.*)$/s.exec(word) ?? [];
  if (name && !isJson) return [[name, text]];
  const value = parseOrUndefined(name ? text : word);
  if (name && value !== undefined) return [[name, value]];
  if (isJsonObject(value)) return Object.entries(value);
  throw new ToolgateError('invalid_request', `Cannot read ${word}. Write name=text, name:=JSON, or one JSON object.`);
}

function formatBlock(blockCommand: ContentBlock): string {
  if (blockCommand.type === 'text') return blockCommand.text;
  if (blockCommand.type === 'resource_link') return blockCommand.uri;
  if (blockCommand.type === 'resource' && 'text' in blockCommand.resource) return blockCommand.resource.text;
  return `[${blockCommand.type}; --json prints it]`;
}

export function createCallCommand(): Command {
  return createAdminCommand('call <tool> [arguments...]', 'call a tool, agent or skill; exits with 1 when it fails', {
    async run(client, [name, ...words]): Promise<Partial<CallToolResult>> {
      const args: JsonObject = Object.fromEntries(words.flatMap(parseArgument));
      const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } };
      const response = await client.send<{ result: CallToolResult } | { error: Error }>(
        'POST',
        '/mcp',
        JSON.stringify(request),
      );
      if ('error' in response) throw new ToolgateError('upstream_error', response.error.message);
      const jsonLikeArgument = response.result.isError ? words.find((word) => LOOKS_LIKE_JSON.test(word)) : undefined;
      if (jsonLikeArgument)
        console.error(
          stripControlCharacters(
            `${jsonLikeArgument} was sent as text. For JSON, write ${jsonLikeArgument.replace('=', ':=')}`,
          ),
        );
      return response.result;
    },
    format({ content = [], structuredContent }) {
      const text =
        content.length > 0 ? content.map(formatBlock).join('\n') : JSON.stringify(structuredContent ?? null, null, 2);
      return process.stdout.isTTY ? stripControlCharacters(text) : text;
    },
    hasFailed: ({ isError }) => isError === true,
  }).addHelpText(
    'after',
    `\nEach argument is name=text, name:=JSON, or a JSON object.\n${formatExamples(
      'toolgate call math-add a:=3 b:=4',
      `toolgate call files-read '{"path": "notes.txt"}'`,
      'toolgate call agent:travel message="Find a flight to Seoul"',
    )}`,
  );
}
