import { Group } from '@mantine/core';
import { IconSearch } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { api } from '../api/client.ts';
import { POLLING } from '../api/query-client.ts';
import type { LoggedSearch } from '../api/types.ts';
import { KeyFilter } from '../keys/key-filter.tsx';
import { useSession } from '../session/session.ts';
import { DataTable, Detail, RowTitle } from '../ui/data-table.tsx';
import { SearchFilter, SelectFilter } from '../ui/filters.tsx';
import { formatDuration, formatKeyLabel } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Status, Time } from '../ui/data-display.tsx';
import { PAGE_SIZE, PageControls } from '../ui/paging.tsx';
import { usePeriod } from '../ui/period.tsx';
import { buildLink, useUrlState } from '../ui/use-url-state.ts';

const RESULTS = [
  { value: 'false', label: 'Found something' },
  { value: 'true', label: 'Found nothing' },
];

function FollowUpCall({ search: { hits, called, called_rank } }: { search: LoggedSearch }): ReactNode {
  if (hits.length === 0) return <Status color="red">Found nothing</Status>;
  if (called === null) return <Status color="gray">No call followed</Status>;
  return (
    <>
      <Status color={called_rank === 1 ? 'teal' : 'yellow'}>
        {called_rank ? `Called hit ${called_rank}` : 'Called another tool'}
      </Status>
      {called_rank !== 1 && <Detail>{called}</Detail>}
    </>
  );
}

export function SearchLog(): ReactNode {
  const url = useUrlState();
  const [, navigate] = useLocation();
  const { canReadAll, isAdmin, token } = useSession();
  const filters = { text: url.get('q'), key_id: url.get('key'), empty: url.get('empty') };
  const query = { ...filters, since: usePeriod().since, page: url.page, size: PAGE_SIZE };
  const log = api.useQuery('get', '/v1/search/log', { params: { query } }, POLLING);
  const replay = ({ query: q, key_id }: LoggedSearch): void =>
    navigate(buildLink('/playground', { q, ...(isAdmin && key_id !== token && { key: key_id }) }));
  return (
    <>
      <Group gap="xs">
        <SearchFilter name="q" label="Filter by query" />
        {canReadAll && <KeyFilter label="Key" />}
        <SelectFilter name="empty" label="Result" data={RESULTS} />
      </Group>
      <QueryResult query={log}>
        {(page) => (
          <>
            <DataTable
              label="Searches"
              rows={page.searches}
              rowKey={({ id }) => id}
              onOpen={replay}
              empty={{
                icon: IconSearch,
                title: 'No searches',
                description: 'None in this period match these filters.',
              }}
              columns={[
                { title: 'When', width: 120, cell: ({ at }) => <Time at={at} /> },
                {
                  title: 'Query and hits',
                  cell: ({ query: text, hits }) => <RowTitle name={text} detail={hits.join(', ')} />,
                },
                { title: 'Then', width: 210, cell: (search) => <FollowUpCall search={search} /> },
                canReadAll && {
                  title: 'Key',
                  width: 160,
                  cell: ({ key_alias, key_id }) => <Detail>{formatKeyLabel(key_alias, key_id)}</Detail>,
                },
                { title: 'Duration', width: 100, align: 'right', cell: ({ took_ms }) => formatDuration(took_ms) },
              ]}
            />
            <PageControls totals={page} noun="search" pluralNoun="searches" />
          </>
        )}
      </QueryResult>
    </>
  );
}
