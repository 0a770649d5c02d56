import { Alert, Button, Divider, Group, Text, Title } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.ts';
import type { Server } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { ServerTools } from '../tools/tool-list.tsx';
import { confirmAction } from '../ui/confirm.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { ErrorNotice } from '../ui/error-notice.tsx';
import { formatCountWithNoun } from '../ui/format.ts';
import { PropertyList, Tags, Time } from '../ui/data-display.tsx';
import { buildLink } from '../ui/use-url-state.ts';
import { ServerForm } from './server-form.tsx';
import { ServerStatus } from '../catalog/servers.tsx';

interface Props {
  server: Server;
  onClose: () => void;
}

function Actions({ server, onClose, onEdit }: Props & { onEdit: () => void }): ReactNode {
  const request = { params: { path: { server_id: server.server_id } }, body: {} };
  const refresh = api.useMutation('post', '/v1/mcp/server/{server_id}/refresh');
  const toggle = api.useMutation('post', `/v1/mcp/server/{server_id}/${server.disabled ? 'enable' : 'disable'}`);
  const remove = api.useMutation('delete', '/v1/mcp/server/{server_id}', { onSuccess: onClose });
  const confirmRemove = (): void =>
    confirmAction({
      title: `Remove ${server.server_name}?`,
      consequence: `Its ${formatCountWithNoun(server.tool_count, 'tool')} and its credentials are deleted, and keys lose them at once.`,
      verb: 'Remove',
      onConfirm: () => remove.mutate({ params: request.params }),
    });
  return (
    <Group gap="xs">
      <Button size="xs" component={Link} href={buildLink('/keys', { add: '1', grant: server.server_name })}>
        Create a key for it
      </Button>
      <Button
        size="xs"
        variant="default"
        loading={refresh.isPending}
        disabled={server.disabled}
        onClick={() => refresh.mutate(request)}
      >
        Test and list again
      </Button>
      <Button size="xs" variant="default" loading={toggle.isPending} onClick={() => toggle.mutate(request)}>
        {server.disabled ? 'Enable' : 'Disable'}
      </Button>
      {server.source === 'api' && (
        <>
          <Button size="xs" variant="default" onClick={onEdit}>
            Edit
          </Button>
          <Button size="xs" variant="light" color="red" ml="auto" onClick={confirmRemove}>
            Remove
          </Button>
        </>
      )}
    </Group>
  );
}

export function ServerSheet({ server, onClose }: Props): ReactNode {
  const { isAdmin } = useSession();
  const [editing, setEditing] = useState(false);
  if (editing) {
    return (
      <Sheet title={`Edit ${server.server_name}`} onClose={() => setEditing(false)}>
        <ServerForm server={server} onSaved={() => setEditing(false)} />
      </Sheet>
    );
  }
  return (
    <Sheet title={server.server_name} onClose={onClose}>
      {server.description && <Text size="sm">{server.description}</Text>}
      <ErrorNotice title="The last listing failed" error={server.health_check_error} />
      {server.pending_tools > 0 && (
        <Alert color="yellow" title={`${formatCountWithNoun(server.pending_tools, 'new or changed tool')} withheld`}>
          <Button
            size="xs"
            variant="default"
            component={Link}
            href={buildLink('/tools', { server: server.server_id, state: 'pending' })}
          >
            Review the changes
          </Button>
        </Alert>
      )}
      <PropertyList
        properties={{
          Status: <ServerStatus server={server} />,
          'Last listed': server.last_health_check && <Time at={server.last_health_check} />,
          Address: server.url,
          Command: server.command && [server.command, ...(server.args ?? [])].join(' '),
          Transport: server.transport,
          Authentication: server.auth_type !== 'none' && server.auth_type,
          'Access groups': server.mcp_access_groups.length > 0 && (
            <Tags values={server.mcp_access_groups} maxVisible={20} />
          ),
          'Granted to': server.allow_all_keys && 'Every key',
          'Tool changes': server.pin_tools && 'Wait for approval',
          'Defined in': isAdmin && server.source === 'config' && 'The config file, so edit or remove it there',
        }}
      />
      {isAdmin && <Actions server={server} onClose={onClose} onEdit={() => setEditing(true)} />}
      <Divider />
      <Title order={3}>{formatCountWithNoun(server.tool_count, 'tool')}</Title>
      <ServerTools serverId={server.server_id} />
    </Sheet>
  );
}
