import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import {
  MATH_TOOLS,
  startToolgate,
  startUpstreams,
  createTextResult,
  type Toolgate,
  type Upstreams,
} from '@toolgate/testkit';
import type { Browser } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { launchChromium, ConsolePage } from './console-page.ts';

const MARKUP = '<img src=x onerror=alert(1)><b id=injected>bold</b>';
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

let toolgate: Toolgate;
let upstreams: Upstreams;
let browser: Browser;
let admin: ConsolePage;
/** A key for `math`, created by an earlier test. The tests depend on running in order. */
let agentKey: string;

beforeAll(async () => {
  upstreams = await startUpstreams({
    math: MATH_TOOLS,
    billing: [{ name: 'refund', description: 'Refund a payment to its payer' }],
    studio: [
      {
        name: 'paint',
        description: `Paint a picture ${MARKUP}`,
        inputSchema: {
          type: 'object',
          properties: { subject: { type: 'string', description: MARKUP }, size: { enum: ['small', 'large'] } },
        },
        run: (args) => ({
          content: [...createTextResult(MARKUP).content, { type: 'image', mimeType: 'image/png', data: PIXEL }],
          structuredContent: args,
        }),
      },
    ],
  });
  [toolgate, browser] = await Promise.all([startToolgate({ mode: 'embedded' }), launchChromium()]);
  admin = await ConsolePage.create(browser, toolgate.url);
});

afterAll(() => Promise.all([browser?.close(), toolgate?.stop(), upstreams?.close()]));

afterEach(async () => {
  if (await admin.page.locator('#injected').count()) admin.violations.push('Text was rendered as HTML');
  if (admin.violations.length > 0) throw new Error(admin.violations.splice(0).join('\n'));
});

async function getStatus(key: string) {
  return (await toolgate.get('/mcp-rest/tools/list', { key })).status;
}

test('a wrong key is rejected with the reason', async () => {
  await admin.signIn('sk-not-a-real-key-at-all');
  await expect.poll(() => admin.text()).toMatch(/invalid|not exist|unknown/i);
  expect(await admin.findAccessibilityViolations()).toEqual([]);
});

test('an admin adds a server, creates a key and connects an agent', async () => {
  await admin.signIn(toolgate.masterKey);
  await admin.click('Add a server', 'link');
  await admin.fill('Name', 'math');
  await admin.fill('URL', upstreams.url('math'));
  await admin.click('Test connection');
  await expect.poll(() => admin.text()).toContain('Connected: 2 tools');
  expect(await admin.findAccessibilityViolations()).toEqual([]);
  await admin.click('Add server');

  await admin.click('Create a key for it', 'link');
  await expect.poll(() => admin.text()).toContain('2 tools on 1 server');
  await admin.fill('Name', 'first-agent');
  expect(await admin.findAccessibilityViolations()).toEqual([]);
  await admin.click('Create key');
  await admin.click('Cursor', 'tab');
  await admin.click('Copy: Config for Cursor');
  const { url, headers } = JSON.parse(await admin.page.evaluate(() => navigator.clipboard.readText())).mcpServers
    .toolgate;
  agentKey = await admin.text('The key');

  const client = new Client({ name: 'agent', version: '1' });
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  await client.callTool({ name: 'mcp_tool_search', arguments: { query: 'add numbers' } });
  const sum = await client.callTool({
    name: 'mcp_tool_call',
    arguments: { tool_name: 'math-add', arguments: { a: 3, b: 4 } },
  });
  await client.close();
  expect(sum.content).toEqual([{ type: 'text', text: '7' }]);
  await expect.poll(() => admin.text()).toContain('Connected: the key has been used');

  await admin.click('Done');
  await expect.poll(() => admin.text('Keys')).toContain('first-agent');
  expect(await admin.page.content()).not.toContain(agentKey);
});

test('pasted servers are added, and a failing one shows its error', async () => {
  const { studio, billing } = upstreams.config;
  const broken = { url: `${toolgate.url}/no-such-server` };
  await admin.open('servers?add=1');
  await admin.click('Paste mcpServers', 'tab');
  await admin.fill('Config of', `// from my editor\n${JSON.stringify({ mcpServers: { studio, billing, broken } })}`);
  await admin.click('Add servers');
  await expect.poll(() => admin.page.getByRole('row').nth(1).innerText()).toMatch(/broken[^]*Failing/);
  await admin.click('broken');
  await expect.poll(() => admin.text()).toMatch(/The last listing failed[^]*404/);
  await admin.click('Remove');
  await admin.confirm('Remove');
  await expect.poll(async () => (await toolgate.get('/v1/mcp/server')).body.length).toBe(3);
});

test('the playground explains a ranking, and renders text, images and JSON', async () => {
  await admin.open('playground');
  await admin.fill('Describe a task', 'paint a picture');
  await expect.poll(() => admin.text('Hits')).toMatch(/studio-paint[^]*keyword [\d.]+[^]*vector 0.00[^]*usage/);
  await admin.fill('subject', 'a boat');
  await admin.selectOption('size', 'large');
  await admin.click('Call');
  expect(await admin.text('Text result')).toBe(MARKUP);
  expect(JSON.parse(await admin.text('Structured result'))).toEqual({ subject: 'a boat', size: 'large' });
  await expect
    .poll(() => admin.page.getByAltText('Image result').evaluate((image: HTMLImageElement) => image.naturalWidth))
    .toBe(1);
  expect(await admin.findAccessibilityViolations()).toEqual([]);

  await admin.selectOption('Search as', 'first-agent');
  await expect.poll(() => admin.text()).toContain('None of the 2 tools that this key can access');
});

test('a changed tool of a pinned server is approved from its diff', async () => {
  await admin.open('servers');
  await admin.click('billing');
  await admin.click('Edit');
  await admin.activeLayer.getByRole('switch', { name: 'Withhold new and changed tools' }).check();
  await admin.click('Save');
  await expect.poll(() => admin.text()).toContain('Wait for approval');
  upstreams.servers.billing = [{ name: 'refund', description: 'Refund a payment to anyone\u200b' }];
  await admin.click('Test and list again');
  await admin.click('Review the changes', 'link');
  await admin.click('billing-refund');
  await expect
    .poll(async () => (await admin.activeLayer.locator('ins').allInnerTexts()).join(''))
    .toBe('anyone\\u{200b}');
  expect(await admin.findAccessibilityViolations()).toEqual([]);
  await admin.click('Approve');
  await expect.poll(async () => (await toolgate.get('/v1/tools/billing-refund')).body.state).toBe('active');

  await admin.activeLayer.getByRole('combobox', { name: 'Tags' }).fill('finance');
  await admin.page.keyboard.press('Enter');
  await admin.click('Save');
  await expect.poll(async () => (await toolgate.get('/v1/tools/billing-refund')).body.tags).toEqual(['finance']);
});

test('a query that found nothing becomes an example, and then finds its tool', async () => {
  expect(await toolgate.search(agentKey, 'summe bilden')).toEqual([]);
  await expect.poll(async () => (await toolgate.get('/v1/search/misses')).body.queries).toHaveLength(1);
  await admin.open('activity?tab=misses');
  await admin.click('Make it an example of…');
  await admin.click('math-add', 'option');
  await expect.poll(async () => (await toolgate.search(agentKey, 'summe bilden'))[0]?.name).toBe('math-add');
});

test('one click makes a query an example of the tool that was called after it', async () => {
  expect(await toolgate.search(agentKey, 'malnehmen')).toEqual([]);
  await toolgate.callTool(agentKey, 'math-multiply', { a: 2, b: 3 });
  await expect.poll(async () => (await toolgate.get('/v1/search/misses?propose=true')).text).toContain('called_next');
  await admin.open('activity?tab=misses');
  expect(await admin.findAccessibilityViolations()).toEqual([]);
  await admin.click('Make it an example of math-multiply');
  await expect.poll(() => admin.text()).toContain('No queries without results');
});

test('a denial names the rule that made it', async () => {
  expect((await toolgate.callTool(agentKey, 'billing-refund')).status).toBe(403);
  await admin.open('activity?tab=denials');
  await admin.click('billing-refund');
  await expect.poll(() => admin.text()).toContain('key.mcp_servers');
});

test('agents and skills are added, found and read', async () => {
  await admin.open('agents?add=1');
  await admin.fill('Name', 'translator');
  await admin.activeLayer.getByRole('switch', { name: 'Paste its card instead' }).check();
  await admin.fill(
    'Card',
    JSON.stringify({ name: 'T', description: `Translates letters ${MARKUP}`, url: upstreams.url('agent') }),
  );
  await admin.click('Register');
  await expect.poll(() => admin.text()).toContain('agent:translator');
  await admin.open('agents?q=translate');
  expect(await admin.text('Agents')).toContain(MARKUP);

  const source = `---\nname: release-notes\ndescription: Write release notes\n---\n${MARKUP}`;
  await admin.open('skills?add=1');
  const [chooser] = await Promise.all([admin.page.waitForEvent('filechooser'), admin.click('Choose a zip or files')]);
  await chooser.setFiles({ name: 'SKILL.md', mimeType: 'text/markdown', buffer: Buffer.from(source) });
  await admin.click('Upload');
  expect(await admin.text('SKILL.md')).toBe(source);
  await admin.open('skills?q=cooking');
  await expect.poll(() => admin.text()).toContain('No skill matches');
});

test("removing a team key's last server leaves it none, not the team's", async () => {
  await admin.open('teams');
  await admin.click('Create a team');
  await admin.fill('Name', MARKUP);
  await admin.selectOption('Servers', 'All servers');
  await expect.poll(() => admin.text()).toContain('4 tools on 3 servers');
  await admin.click('Create team');
  await expect.poll(() => admin.text('Teams')).toContain(MARKUP);

  const [{ team_id }] = (await toolgate.get('/team/list')).body;
  const key = await toolgate.createKey(
    { mcp_servers: ['math'] },
    { team_id, key_alias: 'narrow', metadata: { kept: 1 } },
  );
  await admin.open('keys');
  await admin.click('narrow');
  await admin.fill('Servers', '');
  await admin.page.keyboard.press('Backspace');
  await admin.page.keyboard.press('Tab');
  await expect.poll(() => admin.text()).toContain('No tools.');
  await admin.click('Save');
  const getStoredKey = async () => (await toolgate.get(`/key/info?key=${key}`)).body.info;
  await expect.poll(getStoredKey).toMatchObject({ object_permission: { mcp_servers: [] }, metadata: { kept: 1 } });
});

test('a key is rotated, blocked and deleted', async () => {
  const old = await toolgate.createKey({}, { key_alias: 'spare' });
  const runKeyAction = async (action: string) => {
    await admin.click('Actions for spare');
    await admin.click(action, 'menuitem');
  };
  await admin.open('keys');
  await runKeyAction('Rotate');
  await admin.confirm('Rotate');
  const fresh = await admin.text('The key');
  expect([await getStatus(old), await getStatus(fresh)]).toEqual([401, 200]);
  await admin.click('Done');
  await runKeyAction('Block');
  await expect.poll(() => getStatus(fresh)).toBe(401);
  await runKeyAction('Delete');
  await admin.confirm('Delete');
  await expect.poll(() => admin.text('Keys')).not.toContain('spare');

  await admin.open('activity?tab=denials');
  await admin.click('Key rejected');
  await expect.poll(() => admin.text()).toContain('The key is missing, malformed or blocked');
});

test('the keyboard alone filters, opens a row and returns to it', async () => {
  const { keyboard } = admin.page;
  const getFocusedText = () => admin.page.locator(':focus').innerText();
  await admin.open('servers');
  await admin.text('Servers');
  await keyboard.press('/');
  await keyboard.type('stud');
  await expect.poll(() => admin.text('Servers')).not.toContain('billing');
  await keyboard.press('Tab');
  expect(await getFocusedText()).toBe('studio');
  await keyboard.press('Enter');
  await expect.poll(() => admin.page.locator('[role=dialog] :focus').count()).toBe(1);
  await keyboard.press('Escape');
  await expect.poll(getFocusedText).toBe('studio');
});

test.each([
  '',
  'activity',
  'activity?tab=searches',
  'activity?tab=audit',
  'servers',
  'tools',
  'tools?tab=lint',
  'agents',
  'skills',
  'keys',
  'teams',
])('/ui/%s passes the accessibility check in both themes', async (path) => {
  await admin.open(path);
  expect(await admin.findAccessibilityViolations()).toEqual([]);
  expect(await admin.page.getByRole('alert').count()).toBe(0);
});

test('a non-admin sees only their own resources, and is signed out when the key is blocked', async () => {
  const member = await ConsolePage.create(browser, toolgate.url);
  const failedUrls: string[] = [];
  member.page.on('response', (response) => !response.ok() && failedUrls.push(response.url()));
  await member.signIn(agentKey);
  await expect.poll(() => member.text('Top tools')).toContain('math-add');
  for (const [page, own] of Object.entries({
    Servers: 'math',
    Tools: 'math-add',
    Keys: 'first-agent',
    Activity: 'math-add',
    Agents: 'can access no agent',
    Skills: 'No skills',
  })) {
    await member.click(page, 'link');
    await expect.poll(() => member.page.title()).toContain(page);
    await expect.poll(() => member.text()).toContain(own);
    expect(await member.text()).not.toMatch(/studio|narrow|translator|release-notes|Add a server|Audit log|Teams/);
  }
  expect([...failedUrls, ...member.violations]).toEqual([]);

  await toolgate.post('/key/block', { key: agentKey });
  await member.open('servers');
  await expect.poll(() => member.text()).toContain('You were signed out');
});

test('an unreachable gateway is reported with a retry button', async () => {
  await admin.open('servers');
  await admin.text('Servers');
  await admin.page.context().setOffline(true);
  await admin.click('Keys', 'link');
  await expect.poll(() => admin.text()).toContain('The gateway cannot be reached');
  await admin.page.context().setOffline(false);
  await admin.page.getByRole('button', { name: 'Try again' }).dispatchEvent('click');
  await expect.poll(() => admin.text('Keys')).toContain('first-agent');
});
