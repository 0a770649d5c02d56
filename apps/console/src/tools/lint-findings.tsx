import { Accordion, Badge, Group } from '@mantine/core';
import { IconChecks } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import { ServerFilter } from '../catalog/servers.tsx';
import { CodeBlock } from '../ui/code-block.tsx';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { PAGE_SIZE, PageControls } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';

export function LintFindings(): ReactNode {
  const url = useUrlState();
  const query = { server: url.get('server'), page: url.page, size: PAGE_SIZE };
  const lint = api.useQuery(
    'get',
    '/v1/tools/lint',
    { params: { query } },
    { ...KEEP_PREVIOUS_ROWS, refetchOnWindowFocus: false },
  );
  return (
    <>
      <Group>
        <ServerFilter />
      </Group>
      <QueryResult query={lint}>
        {(page) => (
          <>
            <DataTable
              label="Lint findings"
              rows={page.findings}
              rowKey={({ tool_id, rule, message }) => JSON.stringify([tool_id, rule, message])}
              onOpen={({ name }) => url.set({ tool: name })}
              empty={{
                icon: IconChecks,
                title: 'No findings',
                description: 'No description is too short, vague, or nearly the same as another.',
              }}
              columns={[
                { title: 'Tool', width: 300, cell: ({ name }) => <RowTitle name={name} /> },
                { title: 'Rule', width: 190, cell: ({ rule }) => <Badge>{rule}</Badge> },
                { title: 'Finding', cell: ({ message }) => message },
              ]}
            />
            <PageControls totals={page} noun="finding" />
            <Accordion variant="contained">
              <Accordion.Item value="guide">
                <Accordion.Control fz="sm">How to write a description</Accordion.Control>
                <Accordion.Panel>
                  <CodeBlock label="Guide" text={page.guide} />
                </Accordion.Panel>
              </Accordion.Item>
            </Accordion>
          </>
        )}
      </QueryResult>
    </>
  );
}
