import { ToolgateError } from '@toolgate/contracts';
import {
  checkKeyConstraints,
  decideAgent,
  decideTool,
  grantsModel,
  restrictsServer,
  resolveServerNames,
} from '@toolgate/policy';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { mergeSettings } from '../access-settings/settings.ts';
import { createPrincipal } from '../authorization/principal.ts';
import { ManagementPrincipal } from '../authorization/management-principal.ts';
import { authorizeRegeneration } from '../authorization/escalation-checks.ts';
import { addDuration } from '../access-settings/expiry.ts';
import { applyRequestDefaults, planNewKey, planUpdate } from './key-plan.ts';
import { createDefaultKey, getSecretFields } from '../storage/key.ts';
import { createDefaultTeam } from '../storage/team.ts';
import { accessSettings, permissions, SEED, SERVERS, createSubset, TOOLS } from '../../test/arbitraries.ts';

const RUNS = { seed: SEED, numRuns: 1_500 };
const ADDRESSES = ['10.1.2.3', '10.2.0.1', '192.0.2.1', '2001:db8::1'];
const DAY_MS = 86_400_000;

const servers: any[] = Object.entries(SERVERS).map(([name, { access_groups = [], allow_all_keys = false }]: any) => {
  const lists = { allowed_ips: [], allowed_tools: [], disallowed_tools: [] };
  return {
    id: `id-${name}`,
    name,
    prefix: name,
    available_on_public_internet: true,
    access_groups,
    allow_all_keys,
    ...lists,
  };
});

const limit = fc.option(fc.integer({ min: 1, max: 3 }));
const constraints = fc.record(
  {
    allowed_ips: fc.option(createSubset(['10.0.0.0/8', '10.1.0.0/16', '2001:db8::/32'])),
    duration: fc.constantFrom(null, '1d', '3d'),
    rpm_limit: limit,
    max_parallel_requests: limit,
    mcp_rpm_limit: fc.constantFrom(null, { open: 1 }, { 'id-open': 2 }),
  },
  { requiredKeys: [] },
);
const agents = fc.record({ agents: fc.option(createSubset(['x', 'y'])) }, { requiredKeys: [] });
const anyFields = fc
  .tuple(accessSettings, constraints, agents)
  .map(([access, rest, more]) => ({ ...access, ...rest, object_permission: { ...access.object_permission, ...more } }));

/** Most requests change one thing, so that the rejection of one field does not hide a missing check of another. */
const requests = fc.oneof(
  anyFields,
  constraints,
  permissions.map((object_permission) => ({ object_permission })),
  fc.tuple(anyFields, fc.nat()).map(([fields, index]) => {
    const { object_permission, ...top } = fields;
    const singles = [
      ...Object.entries(top).map(([field, value]) => ({ [field]: value })),
      ...Object.entries(object_permission).map(([field, value]) => ({ object_permission: { [field]: value } })),
    ];
    return singles[index % singles.length] ?? {};
  }),
);

function createAccess(fields) {
  const settings = mergeSettings({}, fields);
  return resolveServerNames({ settings, serverBindings: [] }, settings, servers);
}

const createTeam = (fields) => fields && { ...createDefaultTeam('team'), access: createAccess(fields) };

function createKey(fields, team, secret = 'sk-first') {
  const expires = fields.duration ? addDuration(fields.duration, new Date()) : null;
  return {
    ...createDefaultKey(getSecretFields(secret), null),
    userId: 'ann',
    teamId: team?.id ?? null,
    access: createAccess(fields),
    expires,
  };
}

const createUserPrincipal = (key, team) => createPrincipal({ key, team, role: 'internal_user' }, true);

function createContext(caller, team, { role = 'user', defaults = undefined as any, callerTeam = team } = {}): any {
  return {
    actor: new ManagementPrincipal(
      createUserPrincipal(caller, callerTeam),
      new Map(team ? [['team', role as any]] : []),
    ),
    team,
    servers,
    config: { default_key_generate_params: { object_permission: defaults }, upperbound_key_generate_params: {} },
    extraFields: { modelSettings: {}, warnings: [] },
    defaultModels: [],
  };
}

/** Every tool and agent that a key can use, according to the policy's decision on each. */
function listAccessibleItems(key, team): string[] {
  const requester = { principal: createUserPrincipal(key, team), client: { address: '10.1.2.3', internal: true } };
  const tools = servers.flatMap((server) =>
    TOOLS.filter(({ name }) => {
      const attributes = {
        name,
        readOnly: name === 'read',
        requiredScopes: name === 'wipe' ? ['danger'] : [],
        withheld: false,
      };
      return decideTool(requester, server, attributes).allowed;
    }).map(({ name }) => `${server.name}-${name}`),
  );
  return [...tools, ...['x', 'y'].filter((id) => decideAgent(requester, { id, name: id }).allowed)];
}

/** Every address, time and rate at which a key works. */
function listAllowedUsage(key, team): string[] {
  const keyPrincipal = createUserPrincipal(key, team);
  const isAllowed = (address, now) =>
    checkKeyConstraints({ principal: keyPrincipal, client: { address, internal: true } }, [], now).allowed;
  const permits = (kind, onServer, amount) =>
    keyPrincipal.limits.every((each) => each.kind !== kind || (each.server && !onServer) || each.max >= amount);
  return [
    ...ADDRESSES.flatMap((address) =>
      [0, 2, 4].filter((day) => isAllowed(address, Date.now() + day * DAY_MS)).map((day) => `${address} on day ${day}`),
    ),
    ...[2, 3, 4].flatMap((amount) => [
      ...(permits('requests', false, amount) ? [`${amount} a minute`] : []),
      ...(permits('requests', true, amount) ? [`${amount} a minute on one server`] : []),
      ...(permits('parallel', false, amount) ? [`${amount} at once`] : []),
    ]),
  ];
}

const findExtraItems = (inner: string[], outer: string[]) => inner.filter((item) => !outer.includes(item));

function runUnlessForbidden(plan) {
  try {
    return plan();
  } catch (error) {
    if (error instanceof ToolgateError && error.code === 'forbidden') return undefined;
    throw error;
  }
}

test("no sequence of an owner's updates widens a key, even after its team drops every restriction", async () => {
  let accepted = 0;
  const property = fc.property(
    anyFields,
    fc.option(anyFields),
    fc.array(requests, { maxLength: 8 }),
    (fields, teamFields, updates) => {
      const team = createTeam(teamFields);
      const first = createKey(fields, team);
      const widest = createTeam(
        teamFields && {
          object_permission: { mcp_servers: ['all-proxy-mcpservers'], agents: ['x', 'y'] },
          scopes: ['danger'],
        },
      );
      let key = first;
      for (const update of updates) {
        const next = runUnlessForbidden(() => planUpdate(key, update, 'owner', createContext(key, team)).key);
        if (!next) continue;
        accepted++;
        expect(findExtraItems(listAccessibleItems(next, team), listAccessibleItems(key, team))).toEqual([]);
        expect(findExtraItems(listAccessibleItems(next, widest), listAccessibleItems(first, widest))).toEqual([]);
        expect(findExtraItems(listAllowedUsage(next, team), listAllowedUsage(key, team))).toEqual([]);
        key = next;
      }
    },
  );
  const dropsUnusedRestriction = [
    { object_permission: { mcp_tool_permissions: { a: [] } } },
    {},
    [{ object_permission: { mcp_tool_permissions: null } }],
  ];
  await fc.assert(property, { ...RUNS, examples: [dropsUnusedRestriction as any] });
  expect(accepted).toBeGreaterThan(1_000);
});

test("a non-admin's keys stay within their scope plus the defaults, and within the calling key's constraints", async () => {
  let accepted = 0;
  const inputs = [
    anyFields,
    fc.option(anyFields),
    permissions,
    requests,
    fc.array(requests, { maxLength: 6 }),
  ] as const;
  const property = fc.property(...inputs, (callerFields, teamFields, defaults, request, updates) => {
    const team = createTeam(teamFields);
    const caller = createKey(callerFields, team);
    const context = createContext(caller, team, { role: 'admin', defaults });
    const sent = applyRequestDefaults({ ...request, team_id: team?.id }, context.actor, context.config);
    let key = runUnlessForbidden(
      () => planNewKey(createDefaultKey(getSecretFields('sk-second'), null), sent, context).key,
    );

    // A default grant may be used with any scope of the team, and one default may be kept without another.
    const parts = ['mcp_servers', 'mcp_access_groups'].map((field) => ({
      ...defaults,
      mcp_servers: null,
      mcp_access_groups: null,
      [field]: defaults[field],
    }));
    const allowed = [{}, ...parts, { agents: defaults.agents }].flatMap((part) =>
      listAccessibleItems(createKey({ object_permission: part }, team), team),
    );
    for (const update of [...updates, {}]) {
      if (!key) return;
      accepted++;
      expect(findExtraItems(listAccessibleItems(key, team), allowed)).toEqual([]);
      expect(findExtraItems(listAllowedUsage(key, team), listAllowedUsage(caller, team))).toEqual([]);
      key = runUnlessForbidden(() => planUpdate(key, update, team ? 'team_admin' : 'owner', context).key) ?? key;
    }
  });
  await fc.assert(property, RUNS);
  expect(accepted).toBeGreaterThan(1_000);
});

test("a personal key made with a team key keeps the team's constraints", async () => {
  let accepted = 0;
  const property = fc.property(constraints, constraints, constraints, (callerFields, teamFields, request) => {
    const callerTeam = createTeam(teamFields);
    const caller = createKey(callerFields, callerTeam);
    const context = createContext(caller, null, { callerTeam });
    const key = runUnlessForbidden(
      () => planNewKey(createDefaultKey(getSecretFields('sk-second'), null), request, context).key,
    );
    if (!key) return;
    accepted++;
    expect(findExtraItems(listAllowedUsage(key, null), listAllowedUsage(caller, callerTeam))).toEqual([]);
  });
  await fc.assert(property, RUNS);
  expect(accepted).toBeGreaterThan(500);
});

test('a key cannot regenerate a wider key of the same user to obtain its secret', async () => {
  let accepted = 0;
  const property = fc.property(requests, requests, fc.option(anyFields), (callerFields, otherFields, teamFields) => {
    const team = createTeam(teamFields);
    const [caller, other] = [createKey(callerFields, team), createKey(otherFields, team, 'sk-second')];
    if (!runUnlessForbidden(() => authorizeRegeneration(other, 'owner', createContext(caller, team)))) return;
    accepted++;
    expect(
      findExtraItems(
        [...listAccessibleItems(other, team), ...listAllowedUsage(other, team)],
        [...listAccessibleItems(caller, team), ...listAllowedUsage(caller, team)],
      ),
    ).toEqual([]);
  });
  await fc.assert(property, RUNS);
  expect(accepted).toBeGreaterThan(100);
});

test("a team's admin cannot regenerate or unblock a key that a proxy admin gave more than the team has", async () => {
  let accepted = 0;
  const property = fc.property(anyFields, anyFields, (fields, teamFields) => {
    const team = createTeam(teamFields);
    const key = { ...createKey(fields, team, 'sk-second'), blocked: true };
    const caller = createKey({}, team);
    const context = createContext(caller, team, { role: 'admin' });
    const attempts = [
      () => authorizeRegeneration(key, 'team_admin', context),
      () => planUpdate(key, { blocked: false }, 'team_admin', context),
    ];
    if (!attempts.some((attempt) => runUnlessForbidden(attempt))) return;
    accepted++;
    expect(findExtraItems(listAccessibleItems(key, team), listAccessibleItems(caller, team))).toEqual([]);
  });
  await fc.assert(property, RUNS);
  expect(accepted).toBeGreaterThan(100);
});

describe('when a server is renamed from a restricted name and another takes it', () => {
  const first = { ...servers[0], id: 'first', name: 'math', access_groups: ['pool'], allow_all_keys: false };
  const renamed = { ...first, name: 'calc', formerNames: [{ name: 'math', until: 1 }] };
  const serverWithSameName = { ...first, id: 'second', access_groups: [] };
  const defaults = { mcp_access_groups: ['pool'], mcp_tool_permissions: { math: ['read'] } };
  const team = createTeam({});
  const createContextWithServers = (knownServers, caller, options = {}) => ({
    ...createContext(caller, team, options),
    servers: knownServers,
  });
  const generate = (request, context) =>
    planNewKey(createDefaultKey(getSecretFields('sk-second'), null), { ...request, team_id: 'team' }, context).key;
  const createTeamAdminContext = (knownServers) =>
    createContextWithServers(knownServers, createKey({}, team), { role: 'admin', defaults });

  test("a team's admin cannot remove the default restriction from the first", () => {
    const key = generate({}, createTeamAdminContext([first]));
    const unrestricted = { object_permission: { mcp_tool_permissions: {} } };
    expect(() =>
      planUpdate(key, unrestricted, 'team_admin', createTeamAdminContext([renamed, serverWithSameName])),
    ).toThrow('mcp_tool_permissions');
  });

  test('sending a key back as it was read keeps the restriction on both', () => {
    const key = generate({}, createTeamAdminContext([renamed]));
    const sentBack = planUpdate(
      key,
      key.access.settings,
      'proxy_admin',
      createTeamAdminContext([renamed, serverWithSameName]),
    ).key;
    const { server } = createUserPrincipal(sentBack, team).key.toolPermissions[0]!;
    expect([renamed, serverWithSameName].map((each) => restrictsServer(server, each))).toEqual([true, true]);
  });

  test('an owner cannot remove the rate limit on the second, nor create a key without it', () => {
    const settings = { mcp_rpm_limit: { math: 5 } };
    const key = {
      ...createKey({}, team),
      access: resolveServerNames({ settings, serverBindings: [] }, settings, [first]),
    };
    const context = createContextWithServers([renamed, serverWithSameName], key, { role: 'admin' });
    expect(() => planUpdate(key, { mcp_rpm_limit: { first: 5 } }, 'owner', context)).toThrow('widens: mcp_rpm_limit');
    expect(generate({}, context).access.settings.mcp_rpm_limit).toEqual({ first: 5, second: 5 });
  });
});

test.each([
  [{}, true],
  [{ max_budget: 10 }, false],
  [{ tpm_limit: 100 }, false],
  [{ model_rpm_limit: { small: 1 } }, false],
])('with the upper bounds %o, model access of a new key is %s', (upperBounds, expected) => {
  const context = createContext(createKey({}, null), null);
  context.config.upperbound_key_generate_params = upperBounds;
  const { key } = planNewKey(createDefaultKey(getSecretFields('sk-second'), null), {}, context);
  expect(grantsModel(createUserPrincipal(key, null), 'small', ['small'])).toBe(expected);
});
