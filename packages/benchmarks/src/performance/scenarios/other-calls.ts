import type { Toolgate } from '@toolgate/testkit';
import { createSkillFile } from '../../shared/skill-file.ts';
import type { BenchmarkContext } from '../bench.ts';
import { createContender, createEchoCall, type Call } from '../gateways/toolgate.ts';
import type { Contender } from '../load/load.ts';
import { printMeasurements } from '../report.ts';
import { KEYWORDS_ONLY } from './search.ts';

const GRANTS = { mcp_tool_search_enabled: true, mcp_servers: ['bench'], agents: ['echo'], skills: ['notes'] };

function createRegistryCall(tool_name: string, args: object, expect: string): Call {
  return { name: 'mcp_tool_call', arguments: { tool_name, arguments: args }, expect };
}

async function createContenders(bench: BenchmarkContext, gateway: Toolgate): Promise<Contender[]> {
  const card = { name: 'echo', description: 'Repeats a message', url: `${bench.upstream}/agent`, skills: [] };
  await gateway.post('/v1/agents', { agent_name: 'echo', agent_card_params: card });
  await gateway.post('/v1/skills', { files: [createSkillFile('notes', 'Take notes', 'Write it down.\n')] });
  const key = await gateway.createKey(GRANTS);
  return [
    await createContender('A tool', gateway, key, createEchoCall()),
    await createContender(
      'A tool, with rpm_limit',
      gateway,
      await gateway.createKey(GRANTS, { rpm_limit: 1e9 }),
      createEchoCall(),
    ),
    await createContender(
      'A tool, with max_parallel_requests',
      gateway,
      await gateway.createKey(GRANTS, { max_parallel_requests: 100 }),
      createEchoCall(),
    ),
    await createContender(
      'An agent',
      gateway,
      key,
      createRegistryCall('agent:echo', { message: 'echo-{n}' }, 'echo-{n}'),
    ),
    await createContender('A skill', gateway, key, createRegistryCall('skill:notes', {}, 'Write it down')),
  ];
}

/** The calls that do more than a plain tool's: those that are counted against a limit, and those to the registry's items. */
export async function benchmarkOtherCalls(bench: BenchmarkContext): Promise<void> {
  for (const mode of ['embedded', 'cluster'] as const) {
    const gateway = await bench.startGateway({
      mode,
      config: { mcp_servers: bench.getEchoServer(), toolgate: KEYWORDS_ONLY },
    });
    const contenders = (await createContenders(bench, gateway)).map((entry) => bench.withDatabase(entry));
    for (const connections of [32, 1]) {
      const results = await bench.load.compare(contenders, { connections, seconds: 1 });
      printMeasurements(`Other calls, ${mode}, connections: ${connections}`, results);
    }
    await gateway.stop();
  }
}
