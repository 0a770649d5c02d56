import { startToolgate, type Toolgate } from '@toolgate/testkit';
import { createSkillFile } from '../shared/skill-file.ts';
import { measureAccuracy } from './metrics.ts';
import type { Plan, Report } from './report.ts';
import { getItemId, type EvalSet, type Item } from './sets.ts';
import { waitForRanker } from '../shared/polling.ts';

/** Agents and skills have no choice of ranker: it is hybrid with a model and keyword without. */
export async function evaluateRegistry(set: EvalSet, { rankers, model }: Plan, report: Report): Promise<void> {
  for (const ranker of rankers.filter((name) => name !== 'overlap')) {
    const config = { toolgate: { embeddings: { model: ranker === 'hybrid' ? model : 'none' } } };
    const toolgate = await startToolgate({ config, mode: 'embedded' });
    try {
      const [register, tool, idField] =
        set.kind === 'agents'
          ? [registerAgent, 'agent_search', 'agent_id']
          : [registerSkill, 'skill_search', 'skill_id'];
      const ids = new Map<string, string>();
      for (const item of set.items) ids.set(await register(toolgate, item), getItemId(item));
      const key = await toolgate.createKey({ mcp_tool_search_enabled: true, [set.kind]: [...ids.keys()] });
      await waitForRanker(toolgate, ranker);
      const search = async (query: string, topK: number): Promise<string[]> =>
        (await toolgate.search(key, query, { tool, top_k: topK })).map((hit) => ids.get(hit[idField])!);
      report.add(ranker, set, await measureAccuracy(set.queries, search));
    } finally {
      await toolgate.stop();
    }
  }
}

function registerAgent(toolgate: Toolgate, { name, title, description, skills = [] }: Item): Promise<string> {
  // The address is never called.
  const card = { name: title ?? name, description: description ?? '', url: 'https://agent.invalid/', skills };
  return create(toolgate, '/v1/agents', { agent_name: name, agent_card_params: card }, 'agent_id');
}

function registerSkill(toolgate: Toolgate, { name, description }: Item): Promise<string> {
  return create(toolgate, '/v1/skills', { files: [createSkillFile(name, description)] }, 'id');
}

async function create(toolgate: Toolgate, path: string, body: object, idField: string): Promise<string> {
  const response = await toolgate.post(path, body);
  if (response.status >= 300) throw new Error(`${path} returned ${response.status}: ${response.text}`);
  return response.body[idField];
}
