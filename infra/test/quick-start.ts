import { expect } from 'vitest';

/** The README's first steps, on the example config, with the default embedding model. */
export async function expectQuickStart(api) {
  await expect.poll(async () => (await api.get('/health/readiness')).status).toBe(200);
  await expect.poll(async () => (await api.get('/health/search')).body).toEqual({ ranker: 'hybrid', indexing: 0 });
  const key = await api.createKey({ mcp_tool_search_enabled: true, mcp_servers: ['math'] });
  const searchToolNames = async (query) => (await api.search(key, query)).map(({ name }) => name);
  await expect.poll(() => searchToolNames('add numbers')).toEqual(['math-add', 'math-multiply']);
  // The query shares no word with the tool's name or description.
  await expect.poll(async () => (await searchToolNames('product of factors'))[0]).toBe('math-multiply');
  expect((await api.callTool(key, 'math-add', { a: 3, b: 4 })).body.content[0].text).toBe('7');
}
