import * as fc from 'fast-check';

export const SEED = 20_270_102;

const readOnlyAnnotation = { annotations: { readOnlyHint: true } };
export const TOOLS = [{ name: 'read', ...readOnlyAnnotation }, { name: 'write' }, { name: 'wipe' }].map((tool) => ({
  ...tool,
  description: `A fixture to ${tool.name} things`,
}));

/** One server for each setting that affects access. */
export const SERVERS = {
  a: { access_groups: ['blue'] },
  b: {
    access_groups: ['blue', 'red'],
    tool_info: { wipe: { required_scopes: ['danger'] }, write: { read_only: true } },
  },
  c: { access_groups: ['red'], allowed_tools: ['read', 'c-write'], disallowed_tools: ['write'] },
  open: { allow_all_keys: true },
  inner: { available_on_public_internet: false },
  office: { allowed_ips: ['10.1.0.0/16', '2001:db8::/32'] },
};

export const SERVER_NAMES = Object.keys(SERVERS);
export const TOOL_NAMES = SERVER_NAMES.flatMap((server) => TOOLS.map(({ name }) => `${server}-${name}`));

export const createSubset = <Item>(items: Item[]) => fc.subarray(items);
const createPartialRecord = (fields) => fc.record(fields, { requiredKeys: [] });

export const permissions = createPartialRecord({
  mcp_servers: fc.oneof(
    { weight: 6, arbitrary: createSubset(SERVER_NAMES) },
    fc.constantFrom(null, ['no-mcp-servers'], ['all-proxy-mcpservers']),
  ),
  mcp_access_groups: fc.option(createSubset(['blue', 'red'])),
  mcp_tool_permissions: fc.option(
    fc.dictionary(fc.constantFrom(...SERVER_NAMES), createSubset(TOOLS.map(({ name }) => name)), { maxKeys: 2 }),
  ),
});

export const accessSettings: fc.Arbitrary<any> = createPartialRecord({
  object_permission: permissions,
  scopes: fc.option(createSubset(['danger'])),
  read_only: fc.constantFrom(false, false, true),
});
