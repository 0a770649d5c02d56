import { IconServer2 } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { compareByUrgency, ServerStatus, useServers } from '../catalog/servers.tsx';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { formatCount, formatCountWithNoun } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Panel } from '../ui/page.tsx';
import { buildLink } from '../ui/use-url-state.ts';

const MAX_VISIBLE_SERVERS = 6;

export function UpstreamHealth(): ReactNode {
  const [, navigate] = useLocation();
  const servers = useServers();
  const all = servers.data ?? [];
  const healthyCount = all.filter(({ status, disabled }) => status === 'healthy' && !disabled).length;
  return (
    <Panel
      title="Upstream health"
      actions={all.length > 0 && `${healthyCount} of ${formatCountWithNoun(all.length, 'server')} healthy`}
    >
      <QueryResult query={servers}>
        {() => (
          <DataTable
            borderless
            label="Upstream health"
            rows={all.toSorted(compareByUrgency).slice(0, MAX_VISIBLE_SERVERS)}
            rowKey={({ server_id }) => server_id}
            onOpen={({ server_id }) => navigate(buildLink('/servers', { server: server_id }))}
            empty={{ icon: IconServer2, title: 'No servers yet' }}
            columns={[
              {
                title: 'Server',
                cell: (server) => <RowTitle name={server.server_name} detail={server.health_check_error} />,
              },
              { title: 'Status', width: 130, cell: (server) => <ServerStatus server={server} /> },
              { title: 'Tools', width: 64, align: 'right', cell: ({ tool_count }) => formatCount(tool_count) },
            ]}
          />
        )}
      </QueryResult>
    </Panel>
  );
}
