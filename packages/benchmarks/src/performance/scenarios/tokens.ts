import { IdentityProvider } from '@toolgate/testkit';
import type { BenchmarkContext } from '../bench.ts';
import { createContender, createEchoCall } from '../gateways/toolgate.ts';
import { findMeasurement, printMeasurements, printTarget } from '../report.ts';
import { KEYWORDS_ONLY } from './search.ts';

const PUBLIC_URL = 'http://localhost:4000';
const [KEY, TOKEN] = ['With a key', 'With an access token'];

export async function benchmarkAccessTokens(bench: BenchmarkContext): Promise<void> {
  await using stops = new AsyncDisposableStack();
  const provider = stops.adopt(await IdentityProvider.start(), (started) => started.close());
  for (const mode of ['embedded', 'cluster'] as const) {
    const gateway = await bench.startGateway({
      mode,
      config: {
        mcp_servers: bench.getEchoServer(),
        litellm_settings: { default_key_generate_params: { object_permission: { mcp_tool_search_enabled: true } } },
        toolgate: { ...KEYWORDS_ONLY, public_url: PUBLIC_URL, sso: { issuer: provider.url } },
      },
    });
    await gateway.post('/team/new', { team_id: 'bench', object_permission: { mcp_servers: ['bench'] } });
    const key = await gateway.createKey({}, { team_id: 'bench' });
    const claims = { sub: 'ann', email: 'ann@example.com', groups: ['bench'], aud: `${PUBLIC_URL}/mcp` };
    const contenders = [
      await createContender(KEY, gateway, key, createEchoCall()),
      await createContender(TOKEN, gateway, await provider.sign(claims), createEchoCall()),
    ];
    const busy = await bench.load.compare(contenders, { connections: 32 });
    printMeasurements(`Calls, ${mode}, 32 connections`, busy);
    const slowdown = findMeasurement(busy, KEY).perSecond / findMeasurement(busy, TOKEN).perSecond;
    printTarget(`${mode} calls a second with a key over those with a token`, slowdown, { atMost: 1.1 });
    await gateway.stop();
  }
}
