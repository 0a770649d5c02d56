import { extractParameterText, type SearchDocument } from '@toolgate/search';
import { getServerDescription } from '../model/server.ts';
import type { Tool } from '../model/tool.ts';

/** The id is the tool name, so ties break the same way after a restart. A per-caller list appends its group. */
export function getDocumentId({ server, name }: Tool, group: string): string {
  return group === server.id ? name : `${name} ${group}`;
}

export function toSearchDocument(tool: Tool, group: string): SearchDocument {
  const { server, name, listedName, definition, info } = tool;
  const { settings, upstreamInfo } = server.stored;
  const labels = [definition.title, definition.annotations?.title, info.provider, info.categories, info.tags];
  return {
    id: getDocumentId(tool, group),
    group,
    groupName: server.prefix,
    groupDescription: getServerDescription(settings) ?? upstreamInfo.instructions ?? upstreamInfo.title,
    name: definition.name,
    aliases: name === listedName ? [name] : [name, listedName],
    title: labels.slice(0, 2).find((label) => typeof label === 'string'),
    description: definition.description,
    labels: [...new Set(labels.flat().filter((label) => typeof label === 'string'))],
    examples: info.examples?.map(({ query }) => query),
    details: extractParameterText(definition.inputSchema),
  };
}
