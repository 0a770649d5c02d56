import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { startToolgate, type Toolgate } from '@toolgate/testkit';
import express from 'express';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createSkillText } from './skill-fixtures.ts';

/** More than `MAX_EXACT_SCAN_ITEMS`, so that the search uses the HNSW index. */
const AGENT_COUNT = 1_200;

let endpoint: Server;
let gateway: Toolgate;
let isDown = false;
const embedded: string[] = [];

/**
 * The angle of agent `n` grows with `n`. Queries are nearest to agent 0, or to the last agent for the model `reversed`.
 */
function createVector(text: string, model: string) {
  const number = /^agent (\d+)/i.exec(text)?.[1];
  if (number) embedded.push(model);
  const angle = number ? Number(number) / AGENT_COUNT : model === 'reversed' ? 1.1 : -0.1;
  return [Math.cos(angle), Math.sin(angle), ...(model === 'reversed' ? [0] : [])];
}

function createConfig(model: string) {
  const api_base = `http://127.0.0.1:${(endpoint.address() as AddressInfo).port}`;
  return {
    agents: Array.from({ length: AGENT_COUNT }, (_, number) => ({
      agent_name: `agent-${number}`,
      agent_card_params: { name: 'Helper', description: number === 700 ? 'Knows zebras' : 'Helps', url: api_base },
    })),
    model_list: [{ model_name: 'ours', litellm_params: { model: `openai/${model}`, api_base } }],
    litellm_settings: { agent_search_embedding_model: 'ours', skill_search_embedding_model: 'english' },
  };
}

async function waitUntilIndexed() {
  await vi.waitUntil(async () => (await gateway.get('/health/search')).body.indexing === 0, { timeout: 50_000 });
}

async function searchAgentNumbers(query: string, key = gateway.masterKey) {
  const { body } = await gateway.get(`/v1/agents?query=${query}`, { key });
  return body.map(({ agent_name }: { agent_name: string }) => Number(agent_name.slice('agent-'.length)));
}

beforeAll(async () => {
  const app = express().post('/embeddings', express.json(), ({ body }, response) => {
    if (isDown) response.sendStatus(500);
    else response.json({ data: body.input.map((text: string) => ({ embedding: createVector(text, body.model) })) });
  });
  await once((endpoint = app.listen(0, '127.0.0.1')), 'listening');
  gateway = await startToolgate({ config: createConfig('plain') });
  await waitUntilIndexed();
});

afterAll(async () => {
  await gateway?.stop();
  endpoint.closeAllConnections();
  endpoint.close();
});

test('vectors rank a query that shares no word with any agent, and keywords still count', async () => {
  expect(await searchAgentNumbers('qqq')).toEqual([0, 1, 2, 3, 4]);
  expect(await searchAgentNumbers('zebras')).toContain(700);
});

test('the access filter applies before the result limit', async () => {
  const visibleNumbers = [1_195, 1_196, 1_197, 1_198, 1_199];
  expect(
    await searchAgentNumbers(
      'qqq',
      await gateway.createKey({ agents: visibleNumbers.map((number) => `agent-${number}`) }),
    ),
  ).toEqual(visibleNumbers);
});

test('the real model finds a skill by meaning', async () => {
  const skills = {
    umbrella: 'Forecasts rain and temperature',
    ledger: 'Files tax returns',
    whisk: 'Bakes bread and cakes',
  };
  for (const [name, description] of Object.entries(skills)) {
    await gateway.post('/v1/skills', createSkillText(name, description), {
      headers: { 'content-type': 'text/markdown' },
    });
  }
  await waitUntilIndexed();
  for (const [query, name] of [
    ['weather', 'umbrella'],
    ['pastry', 'whisk'],
    ['accountant', 'ledger'],
  ]) {
    expect((await gateway.get(`/v1/skills?query=${query}`)).body.data[0].name).toBe(name);
  }
});

test('a restart embeds nothing', async () => {
  await gateway.restart(gateway.listMembers('registry-service'));
  await waitUntilIndexed();
  expect(await searchAgentNumbers('qqq')).toEqual([0, 1, 2, 3, 4]);
  expect(embedded).toHaveLength(AGENT_COUNT);
});

test('another model is indexed in the background, while search uses keywords', async () => {
  isDown = true;
  gateway.writeConfig(createConfig('reversed'));
  await gateway.restart(gateway.listMembers('registry-service'));
  expect((await gateway.get('/health/search')).body.indexing).toBe(AGENT_COUNT);
  expect(await searchAgentNumbers('zebras')).toEqual([700]);
  isDown = false;
  await waitUntilIndexed();
  await expect.poll(() => searchAgentNumbers('qqq')).toEqual([1_199, 1_198, 1_197, 1_196, 1_195]);
});
