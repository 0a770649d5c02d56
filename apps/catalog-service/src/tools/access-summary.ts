import type { CatalogView } from '../cache/catalog-view.ts';
import { getServerDescription, type Server } from '../model/server.ts';
import type { Tool } from '../model/tool.ts';

/** About 300 tokens. Bytes also bound the token count of scripts that use one token per character. */
const BUDGET_BYTES = 900;
const HINT_LENGTHS = [100, 60, 36, 20];
const TOOL_SAMPLE_SIZE = 200;
const MAX_CATEGORIES = 12;
const GENERIC_WORDS = new Set('get list set create update delete add remove for the and from with all'.split(' '));

function sortByFrequency(words: string[]): string[] {
  return [...Map.groupBy(words, (word) => word)].sort(([, a], [, b]) => b.length - a.length).map(([word]) => word);
}

function listCategories(tools: Tool[]): string[] {
  return sortByFrequency(tools.flatMap(({ info }) => info.categories ?? []));
}

/**
 * Returns the admin's description, or keywords from tool names. Upstream descriptions could contain a prompt
 * injection.
 */
function describeServer(server: Server, tools: Tool[]): string {
  const description = getServerDescription(server.stored.settings)?.replaceAll(/\s+/g, ' ').trim();
  if (description) return description;
  const sample = tools.slice(0, TOOL_SAMPLE_SIZE);
  const words = sample
    .flatMap(({ upstream }) => upstream.name.match(/\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+(?!\p{Ll})/gu) ?? [])
    .map((word) => word.toLowerCase())
    .filter((word) => word.length > 2 && word.length < 20 && !server.prefix.toLowerCase().includes(word));
  const ranked = sortByFrequency(words).sort((a, b) => Number(GENERIC_WORDS.has(a)) - Number(GENERIC_WORDS.has(b)));
  return [...new Set([...listCategories(sample), ...ranked])].join(', ');
}

function truncateAtWord(text: string, length: number): string {
  if (text.length <= length) return text;
  const cut = text.slice(0, length + 1);
  return cut.replace(/[,;:]? [^ ]*$/, '').toWellFormed();
}

function fitsBudget(text: string): boolean {
  return Buffer.byteLength(text) <= BUDGET_BYTES;
}

/** Summarizes the servers in `view` for a model, within `BUDGET_BYTES`. */
export function summarizeAccess(view: CatalogView): string {
  const servers = view.parts
    .map((part) => ({ server: part.server, tools: view.listServerTools(part) }))
    .filter(({ server, tools }) => tools.length > 0 || server.perCaller);
  if (servers.length === 0) return '';

  if (fitsBudget(servers.map(({ server }) => server.prefix).join('; '))) {
    const hinted = servers.map(({ server, tools }) => ({ name: server.prefix, hint: describeServer(server, tools) }));
    for (const length of HINT_LENGTHS) {
      const entries = hinted.map(({ name, hint }) => (hint ? `${name} (${truncateAtWord(hint, length)})` : name));
      const text = `Servers: ${entries.join('; ')}.`;
      if (fitsBudget(text)) return text;
    }
  }

  const categories = truncateAtWord(listCategories(view.listTools()).slice(0, MAX_CATEGORIES).join(', '), 100);
  const names = servers.toSorted((a, b) => b.tools.length - a.tools.length).map(({ server }) => server.prefix);
  const formatNames = (count: number): string => {
    const rest = count < names.length ? ` and ${names.length - count} more` : '';
    return `${categories && `Categories: ${categories}. `}Servers: ${names.slice(0, count).join(', ')}${rest}.`;
  };
  let count = 1;
  while (count < names.length && fitsBudget(formatNames(count + 1))) count++;
  return formatNames(count);
}
