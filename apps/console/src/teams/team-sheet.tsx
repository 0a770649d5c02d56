import { Button, CloseButton, Divider, Group, Select, TextInput, Title } from '@mantine/core';
import { IconUsers } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.ts';
import type { Team } from '../api/types.ts';
import { Grants } from '../keys/grants.tsx';
import { useSession } from '../session/session.ts';
import { confirmAction } from '../ui/confirm.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { Form } from '../ui/form.tsx';
import { PropertyList, Status } from '../ui/data-display.tsx';
import { buildLink } from '../ui/use-url-state.ts';
import { UNRESTRICTED } from './team-dialog.tsx';

type Member = Team['members_with_roles'][number];

const ROLES = [
  { value: 'user', label: 'Member' },
  { value: 'admin', label: 'Team admin' },
] as const;

export function getTeamName({ team_alias, team_id }: Team): string {
  return team_alias ?? team_id;
}

export function TeamStatus({ team: { blocked } }: { team: Team }): ReactNode {
  return <Status color={blocked ? 'red' : 'teal'}>{blocked ? 'Blocked' : 'Active'}</Status>;
}

function Members({ team: { team_id, members_with_roles } }: { team: Team }): ReactNode {
  const session = useSession();
  const canManage = session.isAdmin || session.teams.some((own) => own.team_id === team_id && own.role === 'admin');
  const [newMember, setNewMember] = useState('');
  const add = api.useMutation('post', '/team/member_add', { onSuccess: () => setNewMember('') });
  const update = api.useMutation('post', '/team/member_update');
  const remove = api.useMutation('post', '/team/member_delete');
  const getMemberName = ({ user_email, user_id }: Member): string => user_email ?? user_id;
  const confirmRemove = (member: Member): void =>
    confirmAction({
      title: `Remove ${getMemberName(member)}?`,
      consequence: 'Their keys in this team are deleted.',
      verb: 'Remove',
      onConfirm: () => remove.mutate({ body: { team_id, user_id: member.user_id } }),
    });
  const member = newMember.includes('@') ? { user_email: newMember.trim() } : { user_id: newMember.trim() };
  return (
    <>
      <DataTable
        borderless
        label="Members"
        rows={members_with_roles}
        rowKey={({ user_id }) => user_id}
        empty={{ icon: IconUsers, title: 'No members' }}
        columns={[
          { title: 'User', cell: getMemberName },
          {
            title: 'Role',
            width: 160,
            cell: (row) => (
              <Select
                size="xs"
                aria-label={`Role of ${getMemberName(row)}`}
                data={ROLES}
                readOnly={!canManage}
                value={row.role}
                onChange={(role) => role && update.mutate({ body: { team_id, user_id: row.user_id, role } })}
              />
            ),
          },
          canManage && {
            title: 'Remove',
            hideTitle: true,
            width: 44,
            cell: (row) => (
              <CloseButton aria-label={`Remove ${getMemberName(row)}`} onClick={() => confirmRemove(row)} />
            ),
          },
        ]}
      />
      {canManage && (
        <Form onSubmit={() => add.mutate({ body: { team_id, member } })}>
          <Group gap="xs">
            <TextInput
              flex={1}
              required
              aria-label="Email or user id"
              placeholder="Email or user id"
              value={newMember}
              onChange={(event) => setNewMember(event.currentTarget.value)}
            />
            <Button type="submit" variant="default" loading={add.isPending}>
              Add member
            </Button>
          </Group>
        </Form>
      )}
    </>
  );
}

export function TeamSheet({
  team,
  onEdit,
  onClose,
}: {
  team: Team;
  onEdit: () => void;
  onClose: () => void;
}): ReactNode {
  const { isAdmin } = useSession();
  const { team_id } = team;
  const block = api.useMutation('post', team.blocked ? '/team/unblock' : '/team/block');
  const remove = api.useMutation('post', '/team/delete', { onSuccess: onClose });
  const confirmDelete = (): void =>
    confirmAction({
      title: `Delete ${getTeamName(team)}?`,
      consequence: 'All of its keys are deleted with it, and stop working at once.',
      verb: 'Delete',
      onConfirm: () => remove.mutate({ body: { team_ids: [team_id] } }),
    });
  return (
    <Sheet title={getTeamName(team)} onClose={onClose}>
      <PropertyList
        properties={{
          Status: <TeamStatus team={team} />,
          Granted: <Grants access={team} unset={UNRESTRICTED} maxVisible={30} />,
          Tools: team.read_only && 'Only those marked read-only',
          Addresses: team.allowed_ips?.join(', '),
          'Requests a minute': team.rpm_limit,
          Id: team_id,
        }}
      />
      <Group gap="xs">
        <Button size="xs" component={Link} href={buildLink('/keys', { team: team_id })}>
          See its keys
        </Button>
        {isAdmin && (
          <>
            <Button size="xs" variant="default" onClick={onEdit}>
              Edit
            </Button>
            <Button
              size="xs"
              variant="default"
              loading={block.isPending}
              onClick={() => block.mutate({ body: { team_id } })}
            >
              {team.blocked ? 'Unblock' : 'Block'}
            </Button>
            <Button size="xs" variant="light" color="red" ml="auto" onClick={confirmDelete}>
              Delete
            </Button>
          </>
        )}
      </Group>
      <Divider />
      <Title order={3}>Members</Title>
      <Members team={team} />
    </Sheet>
  );
}
