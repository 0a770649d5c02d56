import { Button, Group, Tabs } from '@mantine/core';
import { IconPlus, IconServer2 } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { Server } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { formatCount } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Tags, Time } from '../ui/data-display.tsx';
import { Page } from '../ui/page.tsx';
import { paginateRows, PageControls } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';
import { ImportForm } from './import-form.tsx';
import { ServerForm } from './server-form.tsx';
import { compareByUrgency, ServerStatus, useServers } from '../catalog/servers.tsx';
import { ServerSheet } from './server-sheet.tsx';

function AddServer(): ReactNode {
  const url = useUrlState();
  const show = (added: Server[]): void =>
    url.filter({ add: null, q: null, server: added.length === 1 ? added[0]?.server_id : null });
  return (
    <Dialog title="Add a server" onClose={() => url.set({ add: null })}>
      <Tabs defaultValue="form">
        <Tabs.List mb="md">
          <Tabs.Tab value="form">Fill in a form</Tabs.Tab>
          <Tabs.Tab value="paste">Paste mcpServers</Tabs.Tab>
        </Tabs.List>
        <Tabs.Panel value="form">
          <ServerForm onSaved={(server) => show([server])} />
        </Tabs.Panel>
        <Tabs.Panel value="paste">
          <ImportForm onAdded={show} />
        </Tabs.Panel>
      </Tabs>
    </Dialog>
  );
}

export function ServersPage(): ReactNode {
  const url = useUrlState();
  const { isAdmin } = useSession();
  const servers = useServers();
  const text = url.get('q')?.toLowerCase() ?? '';
  const matching = (servers.data ?? []).filter(({ server_name, alias, description }) =>
    [server_name, alias, description].some((field) => field?.toLowerCase().includes(text)),
  );
  const page = paginateRows(matching.toSorted(compareByUrgency), url.page);
  const open = servers.data?.find(({ server_id }) => server_id === url.get('server'));
  const addButton = isAdmin && (
    <Button leftSection={<IconPlus size={16} />} onClick={() => url.set({ add: 1 })}>
      Add a server
    </Button>
  );
  const noServers = isAdmin
    ? { title: 'No servers yet', description: 'Add an MCP server, and its tools can be searched within seconds.' }
    : { title: 'This key can access no server', description: 'Ask an admin to grant one.' };

  return (
    <Page
      title="Servers"
      description="The MCP servers behind this gateway. Those that need attention come first."
      actions={addButton}
    >
      <Group>
        <SearchFilter name="q" label="Filter servers" />
      </Group>
      <QueryResult query={servers}>
        {() => (
          <DataTable
            label="Servers"
            rows={page.rows}
            rowKey={({ server_id }) => server_id}
            onOpen={({ server_id }) => url.set({ server: server_id })}
            empty={{ icon: IconServer2, ...(text ? { title: 'No server matches' } : noServers) }}
            columns={[
              {
                title: 'Server',
                cell: (server) => (
                  <RowTitle
                    name={server.server_name}
                    detail={server.health_check_error ?? server.description ?? server.url}
                  />
                ),
              },
              { title: 'Status', width: 150, cell: (server) => <ServerStatus server={server} /> },
              { title: 'Tools', width: 80, align: 'right', cell: ({ tool_count }) => formatCount(tool_count) },
              {
                title: 'Groups',
                width: 200,
                cell: ({ mcp_access_groups }) => <Tags values={mcp_access_groups} maxVisible={2} />,
              },
              { title: 'Last listed', width: 130, cell: ({ last_health_check: at }) => at && <Time at={at} /> },
            ]}
          />
        )}
      </QueryResult>
      <PageControls totals={page} noun="server" />
      {open && <ServerSheet server={open} onClose={() => url.set({ server: null })} />}
      {isAdmin && url.get('add') && <AddServer />}
    </Page>
  );
}
