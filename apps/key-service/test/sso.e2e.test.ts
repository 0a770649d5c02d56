import { Client, StreamableHTTPClientTransport, UnauthorizedError } from '@modelcontextprotocol/client';
import { IdentityProvider, MATH_TOOLS, startToolgate, startUpstreams } from '@toolgate/testkit';
import { UnsecuredJWT } from 'jose';
import { afterAll, afterEach, describe, expect, test } from 'vitest';

const provider = await IdentityProvider.start();
const upstreams = await startUpstreams({
  math: MATH_TOOLS,
  billing: [{ name: 'refund' }, { name: 'report', annotations: { readOnlyHint: true } }],
  vault: [{ name: 'open' }],
});
const gateway = await startToolgate({ config: { mcp_servers: upstreams.config } });
afterAll(() => Promise.all([gateway.stop(), upstreams.close(), provider.close()]));
afterEach(() => void (provider.isDown = false));

const METADATA = '/.well-known/oauth-protected-resource/mcp';
const getUnixTime = () => Math.floor(Date.now() / 1_000);
const signToken = (sub, claims = {}) => provider.sign({ sub, aud: `${gateway.url}/mcp`, ...claims });
const whoami = (key) => gateway.get('/key/whoami', { key });
const getStatus = async (key, tool = 'math-add') => (await gateway.callTool(key, tool, { a: 1, b: 2 })).status;
const createTeam = async (team_id, mcp_servers, fields = {}) =>
  expect((await gateway.post('/team/new', { team_id, object_permission: { mcp_servers }, ...fields })).status).toBe(
    200,
  );

async function configure(sso = {}, defaults = {}) {
  const countReloads = () => gateway.logs.split('Reloaded the config').length;
  const before = countReloads();
  gateway.writeConfig({
    mcp_servers: upstreams.config,
    litellm_settings: {
      default_key_generate_params: { object_permission: { mcp_tool_search_enabled: true, ...defaults } },
    },
    toolgate: {
      public_url: gateway.url,
      sso: { issuer: provider.url, roles: { proxy_admin: 'gate-admins' }, ...sso },
    },
  });
  await expect.poll(countReloads).toBe(before + gateway.members.length);
}

test('with no issuer, nothing is advertised and no token is accepted', async () => {
  expect((await gateway.get(METADATA, { key: null })).status).toBe(404);
  const rejection = await gateway.post('/mcp', {}, { key: await signToken('ann') });
  expect([rejection.status, rejection.headers.get('www-authenticate')]).toEqual([401, 'Bearer']);
  await configure();
  await createTeam('maths', ['math']);
  await createTeam('finance', ['billing'], { read_only: true });
});

test('the official client finds the issuer, signs in, and keeps its session across tokens', async () => {
  provider.claims.ann = { groups: ['maths', 'not-a-team'], email: 'ann@example.com' };
  const clientState: any = {};
  const authProvider = {
    redirectUrl: 'http://127.0.0.1:9/callback',
    clientMetadata: { redirect_uris: ['http://127.0.0.1:9/callback'], token_endpoint_auth_method: 'none' },
    clientInformation: () => clientState.client,
    saveClientInformation: (client) => void (clientState.client = client),
    tokens: () => clientState.tokens,
    saveTokens: (tokens) => void (clientState.tokens = tokens),
    codeVerifier: () => clientState.verifier,
    saveCodeVerifier: (verifier) => void (clientState.verifier = verifier),
    discoveryState: () => clientState.discovery,
    saveDiscoveryState: (discovery) => void (clientState.discovery = discovery),
    redirectToAuthorization: async (url) => void (clientState.callbackUrl = await provider.logIn(url, 'ann')),
  };
  const createTransport = () => new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), { authProvider });
  const [first, client] = [createTransport(), new Client({ name: 'test', version: '1' })];
  await expect(client.connect(first)).rejects.toThrow(UnauthorizedError);
  await first.finishAuth(clientState.callbackUrl.searchParams);
  await client.connect(createTransport());
  const add = () =>
    client.callTool({ name: 'mcp_tool_call', arguments: { tool_name: 'math-add', arguments: { a: 1, b: 2 } } });

  expect((await client.listTools()).tools).toHaveLength(4);
  expect((await add()).content).toEqual([{ type: 'text', text: '3' }]);
  expect(upstreams.calls.at(-1)?.headers.authorization).toBeUndefined();
  expect((await whoami(clientState.tokens.access_token)).body).toMatchObject({
    user_id: 'ann',
    key_alias: 'ann@example.com',
    user_role: 'internal_user',
    teams: [{ team_id: 'maths', role: 'user' }],
    signed_in: true,
  });

  clientState.tokens.access_token = await signToken('ann', { exp: getUnixTime() - 1 });
  expect((await add()).content).toEqual([{ type: 'text', text: '3' }]);
  expect(provider.counts.refreshes).toBe(1);
  await client.close();
});

test.each([
  ['another audience', () => signToken('ann', { aud: 'https://elsewhere.example/mcp' }), /"aud"/],
  ['no audience', () => signToken('ann', { aud: undefined }), /"aud"/],
  ['another issuer', () => signToken('ann', { iss: 'https://elsewhere.example' }), /"iss"/],
  ['an expiry in the past', () => signToken('ann', { exp: getUnixTime() - 600 }), /expired/],
  ["an ID token's hash", () => signToken('ann', { at_hash: 'x' }), /ID token/],
  ["an ID token's type", () => signToken('ann', { typ: 'ID' }), /ID token/],
  ['no expiry', () => signToken('ann', { exp: undefined }), /"exp"/],
  ['a NUL in its subject', () => signToken('a\0nn'), /"sub"/],
  [
    'an unknown signing key',
    () => provider.signWithUnpublishedKey({ sub: 'ann', aud: gateway.url }),
    /no applicable key/,
  ],
  ['no signature', async () => new UnsecuredJWT({ sub: 'ann', aud: gateway.url, iss: provider.url }).encode(), /"alg"/],
])('a token with %s is rejected with a sign-in challenge', async (_name, make, reason) => {
  const reply = await gateway.post('/mcp', {}, { key: await make() });
  expect([reply.status, reply.body.detail]).toEqual([401, expect.stringMatching(reason)]);
  expect(reply.headers.get('www-authenticate')).toContain(`resource_metadata="${gateway.url}${METADATA}"`);
});

test("ID tokens are distinguished from access tokens in each provider's form, also where a client id is the audience", async () => {
  await configure({ audience: ['app', 'https://api.example'], client_id: 'app' });
  const getStatuses = async (forms: object) => {
    const tokens = Object.entries(forms).map(async ([name, claims]) => {
      const token = await provider.sign({ sub: 'ann', aud: 'app', ...claims }, { typ: 'JWT' });
      return [name, (await whoami(token)).status];
    });
    return Object.fromEntries(await Promise.all(tokens));
  };
  const mapToStatus = (forms: object, status) => Object.fromEntries(Object.keys(forms).map((name) => [name, status]));
  const idTokens = {
    entra: { ver: '2.0', roles: ['gate-admins'] },
    auth0: { nonce: 'n', sid: 's' },
    keycloak: { typ: 'ID', aud: 'https://api.example', azp: 'other' },
    okta: { at_hash: 'x' },
    'with two audiences': { aud: ['other', 'https://api.example'], azp: 'other' },
  };
  const accessTokens = {
    entra: { ver: '2.0', azp: 'app', azpacr: '1', scp: 'tools' },
    'entra, for an application': { ver: '2.0', azp: 'app', azpacr: '1', roles: [] },
    'entra 1.0': { ver: '1.0', appid: 'other', appidacr: '1' },
    auth0: { aud: 'https://api.example', azp: 'app' },
    keycloak: { typ: 'Bearer', azp: 'app', scope: '', nonce: 'n' },
    okta: { aud: 'https://api.example', cid: 'app', scp: ['openid'] },
  };
  const seen = [await getStatuses(idTokens), await getStatuses(accessTokens)];
  await configure();
  expect(seen).toEqual([mapToStatus(idTokens, 401), mapToStatus(accessTokens, 200)]);
});

test('the routes that need no key reject bad and large bodies', async () => {
  const bodies = [undefined, [], { flow: 'made-up', query: 'code=a&state=b' }, { flow: 'x'.repeat(1_000_000) }];
  const replies = await Promise.all(bodies.map((body) => gateway.post('/sso/finish', body, { key: null })));
  expect(replies.map(({ status }) => status)).toEqual([422, 422, 403, 413]);
  expect(replies[3]?.text).toContain('A route that needs no key takes at most 131072 bytes');
});

describe('teams', () => {
  test('grants of several combine, and each keeps its own restrictions and addresses', async () => {
    await createTeam('office', ['vault'], { allowed_ips: ['10.1.0.0/16'] });
    await createTeam('abroad', ['vault'], { allowed_ips: ['10.2.0.0/16'] });
    const token = await signToken('bo', { groups: ['abroad', 'maths', 'finance', 'office'] });
    const tools = ['math-add', 'billing-report', 'billing-refund', 'vault-open'];
    expect(await Promise.all(tools.map((tool) => getStatus(token, tool)))).toEqual([200, 200, 403, 403]);
    const results = await gateway.search(token, 'add report refund open', { top_k: 10 });
    expect(new Set(results.map(({ name }) => name))).toEqual(new Set(['billing-report', 'math-add']));
    expect((await whoami(await signToken('bo2', { groups: ['abroad', 'office'] }))).status).toBe(403);
  });

  test('a change to one, or to who is in it, applies to a token that is in use', async () => {
    const token = await signToken('cy', { groups: 'later' });
    expect([await getStatus(token), await getStatus(token)]).toEqual([403, 403]);
    await createTeam('later', ['math']);
    expect(await getStatus(token)).toBe(200);
    await gateway.post('/team/member_add', { team_id: 'finance', member: { user_id: 'cy', role: 'user' } });
    expect(await getStatus(token, 'billing-report')).toBe(200);
    await gateway.post('/team/block', { team_id: 'later' });
    expect([await getStatus(token), await getStatus(token, 'billing-report')]).toEqual([403, 200]);
  });

  test("a team's rate limit counts all of a person's tokens", async () => {
    await createTeam('slow', ['math'], { rpm_limit: 1 });
    const next = async () => getStatus(await signToken('di', { groups: ['slow'] }));
    expect([await next(), await next()]).toEqual([200, 429]);
  });

  test('leaving one at the issuer blocks the keys made in it, and an older token cannot undo that', async () => {
    const older = await signToken('ed', { groups: ['maths'], iat: getUnixTime() - 30 });
    const { key } = (await gateway.post('/key/generate', {}, { key: older })).body;
    expect(await getStatus(key)).toBe(200);
    expect(await getStatus(await signToken('ed', { groups: [] }))).toBe(403);
    expect([await getStatus(key), await getStatus(older)]).toEqual([401, 403]);
  });
});

test('a key outlives the token that made it, and is never wider', async () => {
  const token = await signToken('flo', { groups: ['maths', 'finance'] });
  const generateKey = (body) => gateway.post('/key/generate', body, { key: token });
  const rejected = [
    {},
    { team_id: 'office' },
    { team_id: 'maths', object_permission: { mcp_servers: ['billing'] } },
    { team_id: 'maths', user_id: 'ann' },
  ];
  for (const body of rejected) expect((await generateKey(body)).status).toBe(403);
  const { key, expires, user_id } = (await generateKey({ team_id: 'maths' })).body;
  expect([expires, user_id, await getStatus(key), await getStatus(key, 'billing-report')]).toEqual([
    null,
    'flo',
    200,
    403,
  ]);
  expect((await gateway.post(`/key/regenerate`, { key }, { key: token })).status).toBe(200);
});

test('a token stops when it expires, though it was cached', async () => {
  await expect
    .poll(async () => {
      const token = await signToken('ann', { groups: ['maths'], exp: getUnixTime() + 2 });
      if ((await getStatus(token)) !== 200) return 'expired before its first use';
      while ((await getStatus(token)) === 200) await new Promise((resolve) => setTimeout(resolve, 100));
      return (await whoami(token)).headers.get('x-toolgate-error');
    })
    .toBe('expired_key');
});

test('blocking a user stops their tokens, keys and child keys, until the user is unblocked', async () => {
  const token = await signToken('gus', { groups: ['maths'] });
  const { key } = (await gateway.post('/key/generate', {}, { key: token })).body;
  const child = (await gateway.post('/key/child', { tools: ['math-add'], mcp_tool_search_enabled: true }, { key })).body
    .key;
  const getStatuses = () => Promise.all([token, key, child].map((each) => getStatus(each)));
  expect(await getStatuses()).toEqual([200, 200, 200]);
  await gateway.post('/user/update', { user_id: 'gus', blocked: true });
  expect(await getStatuses()).toEqual([401, 401, 401]);
  await gateway.post('/user/update', { user_id: 'gus', blocked: false });
  expect(await getStatuses()).toEqual([200, 200, 200]);
});

test('a newer token without a groups claim removes the team, and a group overage changes nothing', async () => {
  const member = await signToken('omitted', { groups: ['maths'], iat: getUnixTime() - 10 });
  const { key } = (await gateway.post('/key/generate', {}, { key: member })).body;
  for (const overage of [{ _claim_names: { groups: 'src1' } }, { hasgroups: true }]) {
    const reply = await whoami(await signToken('omitted', overage));
    expect([reply.status, reply.text]).toEqual([401, expect.stringContaining('group overage')]);
  }
  expect((await whoami(await signToken('omitted', { iat: getUnixTime() - 20 }))).status).toBe(200);
  expect(await getStatus(key)).toBe(200);
  expect(await getStatus(await signToken('omitted'))).toBe(403);
  expect([await getStatus(key), await getStatus(member)]).toEqual([401, 403]);
});

test('a role comes from the roles claim, and an email never links a token to another user', async () => {
  expect((await gateway.get('/user/list', { key: await signToken('hal', { roles: ['gate-admins'] }) })).status).toBe(
    200,
  );
  expect((await gateway.get('/user/list', { key: await signToken('hal', { roles: ['proxy_admin'] }) })).status).toBe(
    401,
  );
  const { body } = await whoami(await signToken('ivy', { email: 'ann@example.com' }));
  expect(body).toMatchObject({ user_id: 'ivy', teams: [] });
});

test('while the provider is down, known signing keys still verify and anything else is a 503', async () => {
  provider.isDown = true;
  expect(await getStatus(await signToken('jo', { groups: ['maths'] }))).toBe(200);
  await provider.rotateKey();
  const signWithRotatedKey = () => signToken('jo', { groups: ['maths'] });
  await expect.poll(async () => getStatus(await signWithRotatedKey())).toBe(503);
  const token = await signWithRotatedKey();
  expect(await getStatus(token)).toBe(503);
  provider.isDown = false;
  expect(await getStatus(token)).toBe(200);
});

test('a default restriction follows a rename, on a token and on the key that it makes', async () => {
  const body = { server_name: 'till', url: upstreams.url('billing'), mcp_access_groups: ['shop'] };
  const { server_id } = (await gateway.post('/v1/mcp/server', body)).body;
  await gateway.post('/team/new', { team_id: 'shop', object_permission: { mcp_access_groups: ['shop'] } });
  await configure({}, { mcp_tool_permissions: { till: ['report'] } });
  await gateway.request('PUT', '/v1/mcp/server', { body: { server_id, server_name: 'old_till' } });
  await gateway.post('/v1/mcp/server', body);
  const token = await signToken('lu', { groups: ['shop'] });
  const { key } = (await gateway.post('/key/generate', {}, { key: token })).body;
  for (const caller of [token, key]) {
    expect([await getStatus(caller, 'old_till-report'), await getStatus(caller, 'old_till-refund')]).toEqual([
      200, 403,
    ]);
  }
});

test('the settings apply to tokens that are in use, and a withdrawn signing key stops its tokens', async () => {
  await createTeam('wide', ['math', 'vault']);
  const token = await signToken('kim', { realm: { teams: ['wide'] }, groups: ['wide'] });
  expect(await getStatus(token, 'vault-open')).toBe(200);
  const sso = { key_refresh: 1, create_users: false, claims: { teams: 'realm.teams' } };
  await configure(sso, { mcp_servers: ['math'] });
  await expect.poll(() => getStatus(token, 'vault-open')).toBe(403);
  expect([await getStatus(token), await getStatus(await signToken('nobody'))]).toEqual([200, 401]);
  const wider = await gateway.post('/key/generate', { object_permission: { mcp_servers: ['vault'] } }, { key: token });
  expect([wider.status, wider.body.error.message]).toEqual([403, expect.stringContaining('exceed your own access')]);

  await provider.rotateKey({ withdrawOld: true });
  await expect.poll(() => getStatus(token)).toBe(401);
  expect(gateway.logs).not.toContain(token);
});
