import { MATH_TOOLS, startToolgate, startUpstreams } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';

const upstreams = await startUpstreams({ math: MATH_TOOLS });
const object_permission = { mcp_tool_search_enabled: true, mcp_servers: ['math'] };
const litellm_settings = { default_key_generate_params: { object_permission, models: ['small'] } };
const gateway = await startToolgate({ config: { mcp_servers: upstreams.config, litellm_settings } });
afterAll(() => Promise.all([gateway.stop(), upstreams.close()]));

async function postRequest(path, body, key?) {
  const reply = await gateway.post(path, body, { key });
  expect(reply).toMatchObject({ status: 200 });
  return reply.body;
}

const generateKey = async (fields, creator?) => (await postRequest('/key/generate', fields, creator)).key;

async function callWithEach(...keys) {
  const statuses: number[] = [];
  for (const key of keys) statuses.push((await gateway.callTool(key, 'math-add', { a: 1, b: 2 })).status);
  return statuses;
}

test.each([{ rpm_limit: 2 }, { mcp_rpm_limit: { math: 2 } }])(
  'keys created by a key with %j share it',
  async (limit) => {
    const root = await generateKey(limit);
    const [first, second] = [await generateKey({}, root), await generateKey({}, root)];
    const child = (await postRequest('/key/child', { tools: ['math-add'], mcp_tool_search_enabled: true }, second)).key;
    expect(await callWithEach(first, child, second, root)).toEqual([200, 200, 429, 429]);
  },
);

test('the limit of an intermediate key stays shared after regeneration, update and its deletion', async () => {
  const { key: root } = await postRequest('/user/new', {});
  const limited = await generateKey({ rpm_limit: 2 }, root);
  const [first, second] = [await generateKey({}, limited), await generateKey({}, await generateKey({}, limited))];
  const { key: regenerated } = await postRequest('/key/regenerate', { key: first }, first);
  await postRequest('/key/update', { key: second, key_alias: 'renamed' }, second);
  await postRequest('/key/delete', { keys: [limited] }, root);
  expect(await callWithEach(regenerated, second, regenerated, second, root)).toEqual([200, 200, 429, 429, 200]);
});

test('a chain of any length shares the limit of its root', async () => {
  const keys = [(await postRequest('/user/new', { rpm_limit: 2 })).key];
  while (keys.length < 20) keys.push(await generateKey({}, keys.at(-1)));
  expect(await callWithEach(keys[19], keys[0], keys[18])).toEqual([200, 200, 429]);
});

test("keys that a team's admin creates or regenerates share the limit of the calling key", async () => {
  const { key: teamAdmin, user_id } = await postRequest('/user/new', { rpm_limit: 2 });
  const members_with_roles = [{ user_id, role: 'admin' }];
  const { team_id } = await postRequest('/team/new', { object_permission, members_with_roles });
  const created = await generateKey({ team_id }, teamAdmin);
  const issued = await generateKey({ team_id, rpm_limit: 2 });
  const { key: regenerated } = await postRequest('/key/regenerate', { key: issued }, teamAdmin);
  expect(await callWithEach(created, regenerated, regenerated, teamAdmin)).toEqual([200, 200, 429, 429]);
});

test("a personal key shares the limit of the calling key's team", async () => {
  const { team_id } = await postRequest('/team/new', { object_permission, rpm_limit: 2 });
  const { key: member } = await postRequest('/user/new', { team_id });
  const personal = await generateKey({}, member);
  expect(await callWithEach(personal, member, personal)).toEqual([200, 200, 429]);
});

test("a proxy admin's later limit on the creator applies, until the admin raises that of the created key", async () => {
  const root = await generateKey({ rpm_limit: 100 });
  const created = await generateKey({}, root);
  expect(await callWithEach(created)).toEqual([200]);
  await postRequest('/key/update', { key: root, rpm_limit: 1 });
  expect(await callWithEach(created)).toEqual([429]);
  await postRequest('/key/update', { key: created, rpm_limit: 200 });
  expect(await callWithEach(created, root)).toEqual([200, 429]);
});

test('max_parallel_requests is shared', async () => {
  const root = await generateKey({});
  const created = await generateKey({}, root);
  await postRequest('/key/update', { key: root, max_parallel_requests: 0 });
  expect(await callWithEach(created)).toEqual([429]);
});

test('keys that a proxy admin creates share nothing', async () => {
  const { key: admin } = await postRequest('/user/new', { user_role: 'proxy_admin', rpm_limit: 1 });
  const keys = [await generateKey({ rpm_limit: 1 }, admin), await generateKey({ rpm_limit: 1 }, admin)];
  expect(await callWithEach(...keys, admin)).toEqual([200, 200, 200]);
});

test('a non-admin gets the default models, and no others', async () => {
  const { key } = await postRequest('/user/new', {});
  for (const fields of [{}, { models: ['*'] }]) {
    expect((await postRequest('/key/generate', fields, key)).models).toEqual(['small']);
  }
});
