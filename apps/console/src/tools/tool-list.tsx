import { Anchor, Group } from '@mantine/core';
import { IconTool } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS, POLLING } from '../api/query-client.ts';
import type { ToolSummary } from '../api/types.ts';
import { ServerFilter } from '../catalog/servers.tsx';
import { useSession } from '../session/session.ts';
import { DataTable, RowTitle, type Column } from '../ui/data-table.tsx';
import { SearchFilter, SelectFilter } from '../ui/filters.tsx';
import { formatCount, formatDuration, formatPercent } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Status, Tags } from '../ui/data-display.tsx';
import { PAGE_SIZE, PageControls } from '../ui/paging.tsx';
import { buildLink, useUrlState } from '../ui/use-url-state.ts';

type State = ToolSummary['state'];

const STATES: Record<State, { label: string; color: string }> = {
  active: { label: 'Active', color: 'teal' },
  pending: { label: 'To approve', color: 'yellow' },
  disabled: { label: 'Disabled', color: 'gray' },
};

export function ToolState({ state }: { state: State }): ReactNode {
  return <Status color={STATES[state].color}>{STATES[state].label}</Status>;
}

const NAME_COLUMN: Column<ToolSummary> = {
  title: 'Tool',
  cell: ({ name, description }) => <RowTitle name={name} detail={description} />,
};
const STATE_COLUMN: Column<ToolSummary> = {
  title: 'State',
  width: 130,
  cell: ({ state }) => <ToolState state={state} />,
};

export function ToolList(): ReactNode {
  const url = useUrlState();
  const { canReadAll } = useSession();
  const filters = { text: url.get('q'), server: url.get('server'), state: url.get('state') as State | undefined };
  const query = { ...filters, sort: url.get('sort') as 'calls' | undefined, page: url.page, size: PAGE_SIZE };
  const tools = api.useQuery('get', '/v1/tools', { params: { query } }, KEEP_PREVIOUS_ROWS);
  const empty = Object.values(filters).some(Boolean)
    ? {
        title: 'No tool matches',
        description: 'This filter looks for the exact text. The playground searches by meaning.',
      }
    : { title: 'No tools yet', description: 'They appear once a server that this key can access has listed them.' };
  return (
    <>
      <Group gap="xs">
        <SearchFilter name="q" label="Filter by name or description" />
        <ServerFilter />
        {canReadAll && (
          <SelectFilter
            name="state"
            label="State"
            w={150}
            data={Object.entries(STATES).map(([value, { label }]) => ({ value, label }))}
          />
        )}
        <SelectFilter name="sort" label="Order" w={150} data={[{ value: 'calls', label: 'Most called' }]} />
      </Group>
      <QueryResult query={tools}>
        {(page) => (
          <>
            <DataTable
              label="Tools"
              rows={page.tools}
              rowKey={({ tool_id }) => tool_id}
              onOpen={({ name }) => url.set({ tool: name })}
              empty={{ icon: IconTool, ...empty }}
              columns={[
                NAME_COLUMN,
                page.tools.some(({ tags, categories }) => tags.length + categories.length > 0) && {
                  title: 'Tags',
                  width: 190,
                  cell: ({ tags, categories }) => <Tags values={[...categories, ...tags]} maxVisible={2} />,
                },
                STATE_COLUMN,
                { title: 'Calls', width: 80, align: 'right', cell: ({ measured }) => formatCount(measured.calls) },
                {
                  title: 'Success',
                  width: 90,
                  align: 'right',
                  cell: ({ measured }) => formatPercent(measured.success_rate),
                },
                {
                  title: 'Latency',
                  width: 100,
                  align: 'right',
                  cell: ({ measured }) => formatDuration(measured.latency_ms),
                },
              ]}
            />
            <PageControls totals={page} noun="tool" />
          </>
        )}
      </QueryResult>
    </>
  );
}

/** The first few tools of a server. */
export function ServerTools({ serverId: server }: { serverId: string }): ReactNode {
  const [, navigate] = useLocation();
  const tools = api.useQuery('get', '/v1/tools', { params: { query: { server, size: 8 } } }, POLLING);
  return (
    <QueryResult query={tools}>
      {(page) => (
        <>
          <DataTable
            borderless
            label="Tools of this server"
            rows={page.tools}
            rowKey={({ tool_id }) => tool_id}
            onOpen={({ name }) => navigate(buildLink('/tools', { server, tool: name }))}
            empty={{ icon: IconTool, title: 'It has listed no tools' }}
            columns={[NAME_COLUMN, STATE_COLUMN]}
          />
          {page.total_pages > 1 && (
            <Anchor component={Link} href={buildLink('/tools', { server })} size="sm">
              See all of them
            </Anchor>
          )}
        </>
      )}
    </QueryResult>
  );
}
