import { IdentityProvider, startPersonalUpstream, startToolgate } from '@toolgate/testkit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { launchChromium, ConsolePage } from './console-page.ts';

const provider = await IdentityProvider.start();
const upstream = await startPersonalUpstream(provider);
const mcp_servers = { notes: { url: upstream.url, auth_type: 'oauth2', oauth2_flow: 'authorization_code' } };
const [gateway, browser] = await Promise.all([
  startToolgate({ mode: 'embedded', config: { mcp_servers } }),
  launchChromium(),
]);
afterAll(() => Promise.all([browser.close(), gateway.stop(), upstream.close(), provider.close()]));

let ann: ConsolePage;
/** Created by the first test. The tests depend on running in order. */
let key: string;

const callWhoami = () => gateway.callTool(key, 'notes-whoami');
const getConnectLink = async () => /http[^\s"]+/.exec((await callWhoami()).text)?.[0] ?? '';

async function logIn({ page }: ConsolePage, login: string) {
  await page.getByLabel('Login').fill(login);
  await page.getByRole('button', { name: 'Log in' }).click();
}

async function signIn(url: string, login: string) {
  provider.claims[login] = { groups: ['writers'], email: `${login}@example.com` };
  const consolePage = await ConsolePage.create(browser, url);
  await consolePage.click('Continue with single sign-on');
  await logIn(consolePage, login);
  await consolePage.page.getByText(`${login}@example.com`).first().waitFor();
  // The upstream shares the provider, whose session would otherwise skip its login page.
  await consolePage.page.context().clearCookies();
  return consolePage;
}

beforeAll(async () => {
  const client = { client_id: 'console', client_secret: 'a-secret' };
  await provider.setClients([{ ...client, redirect_uris: [`${gateway.url}/ui/sign-in`] }]);
  gateway.writeConfig({
    mcp_servers,
    litellm_settings: { default_key_generate_params: { object_permission: { mcp_tool_search_enabled: true } } },
    toolgate: { public_url: gateway.url, sso: { issuer: provider.url, ...client } },
  });
  await gateway.members[0]?.process.waitForOutput(/Reloaded the config/);
  await gateway.post('/team/new', { team_id: 'writers', object_permission: { mcp_servers: ['notes'] } });
});

test('a person signs in and makes a key, with no admin', async () => {
  ann = await signIn(`${gateway.url}/ui/keys`, 'ann');
  expect(ann.page.url()).toBe(`${gateway.url}/ui/keys`);
  await ann.click('Create a key');
  await ann.fill('Name', 'laptop');
  await ann.click('Create key');
  await expect.poll(() => ann.text()).toContain('Copy the key now');
  key = /sk-[\w-]{20,}/.exec(await ann.text())?.[0] ?? '';
  expect((await gateway.get('/key/whoami', { key })).body).toMatchObject({
    user_id: 'ann',
    team_id: 'writers',
    expires: null,
  });
});

test('another user can use neither her connect link nor its authorization URL', async () => {
  const bo = await signIn(await getConnectLink(), 'bo');
  await expect.poll(() => bo.text()).toContain('This link was made for someone else');

  const { authorization_url } = (await gateway.post('/v1/connections/start', { server_id: 'notes' }, { key })).body;
  await bo.page.goto(authorization_url);
  await logIn(bo, 'bo-upstream');
  await bo.page.getByText('This tab did not start that authorization').waitFor();
  await bo.page.getByText('Not connected').waitFor();
  expect((await callWhoami()).status).toBe(403);
});

test('her link connects her account, and the console disconnects it', async () => {
  await ann.page.goto(await getConnectLink());
  await expect.poll(() => ann.text()).toContain('A call needs your notes account');
  expect(await ann.findAccessibilityViolations()).toEqual([]);
  await ann.click('Connect notes');
  await logIn(ann, 'ann-upstream');
  await ann.page.getByText('Your notes account is connected').waitFor();
  expect(ann.page.url()).toBe(`${gateway.url}/ui/connections`);
  expect((await callWhoami()).body.content).toEqual([{ type: 'text', text: 'ann-upstream' }]);
  const issued = await gateway.createKey({ mcp_servers: ['notes'] }, { user_id: 'ann' });
  expect((await gateway.callTool(issued, 'notes-whoami')).text).toContain('the key that an admin gave them');

  await ann.click('Disconnect notes');
  await ann.confirm('Disconnect');
  await expect.poll(getConnectLink).toContain('/ui/connections?');
  expect(ann.violations.filter((fault) => !fault.startsWith('http://127.0.0.1:'))).toEqual([]);
});

test('an admin blocks her in the console, which invalidates her key', async () => {
  await gateway.post('/user/new', {
    user_id: 'root',
    user_role: 'proxy_admin',
    auto_create_key: false,
    user_email: 'root@example.com',
  });
  const admin = await signIn(`${gateway.url}/ui/users`, 'root');
  const getStatus = async () => (await gateway.get('/key/whoami', { key })).status;
  await admin.click('Block ann@example.com');
  await admin.confirm('Block');
  await expect.poll(getStatus).toBe(401);
  await admin.click('Unblock ann@example.com');
  await expect.poll(getStatus).toBe(200);
  expect(await admin.findAccessibilityViolations()).toEqual([]);
});

test('an access token is renewed until the provider revokes the grant', async () => {
  const cy = await signIn(gateway.url, 'cy');
  const returnAfterHours = async (hours: number) => {
    await cy.page.clock.setFixedTime(Date.now() + hours * 3_600_000);
    await cy.open('connections');
  };
  await returnAfterHours(1);
  await cy.page.getByText('Not connected').waitFor();
  expect(provider.counts.refreshes).toBe(1);
  await provider.revokeGrants('cy');
  await returnAfterHours(2);
  await expect.poll(() => cy.text()).toContain('Your session at the identity provider has ended');
  expect(await cy.findAccessibilityViolations()).toEqual([]);
});
