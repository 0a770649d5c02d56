import type { CallRecord } from '@toolgate/contracts/keys';
import type { LinkableSearch } from './search-log.repository.ts';

/** A call more than this long after a search is not attributed to it. */
export const LINK_WINDOW_MS = 600_000;
/** Agents often search for several things before they call any. */
export const MAX_CANDIDATE_SEARCHES = 5;

export type Call = Pick<CallRecord, 'at' | 'tool' | 'outcome'>;

/**
 * Links each of one key's `calls` to the latest search that returned the tool, or else to the latest search as a miss.
 * A search links to one tool, and a retry of that tool may update its outcome. Both arrays are oldest first. Returns
 * the changed searches.
 */
export function linkCalls(searches: LinkableSearch[], calls: Call[]): Set<LinkableSearch> {
  const changed = new Set<LinkableSearch>();
  let end = 0;
  for (const { at, tool, outcome } of calls) {
    while (end < searches.length && searches[end]!.at <= at) end++;
    const recent = searches
      .slice(Math.max(0, end - MAX_CANDIDATE_SEARCHES), end)
      .filter((search) => at - search.at <= LINK_WINDOW_MS);
    const latest = recent.at(-1);
    const shownBy = recent.findLast(({ called, hits }) => called === null && hits.includes(tool));
    const search = latest?.called === tool ? latest : (shownBy ?? latest);
    if (!search || search.outcome === 'ok' || (search.called ?? tool) !== tool) continue;
    changed.add(Object.assign(search, { called: tool, calledRank: search.hits.indexOf(tool) + 1 || null, outcome }));
  }
  return changed;
}
