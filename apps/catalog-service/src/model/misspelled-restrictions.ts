import {
  isToolGlob,
  type ServerPolicyAttributes,
  type ServerSettings,
  type ToolInfo,
} from '@toolgate/contracts/catalog';
import { compileRestrictionList } from '@toolgate/policy';
import { forEachYielding } from '@toolgate/service-runtime/event-loop';
import { distance } from 'fastest-levenshtein';
import { getSearchName } from './tool-names.ts';

const MAX_EDIT_DISTANCE = 2;
const CHARACTERS_PER_EDIT = 4;
const GLOB_CHARACTERS_PER_EDIT = 5;
/** The comparison takes quadratic time, and MCP limits tool names to 128 characters. */
const MAX_GLOB_COMPARISON_LENGTH = 256;
const MAX_REPORTED_NAMES = 5;

type ServerNaming = Pick<ServerPolicyAttributes, 'name' | 'prefix'>;

/** An entry of a restricting list that matches no tool, although some tools have a similar name. */
export interface Misspelling {
  field: string;
  pattern: string;
  similarNames: string[];
}

/** The fields of a `tool_info` entry that restrict a tool. */
export function pickRestrictions({ disabled, read_only, required_scopes }: ToolInfo): ToolInfo {
  return {
    ...(disabled === true && { disabled }),
    ...(read_only === false && { read_only }),
    ...(required_scopes?.length && { required_scopes }),
  };
}

/** Every list of tool patterns in which an entry that matches nothing would leave a tool unrestricted. */
export function listRestrictions(settings: ServerSettings): { field: string; patterns: string[] }[] {
  const restrictingInfo = Object.entries(settings.tool_info).filter(
    ([, info]) => Object.keys(pickRestrictions(info)).length > 0,
  );
  return [
    { field: 'disallowed_tools', patterns: settings.disallowed_tools },
    { field: 'confirm_tools', patterns: settings.confirm_tools },
    { field: 'allowed_params', patterns: Object.keys(settings.allowed_params) },
    ...(settings.argument_rules ?? []).map(({ tools = [] }) => ({ field: 'argument_rules', patterns: tools })),
    { field: 'tool_info', patterns: restrictingInfo.map(([pattern]) => pattern).filter((pattern) => pattern !== '*') },
  ];
}

function sortCharacters(text: string): string {
  return text.split('').sort().join('');
}

/**
 * Returns the fewest edits to `glob` that make it match `name`: the Damerau-Levenshtein distance with free wildcards.
 * `fastest-levenshtein` has no wildcards.
 */
function computeGlobDistance(glob: string, name: string): number {
  let beforePrevious: number[] = [];
  let previous = Array.from({ length: name.length + 1 }, (_, length) => length);
  for (let row = 0; row < glob.length; row++) {
    const character = glob[row];
    const editCost = character === '*' ? 0 : 1;
    const current = [previous[0]! + editCost];
    for (let column = 0; column < name.length; column++) {
      const isMatch = character === '?' || character === name[column];
      const isTransposed = row > 0 && column > 0 && character === name[column - 1] && glob[row - 1] === name[column];
      current.push(
        Math.min(
          previous[column + 1]! + editCost,
          current[column]! + editCost,
          previous[column]! + (isMatch ? 0 : editCost),
          isTransposed ? beforePrevious[column - 1]! + 1 : Infinity,
        ),
      );
    }
    [beforePrevious, previous] = [previous, current];
  }
  return previous[name.length]!;
}

/** Whether `pattern` matches `name` after a few edits, or when its regular expression syntax is read as a glob. */
function isSimilarToGlob(pattern: string, name: string, prefix: string): boolean {
  const glob = pattern.replaceAll(/^\^|\$$/g, '').replaceAll(/\.[*+]/g, '*');
  const serverPrefix = getSearchName(prefix, '').toLowerCase();
  const toolGlob = glob.startsWith(serverPrefix) ? glob.slice(serverPrefix.length) : glob;
  const literalCount = toolGlob.replaceAll(/[*?]/g, '').length;
  // Only literal characters earn edits. Otherwise a short glob such as `rm_*` would be similar to most names.
  const maxDistance = Math.min(MAX_EDIT_DISTANCE, Math.floor(literalCount / GLOB_CHARACTERS_PER_EDIT));
  if (Math.max(toolGlob.length, name.length) > MAX_GLOB_COMPARISON_LENGTH) return false;
  if (computeGlobDistance(toolGlob, name.toLowerCase()) <= maxDistance) return true;
  return (
    toolGlob === glob &&
    glob.includes('-') &&
    computeGlobDistance(glob, serverPrefix + name.toLowerCase()) <= Math.min(1, maxDistance)
  );
}

function isSimilar(pattern: string, name: string, { prefix }: ServerNaming): boolean {
  // Brackets and braces are literals here. If they were meant as wildcards, only the text before them can be compared.
  const bracketIndex = pattern.search(/[[{]/);
  const spellings = [name, getSearchName(prefix, name)].map((spelling) => spelling.toLowerCase());
  if (bracketIndex !== -1) {
    const matches = compileRestrictionList([`${pattern.slice(0, bracketIndex)}*`], { prefix, name: prefix });
    return matches(name);
  }
  if (isToolGlob(pattern) || /^\^|\$$|\.\+/.test(pattern)) return isSimilarToGlob(pattern, name, prefix);
  const maxDistance = Math.min(MAX_EDIT_DISTANCE, Math.floor(name.length / CHARACTERS_PER_EDIT));
  return spellings.some((spelling) => {
    if (Math.abs(spelling.length - pattern.length) > maxDistance) return false;
    const editCount = distance(spelling, pattern);
    // Levenshtein distance counts a transposition as two edits.
    return editCount <= maxDistance || (editCount === 2 && sortCharacters(spelling) === sortCharacters(pattern));
  });
}

/** A tool that another entry of the same list matches is restricted already, so it does not count as similar. */
export async function findMisspellings(
  settings: ServerSettings,
  server: ServerNaming,
  toolNames: readonly string[],
): Promise<Misspelling[]> {
  const misspellings: Misspelling[] = [];
  for (const { field, patterns } of listRestrictions(settings)) {
    const isRestricted = compileRestrictionList(patterns, server);
    await forEachYielding(patterns, (pattern) => {
      if (toolNames.some(compileRestrictionList([pattern], server))) return;
      const normalized = pattern.trim().toLowerCase();
      const similarNames = toolNames.filter((name) => isSimilar(normalized, name, server) && !isRestricted(name));
      if (similarNames.length > 0) misspellings.push({ field, pattern, similarNames });
    });
  }
  return misspellings;
}

export function describeMisspellings(misspellings: readonly Misspelling[]): string {
  return misspellings
    .slice(0, MAX_REPORTED_NAMES)
    .map(({ field, pattern, similarNames }) => {
      const names = similarNames.slice(0, MAX_REPORTED_NAMES).join(', ');
      return `${field}: '${pattern}' matches no tool. Did you mean ${names}?`;
    })
    .join(' ');
}

export function describeMisconfiguration(misspellings: readonly Misspelling[]): string | undefined {
  if (misspellings.length === 0) return undefined;
  return `The server is misconfigured. ${describeMisspellings(misspellings)} These tools are withheld until the entry is corrected or removed.`;
}
