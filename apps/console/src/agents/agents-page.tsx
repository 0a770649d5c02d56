import { Button, Group } from '@mantine/core';
import { IconPlus, IconRobot } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import { useSession } from '../session/session.ts';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { Tags, Time } from '../ui/data-display.tsx';
import { Page } from '../ui/page.tsx';
import { CursorControls, PAGE_SIZE } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';
import { AgentForm } from './agent-form.tsx';
import { AgentSheet, getAgentCard } from './agent-sheet.tsx';

export function AgentsPage(): ReactNode {
  const url = useUrlState();
  const { isAdmin } = useSession();
  const [text, open] = [url.get('q')?.trim() || undefined, url.get('agent')];
  const offset = Number(url.get('cursor')) || 0;
  // The extra row indicates whether there is a next page.
  const query = text ? { query: text, top_k: PAGE_SIZE } : { offset, limit: PAGE_SIZE + 1 };
  const agents = api.useQuery('get', '/v1/agents', { params: { query } }, KEEP_PREVIOUS_ROWS);
  const none = isAdmin
    ? { title: 'No agents yet', description: 'Register an A2A agent by its address, and keys can find and message it.' }
    : { title: 'This key can access no agent' };
  return (
    <Page
      title="Agents"
      description="A2A agents, which a key finds with agent_search and messages like a tool."
      actions={
        isAdmin && (
          <Button leftSection={<IconPlus size={16} />} onClick={() => url.set({ add: 1 })}>
            Register an agent
          </Button>
        )
      }
    >
      <Group>
        <SearchFilter name="q" label="Search by what you need done" />
      </Group>
      <QueryResult query={agents}>
        {(rows) => (
          <>
            <DataTable
              label="Agents"
              rows={rows.slice(0, PAGE_SIZE)}
              rowKey={({ agent_id }) => agent_id}
              onOpen={({ agent_id }) => url.set({ agent: agent_id })}
              empty={{ icon: IconRobot, ...(text ? { title: 'No agent matches' } : none) }}
              columns={[
                {
                  title: 'Agent',
                  cell: (agent) => <RowTitle name={agent.agent_name} detail={getAgentCard(agent).description} />,
                },
                {
                  title: 'Can do',
                  width: 340,
                  cell: (agent) => (
                    <Tags values={getAgentCard(agent).skills?.map(({ name }) => name) ?? []} maxVisible={2} />
                  ),
                },
                text
                  ? { title: 'Score', width: 130, cell: ({ search_score }) => search_score?.toFixed(2) }
                  : { title: 'Updated', width: 130, cell: ({ updated_at }) => <Time at={updated_at} /> },
              ]}
            />
            <CursorControls next={rows.length > PAGE_SIZE ? String(offset + PAGE_SIZE) : null} />
          </>
        )}
      </QueryResult>
      {open && <AgentSheet id={open} onClose={() => url.set({ agent: null })} />}
      {isAdmin && url.get('add') && (
        <Dialog title="Register an agent" onClose={() => url.set({ add: null })}>
          <AgentForm onSaved={({ agent_id }) => url.set({ add: null, agent: agent_id })} />
        </Dialog>
      )}
    </Page>
  );
}
