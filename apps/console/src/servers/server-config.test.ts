import { describe, expect, test } from 'vitest';
import { parseServerConfig } from './server-config.ts';

describe('a pasted block of servers', () => {
  const block = '{"docs": {"url": "https://example.com/mcp"}}';

  test.each([
    ["Claude's file", `{"mcpServers": ${block}, "theme": "dark"}`],
    ["VS Code's file", `{"inputs": [], "servers": ${block}}`],
    ["VS Code's settings", `{"mcp": {"servers": ${block}}}`],
    ['the block alone', block],
    ['a fragment without braces', `  "mcpServers": ${block}, // mine`],
    ['comments, CRLF and a byte-order mark', `\uFEFF{\r\n// mine\r\n"mcpServers": ${block},\r\n}`],
  ])('is read from %s', (_name, text) => {
    expect(parseServerConfig(text)).toEqual(JSON.parse(block));
  });

  test('is rejected with the line number of the syntax error', () => {
    expect(() => parseServerConfig('{\n"a": {}\n"b": {}}')).toThrow('comma expected on line 3');
  });

  test.each(['{}', '[]', '{"url": "https://example.com"}'])('is not found in %s', (text) => {
    expect(() => parseServerConfig(text)).toThrow('No servers were found');
  });
});
