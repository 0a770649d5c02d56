import { Alert, Button, Text } from '@mantine/core';
import { IconPlugConnected } from '@tabler/icons-react';
import type { ConnectionView } from '@toolgate/contracts/keys';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import { useSession } from '../session/session.ts';
import { redirectToProvider } from '../sso/redirect.ts';
import { confirmAction } from '../ui/confirm.tsx';
import { DataTable } from '../ui/data-table.tsx';
import { ErrorNotice } from '../ui/error-notice.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { Status, Tags, Time } from '../ui/data-display.tsx';
import { Page } from '../ui/page.tsx';
import { useUrlState } from '../ui/use-url-state.ts';

function Disconnect({ connection: { server_id, server_name } }: { connection: ConnectionView }): ReactNode {
  const disconnect = api.useMutation('delete', '/v1/connections/{server_id}');
  const confirmDisconnect = (): void =>
    confirmAction({
      title: `Disconnect ${server_name}?`,
      consequence: 'Your keys and agents can no longer act as you there, until you connect again.',
      verb: 'Disconnect',
      onConfirm: () => disconnect.mutate({ params: { path: { server_id } } }),
    });
  return (
    <Button
      size="xs"
      variant="default"
      aria-label={`Disconnect ${server_name}`}
      loading={disconnect.isPending}
      onClick={confirmDisconnect}
    >
      Disconnect
    </Button>
  );
}

/** A tool call's connect link opens this page with `server` and `user` parameters. The OAuth flow needs a click. */
export function ConnectionsPage(): ReactNode {
  const url = useUrlState();
  const { user_id } = useSession();
  const [linkedServer, linkedUser] = [url.get('server'), url.get('user')];
  const connections = api.useQuery('get', '/v1/connections');
  const start = api.useMutation('post', '/v1/connections/start', {
    ...INLINE_ERROR,
    onSuccess: (started) => redirectToProvider(started, 'connect'),
  });
  const requestedConnection = connections.data?.find(
    ({ server_id, connected_at }) => server_id === linkedServer && !connected_at,
  );

  if (linkedUser !== undefined && linkedUser !== user_id) {
    return (
      <Page title="Connections">
        <ErrorNotice
          title="This link was made for someone else"
          error="Only the person whose call asked for it can use it. Sign out, and sign in as them."
        />
      </Page>
    );
  }
  return (
    <Page title="Connections" description="Your own accounts. Only your sign-in and your keys use them.">
      {requestedConnection && (
        <Alert>
          A call needs your {requestedConnection.server_name} account. Connect it, then ask your agent to try again.
        </Alert>
      )}
      <ErrorNotice error={start.error} />
      <QueryResult query={connections}>
        {(rows) => (
          <DataTable
            label="Connections"
            rows={rows}
            rowKey={({ server_id }) => server_id}
            empty={{
              icon: IconPlugConnected,
              title: 'Nothing to connect',
              description: 'None of your servers asks for a personal account.',
            }}
            columns={[
              {
                title: 'Server',
                cell: ({ server_name, description }) => (
                  <>
                    <Text size="sm" fw={500}>
                      {server_name}
                    </Text>
                    <Text size="xs" c="dimmed" truncate>
                      {description}
                    </Text>
                  </>
                ),
              },
              { title: 'Scopes', cell: ({ scopes }) => <Tags values={scopes} /> },
              {
                title: 'Status',
                width: 150,
                cell: ({ connected_at }) =>
                  connected_at ? <Status color="green">Connected</Status> : <Status color="gray">Not connected</Status>,
              },
              { title: 'Since', width: 140, cell: ({ connected_at }) => connected_at && <Time at={connected_at} /> },
              {
                title: 'Action',
                hideTitle: true,
                width: 130,
                align: 'right',
                cell: (row) =>
                  row.connected_at ? (
                    <Disconnect connection={row} />
                  ) : (
                    <Button
                      size="xs"
                      aria-label={`Connect ${row.server_name}`}
                      disabled={start.isPending}
                      onClick={() => start.mutate({ body: { server_id: row.server_id, user_id: linkedUser } })}
                    >
                      Connect
                    </Button>
                  ),
              },
            ]}
          />
        )}
      </QueryResult>
    </Page>
  );
}
