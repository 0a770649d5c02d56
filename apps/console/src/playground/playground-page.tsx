import { Anchor, Button, Group, Paper, SimpleGrid, Stack, Text } from '@mantine/core';
import { IconFlask, IconSearchOff } from '@tabler/icons-react';
import type { JsonObject } from '@toolgate/json';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import type { SearchExplanation } from '../api/types.ts';
import { KeyFilter } from '../keys/key-filter.tsx';
import { useSession } from '../session/session.ts';
import { AddExampleButton } from '../tools/add-example-button.tsx';
import { Empty } from '../ui/data-table.tsx';
import { Warnings } from '../ui/error-notice.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { formatDuration, formatCountWithNoun } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Page, Panel } from '../ui/page.tsx';
import { buildLink, useUrlState } from '../ui/use-url-state.ts';
import { CallForm } from './call-form.tsx';
import { HitList } from './hit-list.tsx';

const MAX_HITS = 10;

function ToolPanel({ name, suggested }: { name: string; suggested: JsonObject | undefined }): ReactNode {
  const asOtherKey = useUrlState().get('key') !== undefined;
  const tool = api.useQuery('get', '/v1/tools/{tool}', { params: { path: { tool: name } } });
  return (
    <Panel
      title={name}
      description={tool.data?.description}
      actions={
        <Anchor component={Link} href={buildLink('/tools', { tool: name })} size="sm">
          Details
        </Anchor>
      }
    >
      <QueryResult query={tool}>
        {({ definition }) => (
          <CallForm key={JSON.stringify(suggested)} name={name} schema={definition.inputSchema} suggested={suggested} />
        )}
      </QueryResult>
      {asOtherKey && (
        <Text size="xs" c="dimmed" mt="sm">
          The call runs with your own key, not the one you search as.
        </Text>
      )}
    </Panel>
  );
}

function NoHits({ query, accessibleToolCount }: { query: string; accessibleToolCount: number }): ReactNode {
  const { isAdmin } = useSession();
  const emptyState =
    accessibleToolCount === 0
      ? {
          title: 'This key can access no tools',
          description: 'It has no server granted, or its servers list no tools.',
        }
      : {
          title: 'Nothing matches',
          description: `None of the ${formatCountWithNoun(accessibleToolCount, 'tool')} that this key can access matches the query.`,
          action: isAdmin && <AddExampleButton query={query} />,
        };
  return (
    <Paper withBorder>
      <Empty icon={IconSearchOff} {...emptyState} />
    </Paper>
  );
}

function SearchResults({
  query,
  explanation,
  selected,
}: {
  query: string;
  explanation: SearchExplanation;
  selected?: string;
}): ReactNode {
  const url = useUrlState();
  const { isAdmin } = useSession();
  const key = url.get('key');
  return (
    <>
      <Text size="xs" c="dimmed" role="status">
        {formatCountWithNoun(explanation.hits.length, 'hit')} among{' '}
        {formatCountWithNoun(explanation.reachable_tools, 'tool')} · {explanation.ranker} ranking ·{' '}
        {formatDuration(explanation.took_ms)}
      </Text>
      <Warnings warnings={explanation.hint ? [explanation.hint] : []} />
      {explanation.hits.length === 0 ? (
        <NoHits query={query} accessibleToolCount={explanation.reachable_tools} />
      ) : (
        <HitList hits={explanation.hits} selected={selected} onSelect={(tool) => url.set({ tool })} />
      )}
      <Group gap="xs">
        {isAdmin && explanation.hits.length > 0 && <AddExampleButton query={query} />}
        {key && (
          <Button component={Link} href={buildLink('/keys', { explain: key })} size="xs" variant="default">
            Check whether a tool is denied
          </Button>
        )}
      </Group>
    </>
  );
}

export function PlaygroundPage(): ReactNode {
  const url = useUrlState();
  const { isAdmin } = useSession();
  const query = url.get('q') ?? '';
  const searching = query.trim() !== '';
  const search = api.useQuery(
    'post',
    '/v1/search/explain',
    { body: { query, key: url.get('key'), top_k: MAX_HITS } },
    { ...KEEP_PREVIOUS_ROWS, enabled: searching },
  );
  const hits = searching ? (search.data?.hits ?? []) : [];
  const selectedHit = hits.find(({ name }) => name === url.get('tool')) ?? hits[0];
  const selected = searching ? selectedHit?.name : url.get('tool');

  return (
    <Page
      title="Playground"
      description="Search as an agent would, see why each tool ranks where it does, and call it."
    >
      <Group gap="xs">
        <SearchFilter name="q" clears="tool" label="Describe a task, such as “add two numbers”" size="md" autoFocus />
        {isAdmin && <KeyFilter label="Search as: your key" size="md" w={250} />}
      </Group>
      {searching || selected ? (
        <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
          {searching && (
            <Stack gap="xs" miw={0}>
              <QueryResult query={search}>
                {(explanation) => <SearchResults query={query} explanation={explanation} selected={selected} />}
              </QueryResult>
            </Stack>
          )}
          {selected && (
            // A call may change the ranking, so submitting stores the selected tool in the URL.
            <Stack mt={searching ? 27 : 0} miw={0} onSubmit={() => url.set({ tool: selected })}>
              <ToolPanel key={selected} name={selected} suggested={selectedHit?.suggested_parameters} />
            </Stack>
          )}
        </SimpleGrid>
      ) : (
        <Paper withBorder>
          <Empty
            icon={IconFlask}
            title="Type what an agent might ask for"
            description="Searches made here are not logged, and do not affect ranking."
          />
        </Paper>
      )}
    </Page>
  );
}
