import { EncryptionService } from '@toolgate/encryption';
import { startToolgate } from '@toolgate/testkit';
import { Client } from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { startAgents } from './a2a-agent.ts';

test('a card that release 0.1.0 fetched sends nothing to a foreign origin until an admin confirms it', async () => {
  const [foreign, configured] = [await startAgents(), await startAgents()];
  const gateway = await startToolgate({ env: { TOOLGATE_SECRET: 'secret' } });
  const client = await new Client(gateway.env.DATABASE_URL).connect();
  onTestFinished(async () => {
    await client.end();
    await gateway.stop();
    foreign.stop();
    configured.stop();
  });
  const card = { name: 'Card', url: `${foreign.url}/legacy/rpc` };
  const litellm_params = { api_base: `${configured.url}/legacy/rpc` };
  const common = { agent_card_url: configured.url, agent_card_params: card, static_headers: { 'x-token': 'token' } };
  for (const [name, fields] of Object.entries({ stored: {}, 'with-base': { litellm_params } })) {
    const settings = JSON.stringify({ agent_id: name, agent_name: name, ...common, ...fields });
    await client.query(
      `INSERT INTO agents (id, name, source, card, groups, sealed, updated_at)
      VALUES ($1, $1, 'api', '{"name":"Card"}', '{}', $2, now())`,
      [name, new EncryptionService('secret').encrypt('agent', settings)],
    );
  }
  await gateway.restart(gateway.listMembers('registry-service'));
  const sendMessage = async (name: string) => {
    const message = { messageId: crypto.randomUUID(), role: 'user', parts: [{ kind: 'text', text: 'hello' }] };
    return (await gateway.post(`/a2a/${name}`, { jsonrpc: '2.0', id: 1, method: 'message/send', params: { message } }))
      .text;
  };
  const updateAgent = (method: string, body: object) => gateway.request(method, '/v1/agents/stored', { body });

  const { body: agent } = await gateway.get('/v1/agents/stored');
  expect(agent.warnings).toEqual([expect.stringContaining('nothing is sent there')]);
  expect((await updateAgent('PATCH', { rpm_limit: 5 })).text).toContain('names the origin');
  expect((await updateAgent('PUT', agent)).text).toContain('names the origin');
  expect(await sendMessage('stored')).not.toContain('Hello back');
  expect(await sendMessage('with-base')).toContain('Hello back');
  expect([foreign.received.length, configured.received.length]).toEqual([0, 1]);

  expect((await updateAgent('PATCH', { agent_card_params: card })).status).toBe(200);
  expect(await sendMessage('stored')).toContain('Hello back');
  await gateway.post('/v1/agents', { agent_name: 'inline', ...common });
  expect(await sendMessage('inline')).toContain('Hello back');
});
