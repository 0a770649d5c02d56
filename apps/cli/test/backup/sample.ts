// One record of each stored type, written and read through the public API.
import assert from 'node:assert/strict';
import { MATH_TOOLS, startUpstreams } from '@toolgate/testkit';

const KEY = 'sk-sample-key-0123456789';
const TOKEN = 'sample-upstream-token';
const UNICODE_TEXT = 'line\u2028break\r\n"quoted" \\N 한국어 😀';
const BYTES = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));

export const startSampleUpstream = () => startUpstreams({ math: MATH_TOOLS });

async function getSuccessBody(request) {
  const { status, text, body } = await request;
  assert.ok(status < 300, text);
  return body;
}

export async function storeSample(gateway, upstream) {
  const server = { server_id: 'math', server_name: 'math', url: upstream.url('math'), description: UNICODE_TEXT };
  await getSuccessBody(
    gateway.post('/v1/mcp/server', { ...server, auth_type: 'bearer_token', credentials: { auth_value: TOKEN } }),
  );
  await getSuccessBody(gateway.post('/team/new', { team_id: 'sales', object_permission: { mcp_servers: ['math'] } }));
  await gateway.createKey(
    { mcp_tool_search_enabled: true },
    { key: KEY, team_id: 'sales', metadata: { note: UNICODE_TEXT } },
  );
  const card = { name: 'Translator', description: 'Translates', url: 'http://127.0.0.1:1/', version: '1', skills: [] };
  await getSuccessBody(
    gateway.post('/v1/agents', {
      agent_name: 'translator',
      agent_card_params: card,
      static_headers: { 'x-token': TOKEN },
    }),
  );

  const form = new FormData();
  form.append(
    'files[]',
    new Blob(['---\nname: stamp\ndescription: Stamps a page\n---\nUse stamp.bin.\n']),
    'stamp/SKILL.md',
  );
  form.append('files[]', new Blob([BYTES]), 'stamp/stamp.bin');
  const upload = await fetch(`${gateway.url}/v1/skills`, {
    method: 'POST',
    body: form,
    headers: { 'x-api-key': gateway.masterKey },
  });
  assert.ok(upload.ok, await upload.text());
}

/** Throws unless everything that `storeSample` wrote is present and usable. */
export async function assertSample(gateway, upstream) {
  assert.equal((await getSuccessBody(gateway.get(`/key/info?key=${KEY}`))).info.metadata.note, UNICODE_TEXT);
  assert.equal((await getSuccessBody(gateway.get('/v1/mcp/server/math'))).description, UNICODE_TEXT);
  assert.equal((await gateway.search(KEY, 'add numbers'))[0]?.name, 'math-add');
  assert.deepEqual(Object.keys((await getSuccessBody(gateway.get('/v1/agents/translator'))).static_headers), [
    'x-token',
  ]);
  const file = await fetch(`${gateway.url}/v1/skills/stamp/versions/1/files/stamp.bin`, {
    headers: { 'x-api-key': gateway.masterKey },
  });
  assert.deepEqual(Buffer.from(await file.arrayBuffer()), BYTES);

  // The token is shown, masked, only if it was decrypted. A restored backup names another origin, which needs it again.
  const stored = await getSuccessBody(gateway.get('/v1/mcp/server/math'));
  assert.equal(stored.auth_value, '***');
  const url = upstream.url('math');
  const credentials = new URL(stored.url).origin === new URL(url).origin ? undefined : { auth_value: TOKEN };
  // The write also shows that sequences continue from their stored values.
  await getSuccessBody(gateway.request('PUT', '/v1/mcp/server', { body: { server_id: 'math', url, credentials } }));
  assert.equal((await getSuccessBody(gateway.callTool(KEY, 'math-add', { a: 3, b: 4 }))).content[0].text, '7');
  assert.equal(upstream.calls.at(-1).headers.authorization, `Bearer ${TOKEN}`);
}
