import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '@toolgate/testkit';
import { parseConfig } from '@toolgate/config';
import { describe, expect, onTestFinished, test } from 'vitest';

describe('servers in the config', () => {
  const parse = (config: object) => parseConfig(JSON.stringify(config, null, 1), 'config.yaml').config;

  test("VS Code's and Cursor's blocks are read as they are", () => {
    const { servers, mcpServers } = parse({
      inputs: [],
      servers: { 'my-files': { type: 'stdio', command: 'npx', args: ['${env:PATH}', '${UNSET_NAME:-fallback}'] } },
      mcpServers: { remote: { serverUrl: 'https://example.test/mcp', headers: { 'X-Key': 'k' }, autoApprove: [] } },
    });
    expect(servers['my-files']).toMatchObject({ transport: 'stdio', args: [process.env.PATH, 'fallback'] });
    expect(mcpServers.remote).toMatchObject({ url: 'https://example.test/mcp', static_headers: { 'X-Key': 'k' } });
  });

  test('an envFile is read, also as Windows saves it, and a missing one is named', () => {
    const directory = createTempDirectory();
    onTestFinished(() => rmSync(directory, { recursive: true }));
    const envFile = join(directory, '.env');
    const read = () => parse({ servers: { files: { command: 'npx', envFile, env: { MODE: 'own' } } } }).servers.files;
    expect(read).toThrow('servers.files.envFile: this file cannot be read as UTF-8 text (ENOENT)');
    writeFileSync(envFile, '\uFEFFTOKEN="a ${b}"\r\n# note\r\nMODE=file\r\n');
    expect(read().env).toEqual({ TOKEN: 'a ${b}', MODE: 'own' });
  });

  test('every error is reported at once', () => {
    const url = 'https://example.test/mcp';
    const attempt = () =>
      parse({
        mcp_servers: {
          'a-b': { url },
          empty: { description: 'x' },
          one: { url },
          two: { url, alias: 'ONE' },
          typo: { url, pin_tool: true },
        },
        servers: { asks: { url, headers: { 'X-Key': '${input:api-key}' } } },
      });
    for (const problem of [
      'Use "_"',
      'needs a url',
      'one already goes by',
      'Did you mean pin_tools',
      'API_KEY is not set',
    ]) {
      expect(attempt).toThrow(problem);
    }
  });
});
