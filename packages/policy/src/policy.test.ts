import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  checkKeyConstraints,
  decideAgent,
  decideArguments,
  decidePromptsAndResources,
  decideServer,
  decideSkill,
  decideTool,
  toGrants,
  isAddressEntry,
  matchesAddress,
  narrowToScope,
  permitsTool,
  restrictsServer,
  resolveServerNames,
} from './index.ts';

function createServer(name, fields = {}): any {
  const lists = { access_groups: [], allowed_ips: [], allowed_tools: [], disallowed_tools: [] };
  return { id: `id-${name}`, name, prefix: name, available_on_public_internet: true, ...lists, ...fields };
}

const createTool = (name) => ({ name, readOnly: false, requiredScopes: [], withheld: false });

function createRequester(key, { team = null as any, known = [] as any[], ...principal }: any = {}): any {
  const createGrants = (settings) => toGrants(resolveServerNames({ settings, serverBindings: [] }, settings, known));
  return {
    client: { address: '10.0.0.5', internal: true },
    principal: {
      key: createGrants(key),
      team: team && createGrants(team),
      owners: ['user:ann'],
      expiresAt: null,
      delegation: null,
      ...principal,
    },
  };
}

const withPermission = (object_permission) => ({ object_permission });

describe('addresses', () => {
  test.each([
    ['10.0.0.0/8', '10.1.2.3', true],
    ['10.0.0.0/8', '::ffff:10.1.2.3', true],
    ['10.0.0.0/8', '::ffff:a01:203', true],
    ['::ffff:10.0.0.0/104', '10.1.2.3', true],
    ['10.0.0.0/8', '11.0.0.0', false],
    ['10.0.0.0/8', '::10.1.2.3', false],
    ['10.0.0.0/8', '10.1.0.0/16', true],
    ['10.0.0.0/16', '10.0.0.0/8', false],
    ['10.0.0.1', '10.0.0.10', false],
    ['2001:db8::/32', '2001:DB8:0:0::1', true],
    ['fe80::/10', 'fe80::1%eth0', true],
    ['0.0.0.0/0', '2001:db8::1', false],
    ['::/0', '10.0.0.1', false],
    ['0.0.0.0/0', 'bus', false],
    ['bus', 'bus', true],
    ['0.0.0.0/0', 'unknown', false],
  ])('%s against %s is %s', (entry, address, expected) => {
    expect(matchesAddress([entry], address)).toBe(expected);
  });

  test.each(['10.1', '010.0.0.1', '10.0.0.0/33', '::/129', '10.0.0.0/', 'localhost', ''])(
    '"%s" is not a valid entry',
    (entry) => {
      expect(isAddressEntry(entry)).toBe(false);
    },
  );

  test('the lists of gateway, team and key must each match', () => {
    const [inside, outside] = [{ allowed_ips: ['10.0.0.0/8'] }, { allowed_ips: ['192.0.2.1'] }];
    expect(checkKeyConstraints(createRequester(inside, { team: inside }), ['10.0.0.5']).allowed).toBe(true);
    expect(checkKeyConstraints(createRequester(inside), ['10.0.0.6'])).toMatchObject({ rule: 'gateway.allowed_ips' });
    expect(checkKeyConstraints(createRequester(inside, { team: outside }), [])).toMatchObject({
      rule: 'team.allowed_ips',
    });
    expect(checkKeyConstraints(createRequester(outside, { team: inside }), [])).toMatchObject({
      rule: 'key.allowed_ips',
    });
  });
});

test('a key expires at its time, to the millisecond', () => {
  const expiring = createRequester({}, { expiresAt: 1_000 });
  expect([999, 1_000].map((now) => checkKeyConstraints(expiring, [], now).allowed)).toEqual([true, false]);
});

describe('when a server is renamed and another takes its name', () => {
  const original = createServer('db');
  const renamed = { ...original, name: 'db_old', prefix: 'db_old', access_groups: ['data'] };
  const serverWithSameName = createServer('db', { id: 'id-new', access_groups: ['data'] });

  test('the grant stays with the first', () => {
    const caller = createRequester(withPermission({ mcp_servers: ['db'] }), { known: [original] });
    expect([renamed, serverWithSameName].map((each) => decideServer(caller, each).allowed)).toEqual([true, false]);
  });

  test('the restriction applies to both', () => {
    const caller = createRequester(
      withPermission({ mcp_access_groups: ['data'], mcp_tool_permissions: { db: ['read'] } }),
      {
        known: [original],
      },
    );
    for (const each of [renamed, serverWithSameName]) {
      expect(['read', 'drop'].map((name) => decideTool(caller, each, createTool(name)).allowed)).toEqual([true, false]);
    }
  });

  test('sending the name again moves the grant only once the first is gone', () => {
    const settings = withPermission({ mcp_servers: ['db'] });
    const access = resolveServerNames({ settings, serverBindings: [] }, settings, [original]);
    expect(resolveServerNames(access, settings, [renamed, serverWithSameName]).serverBindings).toEqual([
      { name: 'db', id: 'id-db' },
    ]);
    expect(resolveServerNames(access, {}, [serverWithSameName]).serverBindings).toEqual([{ name: 'db', id: 'id-db' }]);
    expect(resolveServerNames(access, settings, [serverWithSameName]).serverBindings).toEqual([
      { name: 'db', id: 'id-new' },
    ]);
  });
});

test("a child key has none of its server's prompts or resources", () => {
  const delegation = { tools: [{ serverId: 'id-a', name: 'read' }], agents: [], skills: [] };
  const child = createRequester(withPermission({ mcp_servers: ['a'] }), { delegation });
  expect([
    decideServer(child, createServer('a')).allowed,
    decidePromptsAndResources(child, createServer('a')).allowed,
  ]).toEqual([true, false]);
});

test('allowed_params applies to a tool under its bare and its prefixed name', () => {
  for (const name of ['read', 'a-read']) {
    const limited = createServer('a', { allowed_params: { [name]: ['path'] } });
    expect(decideArguments(limited, 'read', { path: 1 }).allowed).toBe(true);
    expect(decideArguments(limited, 'read', { path: 1, sudo: true })).toMatchObject({
      message: expect.stringContaining('[sudo]'),
    });
    expect(decideArguments(limited, 'constructor', { sudo: true }).allowed).toBe(true);
  }
});

test('a scope names servers in any case, else groups, and only narrows', () => {
  const servers = [createServer('Math'), createServer('fx', { access_groups: ['math', 'money'] })];
  const listNames = (scope) => narrowToScope(servers, scope).map(({ name }) => name);
  expect([listNames(['math']), listNames(['money', 'nothing']), listNames([])]).toEqual([
    ['Math'],
    ['fx'],
    ['Math', 'fx'],
  ]);
  expect(() => listNames(['nothing'])).toThrow('not allowed to access the requested MCP servers: nothing');
});

describe('agents and skills', () => {
  const agent = { id: 'a1', name: 'scout', accessGroups: ['field'] };
  test.each([
    ['no grant', {}, {}, false],
    ['an admin with no grant', {}, { unsetMeansAll: true }, true],
    ['by name', withPermission({ agents: ['scout'] }), {}, true],
    ['by group', withPermission({ agent_access_groups: ['field'] }), {}, true],
    ['inherited', {}, { team: withPermission({ agents: ['a1'] }) }, true],
    ['an empty list in a team', withPermission({ agents: [] }), { team: withPermission({ agents: ['a1'] }) }, false],
    ['outside the team', withPermission({ agents: ['a1'] }), { team: withPermission({ agents: ['a2'] }) }, false],
    ['read-only', { ...withPermission({ agents: ['a1'] }), read_only: true }, {}, false],
    ['a child key that lists it', withPermission({ agents: ['a1'] }), { delegation: { agents: ['scout'] } }, true],
    [
      'a child key that lists another',
      withPermission({ agents: ['a1'] }),
      { delegation: { agents: ['other'] } },
      false,
    ],
    ['a child whose parent lost it', {}, { delegation: { agents: ['scout'] } }, false],
  ])('%s', (_name, key, rest, expected) => {
    expect(decideAgent(createRequester(key, rest), agent).allowed).toBe(expected);
  });

  test('a skill is accessible to its owner, and to a child key only when named', () => {
    const createSkill = (owner) => ({ id: 's1', name: 'notes', owner });
    expect(
      ['user:ann', 'user:bob', null].map((owner) => decideSkill(createRequester({}), createSkill(owner)).allowed),
    ).toEqual([true, false, false]);
    expect(decideSkill(createRequester({}, { delegation: { skills: [] } }), createSkill('user:ann')).allowed).toBe(
      false,
    );
  });
});

test('a tool is permitted if and only if every entry that restricts its server lists it', async () => {
  const word = fc.constantFrom('a', 'b', 'c', 'd', 'e', 'f');
  const time = fc.nat(2);
  const entries = fc.array(
    fc.record({ server: fc.record({ name: word, id: fc.option(word), since: time }), tools: fc.subarray(['read']) }),
    { maxLength: 3 },
  );
  const servers = fc.record(
    {
      id: word,
      name: word,
      alias: word,
      formerNames: fc.array(fc.record({ name: word, until: time }), { maxLength: 2 }),
    },
    { requiredKeys: ['id', 'name'] },
  );
  const property = fc.property(entries, servers, (toolPermissions, attributes: any) => {
    const binding = toolPermissions.filter((entry) => restrictsServer(entry.server, attributes));
    expect(permitsTool({ toolPermissions } as any, attributes, 'read')).toBe(
      binding.every(({ tools }) => tools.length > 0),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 2_000 });
});
