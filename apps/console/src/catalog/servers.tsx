import type { UseQueryResult } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { POLLING } from '../api/query-client.ts';
import type { Server } from '../api/types.ts';
import { SelectFilter } from '../ui/filters.tsx';
import { Status } from '../ui/data-display.tsx';

export function useServers(): UseQueryResult<Server[]> {
  return api.useQuery('get', '/v1/mcp/server', {}, POLLING);
}

function getDisplayStatus({ disabled, status, pending_tools }: Server): {
  urgency: number;
  color: string;
  label: string;
} {
  if (disabled) return { urgency: 0, color: 'gray', label: 'Disabled' };
  if (status === 'unhealthy') return { urgency: 4, color: 'red', label: 'Failing' };
  if (pending_tools > 0) return { urgency: 3, color: 'yellow', label: `${pending_tools} to approve` };
  if (status === 'unknown') return { urgency: 2, color: 'gray', label: 'Not listed yet' };
  return { urgency: 1, color: 'teal', label: 'Healthy' };
}

/** Sorts servers that need an admin's attention first, then by name. */
export function compareByUrgency(a: Server, b: Server): number {
  return getDisplayStatus(b).urgency - getDisplayStatus(a).urgency || a.server_name.localeCompare(b.server_name);
}

export function ServerStatus({ server }: { server: Server }): ReactNode {
  const { color, label } = getDisplayStatus(server);
  return <Status color={color}>{label}</Status>;
}

export function ServerFilter(): ReactNode {
  const data = useServers().data?.map(({ server_id, server_name }) => ({ value: server_id, label: server_name }));
  return <SelectFilter name="server" label="Server" searchable data={data} />;
}
