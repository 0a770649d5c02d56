import { Alert, Button, Group, Paper, Spoiler, Stack, Tabs, Text, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.ts';
import type { Tool } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { CodeBlock } from '../ui/code-block.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { formatDuration, formatJson, formatPercent, formatCountWithNoun } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { PropertyList, Tags } from '../ui/data-display.tsx';
import { buildLink } from '../ui/use-url-state.ts';
import { DefinitionDiff } from './definition-diff.tsx';
import { ToolInfoForm } from './tool-info-form.tsx';
import { ToolState } from './tool-list.tsx';

function Approval({ tool }: { tool: Tool }): ReactNode {
  const { isAdmin } = useSession();
  const approve = api.useMutation('post', '/v1/tools/{tool}/approve');
  // The API rejects the approval if the definition no longer has `hash`, the version shown in the diff.
  const request = { params: { path: { tool: tool.tool_id } }, body: { hash: tool.hash } };
  return (
    <Paper withBorder p="md" style={{ borderColor: 'var(--mantine-color-yellow-6)' }}>
      <Stack gap="sm">
        <Title order={3}>Withheld until this change is approved</Title>
        <DefinitionDiff diff={tool.pending_diff ?? []} />
        {isAdmin && (
          <Button ml="auto" loading={approve.isPending} onClick={() => approve.mutate(request)}>
            Approve
          </Button>
        )}
      </Stack>
    </Paper>
  );
}

function Details({ tool }: { tool: Tool }): ReactNode {
  const { isAdmin } = useSession();
  const updateTool = api.useMutation('patch', '/v1/tools/{tool}');
  const { calls, success_rate, latency_ms } = tool.measured;
  const labels = [...tool.categories, ...tool.tags];
  const isDisabled = tool.state === 'disabled';
  return (
    <>
      <Spoiler maxHeight={110} showLabel="Show more" hideLabel="Show less">
        <Text size="sm" style={{ whiteSpace: 'pre-wrap' }}>
          {tool.description}
        </Text>
      </Spoiler>
      {tool.state === 'pending' && <Approval tool={tool} />}
      {tool.lint.length > 0 && (
        <Alert color="yellow" title="Search may struggle with this description">
          {tool.lint.map(({ message }) => (
            <div key={message}>{message}</div>
          ))}
        </Alert>
      )}
      <PropertyList
        properties={{
          State: <ToolState state={tool.state} />,
          Server: tool.server_name,
          'Read-only': tool.read_only ? 'Yes' : 'No',
          Tags: !isAdmin && labels.length > 0 && <Tags values={labels} maxVisible={20} />,
          Use:
            calls > 0 &&
            `${formatCountWithNoun(calls, 'call')}, ${formatPercent(success_rate)} succeeded, ${formatDuration(latency_ms)} on average`,
        }}
      />
      <Group gap="xs">
        {tool.state === 'active' && (
          <Button size="xs" component={Link} href={buildLink('/playground', { tool: tool.name })}>
            Try it
          </Button>
        )}
        <Button
          size="xs"
          variant="default"
          component={Link}
          href={buildLink('/activity', { tab: 'calls', q: tool.name })}
        >
          See its calls
        </Button>
        {isAdmin && (
          <Button
            size="xs"
            variant="default"
            loading={updateTool.isPending}
            onClick={() =>
              updateTool.mutate({ params: { path: { tool: tool.tool_id } }, body: { disabled: !isDisabled } })
            }
          >
            {isDisabled ? 'Enable' : 'Disable'}
          </Button>
        )}
      </Group>
      <Tabs defaultValue={isAdmin ? 'info' : 'definition'} keepMounted>
        <Tabs.List mb="md">
          {isAdmin && <Tabs.Tab value="info">Tags and examples</Tabs.Tab>}
          <Tabs.Tab value="definition">Definition</Tabs.Tab>
        </Tabs.List>
        {isAdmin && (
          <Tabs.Panel value="info">
            <ToolInfoForm tool={tool} />
          </Tabs.Panel>
        )}
        <Tabs.Panel value="definition">
          <CodeBlock label="Definition" text={formatJson(tool.definition)} />
        </Tabs.Panel>
      </Tabs>
    </>
  );
}

export function ToolSheet({ name, onClose }: { name: string; onClose: () => void }): ReactNode {
  // No automatic refetch, so that the diff does not change during review.
  const tool = api.useQuery(
    'get',
    '/v1/tools/{tool}',
    { params: { path: { tool: name } } },
    { refetchOnWindowFocus: false, gcTime: 0 },
  );
  return (
    <Sheet title={name} onClose={onClose}>
      <QueryResult query={tool}>{(found) => <Details tool={found} />}</QueryResult>
    </Sheet>
  );
}
