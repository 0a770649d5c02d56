import { Group } from '@mantine/core';
import { IconGitCompare } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import { ServerFilter } from '../catalog/servers.tsx';
import { DataTable, Detail, RowTitle } from '../ui/data-table.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { Status, Time } from '../ui/data-display.tsx';
import { PAGE_SIZE, PageControls } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';
import { DefinitionDiff } from './definition-diff.tsx';

const COLORS = { added: 'teal', changed: 'yellow', removed: 'red' };

export function ChangeHistory(): ReactNode {
  const url = useUrlState();
  const query = { server: url.get('server'), page: url.page, size: PAGE_SIZE };
  const history = api.useQuery('get', '/v1/tools/changes', { params: { query } }, KEEP_PREVIOUS_ROWS);
  const [open, setOpen] = useState<NonNullable<typeof history.data>['changes'][number]>();
  return (
    <>
      <Group>
        <ServerFilter />
      </Group>
      <QueryResult query={history}>
        {(page) => (
          <>
            <DataTable
              label="Upstream changes"
              rows={page.changes}
              rowKey={({ at, name }) => at + name}
              onOpen={setOpen}
              empty={{ icon: IconGitCompare, title: 'No server has changed its tools' }}
              columns={[
                { title: 'When', width: 130, cell: ({ at }) => <Time at={at} /> },
                { title: 'Tool', cell: ({ name }) => <RowTitle name={name} /> },
                { title: 'Change', width: 120, cell: ({ kind }) => <Status color={COLORS[kind]}>{kind}</Status> },
                {
                  title: 'Fields',
                  cell: ({ diff }) => <Detail>{diff.map(({ path }) => path.join('.')).join(', ')}</Detail>,
                },
              ]}
            />
            <PageControls totals={page} noun="change" />
          </>
        )}
      </QueryResult>
      {open && (
        <Sheet title={`${open.name} was ${open.kind}`} onClose={() => setOpen(undefined)}>
          <DefinitionDiff diff={open.diff} />
        </Sheet>
      )}
    </>
  );
}
