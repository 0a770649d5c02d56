import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { MATH_TOOLS, startToolgate, startUpstreams } from '@toolgate/testkit';
import { afterAll, expect, test } from 'vitest';
import { LEGACY, MODERN } from './fixtures/clients.ts';
import { serveMcp } from './fixtures/serve.ts';
import { createInteractiveServer } from './fixtures/upstreams.ts';

const python = process.env.TOOLGATE_TEST_PYTHON;
if (!python) throw new Error('Set TOOLGATE_TEST_PYTHON to a Python in which you have run `pip install mcp==2.4.1`.');

const upstreams = await startUpstreams({ math: MATH_TOOLS, vault: [{ name: 'open' }] });
const interactiveUpstream = await serveMcp(() => createInteractiveServer({}));
const gateway = await startToolgate({
  config: { mcp_servers: { ...upstreams.config, talk: { url: interactiveUpstream.url } } },
});
afterAll(async () => {
  await gateway.stop();
  await upstreams.close();
  interactiveUpstream.close();
});
const key = await gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['math', 'talk'] });

test.each([
  ['legacy', '/mcp', LEGACY],
  ['legacy', '/mcp/', LEGACY],
  ['auto', '/mcp', MODERN],
  ['auto', '/mcp/', MODERN],
])('the Python client in %s mode searches and calls at %s', async (mode, path, version) => {
  const script = join(import.meta.dirname, 'fixtures', 'python_client.py');
  const { stdout } = await promisify(execFile)(python, [script, gateway.url + path, key, mode]);
  expect(JSON.parse(stdout)).toEqual({
    version,
    tools: ['mcp_tool_search', 'mcp_tool_call', 'agent_search', 'skill_search'],
    found: ['math-add', 'math-multiply'],
    sum: ['7', false],
    denied: [expect.stringContaining('User not allowed to call this tool'), true],
    confirmed: ['accept Who is there?', false],
    reported: ['reported', false],
    progress: [1, 2],
  });
});
