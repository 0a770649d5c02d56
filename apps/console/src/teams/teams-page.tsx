import { Button, Group } from '@mantine/core';
import { IconPlus, IconUsersGroup } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import type { Team } from '../api/types.ts';
import { Grants } from '../keys/grants.tsx';
import { useSession } from '../session/session.ts';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { Page } from '../ui/page.tsx';
import { paginateRows, PageControls } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';
import { TeamDialog, UNRESTRICTED } from './team-dialog.tsx';
import { getTeamName, TeamSheet, TeamStatus } from './team-sheet.tsx';

export function TeamsPage(): ReactNode {
  const url = useUrlState();
  const { isAdmin } = useSession();
  const [form, setForm] = useState<{ stored?: Team }>();
  const teams = api.useQuery('get', '/team/list');
  const text = url.get('q')?.toLowerCase() ?? '';
  const page = paginateRows(
    teams.data?.filter((team) => getTeamName(team).toLowerCase().includes(text)) ?? [],
    url.page,
  );
  const open = teams.data?.find(({ team_id }) => team_id === url.get('team'));
  return (
    <Page
      title="Teams"
      description="A team's grants and limits are the upper bound for all of its keys."
      actions={
        isAdmin && (
          <Button leftSection={<IconPlus size={16} />} onClick={() => setForm({})}>
            Create a team
          </Button>
        )
      }
    >
      <Group>
        <SearchFilter name="q" label="Filter by name" />
      </Group>
      <QueryResult query={teams}>
        {() => (
          <DataTable
            label="Teams"
            rows={page.rows}
            rowKey={({ team_id }) => team_id}
            onOpen={({ team_id }) => url.set({ team: team_id })}
            empty={
              text
                ? { icon: IconUsersGroup, title: 'No team matches' }
                : {
                    icon: IconUsersGroup,
                    title: 'No teams yet',
                    description: 'Keys work without one. A team lets its own admins hand out keys.',
                  }
            }
            columns={[
              { title: 'Team', cell: (team) => <RowTitle name={getTeamName(team)} /> },
              { title: 'Granted', cell: (team) => <Grants access={team} unset={UNRESTRICTED} /> },
              {
                title: 'Members',
                width: 100,
                align: 'right',
                cell: ({ members_with_roles }) => members_with_roles.length,
              },
              { title: 'Status', width: 120, cell: (team) => <TeamStatus team={team} /> },
            ]}
          />
        )}
      </QueryResult>
      <PageControls totals={page} noun="team" />
      {open && !form && (
        <TeamSheet team={open} onEdit={() => setForm({ stored: open })} onClose={() => url.set({ team: null })} />
      )}
      {form && <TeamDialog stored={form.stored} onClose={() => setForm(undefined)} />}
    </Page>
  );
}
