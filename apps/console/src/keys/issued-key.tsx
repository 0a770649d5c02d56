import { Button, Group, Stack, Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import type { IssuedKey } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { CodeBlock } from '../ui/code-block.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { Warnings } from '../ui/error-notice.tsx';
import { Status } from '../ui/data-display.tsx';
import { createClientConfigs } from './client-configs.ts';

const FAST_POLLING = { refetchInterval: 2_000 };

function FirstUse({ issued: { token, updated_at: since } }: { issued: IssuedKey }): ReactNode {
  const calls = api.useQuery(
    'get',
    '/audit/calls',
    { params: { query: { key: token, since, limit: 1 } } },
    FAST_POLLING,
  );
  const searches = api.useQuery(
    'get',
    '/v1/search/log',
    { params: { query: { key_id: token, since, size: 1 } } },
    FAST_POLLING,
  );
  const used = Boolean(calls.data?.calls.length || searches.data?.total_count);
  return (
    <Text size="sm" role="status" mr="auto">
      <Status color={used ? 'teal' : 'gray'}>
        {used ? 'Connected: the key has been used' : 'Waiting for its first search or call'}
      </Status>
    </Text>
  );
}

/** Shows a new key's secret, which cannot be retrieved later. */
export function IssuedKeyDialog({ issued, onClose }: { issued: IssuedKey; onClose: () => void }): ReactNode {
  const { canReadAll } = useSession();
  const configs = createClientConfigs(location.origin, issued.key);
  return (
    <Dialog title="Connect an agent" size="xl" closeOnEscape={false} onClose={onClose}>
      <Stack>
        <Text size="sm">Copy the key now. Only its hash is stored, so it cannot be shown again.</Text>
        <CodeBlock label="The key" text={issued.key} />
        <Warnings warnings={issued.warnings} />
        <Tabs defaultValue={configs[0]?.client.replaceAll(' ', '')}>
          <Tabs.List mb="sm">
            {configs.map(({ client }) => (
              <Tabs.Tab key={client} value={client.replaceAll(' ', '')}>
                {client}
              </Tabs.Tab>
            ))}
          </Tabs.List>
          {configs.map(({ client, instructions, text }) => (
            <Tabs.Panel key={client} value={client.replaceAll(' ', '')}>
              <Text size="sm" c="dimmed" mb="xs">
                {instructions}
              </Text>
              <CodeBlock label={`Config for ${client}`} text={text} />
            </Tabs.Panel>
          ))}
        </Tabs>
        <Group justify="flex-end">
          {canReadAll && <FirstUse issued={issued} />}
          <Button onClick={onClose}>Done</Button>
        </Group>
      </Stack>
    </Dialog>
  );
}
