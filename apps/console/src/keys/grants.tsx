import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { Tags } from '../ui/data-display.tsx';
import { ALL_SERVERS, type Access } from './access-picker.tsx';

/** Summarizes the grants of a key or team. Shows `unset` if it has none. */
export function Grants({
  access,
  unset,
  maxVisible,
}: {
  access: Access;
  unset: string;
  maxVisible?: number;
}): ReactNode {
  const servers = api.useQuery('get', '/v1/mcp/server', {}, { staleTime: 5_000 }).data;
  const { mcp_servers, mcp_access_groups, agents, agent_access_groups, skills } = access.object_permission ?? {};
  const getServerName = (name: string): string =>
    name === ALL_SERVERS ? 'All servers' : (servers?.find(({ server_id }) => server_id === name)?.server_name ?? name);
  const labels = [
    ...(mcp_servers ?? []).map(getServerName),
    ...[...(mcp_access_groups ?? []), ...(agent_access_groups ?? [])].map((name) => `group:${name}`),
    ...(agents ?? []).map((name) => `agent:${name}`),
    ...(skills ?? []).map((name) => `skill:${name}`),
  ];
  return (
    <Tags values={labels} maxVisible={maxVisible} none={mcp_servers || mcp_access_groups ? 'No servers' : unset} />
  );
}
