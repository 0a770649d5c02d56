import type { ResponseOf } from '@toolgate/contracts';
import type { ToolOperations } from '@toolgate/contracts/catalog';
import { normalizeScore } from '@toolgate/search';
import { CHARACTERS_PER_TOKEN } from '../model/tokens.ts';
import type { Tool } from '../model/tool.ts';

const SCHEMA_OMITTED_NOTE = 'Search for this exact name to get its inputSchema.';

export type Hit = ResponseOf<typeof ToolOperations.search>['hits'][number];

interface SizedHit {
  hit: Hit;
  characters: number;
}

const hitsByTool = new WeakMap<Tool, { full: SizedHit; brief: SizedHit }>();

function measureHit(hit: Hit): SizedHit {
  return { hit, characters: JSON.stringify(hit).length };
}

function buildHitVariants(tool: Tool): { full: SizedHit; brief: SizedHit } {
  const { name, definition, info } = tool;
  const { description = '', inputSchema, annotations } = definition;
  const example = info.examples?.find((candidate) => candidate.arguments) ?? info.examples?.[0];
  const cautions = {
    ...(annotations && { annotations }),
    ...(info.prerequisites?.length && { prerequisites: info.prerequisites }),
    ...(info.safety_notes?.length && { safety_notes: info.safety_notes }),
  };
  const variants = {
    full: measureHit({ name, description, inputSchema, ...cautions, ...(example && { example }) }),
    brief: measureHit({ name, description, ...cautions, note: SCHEMA_OMITTED_NOTE }),
  };
  hitsByTool.set(tool, variants);
  return variants;
}

export interface SelectedTool {
  tool: Tool;
  /** If true, the hit includes `inputSchema` regardless of the budget. */
  alwaysIncludeSchema: boolean;
  score?: number;
}

/** Hits that exceed `budgetTokens` omit `inputSchema`. */
export function buildSearchResponse(
  selectedTools: SelectedTool[],
  budgetTokens: number,
): { hits: Hit[]; characters: number } {
  let characters = 0;
  const hits = selectedTools.map(({ tool, alwaysIncludeSchema, score }) => {
    const { full, brief } = hitsByTool.get(tool) ?? buildHitVariants(tool);
    const fits = characters + full.characters <= budgetTokens * CHARACTERS_PER_TOKEN;
    const variant = alwaysIncludeSchema || fits || full.characters <= brief.characters ? full : brief;
    characters += variant.characters;
    return score === undefined ? variant.hit : { ...variant.hit, score: normalizeScore(score) };
  });
  return { hits, characters };
}
