import { Button, Group } from '@mantine/core';
import { IconUser } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import type { User } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { confirmAction } from '../ui/confirm.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { Status } from '../ui/data-display.tsx';
import { Page } from '../ui/page.tsx';
import { PAGE_SIZE, PageControls } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';

function getUserName({ user_email, user_id }: User): string {
  return user_email ?? user_id;
}

function BlockButton({ user }: { user: User }): ReactNode {
  const update = api.useMutation('post', '/user/update');
  const verb = user.blocked ? 'Unblock' : 'Block';
  const toggle = (): void => update.mutate({ body: { user_id: user.user_id, blocked: !user.blocked } });
  const confirmBlock = (): void =>
    confirmAction({
      title: `Block ${getUserName(user)}?`,
      consequence: 'Their keys and sign-ins stop working at once, until you unblock them.',
      verb,
      onConfirm: toggle,
    });
  return (
    <Button
      size="xs"
      variant="default"
      aria-label={`${verb} ${getUserName(user)}`}
      loading={update.isPending}
      onClick={user.blocked ? toggle : confirmBlock}
    >
      {verb}
    </Button>
  );
}

export function UsersPage(): ReactNode {
  const url = useUrlState();
  const session = useSession();
  const query = { page: url.page, page_size: PAGE_SIZE, user_email: url.get('q') || undefined };
  const users = api.useQuery('get', '/user/list', { params: { query } }, KEEP_PREVIOUS_ROWS);
  return (
    <Page title="Users" description="People who signed in, or whom an admin added.">
      <Group>
        <SearchFilter name="q" label="Filter by email" />
      </Group>
      <QueryResult query={users}>
        {({ users: rows, total, total_pages }) => (
          <>
            <DataTable
              label="Users"
              rows={rows}
              rowKey={({ user_id }) => user_id}
              empty={{ icon: IconUser, title: query.user_email ? 'No user matches' : 'No users yet' }}
              columns={[
                { title: 'User', cell: getUserName },
                { title: 'Role', cell: ({ user_role }) => user_role },
                { title: 'Teams', cell: ({ teams }) => teams.join(', ') },
                {
                  title: 'Status',
                  width: 120,
                  cell: ({ blocked }) => (
                    <Status color={blocked ? 'red' : 'teal'}>{blocked ? 'Blocked' : 'Active'}</Status>
                  ),
                },
                session.isAdmin && {
                  title: 'Block',
                  hideTitle: true,
                  width: 110,
                  cell: (user) => user.user_id !== session.user_id && <BlockButton user={user} />,
                },
              ]}
            />
            <PageControls totals={{ total_count: total, total_pages }} noun="user" />
          </>
        )}
      </QueryResult>
    </Page>
  );
}
