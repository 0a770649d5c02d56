import type { SearchDocument } from '../document.ts';
import type { Corpus } from '../indexes/corpus.ts';
import type { SearchHit, SearchRequest } from '../request.ts';

const texts = new WeakMap<SearchDocument, string>();

/**
 * LiteLLM's ranker: scores 1 for each query word, including repeats, that is a substring of the name or description.
 */
export function rankByOverlap<Item>(
  corpus: Corpus<Item>,
  { query, limit, filter }: SearchRequest<Item>,
  listOrder?: (item: Item, other: Item) => number,
): SearchHit<Item>[] {
  const words = query.toLowerCase().match(/\S+/g) ?? [];
  const repeats = [...Map.groupBy(words, (word) => word)];
  const slotFilter = corpus.createSlotFilter(filter);
  const exactSlots = corpus.findSlotsByName(query);
  const hits: SearchHit<Item>[] = [];
  for (const { document, item, slot } of corpus.entries.values()) {
    if (!slotFilter.isAllowed(slot)) continue;
    const text = getSearchText(document);
    const score = repeats.reduce(
      (sum, [word, occurrences]) => (text.includes(word) ? sum + occurrences.length : sum),
      0,
    );
    if (score === 0) continue;
    const contributions = { keyword: score, vector: 0, usage: 0 };
    hits.push({
      id: document.id,
      item,
      score,
      contributions,
      confidence: score / words.length,
      exact: exactSlots.includes(slot),
    });
  }
  return hits
    .sort((hit, other) => other.score - hit.score || listOrder?.(hit.item, other.item) || (hit.id < other.id ? -1 : 1))
    .slice(0, limit);
}

function getSearchText(document: SearchDocument): string {
  let text = texts.get(document);
  if (text === undefined) {
    texts.set(
      document,
      (text = `${document.aliases?.[0] ?? document.name}\n${document.description ?? ''}`.toLowerCase()),
    );
  }
  return text;
}
