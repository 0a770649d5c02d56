import type { QueryEmbedder } from '../request.ts';
import { rewriteQuery } from './rewrite.ts';
import { isLatin } from '../text/script.ts';
import { splitSteps } from './steps.ts';
import type { SynonymMap } from './synonyms.ts';

/** A longer query keeps only its start and end, since the middle is usually pasted content. */
const MAX_QUERY_LENGTH = 2_000;
const MAX_HISTORY_TURNS = 3;
const MAX_TURN_LENGTH = 300;
const CONTEXT_WEIGHT = 0.5;

/** The whole query or one of its steps. */
export interface QueryPart {
  readonly text: string;
  readonly context: string;
  vector?: Float32Array;
  /** By item id, when vectors are kept outside the index. */
  similarities?: ReadonlyMap<string, number>;
}

export function normalizeQuery(query: string): string {
  const half = MAX_QUERY_LENGTH / 2;
  return rewriteQuery(query.length > MAX_QUERY_LENGTH ? `${query.slice(0, half)}\n${query.slice(-half)}` : query);
}

/** The whole query, then its steps if it has several. */
export function splitQuery(query: string, history: readonly string[] = []): [QueryPart, ...QueryPart[]] {
  const text = normalizeQuery(query);
  const turns = history.slice(-MAX_HISTORY_TURNS).map((turn) => rewriteQuery(turn.slice(0, MAX_TURN_LENGTH)));
  const context = turns.reverse().join('\n').trim();
  return [{ text, context }, ...splitSteps(text).map((step) => ({ text: step, context }))];
}

export function canEmbed(embedder: QueryEmbedder, text: string): boolean {
  return text !== '' && (embedder.multilingual || isLatin(text));
}

/** Sets `vector` on every part, or on none if the model does not support the query's script or is unavailable. */
export async function embedParts(
  parts: readonly QueryPart[],
  embedder: QueryEmbedder,
  synonyms: SynonymMap,
): Promise<void> {
  const { text: queryText, context } = parts[0]!;
  if (!canEmbed(embedder, queryText)) return;
  const texts = parts.map(({ text }) => [text, ...synonyms.findSynonyms(text)].join(', '));
  const vectors = await embedder.embedQueries(canEmbed(embedder, context) ? [...texts, context] : texts);
  const contextVector = vectors?.[parts.length];
  parts.forEach(
    (part, index) => (part.vector = contextVector ? blendVectors(vectors[index]!, contextVector) : vectors?.[index]),
  );
}

function blendVectors(vector: Float32Array, other: Float32Array): Float32Array {
  const sum = vector.map((value, index) => value + CONTEXT_WEIGHT * other[index]!);
  const length = Math.hypot(...sum);
  return sum.map((value) => value / length);
}
