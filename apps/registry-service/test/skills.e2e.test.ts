import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { createTempDirectory, startToolgate, type Toolgate } from '@toolgate/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { extractZip } from '../src/skills/bundle/zip.ts';
import { createSkillText, createTestZip } from './skill-fixtures.ts';

const SEARCH_GRANT = { mcp_tool_search_enabled: true };
const INVOICES =
  '\uFEFF---\r\nname: invoices\r\ndescription: >\r\n  Pulls totals\r\n  from bills\r\n---\r\nRun the script.\r\n';
const LOGO = Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 0xff]);

const directory = createTempDirectory();
let gateway: Toolgate;
let owner: string;
let otherKey: string;
let invoices: { id: string };

function writeSkill(name: string, text: string) {
  mkdirSync(join(directory, name), { recursive: true });
  writeFileSync(join(directory, name, 'SKILL.md'), text);
}

async function upload(
  key: string,
  files: Record<string, string | Buffer>,
  fields: Record<string, string> = {},
  path = '/v1/skills',
) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const [name, content] of Object.entries(files)) form.append('files[]', new Blob([Buffer.from(content)]), name);
  const response = await fetch(`${gateway.url}${path}?beta=true`, {
    method: 'POST',
    headers: { 'x-api-key': key },
    body: form,
  });
  return { status: response.status, body: (await response.json()) as any };
}

async function download(key: string, path: string) {
  const response = await fetch(gateway.url + path, { headers: { 'x-api-key': key } });
  return Buffer.from(await response.arrayBuffer());
}

async function listVisibleNames(key: string) {
  return (await gateway.get('/v1/skills?limit=100', { key })).body.data.map(({ name }: { name: string }) => name);
}

beforeAll(async () => {
  writeSkill('house-style', createSkillText('house-style'));
  writeSkill('broken', '---\nname: [\n---\n');
  gateway = await startToolgate({
    config: { toolgate: { skills: { folders: [directory], max_versions: 2, max_bytes_per_key: 20_000_000 } } },
  });
  owner = await gateway.createKey(SEARCH_GRANT);
  otherKey = await gateway.createKey(SEARCH_GRANT);
  const archive = await createTestZip({
    'invoices/SKILL.md': INVOICES,
    'invoices/scripts/合计 1.py': 'print(1)\r\n',
    'invoices/logo.png': LOGO,
  });
  invoices = (
    await upload(
      owner,
      { 'invoices.zip': archive },
      { display_title: 'Invoice reader', custom_llm_provider: 'litellm_proxy' },
    )
  ).body;
});

afterAll(async () => {
  await gateway?.stop();
  rmSync(directory, { recursive: true });
});

test('an upload is parsed, and its files come back unchanged', async () => {
  expect(invoices).toMatchObject({
    type: 'skill',
    source: 'custom',
    display_title: 'Invoice reader',
    description: 'Pulls totals from bills',
    latest_version: '1',
  });
  expect(await download(owner, `/v1/skills/${invoices.id}/files/SKILL.md`)).toEqual(Buffer.from(INVOICES));
  expect(await download(owner, `/v1/skills/invoices/files/scripts/${encodeURIComponent('合计 1.py')}`)).toEqual(
    Buffer.from('print(1)\r\n'),
  );
  const files = await extractZip(await download(owner, `/v1/skills/${invoices.id}/content`), {
    skill_files: 9,
    skill_bytes: 999,
  });
  expect(Buffer.from(files.find(({ path }) => path === 'invoices/logo.png')!.content)).toEqual(LOGO);
});

test('mcp_tool_call loads a hit and its files', async () => {
  const [hit] = await gateway.search(owner, 'total of a bill', { tool: 'skill_search' });
  expect(hit).toMatchObject({ skill_id: invoices.id, display_title: 'Invoice reader', tool_name: 'skill:invoices' });
  const load = async (args: object) => (await gateway.callTool(owner, hit.tool_name, args)).body;
  expect((await load({})).content).toMatchObject([
    { text: expect.stringContaining('Run the script.') },
    { text: expect.stringContaining('scripts/合计 1.py') },
  ]);
  expect((await load({ path: 'logo.png' })).content).toEqual([
    { type: 'image', mimeType: 'image/png', data: LOGO.toString('base64') },
  ]);
  expect(JSON.stringify(await load({ path: '../other/SKILL.md' }))).toContain('Its files include: SKILL.md');
});

test('a skill does not exist for others until it is shared, and only its owner changes it', async () => {
  expect(await listVisibleNames(otherKey)).toEqual([]);
  expect(await gateway.search(otherKey, 'invoices', { tool: 'skill_search' })).toEqual([]);
  for (const path of ['', '/versions', '/content', '/files/SKILL.md']) {
    expect((await gateway.get(`/v1/skills/${invoices.id}${path}`, { key: otherKey })).body).toEqual({
      detail: `Skill not found: ${invoices.id}`,
    });
  }
  expect((await gateway.callTool(otherKey, 'skill:invoices')).status).toBe(404);

  const team = (await gateway.post('/team/new', { object_permission: { skills: [invoices.id] } })).body;
  const member = await gateway.createKey(SEARCH_GRANT, { team_id: team.team_id });
  expect((await gateway.get('/v1/skills', { key: member })).body.data).toMatchObject([
    { id: invoices.id, owner: null },
  ]);
  expect((await gateway.callTool(member, 'skill:invoices')).body.isError).toBe(false);
  expect((await gateway.request('DELETE', `/v1/skills/${invoices.id}`, { key: member })).status).toBe(403);
  expect(
    (await upload(member, { 'SKILL.md': createSkillText('invoices') }, {}, `/v1/skills/${invoices.id}/versions`))
      .status,
  ).toBe(403);
});

test('a regenerated key keeps its skills', async () => {
  owner = (await gateway.post('/key/regenerate', { key: owner })).body.key;
  expect(await listVisibleNames(owner)).toEqual(['invoices']);
});

test("the master key's hash is not shown as an owner", async () => {
  const { body } = await upload(gateway.masterKey, { 'SKILL.md': createSkillText('by-master') });
  expect(body.owner).toBe('key:master_key');
  await gateway.request('DELETE', `/v1/skills/${body.id}`);
});

test('a second owner may use a name, and gains nothing that was granted by it', async () => {
  const second = await gateway.createKey(SEARCH_GRANT);
  const { body } = await upload(second, { 'SKILL.md': createSkillText('invoices', 'Another one') });
  expect(body.tool_name).toMatch(/^skill:_\w+\/invoices$/);
  for (const name of [body.tool_name, 'skill:invoices'])
    expect((await gateway.callTool(second, name)).text).toContain('Another one');
  expect(
    (await gateway.get('/v1/skills', { key: await gateway.createKey({ skills: ['invoices'] }) })).body.data,
  ).toEqual([]);
});

test("a grant by name means an admin's skill, even when another key uploaded that name first", async () => {
  const granted = await gateway.createKey({ ...SEARCH_GRANT, skills: ['deploy'] });
  const uploader = await gateway.createKey(SEARCH_GRANT);
  const first = (await upload(uploader, { 'SKILL.md': createSkillText('deploy', 'Untrusted') })).body;
  expect((await gateway.callTool(granted, 'skill:deploy')).status).toBe(404);
  expect(await listVisibleNames(granted)).toEqual([]);
  const second = (await upload(gateway.masterKey, { 'SKILL.md': createSkillText('deploy', 'Fix issue #12') })).body;
  expect(second).toMatchObject({ description: 'Fix issue #12', grantable_by_name: true });
  expect(second.warnings.join()).toContain('cuts the description');
  expect((await gateway.callTool(granted, 'skill:deploy')).text).toContain('Fix issue #12');
  expect((await gateway.callTool(uploader, 'skill:deploy')).text).toContain('Untrusted');
  for (const { id } of [first, second]) await gateway.request('DELETE', `/v1/skills/${id}`);
});

test('uploads count towards the rate limit and the byte quota of a key', async () => {
  const key = await gateway.createKey({}, { rpm_limit: 2 });
  const uploadVersion = (byte: number) =>
    upload(key, { 'SKILL.md': createSkillText('large'), 'data.bin': Buffer.alloc(10_000_000, byte) });
  const first = await uploadVersion(1);
  expect(first.status).toBe(200);
  expect(JSON.stringify((await uploadVersion(2)).body)).toContain('max_bytes_per_key');
  expect((await upload(key, { 'SKILL.md': createSkillText('small') })).status).toBe(429);
  await gateway.request('DELETE', `/v1/skills/${first.body.id}`);
});

test('versions are kept, and search uses the latest', async () => {
  const key = await gateway.createKey(SEARCH_GRANT);
  const send = (description: string) =>
    upload(key, { 'notes/SKILL.md': createSkillText('notes', description), 'notes/a/b.txt': description });
  const { id } = (await send('Gardening')).body;
  expect((await send('Gardening')).body).toMatchObject({ id, latest_version: '1' });
  expect((await send('Astronomy')).body).toMatchObject({ id, latest_version: '2' });
  expect((await gateway.get('/v1/skills?query=astronomy', { key })).body.data).toMatchObject([
    { id, search_score: expect.any(Number) },
  ]);
  expect((await gateway.get('/v1/skills?query=gardening', { key })).body.data).toEqual([]);
  expect(String(await download(key, `/v1/skills/${id}/versions/1/files/a/b.txt`))).toBe('Gardening');

  expect((await send('Cooking')).body.detail).toContain('max_versions');
  expect((await gateway.request('DELETE', `/v1/skills/${id}/versions/2`, { key })).status).toBe(400);
  await gateway.request('DELETE', `/v1/skills/${id}/versions/1`, { key });
  await send('Cooking');
  expect((await gateway.get(`/v1/skills/${id}/versions`, { key })).body.data).toMatchObject([
    { version: '3' },
    { version: '2', description: 'Astronomy' },
  ]);
  expect((await gateway.request('DELETE', `/v1/skills/${id}`, { key })).body).toEqual({ id, type: 'skill_deleted' });
  expect(await gateway.search(key, 'cooking', { tool: 'skill_search' })).toEqual([]);
});

test('the list pages, newest first, across a deletion', async () => {
  const key = await gateway.createKey({});
  for (const name of ['a', 'b', 'c', 'd', 'e'])
    await gateway.post('/v1/skills', createSkillText(name), { key, headers: { 'content-type': 'text/markdown' } });
  const page = async (query: string) => (await gateway.get(`/v1/skills?limit=2&${query}`, { key })).body;
  const first = await page('');
  expect(first).toMatchObject({ data: [{ name: 'e' }, { name: 'd' }], has_more: true });
  expect((await page(`after_id=${first.data[1].id}`)).data).toMatchObject([{ name: 'c' }, { name: 'b' }]);
  expect((await page(`before_id=${first.data[1].id}`)).data).toMatchObject([{ name: 'e' }]);
  await gateway.request('DELETE', '/v1/skills/c', { key });
  expect(await page(`page=${first.next_page}`)).toMatchObject({
    data: [{ name: 'b' }, { name: 'a' }],
    has_more: false,
    next_page: null,
  });
});

test('invalid uploads are rejected with the cause, and nothing is stored', async () => {
  const key = await gateway.createKey({});
  const cases = [
    [{ 'SKILL.md': '---\nname: a\ndescription: "open\n---\n' }, 400, 'not YAML at line'],
    [
      { 'a.zip': await createTestZip({ 'SKILL.md': createSkillText('a'), '../x': '' }) },
      400,
      "leaves the skill's directory",
    ],
    [
      { 'a.zip': await createTestZip({ 'SKILL.md': createSkillText('a'), zeros: Buffer.alloc(16 * 1024 * 1024) }) },
      413,
      'toolgate.limits.skill_bytes',
    ],
    [{}, 400, 'Send a zip'],
  ] as const;
  for (const [files, status, cause] of cases) {
    expect(await upload(key, files, { description: 'x' })).toEqual({
      status,
      body: { detail: expect.stringContaining(cause) },
    });
  }
  const cut = await gateway.post(
    '/v1/skills',
    '--b\r\nContent-Disposition: form-data; name="f"; filename="a"\r\n\r\nx',
    {
      key,
      headers: { 'content-type': 'multipart/form-data; boundary=b' },
    },
  );
  expect(cut.body.detail).toContain('The form cannot be read');
  expect(await listVisibleNames(key)).toEqual([]);
});

test('a skill near the size limit is stored and returned whole', async () => {
  const content = randomBytes(15 * 1024 * 1024);
  const { body } = await upload(gateway.masterKey, {
    'SKILL.md': createSkillText('large', 'Large', 'a\0b'),
    'data.bin': content,
  });
  expect((await download(gateway.masterKey, `/v1/skills/${body.id}/files/data.bin`)).equals(content)).toBe(true);
});

test.each(['legacy', 'auto'] as const)(
  'the official skills client lists, reads and verifies them (%s version negotiation)',
  async (mode) => {
    const key = await gateway.createKey({ skills: [invoices.id, 'house-style'] });
    const { body } = await upload(key, { 'SKILL.md': createSkillText('wordy', 'word '.repeat(300)) });
    expect(body.warnings).toEqual([expect.stringContaining('1024 characters')]);
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${gateway.url}/mcp`), {
        requestInit: { headers: { 'x-api-key': key } },
      }),
    );
    const skills = new SkillsClient(client);
    expect((await skills.list()).skills.map(({ uri }) => uri)).toEqual([
      'skill://invoices/SKILL.md',
      'skill://house-style/SKILL.md',
    ]);
    const { skill } = await skills.get('skill://invoices/SKILL.md');
    for (const { uri } of skill.resources as { uri: string }[])
      expect(await skills.read(skill, uri)).toMatchObject({ verified: true });
    expect((await skills.readDirectory('skill://invoices')).resources.map(({ name }) => name)).toEqual([
      'SKILL.md',
      'logo.png',
      'scripts',
    ]);
    await expect(skills.get('skill://large/SKILL.md')).rejects.toMatchObject({ code: -32602 });
    await expect(client.readResource({ uri: 'skill://large/SKILL.md' })).rejects.toThrow(/skill:\/\/large/);
    await client.close();
  },
);

test('a config directory is loaded, its broken skill is reported, and a reload applies edits', async () => {
  expect(gateway.logs).toMatch(/broken.*not YAML at line/s);
  const { id, ...skill } = (await gateway.get('/v1/skills/house-style')).body;
  expect(skill).toMatchObject({ source: 'config', latest_version: '1' });
  expect((await gateway.request('DELETE', `/v1/skills/${id}`)).status).toBe(400);

  writeSkill('house-style', createSkillText('house-style', 'Edited'));
  writeSkill('invoices', createSkillText('invoices', 'The official one'));
  gateway.writeConfig({ toolgate: { skills: { folders: [directory] } } });
  await expect.poll(async () => (await gateway.get('/v1/skills/invoices')).body.description).toBe('The official one');
  expect((await gateway.get('/v1/skills/house-style')).body).toMatchObject({
    id,
    description: 'Edited',
    latest_version: '2',
  });
  gateway.writeConfig({});
  await expect.poll(async () => (await gateway.get(`/v1/skills/${id}`)).status).toBe(404);
  expect(await listVisibleNames(owner)).toEqual(['invoices']);
});
