import { isJsonObject, type JsonObject } from '@toolgate/json';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';

export type ServerConfigMap = Record<string, JsonObject>;

/** Parses JSONC: an MCP client's config file, or only its server map, with or without the outer braces. */
export function parseServerConfig(pasted: string): ServerConfigMap {
  const trimmed = pasted.trimEnd();
  const text = trimmed.trimStart().startsWith('"') ? `{${trimmed}\n}` : trimmed.replace(/^\uFEFF/, '');
  const errors: ParseError[] = [];
  const file: unknown = parse(text, errors, { allowTrailingComma: true });
  const [firstError] = errors;
  if (firstError) {
    const line = text.slice(0, firstError.offset).split('\n').length;
    const cause = printParseErrorCode(firstError.error)
      .replaceAll(/\B[A-Z]/g, ' $&')
      .toLowerCase();
    throw new Error(`This is not JSON: ${cause} on line ${line}.`);
  }
  const settings = isJsonObject(file) && isJsonObject(file.mcp) ? file.mcp : file;
  const block = isJsonObject(settings) ? (settings.mcpServers ?? settings.servers ?? settings) : undefined;
  const entries = isJsonObject(block) ? Object.values(block) : [];
  if (entries.length === 0 || !entries.every(isJsonObject)) {
    throw new Error('No servers were found. Expected "mcpServers", with each server under its name.');
  }
  return block as ServerConfigMap;
}
