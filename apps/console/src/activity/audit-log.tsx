import { Group, Text } from '@mantine/core';
import { IconHistory } from '@tabler/icons-react';
import { isJsonObject } from '@toolgate/json';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { POLLING } from '../api/query-client.ts';
import { KeyFilter, useKeyLabel } from '../keys/key-filter.tsx';
import { CodeBlock } from '../ui/code-block.tsx';
import { DataTable, Detail, RowTitle } from '../ui/data-table.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { formatJson } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { PropertyList, Time } from '../ui/data-display.tsx';
import { CursorControls, PAGE_SIZE } from '../ui/paging.tsx';
import { usePeriod } from '../ui/period.tsx';
import { useUrlState } from '../ui/use-url-state.ts';

const NAME_FIELDS = ['key_alias', 'team_alias', 'user_email', 'agent_name', 'name'];

/** Returns the target's name as recorded in `detail`, or its id if no name was recorded. */
function getTargetName({ target, detail }: { target: string; detail: unknown }): string {
  const records = isJsonObject(detail) ? [detail.after, detail.before, detail].filter(isJsonObject) : [];
  const names = records.flatMap((record) => NAME_FIELDS.map((field) => record[field]));
  return names.find((name) => typeof name === 'string') ?? target;
}

function Actor({ token }: { token: string | null }): ReactNode {
  return useKeyLabel(token ?? undefined) ?? 'Toolgate itself';
}

export function AuditLog(): ReactNode {
  const url = useUrlState();
  const filters = { action: url.get('q')?.trim() || undefined, actor_key: url.get('key') };
  const query = { ...filters, since: usePeriod().since, cursor: url.get('cursor'), limit: PAGE_SIZE };
  const log = api.useQuery('get', '/audit', { params: { query } }, POLLING);
  const [open, setOpen] = useState<NonNullable<typeof log.data>['entries'][number]>();
  return (
    <>
      <Group gap="xs">
        <SearchFilter name="q" label="Filter by action, such as key or server.create" />
        <KeyFilter label="By key" />
      </Group>
      <QueryResult query={log}>
        {({ entries, next_cursor }) => (
          <>
            <DataTable
              label="Audit log"
              rows={entries}
              rowKey={({ id }) => id}
              onOpen={setOpen}
              empty={{
                icon: IconHistory,
                title: 'No changes',
                description: 'None in this period match these filters.',
              }}
              columns={[
                { title: 'When', width: 120, cell: ({ at }) => <Time at={at} /> },
                { title: 'Action', width: 200, cell: ({ action }) => <RowTitle name={action} /> },
                {
                  title: 'Target',
                  cell: (entry) => (
                    <Text size="sm" truncate>
                      {getTargetName(entry)}
                    </Text>
                  ),
                },
                { title: 'By', width: 180, cell: ({ actor_key }) => <Actor token={actor_key} /> },
                { title: 'From', width: 150, cell: ({ address }) => <Detail>{address}</Detail> },
              ]}
            />
            <CursorControls next={next_cursor} />
          </>
        )}
      </QueryResult>
      {open && (
        <Sheet title={open.action} onClose={() => setOpen(undefined)}>
          <PropertyList
            properties={{
              When: new Date(open.at).toLocaleString(),
              Target: open.target,
              By: <Actor token={open.actor_key} />,
              User: open.actor_user_id,
              From: open.address,
              Request: open.request_id,
            }}
          />
          <CodeBlock label="Detail" text={formatJson(open.detail ?? null)} />
        </Sheet>
      )}
    </>
  );
}
