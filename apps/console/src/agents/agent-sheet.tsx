import { Box, Button, Group, Stack, Tabs, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import type { Agent } from '../api/types.ts';
import { CallForm } from '../playground/call-form.tsx';
import { useSession } from '../session/session.ts';
import { CodeBlock } from '../ui/code-block.tsx';
import { confirmAction } from '../ui/confirm.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { formatJson } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { PropertyList, Tags } from '../ui/data-display.tsx';

/** The agent card fields that the registry service validates. */
interface Card {
  description?: string | null;
  skills?: { name: string; description?: string | null }[] | null;
}

const MESSAGE_SCHEMA = {
  properties: {
    message: { type: 'string' },
    context_id: { type: 'string', description: 'From an earlier response, to continue that conversation' },
  },
  required: ['message'],
};

export function getAgentCard(agent: Agent): Card {
  return agent.agent_card_params;
}

function Actions({ agent, onClose }: { agent: Agent; onClose: () => void }): ReactNode {
  const { agent_id, agent_name, agent_card_url } = agent;
  const params = { path: { agent_id } };
  const refetch = api.useMutation('patch', '/v1/agents/{agent_id}');
  const remove = api.useMutation('delete', '/v1/agents/{agent_id}', { onSuccess: onClose });
  const confirmDelete = (): void =>
    confirmAction({
      title: `Delete ${agent_name}?`,
      consequence: 'Keys can no longer find or message it.',
      verb: 'Delete',
      onConfirm: () => remove.mutate({ params }),
    });
  return (
    <Group gap="xs">
      {agent_card_url && (
        <Button
          size="xs"
          variant="default"
          loading={refetch.isPending}
          onClick={() => refetch.mutate({ params, body: { agent_card_url } })}
        >
          Fetch its card again
        </Button>
      )}
      <Button size="xs" variant="light" color="red" onClick={confirmDelete}>
        Delete
      </Button>
    </Group>
  );
}

export function AgentSheet({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const { isAdmin } = useSession();
  const query = api.useQuery('get', '/v1/agents/{agent_id}', { params: { path: { agent_id: id } } });
  return (
    <Sheet title={query.data?.agent_name ?? 'Agent'} onClose={onClose}>
      <QueryResult query={query}>
        {(agent) => (
          <>
            <Text size="sm">{getAgentCard(agent).description}</Text>
            <PropertyList
              properties={{
                'Called as': agent.tool_name,
                'A2A address': `${location.origin}/a2a/${encodeURIComponent(agent.agent_name)}`,
                'Card from': agent.agent_card_url,
                'Access groups': agent.agent_access_groups.length > 0 && (
                  <Tags values={agent.agent_access_groups} maxVisible={20} />
                ),
                'Defined in': isAdmin && agent.source === 'config' && 'The config file',
              }}
            />
            {isAdmin && agent.source === 'api' && <Actions agent={agent} onClose={onClose} />}
            <Tabs defaultValue="message">
              <Tabs.List mb="md">
                <Tabs.Tab value="message">Send a message</Tabs.Tab>
                <Tabs.Tab value="skills" disabled={!getAgentCard(agent).skills?.length}>
                  What it can do
                </Tabs.Tab>
                <Tabs.Tab value="card">Card</Tabs.Tab>
              </Tabs.List>
              <Tabs.Panel value="message">
                <CallForm name={agent.tool_name} schema={MESSAGE_SCHEMA} verb="Send" />
              </Tabs.Panel>
              <Tabs.Panel value="skills">
                <Stack gap="sm">
                  {getAgentCard(agent).skills?.map(({ name, description }, index) => (
                    <Box key={index}>
                      <Text size="sm" fw={600}>
                        {name}
                      </Text>
                      <Text size="sm" c="dimmed">
                        {description}
                      </Text>
                    </Box>
                  ))}
                </Stack>
              </Tabs.Panel>
              <Tabs.Panel value="card">
                <CodeBlock label="Card" text={formatJson(agent.agent_card_params)} />
              </Tabs.Panel>
            </Tabs>
          </>
        )}
      </QueryResult>
    </Sheet>
  );
}
