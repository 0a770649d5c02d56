import { measureConfidence } from './confidence.ts';
import { measureHistory } from './history.ts';
import { measureAccuracy, computeMean } from './metrics.ts';
import type { Plan, Report } from './report.ts';
import type { EvalSet } from './sets.ts';
import { ToolGateway } from './tool-gateway.ts';

const CHARACTERS_PER_TOKEN = 4;

export async function evaluateTools(set: EvalSet, { rankers, model, quick }: Plan, report: Report): Promise<void> {
  const gateway = await ToolGateway.start(set, model);
  try {
    const listCharacters = await gateway.waitForTools();
    const key = await gateway.createKey();
    for (const ranker of rankers) {
      await gateway.useRanker(ranker);
      report.add(ranker, set, await measureAccuracy(set.queries, (query, topK) => gateway.search(key, query, topK)));
    }
    if (quick) return;

    const { text: fourTools } = await gateway.toolgate.get('/mcp-rest/tools/list', { key });
    const replies: number[] = [];
    for (const { query } of set.queries) replies.push(JSON.stringify(await gateway.toolgate.search(key, query)).length);
    report.addCounts('tokens', set, {
      'full list': listCharacters / CHARACTERS_PER_TOKEN,
      'four tools': fourTools.length / CHARACTERS_PER_TOKEN,
      'a search': computeMean(replies) / CHARACTERS_PER_TOKEN,
    });
    const ranker = rankers.at(-1)!;
    if (ranker === 'overlap') return;
    report.add(`${ranker}, confidence of 0.7 or more`, set, await measureConfidence(gateway, set.queries));
    report.add(`${ranker}, with history`, set, await measureHistory(gateway, set.queries));
  } finally {
    await gateway.stop();
  }
}
