import { distance } from 'fastest-levenshtein';
import { TopKCollector } from './indexes/top-k-collector.ts';
import { listNormalizedNames, type Corpus } from './indexes/corpus.ts';
import { SynonymMap } from './query/synonyms.ts';
import { expandQueryTerms } from './query/weighted-terms.ts';
import type { SearchFilter } from './request.ts';
import { normalizeName } from './text/terms.ts';

const MAX_NAME_LENGTH = 200;
const MIN_SIMILARITY = 0.5;
/** Up to this many items, every name is compared. Above it, only keyword matches are. */
const MAX_EXHAUSTIVE_SEARCH_SIZE = 500;
const NO_SYNONYMS = new SynonymMap([]);

/** Returns the visible items whose names have the smallest edit distance to `name`. */
export function findSimilarNames<Item>(
  corpus: Corpus<Item>,
  name: string,
  limit: number,
  filter?: SearchFilter<Item>,
): Item[] {
  const text = name.slice(0, MAX_NAME_LENGTH);
  const normalizedName = normalizeName(text);
  const slotFilter = corpus.createSlotFilter(filter);
  const slots =
    corpus.entries.size <= MAX_EXHAUSTIVE_SEARCH_SIZE
      ? corpus.entries.values().map(({ slot }) => slot)
      : corpus.keywords.search(
          expandQueryTerms(text, '', NO_SYNONYMS, corpus.keywords).weights,
          MAX_EXHAUSTIVE_SEARCH_SIZE / 5,
          slotFilter,
        );
  const best = new TopKCollector(limit, slotFilter);
  for (const slot of slots) {
    const keys = listNormalizedNames(corpus.getEntry(slot).document);
    const similarity = Math.max(
      ...keys.map((key) => 1 - distance(normalizedName, key) / Math.max(normalizedName.length, key.length)),
    );
    if (similarity >= MIN_SIMILARITY) best.offer(slot, similarity);
  }
  return best.slots.map((slot) => corpus.getEntry(slot).item);
}
