import { hash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { DefinitionDiff, ToolDefinition } from '@toolgate/contracts/catalog';
import { isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import { stringify } from 'safe-stable-stringify';
import { normalizeDefinition } from './normalize-definition.ts';

/** A tool as its upstream listed it. JSON text keeps its key order, long numbers and NUL characters in Postgres. */
export interface ListedTool {
  name: string;
  hash: string;
  json: string;
}

/** Ignores key order, since some servers reorder keys on every start. */
export function computeFingerprint(value: object): string {
  return hash('sha256', stringify(value));
}

/** Returns undefined if `entry` has no name. Other malformed fields are normalized. */
export function parseListedTool(entry: JsonObject): ListedTool | undefined {
  const { name } = entry;
  if (typeof name !== 'string' || name === '') return undefined;
  const definition = normalizeDefinition(entry);
  return { name, hash: computeFingerprint(definition), json: JSON.stringify(definition) };
}

export function parseDefinition(json: string): ToolDefinition {
  return parseJson(json) as ToolDefinition;
}

/** Walks own keys only: an approver must also see a parameter named `constructor`, which diff libraries skip. */
function listDifferences(before: unknown, after: unknown, path: string[]): DefinitionDiff {
  if (!isJsonObject(before) || !isJsonObject(after)) {
    return isDeepStrictEqual(before, after) ? [] : [{ path, before, after }];
  }
  const [old, changed] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const keys = new Set([...old.keys(), ...changed.keys()]);
  return [...keys].flatMap((key) => listDifferences(old.get(key), changed.get(key), [...path, key]));
}

export function diffDefinitions(before: string | null, after: string | null): DefinitionDiff {
  return listDifferences(parseJson(before ?? 'null'), parseJson(after ?? 'null'), []);
}
