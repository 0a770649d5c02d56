import { getToolPrefix, type ServerSettings } from '@toolgate/contracts/catalog';
import { getSearchName } from './tool-names.ts';
import type { ServerDraft, StoredServer } from './server.ts';

/**
 * Settings may name a tool with the server's prefix, so a rename would disable those restrictions. Adds each entry
 * under the new prefix, and keeps the old entry, which could also be an unprefixed tool name.
 */
export function addRenamedEntries(before: ServerDraft, { name, settings }: ServerDraft): ServerSettings {
  const prefix = getToolPrefix(name, settings.alias);
  const formerPrefix = getToolPrefix(before.name, before.settings.alias);
  if (prefix === formerPrefix && name === before.name) return settings;
  const formerPrefixes = [formerPrefix, before.name].map((former) => getSearchName(former, ''));

  const listSpellings = (tool: string): string[] => [
    tool,
    ...formerPrefixes
      .filter((former) => tool.startsWith(former))
      .map((former) => getSearchName(prefix, tool.slice(former.length))),
  ];
  const extendList = (tools: string[]): string[] => [...new Set(tools.flatMap(listSpellings))];
  const extendMap = <Rule>(rules: Record<string, Rule>): Record<string, Rule> => ({
    ...Object.fromEntries(
      Object.entries(rules).flatMap(([tool, rule]) => listSpellings(tool).map((key) => [key, rule])),
    ),
    ...rules,
  });

  return {
    ...settings,
    allowed_tools: extendList(settings.allowed_tools),
    disallowed_tools: extendList(settings.disallowed_tools),
    confirm_tools: extendList(settings.confirm_tools),
    allowed_params: extendMap(settings.allowed_params),
    argument_rules: settings.argument_rules?.map((rule) => ({ ...rule, tools: rule.tools && extendList(rule.tools) })),
    pinned_tools: settings.pinned_tools && extendMap(settings.pinned_tools),
    tool_info: extendMap(settings.tool_info),
    tool_name_to_description: extendMap(settings.tool_name_to_description),
  };
}

/** Keys and teams restrict a server by name, so each dropped name or alias is recorded. */
export function computeFormerNames(before: StoredServer, after: ServerDraft): StoredServer['formerNames'] {
  const getNames = ({ name, settings }: ServerDraft): Set<string> => new Set([name, settings.alias ?? name]);
  const droppedNames = getNames(before).difference(getNames(after));
  return [
    ...(before.formerNames ?? []).filter(({ name }) => !droppedNames.has(name)),
    ...[...droppedNames].map((name) => ({ name, until: Date.now() })),
  ];
}
