import type { Neighbor } from '@toolgate/search';
import type { RegistryVectorRepository, VectorQuery, VectorQueryResult } from './registry-vector.repository.ts';

/** Up to this many visible items, an exact scan is about as fast as the HNSW index. */
const MAX_EXACT_SCAN_ITEMS = 1_000;
/** One row from the HNSW index costs about as much as this many rows of an exact scan. */
const HNSW_ROW_COST = 4;
/** The minimum is chosen for recall. The maximum is pgvector's limit, beyond which the scan is iterative. */
const MIN_EF_SEARCH = 400;
const MAX_EF_SEARCH = 1_000;
const OVERSAMPLING_FACTOR = 2;

type VectorSearcher = Pick<RegistryVectorRepository, 'scanAll' | 'scanItems' | 'searchHnsw'>;

/**
 * Returns the `query.limit` nearest items in `visible`, followed by those in `query.extraIds`. Uses an exact scan of
 * the visible items if an unfiltered search of all `totalCount` items would be slower or returns too few of them.
 */
export async function findNearestVisible(
  vectors: VectorSearcher,
  query: VectorQuery,
  visible: ReadonlyMap<string, unknown>,
  totalCount: number,
): Promise<Neighbor[]> {
  const unfiltered = await searchUnfiltered(vectors, query, visible.size, totalCount);
  const matches = unfiltered?.nearest.filter(({ id }) => visible.has(id)) ?? [];
  if (unfiltered && matches.length >= Math.min(query.limit, visible.size)) {
    return [...matches.slice(0, query.limit), ...unfiltered.extra];
  }
  const { nearest, extra } = await vectors.scanItems(query, [...visible.keys()]);
  return [...nearest, ...extra];
}

/** The index has no access filter, so `query.limit` is scaled by `totalCount / visibleCount`. */
function searchUnfiltered(
  vectors: VectorSearcher,
  query: VectorQuery,
  visibleCount: number,
  totalCount: number,
): Promise<VectorQueryResult> | undefined {
  if (visibleCount <= MAX_EXACT_SCAN_ITEMS) return visibleCount === totalCount ? vectors.scanAll(query) : undefined;
  const limit = Math.ceil((OVERSAMPLING_FACTOR * query.limit * totalCount) / visibleCount);
  if (limit * HNSW_ROW_COST > visibleCount) return undefined;
  // Recall is lowest at the end of the candidate list, so `efSearch` exceeds `limit` where pgvector allows it.
  const efSearch = Math.min(MAX_EF_SEARCH, Math.max(MIN_EF_SEARCH, OVERSAMPLING_FACTOR * limit));
  return vectors.searchHnsw({ ...query, limit }, efSearch);
}
