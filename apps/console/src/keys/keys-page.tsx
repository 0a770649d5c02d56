import { Button, Group, Text } from '@mantine/core';
import { IconKey, IconPlus } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import type { IssuedKey, Key, KeyBody } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { SearchFilter, SelectFilter } from '../ui/filters.tsx';
import { formatKeyLabel } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Status, Time } from '../ui/data-display.tsx';
import { Page } from '../ui/page.tsx';
import { PAGE_SIZE, PageControls } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';
import { ExplainDialog } from './explain-access.tsx';
import { Grants } from './grants.tsx';
import { IssuedKeyDialog } from './issued-key.tsx';
import { KeyForm } from './key-form.tsx';
import { KeyMenu } from './key-menu.tsx';

const FORM_WIDTH = 940;

function KeyStatus({ apiKey: { blocked, expires } }: { apiKey: Key }): ReactNode {
  if (blocked) return <Status color="red">Blocked</Status>;
  return expires && Date.parse(expires) < Date.now() ? (
    <Status color="gray">Expired</Status>
  ) : (
    <Status color="teal">Active</Status>
  );
}

function describeKey({ key_name, user_id, object_permission, read_only }: Key): string {
  const notes = [
    key_name,
    user_id,
    object_permission?.mcp_tool_search_enabled ? 'tool search' : 'full list',
    read_only && 'read-only',
  ];
  return notes.filter(Boolean).join(' · ');
}

export function KeysPage(): ReactNode {
  const url = useUrlState();
  const { canReadAll, isAdmin, user_role, is_child } = useSession();
  const [issued, setIssued] = useState<IssuedKey>();
  const [editing, setEditing] = useState<Key>();
  const filters = { search: url.get('q'), team_id: url.get('team') };
  const query = { ...filters, page: url.page, size: PAGE_SIZE, return_full_object: true, include_team_keys: true };
  const keys = api.useQuery('get', '/key/list', { params: { query } }, KEEP_PREVIOUS_ROWS);
  const teams = api.useQuery('get', '/team/list').data ?? [];
  const teamNames = new Map(teams.map(({ team_id, team_alias }) => [team_id, team_alias ?? team_id]));
  const canCreate = isAdmin || (user_role === 'internal_user' && !is_child);
  const [grant, explain] = [url.get('grant'), url.get('explain')];
  const initial: KeyBody = {
    team_id: filters.team_id,
    object_permission: { mcp_tool_search_enabled: true, mcp_servers: grant ? [grant] : undefined },
  };
  const closeCreateDialog = (key?: IssuedKey): void => {
    url.set({ add: null, grant: null });
    setIssued(key);
  };

  return (
    <Page
      title="Keys"
      description="One for each agent or person. A key finds and calls only what it was granted."
      actions={
        canCreate && (
          <Button leftSection={<IconPlus size={16} />} onClick={() => url.set({ add: 1 })}>
            Create a key
          </Button>
        )
      }
    >
      <Group gap="xs">
        <SearchFilter name="q" label="Filter by name" />
        {teams.length > 0 && (
          <SelectFilter
            name="team"
            label="Team"
            searchable
            data={[...teamNames].map(([value, label]) => ({ value, label }))}
          />
        )}
      </Group>
      <QueryResult query={keys}>
        {(page) => (
          <>
            <DataTable
              label="Keys"
              rows={page.keys as Key[]}
              rowKey={({ token }) => token}
              onOpen={setEditing}
              empty={
                Object.values(filters).some(Boolean)
                  ? { icon: IconKey, title: 'No key matches' }
                  : {
                      icon: IconKey,
                      title: 'No keys yet',
                      description: 'A new key comes with a ready config for your client.',
                    }
              }
              columns={[
                {
                  title: 'Key',
                  cell: (key) => <RowTitle name={formatKeyLabel(key.key_alias, key.token)} detail={describeKey(key)} />,
                },
                {
                  title: 'Granted',
                  cell: (key) => <Grants access={key} unset={key.team_id ? 'As its team' : 'Not set'} />,
                },
                teams.length > 0 && {
                  title: 'Team',
                  width: 150,
                  cell: ({ team_id }) => (
                    <Text size="sm" truncate>
                      {team_id && (teamNames.get(team_id) ?? team_id)}
                    </Text>
                  ),
                },
                { title: 'Status', width: 110, cell: (key) => <KeyStatus apiKey={key} /> },
                { title: 'Expires', width: 120, cell: ({ expires }) => (expires ? <Time at={expires} /> : 'Never') },
                {
                  title: 'Actions',
                  hideTitle: true,
                  width: 60,
                  cell: (key) => <KeyMenu apiKey={key} onIssued={setIssued} />,
                },
              ]}
            />
            <PageControls totals={page} noun="key" />
          </>
        )}
      </QueryResult>
      {url.get('add') && (
        <Dialog title="Create a key" size={FORM_WIDTH} onClose={() => closeCreateDialog()}>
          <KeyForm initial={initial} onSaved={closeCreateDialog} />
        </Dialog>
      )}
      {editing && (
        <Dialog
          title={`Edit ${formatKeyLabel(editing.key_alias, editing.token)}`}
          size={FORM_WIDTH}
          onClose={() => setEditing(undefined)}
        >
          <KeyForm stored={editing} onSaved={() => setEditing(undefined)} />
        </Dialog>
      )}
      {issued && <IssuedKeyDialog issued={issued} onClose={() => setIssued(undefined)} />}
      {canReadAll && explain && <ExplainDialog token={explain} onClose={() => url.set({ explain: null })} />}
    </Page>
  );
}
