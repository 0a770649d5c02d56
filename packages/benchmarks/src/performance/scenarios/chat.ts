import type { BenchmarkContext } from '../bench.ts';
import { JSON_HEADERS } from '../gateways/mcp-request.ts';
import { listPids, waitForEmbeddings, waitForTools } from '../gateways/toolgate.ts';
import type { Contender } from '../load/load.ts';
import { printMeasurements } from '../report.ts';

const TOOLS = 1_000;
const ENTRY = { type: 'mcp', server_url: 'litellm_proxy' };

/** What Toolgate adds to a model that responds immediately. */
export async function benchmarkChat(bench: BenchmarkContext): Promise<void> {
  const servers = { ...bench.getEchoServer(), ...bench.getCatalogServers(TOOLS) };
  const gateway = await bench.startGateway({
    config: {
      mcp_servers: servers,
      model_list: [{ model_name: 'echo', litellm_params: { model: 'openai/echo', api_base: `${bench.upstream}/v1` } }],
      litellm_settings: { mcp_semantic_tool_filter: { enabled: true } },
    },
  });
  await waitForTools(gateway, TOOLS);
  await waitForEmbeddings(gateway);
  const key = await gateway.createKey({ mcp_servers: Object.keys(servers) }, { models: ['echo'] });
  const createChatContender = (name: string, base: string, fields: object, expect = 'echo-{n}'): Contender => ({
    name,
    pids: base === gateway.url ? listPids(gateway) : [],
    request: {
      url: `${base}/v1/chat/completions`,
      headers: { ...JSON_HEADERS, authorization: `Bearer ${key}` },
      body: JSON.stringify({
        model: 'echo',
        user: 'echo-{n}',
        messages: [{ role: 'user', content: '{query}' }],
        ...fields,
      }),
      expect,
    },
  });
  const running = { ...ENTRY, server_url: 'litellm_proxy/mcp/bench', require_approval: 'never' };
  const contenders = [
    createChatContender('The model, directly', bench.upstream, {}),
    createChatContender('Relayed', gateway.url, {}),
    createChatContender('Relayed, streaming', gateway.url, { stream: true }),
    createChatContender('With 10 of 1,000 tools chosen', gateway.url, { tools: [ENTRY] }),
    createChatContender(
      'With one tool run',
      gateway.url,
      { tools: [running], tool_choice: 'required' },
      '"output":"echo-{n}"',
    ),
  ];
  printMeasurements('Chat completions, 32 connections', await bench.load.compare(contenders, { connections: 32 }));
  const single = await bench.load.compare(contenders, { connections: 1, seconds: 1 });
  printMeasurements('Chat completions, one connection', single);
}
