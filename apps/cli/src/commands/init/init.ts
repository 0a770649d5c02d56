import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { parseConfig, SetupError } from '@toolgate/config';
import type { JsonObject } from '@toolgate/json';
import { ROOT, stripControlCharacters } from '@toolgate/service-runtime/command-line';
import { stringify } from 'yaml';
import { findClientFiles, readClientServers } from './client-files.ts';

export interface InitOptions {
  output: string;
  force?: true;
}

const STARTER_CONFIG = `mcp_servers:
  # docs:
  #   url: https://docs.example/mcp
  #   auth_type: bearer_token
  #   auth_value: os.environ/DOCS_TOKEN
  # files:
  #   command: npx
  #   args: [-y, '@modelcontextprotocol/server-filesystem', /srv/shared]
`;

/** A server that several clients share is kept once. Different servers with one name are numbered. */
function collectServers(files: string[]): Map<string, JsonObject> {
  const servers = new Map<string, JsonObject>();
  for (const file of files) {
    const entries = Object.entries(readClientServers(file));
    for (const [name, server] of entries) {
      let uniqueName = name;
      for (let count = 2; servers.has(uniqueName) && !isDeepStrictEqual(servers.get(uniqueName), server); count++) {
        uniqueName = `${name}_${count}`;
      }
      servers.set(uniqueName, server);
    }
    console.log(stripControlCharacters(`${file}: ${entries.map(([name]) => name).join(', ') || 'no servers'}`));
  }
  return servers;
}

export function runInit(files: string[], { output, force }: InitOptions): void {
  const servers = collectServers(files.length > 0 ? files : findClientFiles());
  const schema = `# yaml-language-server: $schema=${pathToFileURL(join(ROOT, 'config.schema.json')).href}\n\n`;
  const text =
    schema + (servers.size > 0 ? stringify({ mcpServers: servers }, { aliasDuplicateObjects: false }) : STARTER_CONFIG);
  try {
    writeFileSync(output, text, { flag: force ? 'w' : 'wx', mode: 0o600 });
    // Clients' files often hold tokens, and a file that is replaced keeps its old mode.
    chmodSync(output, 0o600);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new SetupError(
      code === 'EEXIST' ? `${output} exists. Pass --force to replace it.` : `Cannot write ${output}: ${message}`,
    );
  }
  console.log(
    `Wrote ${output}. Check it with \`toolgate doctor -c ${output}\`, then run \`toolgate serve -c ${output}\`.`,
  );
  try {
    parseConfig(text, output);
  } catch (error) {
    console.error(`\nBefore it can be served, ${stripControlCharacters((error as Error).message)}`);
  }
}
