import { hash } from 'node:crypto';
import { MATH_TOOLS, startToolgate, startUpstreams } from '@toolgate/testkit';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';

let gateway, upstreams, config;

beforeAll(async () => {
  upstreams = await startUpstreams({
    math: MATH_TOOLS,
    wiki: [{ name: 'read' }, { name: 'edit' }],
    vault: [{ name: 'open' }],
  });
  config = { mcp_servers: upstreams.config };
  gateway = await startToolgate({ config });
});
afterAll(async () => {
  await gateway?.stop();
  await upstreams?.close();
});

async function requestOk(path, body, key?) {
  const reply = await (body ? gateway.post(path, body, { key }) : gateway.get(path, { key }));
  if (reply.status !== 200) throw new Error(`${path} returned ${reply.status}: ${reply.text}`);
  return reply.body;
}

async function requestRejected(path, body, key?) {
  const reply = await (body ? gateway.post(path, body, { key }) : gateway.get(path, { key }));
  return `${reply.status} ${reply.body.error?.message}`;
}

const getKeyInfo = async (key) => (await requestOk(`/key/info?key=${key}`, null)).info;
const getStatus = async (key) => (await gateway.get('/key/whoami', { key })).status;
const grantServers = (...mcp_servers) => ({ object_permission: { mcp_servers } });
const createUser = (fields = {}) => requestOk('/user/new', fields);

describe('keys', () => {
  test('are returned once, and shown from then on by hash and as given', async () => {
    const object_permission = { mcp_tool_search_enabled: true, mcp_servers: ['math'] };
    const created = await requestOk('/key/generate', {
      object_permission,
      key_alias: 'first',
      duration: '2h',
      models: ['gpt'],
      max_budget: 5,
    });
    expect(created.key).toMatch(/^sk-[\w-]{22}$/);
    expect(created).toMatchObject({
      token: hash('sha256', created.key),
      token_id: created.token,
      key_name: `sk-...${created.key.slice(-4)}`,
      warnings: [],
    });
    expect(Date.parse(created.expires) - Date.parse(created.created_at)).toBe(7_200_000);
    for (const reference of [created.key, created.token]) {
      expect(await getKeyInfo(reference)).toMatchObject({
        object_permission,
        key_alias: 'first',
        models: ['gpt'],
        max_budget: 5,
      });
    }
    expect((await requestOk('/key/info', null, created.key)).info.key_alias).toBe('first');
    expect(await getStatus(created.token)).toBe(401);
    expect((await gateway.get('/audit')).text + gateway.logs).not.toContain(created.key);
  });

  test('keep metadata exactly', async () => {
    const metadata = '{"z":9007199254740993,"a":"\\u0000\\ud800","__proto__":{"x":1}}';
    const { body } = await gateway.post('/key/generate', `{"metadata":${metadata}}`);
    expect((await gateway.get(`/key/info?key=${body.key}`)).text).toContain(metadata);
  });

  test('are updated one field at a time, and accept the output of /key/info', async () => {
    const key = await gateway.createKey(
      { mcp_servers: ['math'], mcp_tool_search_enabled: true },
      { rpm_limit: 50, duration: '1d' },
    );
    await requestOk('/key/update', { key, object_permission: { mcp_servers: ['wiki'] }, duration: '-1' });
    const updated = await getKeyInfo(key);
    expect(updated).toMatchObject({
      rpm_limit: 50,
      expires: null,
      object_permission: { mcp_servers: ['wiki'], mcp_tool_search_enabled: true },
    });
    await requestOk('/key/update', { ...updated, key }, key);
    expect(await getKeyInfo(key)).toEqual({ ...updated, updated_at: expect.any(String) });
  });

  test('are blocked, unblocked, expired and deleted', async () => {
    const { key } = await requestOk('/key/generate', { key_alias: 'doomed' });
    await requestOk('/key/block', { key });
    expect(await requestRejected('/key/whoami', null, key)).toMatch(/^401 .*Key is blocked/);
    await requestOk('/key/unblock', { key });
    expect(await getStatus(key)).toBe(200);
    await requestOk('/key/update', { key, duration: '0s' });
    expect(await requestRejected('/key/whoami', null, key)).toMatch(/^401 .*Expired Key/);
    expect(await requestRejected('/key/delete', { keys: [key, 'sk-no-such-key'] })).toMatch(/^404 .*keys\[1\]/);
    expect(await requestOk('/key/delete', { key_aliases: ['doomed'] })).toEqual({ deleted_keys: ['doomed'] });
    expect(await requestRejected('/key/whoami', null, key)).toMatch(/^401 .*Invalid proxy server token/);
  });

  test('a custom secret works at once, even after it was rejected', async () => {
    const key = 'sk-chosen-by-an-admin';
    expect(await getStatus(key)).toBe(401);
    await requestOk('/key/generate', { key });
    expect(await getStatus(key)).toBe(200);
    for (const invalid of [key, gateway.masterKey, 'sk-short', 'without-the-right-prefix']) {
      expect(await requestRejected('/key/generate', { key: invalid })).toMatch(/^400 key/);
      expect(await requestRejected('/key/regenerate', { key, new_key: invalid })).toMatch(/^400 new_key/);
    }
  });

  test('regenerating ends the old secret at once, or after a grace period in which it manages nothing', async () => {
    const { key: first } = await createUser();
    const { key: second } = await requestOk(`/key/${first}/regenerate`, {}, first);
    expect([await getStatus(first), await getStatus(second)]).toEqual([401, 200]);
    const { key: third } = await requestOk('/key/regenerate', { key: second, grace_period: '1h' });
    expect([await getStatus(second), await getStatus(third)]).toEqual([200, 200]);
    expect(await requestRejected('/key/regenerate', { key: hash('sha256', third), duration: '1m' }, second)).toMatch(
      /^403/,
    );
    await requestOk('/key/block', { key: third });
    expect(await getStatus(second)).toBe(401);
  });

  test('are listed in pages, with a total that follows deletions', async () => {
    const total = async () => (await requestOk('/key/list', null)).total_count;
    const before = await total();
    const { team_id } = await requestOk('/team/new', {});
    const tokens = [];
    for (const alias of ['p_1', 'p_2', 'px3'])
      tokens.push((await requestOk('/key/generate', { team_id, key_alias: alias })).token);
    expect(await total()).toBe(before + 3);
    expect(
      await requestOk(`/key/list?team_id=${team_id}&size=2&page=2&sort_by=key_alias&sort_order=asc`, null),
    ).toEqual({
      keys: [tokens[2]],
      total_count: 3,
      current_page: 2,
      total_pages: 2,
    });
    const found = await requestOk('/key/list?search=P_&return_full_object=true', null);
    expect(found.keys.map(({ key_alias }) => key_alias).toSorted()).toEqual(['p_1', 'p_2']);
    await requestOk('/team/delete', { team_ids: [team_id] });
    expect(await total()).toBe(before);
  });

  test('one of ten concurrent requests gets an alias', async () => {
    const replies = await Promise.all(
      Array.from({ length: 10 }, () => gateway.post('/key/generate', { key_alias: 'raced' })),
    );
    expect(replies.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, ...Array(9).fill(400)]);
  });

  test("an admin's grant of an unknown server is kept, with a warning", async () => {
    const created = await requestOk('/key/generate', { ...grantServers('maht'), send_invite_email: true });
    expect(created.object_permission).toEqual({ mcp_servers: ['maht'] });
    expect(created.warnings).toEqual([expect.stringContaining('send_invite_email'), expect.stringContaining("'maht'")]);
  });

  test("an admin's grant of an unknown agent or skill is kept, with a warning", async () => {
    const agent_card_params = { name: 'Clerk', description: 'Files', url: upstreams.url('math'), version: '1' };
    const { agent_id } = await requestOk('/v1/agents', { agent_name: 'clerk', agent_card_params });
    const object_permission = { agents: ['clerk', agent_id, 'clrek'], skills: ['clerk'] };
    const warnings = [
      expect.stringContaining("agent is named 'clrek'"),
      expect.stringContaining("skill is named 'clerk'"),
    ];
    const [key, team] = [
      await requestOk('/key/generate', { object_permission }),
      await requestOk('/team/new', { object_permission }),
    ];
    expect([key, team]).toMatchObject(Array(2).fill({ object_permission, warnings }));
    expect((await requestOk('/key/update', { key: key.key, object_permission })).warnings).toEqual(warnings);
    expect((await requestOk('/team/update', { team_id: team.team_id, object_permission })).warnings).toEqual(warnings);
    // A non-admin cannot learn which names exist.
    expect((await requestOk('/key/update', { key: key.key, object_permission }, key.key)).warnings).toEqual([]);
  });

  test('an admin who names no user gets all keys and teams', async () => {
    const { team_id } = await requestOk('/team/new', {});
    const { token } = await requestOk('/key/generate', { team_id });
    const all = {
      keys: expect.arrayContaining([expect.objectContaining({ token })]),
      teams: expect.arrayContaining([expect.objectContaining({ team_id })]),
    };
    expect(await requestOk('/user/info', null)).toEqual({ user_id: null, user_info: null, ...all });
    const { key, user_id } = await createUser({ user_role: 'proxy_admin_viewer' });
    expect(await requestOk('/user/info', null, key)).toMatchObject({ user_id, user_info: { user_id }, ...all });
    expect(await requestOk(`/user/info?user_id=${user_id}`, null, key)).toMatchObject({
      keys: [{ user_id }],
      teams: [],
    });
  });

  test('within one imported batch, an unused alias goes to the first key that requests it', async () => {
    const unset = { userId: null, teamId: null, expires: null, createdAt: null, blocked: false, allowedRoutes: [] };
    const id = (name) => hash('sha256', `sk-imported-${name}`);
    const key = (name, alias, fields = {}) => ({
      ...unset,
      id: id(name),
      name,
      alias,
      settings: {},
      metadata: {},
      ...fields,
    });
    const importKeys = async (...keys) => (await requestOk('/import/records', { keys })).map(({ outcome }) => outcome);
    const aliases = (...names) => Promise.all(names.map(async (name) => (await getKeyInfo(id(name))).key_alias));
    const total = async () => (await requestOk('/key/list', null)).total_count;
    const before = await total();
    expect(await importKeys(key('a', 'twin'), key('b', 'twin'), key('a', 'again'))).toEqual([
      'created',
      'created',
      'conflict',
    ]);
    expect(await importKeys(key('a', 'moved'), key('c', 'twin'))).toEqual(['updated', 'created']);
    expect(await aliases('a', 'b', 'c')).toEqual(['moved', `twin (${id('b').slice(0, 8)})`, 'twin']);
    const keys = [key('d', null), key('e', null, { teamId: 'absent' })];
    expect(await requestRejected('/import/records', { keys })).toMatch(/^404 Team not found/);
    expect(await total()).toBe(before + 3);
  });

  test('a sort order may be in any case', async () => {
    const first = async (order) =>
      (await requestOk(`/key/list?sort_by=token&size=1&sort_order=${order}`, null)).keys[0];
    expect([await first('DESC'), await first('Asc')]).toEqual([await first('desc'), await first('asc')]);
    expect(await requestRejected('/key/list?sort_order=down', null)).toMatch(/^422 .*sort_order/);
  });

  test.each([
    ['object_permission.blocked_tools', { object_permission: { blocked_tools: ['add'] } }],
    ['mcp_auth_profiles', { object_permission: { mcp_auth_profiles: { math: 'reader' } } }],
    ['metadata.mcp_rpm_limit', { metadata: { mcp_rpm_limit: { math: 1 } } }],
    ['organization_id', { organization_id: 'acme' }],
    ['team_member_rpm_limit', { team_member_rpm_limit: 0 }],
    ['Did you mean models', { model: ['gpt'] }],
    ['only_these_tools', { only_these_tools: [] }],
  ])('an unknown or unenforced restriction is rejected: %s', async (message, fields) => {
    for (const route of ['/key/generate', '/team/new', '/user/new']) {
      expect(await requestRejected(route, fields)).toMatch(new RegExp(`^422 .*${message}`));
    }
  });

  test("LiteLLM's unset and harmless fields are accepted", async () => {
    const fields = { auto_rotate: false, access_group_ids: [], project_id: null, send_invite_email: true };
    const object_permission = { blocked_tools: [], apps: [], mcp_tool_search_ranking: 'keyword' };
    const { warnings } = await requestOk('/key/generate', { ...fields, object_permission });
    expect(warnings).toEqual(['send_invite_email has no effect in Toolgate.']);
  });

  test('limits on a user or team member are rejected', async () => {
    const { user_id } = await createUser();
    const { team_id } = await requestOk('/team/new', { members_with_roles: [{ user_id }] });
    expect(await requestRejected('/user/update', { user_id, max_budget: 1 })).toMatch(/^422 max_budget/);
    expect(await requestRejected('/team/member_update', { team_id, user_id, role: 'user', rpm_limit: 1 })).toMatch(
      /^422 .*rpm_limit/,
    );
    expect(await requestRejected('/team/member_add', { team_id, member: { user_id }, max_budget_in_team: 1 })).toMatch(
      /^422 .*max_budget_in_team/,
    );
  });

  test('a compound duration is summed, and a malformed one is rejected', async () => {
    const { expires, created_at } = await requestOk('/key/generate', { duration: '1h30m' });
    expect(Date.parse(expires) - Date.parse(created_at)).toBe(5_400_000);
    expect(await requestRejected('/key/generate', { duration: '500ms' })).toMatch(/^422 .*duration.*1h30m/);
  });

  test('an empty query parameter is absent', async () => {
    expect(await requestOk('/key/list?user_id=&team_id=&page=', null)).toEqual(await requestOk('/key/list', null));
  });

  test.each([
    [{ duration: '30' }, 'duration'],
    [{ duration: '999999999mo' }, 'duration'],
    [{ rpm_limit: -1 }, 'rpm_limit'],
    [{ rpm_limit: 1e30 }, 'rpm_limit'],
    [{ key: 'sk-short' }, 'key'],
    [{ key_alias: 'a\0b' }, 'key_alias'],
    [{ allowed_ips: ['10.0.0.0/33'] }, 'allowed_ips[0]'],
    [{ allowed_ip: ['10.0.0.1'] }, 'allowed_ips'],
    [{ mcp_servers: ['math'] }, 'object_permission.mcp_servers'],
    [{ allowed_routes: ['/chat/completions'] }, 'allowed_routes'],
    [{ team_id: 'no-such-team' }, 'no-such-team'],
    [{ metadata: { big: 'x'.repeat(70_000) } }, 'metadata'],
    [{ object_permission: { mcp_servers: 'math' } }, 'object_permission.mcp_servers'],
    [{ object_permission: { mcp_tool_permission: {} } }, 'mcp_tool_permission'],
    [{ object_permission: { mcp_tool_permissions: { maht: ['add'] } } }, 'maht'],
    [{ object_permission: JSON.parse('{"mcp_tool_permissions":{"__proto__":[]}}') }, 'mcp_tool_permissions'],
    [{ mcp_rpm_limit: { maht: 1 } }, 'mcp_rpm_limit'],
  ])('bad field %# is named, and nothing is written', async (fields, named) => {
    const response = await requestRejected('/user/new', { user_id: 'half-made', ...fields });
    expect(response).toMatch(/^4(00|04|22) /);
    expect(response).toContain(named);
    expect(await requestRejected('/user/info?user_id=half-made', null)).toMatch(/^404/);
    expect((await requestOk('/audit?target=user:half-made', null)).entries).toEqual([]);
  });
});

describe('a key with no user or team', () => {
  test('creates keys with the default grants, within its own constraints', async () => {
    const { key } = await requestOk('/key/generate', { ...grantServers('math'), rpm_limit: 9 });
    const created = await requestOk('/key/generate', {}, key);
    expect(created).toMatchObject({ user_id: null, rpm_limit: 9, object_permission: null });
    expect((await gateway.get('/v1/mcp/server', { key: created.key })).body).toEqual([]);
    expect(await requestRejected('/key/generate', grantServers('math'), key)).toMatch(/^403 Key is not in a team/);
    const { team_id } = await requestOk('/team/new', {});
    for (const fields of [{ user_id: 'someone' }, { team_id }])
      expect(await requestRejected('/key/generate', fields, key)).toMatch(/^403/);
    expect(await requestRejected('/key/generate', {}, created.key)).toMatch(/^403/);
    expect(await requestRejected('/key/delete', { keys: [key] }, created.key)).toMatch(/^403/);
    await requestOk('/key/delete', { keys: [created.key] }, key);
  });

  test('creates none with a secret in its grace period', async () => {
    const { key } = await requestOk('/key/generate', {});
    await requestOk('/key/regenerate', { key, grace_period: '1h' });
    expect(await requestRejected('/key/generate', {}, key)).toMatch(/^403/);
  });

  test.each([
    ['/key/block', 2],
    ['/key/regenerate', 2],
    ['/key/delete', 0],
  ])('revokes the keys that it created on %s', async (route, left) => {
    const total = async () => (await requestOk('/key/list', null)).total_count;
    const before = await total();
    const { key } = await requestOk('/key/generate', {});
    const created = await requestOk('/key/generate', {}, key);
    await requestOk('/key/update', { key: created.key, ...grantServers('math') });
    const child = await requestOk('/key/child', { tools: ['math-add'] }, created.key);
    expect((await gateway.get('/v1/mcp/tools', { key: child.key })).body.tools).toMatchObject([{ name: 'math-add' }]);
    await requestOk(route, route === '/key/delete' ? { keys: [key] } : { key });
    expect([await getStatus(created.key), await getStatus(child.key), await total()]).toEqual([
      401,
      401,
      before + left,
    ]);
  });
});

describe('teams and users', () => {
  let team_id, lead, member, outsider;

  beforeAll(async () => {
    [lead, member, outsider] = [
      await createUser(),
      await createUser({ user_email: 'Member@example.com' }),
      await createUser(),
    ];
    ({ team_id } = await requestOk('/team/new', {
      ...grantServers('math', 'wiki'),
      members_with_roles: [{ user_id: lead.user_id, role: 'admin' }],
    }));
    await requestOk(
      '/team/member_add',
      { team_id, member: { user_email: 'member@example.com', role: 'user' } },
      lead.key,
    );
  });

  test('are read by their members and by nobody else', async () => {
    const team = await requestOk(`/team/info?team_id=${team_id}`, null, member.key);
    expect(team.team_info.object_permission).toEqual({ mcp_servers: ['math', 'wiki'] });
    expect(team.team_memberships).toHaveLength(2);
    expect((await requestOk('/user/info', null, member.key)).user_info.teams).toEqual([team_id]);
    expect((await requestOk(`/user/list?team=${team_id}&user_email=MEMBER`, null)).users).toMatchObject([
      { user_id: member.user_id },
    ]);
    expect(await requestOk('/team/list', null, outsider.key)).toEqual([]);
    expect((await requestOk(`/key/list?user_id=${lead.user_id}`, null, outsider.key)).keys).toEqual([]);
    for (const path of [
      `/team/info?team_id=${team_id}`,
      '/team/info?team_id=none',
      `/user/info?user_id=${lead.user_id}`,
      `/key/info?key=${lead.token}`,
    ]) {
      expect(await requestRejected(path, null, outsider.key)).toMatch(/^403/);
    }
  });

  test('a server outside the scope gets the same error whether or not it exists', async () => {
    for (const [fields, start] of [
      [{ team_id }, `403 Key requests MCP servers not allowed by team '${team_id}'`],
      [{}, '403 Key is not in a team.'],
    ]) {
      for (const permission of [
        (name) => ({ mcp_servers: [name] }),
        (name) => ({ mcp_servers: [], mcp_tool_permissions: { [name]: [] } }),
      ]) {
        const sendRequest = (name) =>
          requestRejected('/key/generate', { ...(fields as object), object_permission: permission(name) }, lead.key);
        const response = await sendRequest('vault');
        expect(response).toContain(start);
        expect(await sendRequest('ghost')).toBe(response.replace('vault', 'ghost'));
      }
    }
    expect(await requestRejected('/key/generate', { team_id, ...grantServers('vault') })).toMatch(/^403/);
    expect(await requestRejected('/key/generate', { team_id, scopes: ['danger'] }, lead.key)).toMatch(/^403 .*scopes/);
  });

  test("a team's admin widens a key within the team's grants, and its owner only narrows it", async () => {
    const { key } = await requestOk('/key/generate', { team_id, user_id: member.user_id, ...grantServers('math') });
    expect(await requestRejected('/key/update', { key, ...grantServers('math', 'wiki') }, key)).toMatch(
      /^403 .*mcp_servers/,
    );
    await requestOk('/key/update', { key, ...grantServers('math', 'wiki') }, lead.key);
    await requestOk('/key/update', { key, ...grantServers('wiki'), rpm_limit: 100 }, key);
    for (const change of [
      { rpm_limit: null },
      { team_id: null },
      { user_id: lead.user_id },
      { object_permission: { mcp_servers: null } },
    ]) {
      expect(await requestRejected('/key/update', { key, ...change }, member.key)).toMatch(/^403/);
    }
    await requestOk('/key/block', { key }, member.key);
    expect(await requestRejected('/key/unblock', { key }, member.key)).toMatch(/^403/);
    for (const route of ['update', 'block', 'regenerate'])
      expect(await requestRejected(`/key/${route}`, { key }, outsider.key)).toMatch(/^403/);
    expect(await requestRejected('/key/delete', { keys: [key] }, outsider.key)).toMatch(/^403/);
  });

  test("only a proxy admin changes a team's grants, and plain members need permission to create keys", async () => {
    expect(await requestRejected('/team/update', { team_id, ...grantServers('vault') }, lead.key)).toMatch(/^403/);
    expect(
      await requestRejected('/team/member_update', { team_id, user_id: member.user_id, role: 'admin' }, member.key),
    ).toMatch(/^403/);
    expect(await requestRejected('/team/new', {}, lead.key)).toMatch(/^401 Only proxy admin/);
    expect(await requestRejected('/key/generate', { team_id }, member.key)).toMatch(/^403/);
    await requestOk('/team/update', { team_id, team_member_permissions: ['/key/generate'] }, lead.key);
    expect((await requestOk('/key/generate', { team_id }, member.key)).user_id).toBe(member.user_id);
    expect(await requestRejected('/key/generate', { team_id, user_id: lead.user_id }, member.key)).toMatch(/^403/);
  });

  test("a team's admin gains nothing from a proxy admin in the team", async () => {
    const teamAdmin = await createUser({ user_role: 'proxy_admin', teams: [team_id] });
    expect(await requestRejected('/key/generate', { user_id: teamAdmin.user_id }, lead.key)).toMatch(/^403/);
    const created = await requestOk('/key/generate', { team_id, user_id: teamAdmin.user_id }, lead.key);
    const genuine = await requestOk('/key/generate', { team_id, user_id: teamAdmin.user_id });
    expect((await requestOk('/key/whoami', null, genuine.key)).user_role).toBe('proxy_admin');
    const duplicate = await requestOk('/key/regenerate', { key: genuine.token }, lead.key);
    for (const { key } of [created, duplicate])
      expect(await requestOk('/key/whoami', null, key)).toMatchObject({ user_role: null, user_id: null });
  });

  test("a non-admin's new key keeps the calling key's constraints", async () => {
    const caller = await createUser({ duration: '1h', rpm_limit: 90, allowed_ips: ['127.0.0.0/24'], read_only: true });
    const created = await requestOk(
      '/key/generate',
      { duration: '30d', rpm_limit: 500, allowed_ips: ['0.0.0.0/0'] },
      caller.key,
    );
    expect(created).toMatchObject({
      expires: caller.expires,
      rpm_limit: 90,
      allowed_ips: ['127.0.0.0/24'],
      read_only: true,
    });
    expect(created.warnings).toHaveLength(4);
  });

  test('viewers, team keys with no user and keys with allowed_routes cannot create keys', async () => {
    const viewer = await createUser({ user_role: 'proxy_admin_viewer' });
    const others = [
      await createUser({ user_role: 'internal_user_viewer' }),
      await requestOk('/key/generate', { team_id }),
      await requestOk('/key/generate', { key_type: 'llm_api' }),
      await createUser({ user_role: 'proxy_admin', key_type: 'llm_api' }),
    ];
    for (const { key } of [viewer, ...others]) expect(await requestRejected('/key/generate', {}, key)).toMatch(/^403/);
    expect((await requestOk(`/key/info?key=${lead.token}`, null, viewer.key)).info.user_id).toBe(lead.user_id);
    expect(await requestRejected('/key/block', { key: lead.token }, viewer.key)).toMatch(/^403/);
  });

  test('a change to a user, a membership or a team applies to their keys at once', async () => {
    const user = await createUser({ user_role: 'proxy_admin' });
    await requestOk('/user/list', null, user.key);
    await requestOk('/user/update', { user_id: user.user_id, user_role: 'internal_user' });
    expect(await requestRejected('/user/list', null, user.key)).toMatch(/^401/);

    const { team_id: own } = await requestOk('/team/new', { members_with_roles: [{ user_id: user.user_id }] });
    const { key } = await requestOk('/key/generate', { team_id: own, user_id: user.user_id });
    await requestOk('/team/block', { team_id: own });
    expect(await requestRejected('/key/whoami', null, key)).toContain(`Team=${own} is blocked`);
    await requestOk('/team/unblock', { team_id: own });
    expect(await getStatus(key)).toBe(200);
    await requestOk('/team/member_delete', { team_id: own, user_id: user.user_id });
    expect([await getStatus(key), await getStatus(user.key)]).toEqual([401, 200]);
    expect(await requestOk('/user/delete', { user_ids: [user.user_id] })).toBe(1);
    expect(await getStatus(user.key)).toBe(401);
  });
});

test('each change is audited with its actor, in pages', async () => {
  const { key, token, user_id } = await createUser();
  await requestOk('/key/update', { key, rpm_limit: 7, metadata: { password: 'hunter2' } }, key);
  const newest = await requestOk(`/audit?target=key:${token}&limit=1`, null);
  expect(newest.entries).toMatchObject([
    {
      action: 'key.update',
      actor_key: token,
      actor_user_id: user_id,
      address: '127.0.0.1',
      detail: { after: { rpm_limit: 7 } },
    },
  ]);
  expect(JSON.stringify(newest)).not.toContain('hunter2');
  const older = await requestOk(`/audit?target=key:${token}&cursor=${newest.next_cursor}`, null);
  expect(older).toMatchObject({ entries: [{ action: 'key.generate', actor_key: 'master_key' }], next_cursor: null });
  expect(await requestRejected('/audit', null, key)).toMatch(/^401/);
});

describe('after the config changes', () => {
  let teamKey, changedAt;
  const defaults = { mcp_tool_search_enabled: true, mcp_servers: ['wiki'], mcp_tool_permissions: { wiki: ['read'] } };

  beforeAll(async () => {
    const { team_id } = await requestOk('/team/new', grantServers('math'));
    teamKey = await gateway.createKey({ mcp_tool_search_enabled: true }, { team_id });
    await requestOk('/mcp-rest/tools/call', { server_id: 'math', name: 'add', arguments: { a: 1, b: 2 } }, teamKey);
    await vi.waitUntil(async () => (await requestOk('/audit/calls?tool=math-add', null)).calls.length > 0, 20_000);
    changedAt = new Date().toISOString();
    gateway.writeConfig({
      ...config,
      general_settings: { require_key_mcp_access_defined: true },
      litellm_settings: {
        default_key_generate_params: { rpm_limit: 60, object_permission: defaults },
        upperbound_key_generate_params: { rpm_limit: 100, duration: '30d', max_budget: 10, tpm_limit: 100 },
      },
      toolgate: { audit: { change_retention_days: 1e-9, call_retention_days: 1e-9, record_payloads: true } },
    });
    await vi.waitUntil(async () => (await requestOk('/key/preview', {})).settings.rpm_limit === 60, 20_000);
  });

  test("defaults fill a non-admin's key after validation, and explicit values survive", async () => {
    const { key } = await createUser();
    const created = await requestOk('/key/generate', {}, key);
    expect(created).toMatchObject({ rpm_limit: 60, object_permission: defaults, expires: expect.any(String) });
    const { key: userless } = await requestOk('/key/generate', grantServers());
    expect((await requestOk('/key/generate', {}, userless)).object_permission).toEqual(defaults);
    const explicit = { mcp_tool_search_enabled: false, mcp_servers: [] };
    expect((await requestOk('/key/generate', { object_permission: explicit }, key)).object_permission).toMatchObject(
      explicit,
    );
    expect(await requestRejected('/key/generate', grantServers('wiki'), key)).toMatch(/^403/);
    const preview = await requestOk('/key/preview', { object_permission: { mcp_tool_permissions: {} } }, key);
    expect(preview.servers).toMatchObject([{ name: 'wiki', tools: ['wiki-read'] }]);
  });

  test('upper bounds hold on creation and on update', async () => {
    const { key } = await requestOk('/key/generate', {});
    expect(await requestRejected('/key/generate', { rpm_limit: 101 })).toMatch(/^400 rpm_limit is over max limit/);
    expect(await requestRejected('/key/generate', { duration: '-1' })).toMatch(/^400 duration/);
    expect(await requestRejected('/key/update', { key, rpm_limit: null })).toMatch(/^400 rpm_limit/);
  });

  test('a budget or token limit in the upper bounds is set on every new key, and cannot be removed', async () => {
    const { key: userKey } = await createUser();
    for (const creator of [gateway.masterKey, userKey]) {
      for (const fields of [{}, { max_budget: null, tpm_limit: false }]) {
        const created = await requestOk('/key/generate', fields, creator);
        expect(created).toMatchObject({ max_budget: 10, tpm_limit: 100 });
      }
    }
    const { key } = await requestOk('/key/generate', { max_budget: 5 });
    expect(await getKeyInfo(key)).toMatchObject({ max_budget: 5, tpm_limit: 100 });
    expect(await requestRejected('/key/update', { key, tpm_limit: null })).toMatch(/^400 tpm_limit cannot be removed/);
    await requestOk('/key/update', { key: teamKey, max_budget: null });
  });

  test("a key stops inheriting its team's servers", async () => {
    await expect.poll(async () => (await gateway.callTool(teamKey, 'math-add', { a: 1, b: 2 })).status).toBe(403);
  });

  test('payloads are recorded when record_payloads is set', async () => {
    const key = await gateway.createKey({ mcp_servers: ['math'] });
    const call = async () => {
      await gateway.callTool(key, 'math-multiply', { a: 6, b: 7 });
      return (await requestOk('/audit/calls?tool=math-multiply', null)).calls[0];
    };
    await expect.poll(call).toMatchObject({ arguments: '{"a":6,"b":7}', result: expect.stringContaining('42') });
  });

  test('records past their retention are deleted', async () => {
    await expect.poll(async () => (await requestOk(`/audit/calls?until=${changedAt}`, null)).calls).toEqual([]);
    await expect.poll(async () => (await requestOk('/audit?action=team.', null)).entries).toEqual([]);
  });
});
