import { existsSync, readFileSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { SetupError } from '@toolgate/config';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { parse, printParseErrorCode, visit, type ParseError } from 'jsonc-parser';

/** Where Claude Code, Claude Desktop, Cursor and VS Code keep their MCP servers, the project's files first. */
export function findClientFiles(): string[] {
  const home = homedir();
  const settings =
    { darwin: join(home, 'Library/Application Support'), win32: process.env.APPDATA }[process.platform as string] ??
    process.env.XDG_CONFIG_HOME ??
    join(home, '.config');
  return [
    '.mcp.json',
    '.cursor/mcp.json',
    '.vscode/mcp.json',
    ...['.claude.json', '.cursor/mcp.json'].map((file) => join(home, file)),
    ...['Claude/claude_desktop_config.json', 'Code/User/mcp.json'].map((file) => join(settings, file)),
  ].filter((file) => existsSync(file));
}

/** Quotes each number whose digits parsing would change, such as `3.10`. Numeric settings also accept a string. */
function quoteInexactNumbers(text: string): string {
  let quoted = '';
  let copiedLength = 0;
  visit(text, {
    onLiteralValue(value: unknown, offset, length) {
      const source = text.slice(offset, offset + length);
      if (typeof value !== 'number' || String(value) === source) return;
      quoted += `${text.slice(copiedLength, offset)}"${source}"`;
      copiedLength = offset + length;
    },
  });
  return quoted + text.slice(copiedLength);
}

function readJsonWithComments(file: string): unknown {
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new SetupError(`There is no file ${file}.`);
  const text = new TextDecoder().decode(readFileSync(file));
  if (text.includes('\0')) throw new SetupError(`${file} is not UTF-8 text. Save it as UTF-8.`);
  const errors: ParseError[] = [];
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  parse(text, errors, options);
  if (!errors[0]) return parse(quoteInexactNumbers(text), [], options);
  const line = text.slice(0, errors[0].offset).split('\n').length;
  throw new SetupError(`${file} is not valid JSON: ${printParseErrorCode(errors[0].error)} on line ${line}.`);
}

function getField(value: unknown, ...path: string[]): unknown {
  return path.reduce((parent, name) => (isJsonObject(parent) ? parent[name] : undefined), value);
}

/** Whether the client disables the server `name` by a list outside its entry, as Gemini CLI and Claude Code can. */
function isDisabledByClient(content: unknown, name: string): boolean {
  const project = getField(content, 'projects', process.cwd());
  const allowList = getField(content, 'mcp', 'allowed') ?? getField(content, 'allowMCPServers');
  const denyLists = [
    getField(content, 'mcp', 'excluded'),
    getField(content, 'excludeMCPServers'),
    getField(project, 'disabledMcpServers'),
  ];
  return (Array.isArray(allowList) && !allowList.includes(name)) || denyLists.flat().includes(name);
}

/** The servers in one client's file, by name. */
export function readClientServers(file: string): Record<string, JsonObject> {
  const content = readJsonWithComments(file);
  const blocks = [
    getField(content, 'mcpServers'),
    getField(content, 'servers'),
    getField(content, 'mcp', 'servers'),
    getField(content, 'projects', process.cwd(), 'mcpServers'),
  ];
  const servers = Object.assign({}, ...blocks.filter(isJsonObject)) as Record<string, JsonObject>;
  return Object.fromEntries(
    Object.entries(servers).map(([name, server]) => [
      name,
      isDisabledByClient(content, name) ? { ...server, disabled: true } : server,
    ]),
  );
}
