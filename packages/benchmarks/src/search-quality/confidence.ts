import { computeMean, type Metrics } from './metrics.ts';
import type { Query } from './sets.ts';
import type { ToolGateway } from './tool-gateway.ts';

const MIN_CONFIDENCE = 0.7;

/** Measures the precision of confident top hits, and the abstention rate when the relevant tools are denied. */
export async function measureConfidence(gateway: ToolGateway, queries: readonly Query[]): Promise<Metrics> {
  const findConfidentHit = async (key: string, query: string): Promise<string | undefined> => {
    const response = await gateway.toolgate.post(
      '/search',
      { query, top_k: 5, min_confidence: MIN_CONFIDENCE },
      { key },
    );
    if (response.status !== 200) throw new Error(`/search returned ${response.status}: ${response.text}`);
    return response.body[0]?.tool_id;
  };
  const key = await gateway.createKey();
  const correctHits: boolean[] = [];
  const abstentions: boolean[] = [];
  for (const alike of Map.groupBy(queries, ({ relevant }) => JSON.stringify(relevant)).values()) {
    const narrowKey = await gateway.createKey(alike[0]!.relevant);
    for (const { query, relevant } of alike) {
      const hit = await findConfidentHit(key, query);
      if (hit !== undefined) correctHits.push(relevant.includes(hit));
      abstentions.push((await findConfidentHit(narrowKey, query)) === undefined);
    }
  }
  return {
    confident: correctHits.length / queries.length,
    'of those right': computeMean(correctHits),
    'none when withheld': computeMean(abstentions),
  };
}
