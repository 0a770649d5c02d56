import { Button, Group, SimpleGrid, Stack, Text, ThemeIcon } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.ts';
import { POLLING } from '../api/query-client.ts';
import { useServers } from '../catalog/servers.tsx';
import { Panel } from '../ui/page.tsx';

/** Shown until the gateway has a server, a key and a first call. */
export function FirstSteps(): ReactNode {
  const servers = useServers().data;
  const keys = api.useQuery('get', '/key/list', { params: { query: { size: 1 } } }).data;
  const calls = api.useQuery('get', '/audit/calls', { params: { query: { limit: 1 } } }, POLLING).data;
  if (!servers || !keys || !calls) return null;

  const steps = [
    {
      done: servers.length > 0,
      title: 'Bring your tools',
      text: 'Give the address of an MCP server, or paste the block from your editor.',
      action: 'Add a server',
      href: '/servers?add=1',
    },
    {
      done: keys.total_count > 0,
      title: 'Connect an agent',
      text: 'Pick what a key may access, then copy the ready config for your client.',
      action: 'Create a key',
      href: '/keys?add=1',
    },
    {
      done: calls.calls.length > 0,
      title: 'Make a first call',
      text: 'Ask your agent to use a tool, or search and call one from here.',
      action: 'Open the playground',
      href: '/playground',
    },
  ];
  const next = steps.find(({ done }) => !done);
  if (!next) return null;

  return (
    <Panel title="Get started">
      <SimpleGrid cols={{ base: 1, md: 3 }} spacing="xl">
        {steps.map((step, index) => (
          <Group key={step.title} align="flex-start" wrap="nowrap" gap="sm">
            <ThemeIcon
              radius="xl"
              variant={step === next ? 'filled' : 'light'}
              color={step.done ? 'teal' : undefined}
              fw={600}
            >
              {step.done ? <IconCheck size={16} role="img" aria-label="Done" /> : index + 1}
            </ThemeIcon>
            <Stack gap={6} align="flex-start">
              <Text fw={600} size="sm" mt={3}>
                {step.title}
              </Text>
              <Text size="sm" c="dimmed">
                {step.text}
              </Text>
              <Button component={Link} href={step.href} size="xs" variant={step === next ? 'filled' : 'default'}>
                {step.action}
              </Button>
            </Stack>
          </Group>
        ))}
      </SimpleGrid>
    </Panel>
  );
}
