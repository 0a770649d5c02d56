import { IdentityProvider, MATH_TOOLS, startPersonalUpstream, startUpstreams, type Toolgate } from '@toolgate/testkit';
import { startDeployment } from '../deployment.ts';
import { createAgentBody, createSampleSkill } from '../writes.ts';
import { startMockApi } from './mock-api.ts';

const CLIENT = { client_id: 'console', client_secret: 'a-registered-secret' };

export interface Target {
  gateway: Toolgate;
  /** What hooks.py puts into generated requests. */
  known: { upstream: string; api: string; token: string; renewal: string; answers: Record<string, object> };
}

/** Generated servers may name any command, so the drill does not begin unless each route that adds a server rejects one with a command. */
async function assertStdioRejected(gateway: Toolgate): Promise<void> {
  const program = { transport: 'stdio', command: 'true' };
  const responses = [
    await gateway.post('/v1/mcp/server', { server_name: 'program', ...program }),
    await gateway.post('/v1/mcp/server/test', { server_name: 'program', ...program }),
    await gateway.post('/v1/mcp/server/import', { mcpServers: { program } }),
    await gateway.request('PUT', '/v1/mcp/server', { body: { server_id: 'math', url: null, ...program } }),
  ];
  const other = responses.find(({ text }) => !text.includes('allow_stdio_api'));
  if (other) throw new Error(`A server that runs a program was not rejected for that reason: ${other.text}`);
}

/** A cluster with one of everything that a route can name, all of it served by this process. */
export async function startTarget(stack: AsyncDisposableStack): Promise<Target> {
  const close = (started: { close(): Promise<void> }): Promise<void> => started.close();
  const upstream = stack.adopt(await startUpstreams({ math: MATH_TOOLS }), close).url('math');
  const provider = stack.adopt(await IdentityProvider.start(), close);
  const notes = stack.adopt(await startPersonalUpstream(provider), close);
  const api = await startMockApi(stack);
  const { gateway } = await startDeployment(stack, { mode: 'cluster' });

  await provider.setClients([{ ...CLIENT, redirect_uris: [`${gateway.url}/ui/sign-in`] }]);
  const object_permission = { mcp_tool_search_enabled: true, mcp_servers: ['notes', 'depot'] };
  gateway.writeConfig({
    mcp_servers: {
      notes: { url: notes.url, auth_type: 'oauth2', oauth2_flow: 'authorization_code' },
      depot: { url: api, spec_path: `${api}/openapi.json` },
    },
    model_list: [{ model_name: 'mock', litellm_params: { model: 'openai/mock', api_base: `${api}/v1`, api_key: 'x' } }],
    litellm_settings: { default_key_generate_params: { object_permission, models: ['mock'] } },
    toolgate: {
      public_url: gateway.url,
      sso: { issuer: provider.url, ...CLIENT, scopes: ['openid', 'offline_access', 'profile'] },
      catalog: { allow_stdio_api: false },
    },
  });
  await Promise.all(gateway.members.map(({ process }) => process.waitForOutput(/Reloaded the config/)));
  await gateway.post('/v1/mcp/server', { server_name: 'math', url: upstream });
  await gateway.post('/v1/agents', createAgentBody('sample', upstream));
  await gateway.post('/v1/skills', { files: [createSampleSkill('sample')] });
  await assertStdioRejected(gateway);

  async function authorize(route: string, body: object, key: string | null): Promise<object> {
    const started = await gateway.post(route, body, { key });
    if (started.status !== 200) throw new Error(`${route} returned ${started.text}`);
    return { flow: started.body.flow, query: (await provider.logIn(started.body.authorization_url, 'ann')).search };
  }
  const signedIn = await gateway.post('/sso/finish', await authorize('/sso/start', {}, null), { key: null });
  if (signedIn.status !== 200) throw new Error(`/sso/finish returned ${signedIn.text}`);
  const { access_token: token, renewal } = signedIn.body;
  const answers = {
    '/sso/finish': await authorize('/sso/start', {}, null),
    '/v1/connections/finish': await authorize('/v1/connections/start', { server_id: 'notes' }, token),
  };
  return { gateway, known: { upstream, api, token, renewal, answers } };
}
