import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkKeyConstraints, decideAgent, decideSkill, decideTool, toGrants, filterTeamsByAddress } from './index.ts';

const NAMES = ['a', 'b', 'c'];
const lists = { access_groups: ['all'], allowed_ips: [], allowed_tools: [], disallowed_tools: [] };
const servers: any[] = NAMES.map((name) => ({
  ...lists,
  id: name,
  name,
  prefix: name,
  available_on_public_internet: true,
  allow_all_keys: name === 'c',
}));
const tools = NAMES.map((name) => ({
  name,
  readOnly: name === 'a',
  requiredScopes: name === 'b' ? ['b'] : [],
  withheld: false,
}));

const names = fc.subarray(NAMES);
const createPartialRecord = (fields) => fc.record(fields, { requiredKeys: [] });
const grants = createPartialRecord({
  object_permission: createPartialRecord({
    mcp_servers: names,
    mcp_access_groups: fc.subarray(['all']),
    mcp_tool_permissions: fc.dictionary(fc.constantFrom(...NAMES), names, { maxKeys: 1 }),
    agents: names,
    agent_access_groups: names,
    skills: names,
  }),
  scopes: names,
  read_only: fc.constantFrom(false, false, true),
  allowed_ips: fc.constantFrom([], [], ['10.0.0.0/8'], ['192.168.0.0/16']),
}).map((settings) => toGrants({ settings, serverBindings: [] }));

function listDecisions(verified): boolean[] {
  const client = { address: '10.0.0.5', internal: true };
  const requester = { principal: filterTeamsByAddress(verified, client.address), client };
  const items = NAMES.map((name) => ({ id: name, name, accessGroups: [name] }));
  return [
    ...servers.flatMap((server) => tools.map((tool) => decideTool(requester, server, tool))),
    ...items.flatMap((item) => [decideAgent(requester, item), decideSkill(requester, item)]),
  ].map(({ allowed }) => allowed && checkKeyConstraints(requester, []).allowed);
}

test('a user in several teams has the union of the access of one key in each team', async () => {
  const teams = fc.array(grants, { minLength: 2, maxLength: 4 });
  const property = fc.property(grants, teams, fc.boolean(), (key, [first, ...others], unsetMeansAll) => {
    const base = { key, unsetMeansAll, owners: [], expiresAt: null, delegation: null };
    const perTeam = [first, ...others].map((team) => listDecisions({ ...base, team }));
    const otherTeams = others.map((team, index) => ({ id: `team-${index}`, grants: team }));
    const together = listDecisions({ ...base, teamId: 'first', team: first, otherTeams });
    expect(together).toEqual(together.map((_allowed, index) => perTeam.some((decisions) => decisions[index])));
  });
  await fc.assert(property, { seed: 20_270_102, numRuns: 2_000 });
});
