import {
  isHttpApi,
  isToolGlob,
  type HttpBinding,
  type ToolDefinition,
  type ToolPolicyAttributes,
  type ToolInfo,
} from '@toolgate/contracts/catalog';
import { isJsonObject } from '@toolgate/json';
import { compileAllowList, compileRestrictionList } from '@toolgate/policy';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { getHttpBinding } from './http-binding.ts';
import type { Server } from './server.ts';
import { computeFingerprint } from './definitions.ts';
import { findMisspellings, pickRestrictions, type Misspelling } from './misspelled-restrictions.ts';
import { parseToolInfo } from './stored-json.ts';
import { getListedName, getSearchName } from './tool-names.ts';

/** The stored fields of a tool. */
export interface ToolRecord {
  id: string;
  hash: string;
  upstream: ToolDefinition;
  /** The length of the definition as JSON. */
  characters: number;
  pending: boolean;
  addedAt: number | null;
  /** The `ToolInfo` that admins set by API, as JSON. */
  infoJson: string | undefined;
}

export interface Tool extends ToolRecord {
  server: Server;
  /** The name that search shows. */
  name: string;
  listedName: string;
  /** The upstream's definition, with an admin's overrides. */
  definition: ToolDefinition;
  info: ToolInfo;
  attributes: ToolPolicyAttributes;
  /** Set for a tool of an HTTP API. It is no part of `definition`, which callers see. */
  binding: HttpBinding | undefined;
  /** A hash of everything that `tools/list` shows for the tool. */
  checksum: number;
}

/** An immutable list of one server's tools, either shared or for one caller's credential. */
export interface ToolList {
  /** The server's id, with a suffix for one credential's list. */
  group: string;
  tools: Tool[];
  byId: Map<string, Tool>;
  /** By search name and by listed name. */
  byName: Map<string, Tool>;
  /** Restrictions that match no tool. The tools with similar names are withheld. */
  misspellings: Misspelling[];
}

export function createEmptyList(group: string): ToolList {
  return { group, tools: [], byId: new Map(), byName: new Map(), misspellings: [] };
}

/** A setting keyed by tool, where the name may be bare or prefixed. */
function findToolEntry<Value>(entries: Record<string, Value>, server: Server, name: string): Value | undefined {
  const key = [name, getSearchName(server.prefix, name)].find((spelling) => Object.hasOwn(entries, spelling));
  return key === undefined ? undefined : entries[key];
}

function getLiteLlmCost(server: Server, name: string): number | undefined {
  const costs = server.stored.settings.mcp_info?.mcp_server_cost_info;
  if (!isJsonObject(costs)) return undefined;
  const byTool = isJsonObject(costs.tool_name_to_cost_per_query) ? costs.tool_name_to_cost_per_query : {};
  const cost = findToolEntry(byTool, server, name) ?? costs.default_cost_per_query;
  return typeof cost === 'number' ? cost : undefined;
}

type InfoLookup = (toolName: string) => ToolInfo[];

/** The `tool_info` entries of a tool: `*`, other globs, then its name. Only restrictions apply across letter case. */
function createInfoLookup(server: Server): InfoLookup {
  const getSpecificity = (pattern: string): number => (pattern === '*' ? 0 : isToolGlob(pattern) ? 1 : 2);
  const entries = Object.entries(server.stored.settings.tool_info)
    .toSorted(([left], [right]) => getSpecificity(left) - getSpecificity(right))
    .map(([pattern, info]) => ({
      info,
      pattern,
      matchesExactly: compileAllowList([pattern], server),
      matchesIgnoringCase: compileRestrictionList([pattern], server),
    }));
  const globs = entries.filter(({ pattern }) => isToolGlob(pattern));
  const byName = Map.groupBy(entries.slice(globs.length), ({ pattern }) => pattern.toLowerCase());
  return (toolName) => {
    const spellings = new Set([getSearchName(server.name, toolName), getSearchName(server.prefix, toolName), toolName]);
    return [...globs, ...[...spellings].flatMap((spelling) => byName.get(spelling.toLowerCase()) ?? [])]
      .filter(({ matchesIgnoringCase }) => matchesIgnoringCase(toolName))
      .map(({ info, matchesExactly }) => (matchesExactly(toolName) ? info : pickRestrictions(info)));
  };
}

/** A more specific entry in the config adds to the lists of a glob. A field set by API replaces both. */
function resolveToolInfo(
  server: Server,
  { upstream: { name }, infoJson }: ToolRecord,
  lookUpInfo: InfoLookup,
): ToolInfo {
  const info: Record<string, unknown> = {
    cost: getLiteLlmCost(server, name),
    description: findToolEntry(server.stored.settings.tool_name_to_description, server, name),
  };
  for (const [field, value] of lookUpInfo(name).flatMap((entry) => Object.entries(entry))) {
    const general = info[field];
    info[field] = Array.isArray(general) ? [...new Set(general.concat(value))] : value;
  }
  return infoJson === undefined ? info : { ...info, ...parseToolInfo(infoJson) };
}

/** In MCP Apps, a tool with no `visibility` is visible to both the model and the app. */
function isAppOnly({ _meta: meta }: ToolDefinition): boolean {
  const visibility = isJsonObject(meta) && isJsonObject(meta.ui) ? meta.ui.visibility : undefined;
  return Array.isArray(visibility) && !visibility.includes('model');
}

function buildTool(server: Server, record: ToolRecord, listed: string, info: ToolInfo, isMisspelled: boolean): Tool {
  const { upstream } = record;
  const { pin_tools, pinned_tools } = server.stored.settings;
  const pinned = pinned_tools && findToolEntry(pinned_tools, server, upstream.name);
  const description = info.description ?? pinned?.description;
  const binding = isHttpApi(server.definition) ? getHttpBinding(upstream) : undefined;
  const overrides = {
    ...(binding && { _meta: undefined }),
    ...(description !== undefined && { description }),
    ...(pinned?.input_schema && { inputSchema: pinned.input_schema }),
    ...(info.read_only !== undefined && { annotations: { ...upstream.annotations, readOnlyHint: info.read_only } }),
  };
  const overridden = Object.keys(overrides).length > 0;
  const definition = overridden ? { ...upstream, ...overrides } : upstream;
  const pending = pin_tools && record.pending;
  return {
    ...record,
    pending,
    server,
    name: getSearchName(server.prefix, upstream.name),
    listedName: listed,
    definition,
    info,
    binding,
    attributes: {
      name: upstream.name,
      readOnly: definition.annotations?.readOnlyHint === true,
      requiredScopes: info.required_scopes ?? [],
      withheld: pending || isMisspelled || info.disabled === true || (pinned_tools !== undefined && !pinned),
      ...(isAppOnly(upstream) && { appOnly: true }),
    },
    checksum: Number.parseInt(computeFingerprint([listed, record.hash, overrides]).slice(0, 9), 16),
  };
}

function listMisspelledTools({ misspellings }: ToolList): Set<string> {
  return new Set(misspellings.flatMap(({ similarNames }) => similarNames));
}

/** Reuses the `Tool` objects of `previous` that are unchanged. */
export async function buildToolList(server: Server, records: ToolRecord[], previous: ToolList): Promise<ToolList> {
  const list = createEmptyList(previous.group);
  const searchNames = new Set<string>();
  await forEachYielding(records, ({ upstream }) => searchNames.add(getSearchName(server.prefix, upstream.name)));
  const toolNames = records.map(({ upstream }) => upstream.name);
  list.misspellings = await findMisspellings(server.stored.settings, server, toolNames);
  const [misspelled, previouslyMisspelled] = [listMisspelledTools(list), listMisspelledTools(previous)];
  const lookUpInfo = createInfoLookup(server);
  const isTaken = (name: string): boolean => searchNames.has(name) || list.byName.has(name);
  await forEachYielding(records, (record) => {
    const listed = getListedName(server.prefix, record.upstream.name, isTaken);
    const before = previous.byId.get(record.id);
    const isMisspelled = misspelled.has(record.upstream.name);
    const isUnchanged =
      previouslyMisspelled.has(record.upstream.name) === isMisspelled &&
      before?.server === server &&
      before.hash === record.hash &&
      before.pending === record.pending &&
      before.infoJson === record.infoJson &&
      before.listedName === listed;
    const tool = isUnchanged
      ? before
      : buildTool(server, record, listed, resolveToolInfo(server, record, lookUpInfo), isMisspelled);
    list.tools.push(tool);
    list.byId.set(tool.id, tool);
    list.byName.set(tool.name, tool).set(listed, tool);
  });
  return list;
}
