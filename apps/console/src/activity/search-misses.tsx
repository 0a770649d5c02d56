import { IconChecks } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import { useSession } from '../session/session.ts';
import { AddExampleButton } from '../tools/add-example-button.tsx';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { formatCount } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Time } from '../ui/data-display.tsx';
import { usePeriod } from '../ui/period.tsx';
import { buildLink } from '../ui/use-url-state.ts';

export function SearchMisses(): ReactNode {
  const [, navigate] = useLocation();
  const { isAdmin } = useSession();
  const { since, until } = usePeriod();
  const misses = api.useQuery(
    'get',
    '/v1/search/misses',
    { params: { query: { since, until, size: 50, propose: isAdmin } } },
    KEEP_PREVIOUS_ROWS,
  );
  return (
    <QueryResult query={misses}>
      {({ queries }) => (
        <DataTable
          label="Queries that found nothing"
          rows={queries}
          rowKey={({ query }) => query}
          onOpen={({ query }) => navigate(buildLink('/playground', { q: query }))}
          empty={{
            icon: IconChecks,
            title: 'No queries without results',
            description: 'A query that finds nothing shows here, ready to become an example of a tool.',
          }}
          columns={[
            { title: 'Query', cell: ({ query }) => <RowTitle name={query} /> },
            { title: 'Times', width: 80, align: 'right', cell: ({ count }) => formatCount(count) },
            { title: 'Last asked', width: 130, cell: ({ last_at }) => <Time at={last_at} /> },
            isAdmin && {
              title: 'Make it an example of',
              width: 480,
              align: 'right',
              cell: ({ query, proposal }) => <AddExampleButton query={query} proposal={proposal} />,
            },
          ]}
        />
      )}
    </QueryResult>
  );
}
