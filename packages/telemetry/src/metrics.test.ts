import { expect, test } from 'vitest';
import { observeToolCall, renderMetrics, startSpan, watchServers } from './index.ts';

test('servers beyond MAX_SERVER_LABELS share one series', async () => {
  for (let n = 0; n < 600; n++) observeToolCall(`server${n}`, 'ok', 1);
  const text = await renderMetrics();
  expect(text.match(/^toolgate_tool_calls_total/gm)).toHaveLength(501);
  expect(text).toContain('toolgate_tool_calls_total{server="(other)",outcome="ok"} 100');
});

test("a server's name is escaped, and its series is removed with the server", async () => {
  watchServers(() => [{ name: 'a"} 1\nb', up: true, tools: 1 }]);
  expect(await renderMetrics()).toContain('toolgate_server_up{server="a\\"} 1\\nb"} 1');
  watchServers(() => []);
  expect(await renderMetrics()).not.toContain('toolgate_server_up{');
});

test('there are no spans without an endpoint', () => {
  expect(startSpan('request', undefined, {})).toBeUndefined();
});
