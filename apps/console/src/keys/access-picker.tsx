import { Accordion, Anchor, Box, Group, MultiSelect, NumberInput, Stack, Switch, TagsInput } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import type { KeyBody } from '../api/types.ts';
import { useServers } from '../catalog/servers.tsx';
import type { Draft } from '../ui/use-draft.ts';
import { ToolLimits } from './tool-limits.tsx';

export const ALL_SERVERS = 'all-proxy-mcpservers';

export type Access = Pick<
  KeyBody,
  'object_permission' | 'read_only' | 'scopes' | 'allowed_ips' | 'rpm_limit' | 'max_parallel_requests'
>;
type Permission = NonNullable<Access['object_permission']>;
type Grant = 'mcp_servers' | 'mcp_access_groups' | 'agents' | 'agent_access_groups' | 'skills';

/** Returns a nested draft for `object_permission`, merged field by field as the API merges it. */
export function createPermissionDraft({ changes, set }: Draft<Access>, stored: Access | undefined): Draft<Permission> {
  const changed = changes.object_permission ?? {};
  return {
    values: { ...stored?.object_permission, ...changed },
    changes: changed,
    set: (update) => set({ object_permission: { ...changed, ...update } }),
  };
}

interface GrantProps {
  permission: Draft<Permission>;
  field: Grant;
  label: string;
  /** Placeholder for an unset field. Defined only if unset inherits grants, unlike an empty list. */
  unset: string | undefined;
  options: { value: string; label: string }[];
}

/** Removing the last item sets `[]` rather than null, because null would inherit and could widen access. */
function GrantInput({ permission: { values, set }, field, label, unset, options }: GrantProps): ReactNode {
  const granted = values[field];
  const labels = new Map([
    ...(granted ?? []).map((name) => [name, name] as const),
    ...options.map((option) => [option.value, option.label] as const),
  ]);
  return (
    <Box pos="relative">
      <MultiSelect
        label={label}
        placeholder={granted?.length ? undefined : granted ? 'None' : (unset ?? 'Not set')}
        data={[...labels].map(([value, text]) => ({ value, label: text }))}
        searchable
        hidePickedOptions
        limit={50}
        nothingFoundMessage="Nothing more to pick"
        value={granted ?? []}
        onChange={(names) => set({ [field]: names })}
      />
      {granted && unset && (
        <Anchor
          component="button"
          type="button"
          size="xs"
          pos="absolute"
          top={4}
          right={0}
          aria-label={`Reset ${label}`}
          onClick={() => set({ [field]: null })}
        >
          Reset
        </Anchor>
      )}
    </Box>
  );
}

function toOptions(names: string[] = []): GrantProps['options'] {
  return names.map((name) => ({ value: name, label: name }));
}

function Restrictions({ draft: { values, set } }: { draft: Draft<Access> }): ReactNode {
  const renderLimitInput = (field: 'rpm_limit' | 'max_parallel_requests', label: string): ReactNode => (
    <NumberInput
      label={label}
      placeholder="No limit"
      hideControls
      allowDecimal={false}
      allowNegative={false}
      value={values[field] ?? ''}
      onChange={(value) => set({ [field]: value === '' ? null : value })}
    />
  );
  return (
    <Stack gap="sm">
      <TagsInput
        label="Allowed addresses"
        placeholder={values.allowed_ips?.length ? undefined : 'Any. Such as 10.0.0.0/8'}
        value={values.allowed_ips ?? []}
        onChange={(allowed_ips) => set({ allowed_ips })}
      />
      <TagsInput
        label="Scopes"
        description="For tools that require one"
        value={values.scopes ?? []}
        onChange={(scopes) => set({ scopes })}
      />
      <Group grow>
        {renderLimitInput('rpm_limit', 'Requests a minute')}
        {renderLimitInput('max_parallel_requests', 'Requests at once')}
      </Group>
    </Stack>
  );
}

interface Props {
  draft: Draft<Access>;
  permission: Draft<Permission>;
  unset: string | undefined;
}

/** Form fields for the grants and limits of a key or team. */
export function AccessPicker({ draft, permission, unset }: Props): ReactNode {
  const servers = useServers().data ?? [];
  const groups = api.useQuery('get', '/v1/mcp/access_groups').data?.access_groups;
  const agents = api.useQuery('get', '/v1/agents').data ?? [];
  const skills = api.useQuery('get', '/v1/skills', { params: { query: { limit: 1_000 } } }).data?.data ?? [];
  const { mcp_servers, mcp_access_groups, agents: grantedAgents, agent_access_groups } = permission.values;
  // If `sibling` is set, `field` does not inherit either: servers or agents and their groups inherit as a pair.
  const getGrantProps = (field: Grant, sibling?: unknown): Pick<GrantProps, 'permission' | 'field' | 'unset'> => ({
    permission,
    field,
    unset: sibling && !permission.values[field] ? undefined : unset,
  });
  const serverOptions = servers.map(({ server_id, server_name }) => ({
    value: mcp_servers?.includes(server_id) ? server_id : server_name,
    label: server_name,
  }));
  return (
    <>
      <GrantInput
        {...getGrantProps('mcp_servers', mcp_access_groups)}
        label="Servers"
        options={[{ value: ALL_SERVERS, label: 'All servers' }, ...serverOptions]}
      />
      {Boolean(groups?.length || mcp_access_groups) && (
        <GrantInput
          {...getGrantProps('mcp_access_groups', mcp_servers)}
          label="Server groups"
          options={toOptions(groups)}
        />
      )}
      <Switch
        label="Only tools marked read-only"
        checked={draft.values.read_only ?? false}
        onChange={(event) => draft.set({ read_only: event.currentTarget.checked })}
      />
      <Accordion variant="contained" multiple>
        <Accordion.Item value="tools">
          <Accordion.Control fz="sm">Only some tools of a server</Accordion.Control>
          <Accordion.Panel>
            <ToolLimits
              servers={servers}
              limits={permission.values.mcp_tool_permissions ?? {}}
              onChange={(mcp_tool_permissions) => permission.set({ mcp_tool_permissions })}
            />
          </Accordion.Panel>
        </Accordion.Item>
        <Accordion.Item value="registry">
          <Accordion.Control fz="sm">Agents and skills</Accordion.Control>
          <Accordion.Panel>
            <Stack gap="sm">
              <GrantInput
                {...getGrantProps('agents', agent_access_groups)}
                label="Agents"
                options={toOptions(agents.map(({ agent_name }) => agent_name))}
              />
              <GrantInput
                {...getGrantProps('agent_access_groups', grantedAgents)}
                label="Agent groups"
                options={toOptions(agents.flatMap((agent) => agent.agent_access_groups))}
              />
              <GrantInput
                {...getGrantProps('skills')}
                label="Skills"
                options={toOptions(skills.map(({ name }) => name))}
              />
            </Stack>
          </Accordion.Panel>
        </Accordion.Item>
        <Accordion.Item value="restrictions">
          <Accordion.Control fz="sm">Addresses, scopes and rates</Accordion.Control>
          <Accordion.Panel>
            <Restrictions draft={draft} />
          </Accordion.Panel>
        </Accordion.Item>
      </Accordion>
    </>
  );
}
