import { Box, Group, Paper, Stack, Text, Title } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import type { KeyBody } from '../api/types.ts';
import { ErrorNotice, Warnings } from '../ui/error-notice.tsx';
import { DEBOUNCE_MS } from '../ui/filters.tsx';
import { formatCountWithNoun } from '../ui/format.ts';
import { Loading } from '../ui/query-result.tsx';
import { Tags } from '../ui/data-display.tsx';

const MAX_VISIBLE_SERVERS = 30;
const MAX_VISIBLE_TOOLS = 8;

/** Lists the tools that a key with `settings` could access. /key/preview stores nothing. */
export function AccessPreview({ title, settings }: { title: string; settings: KeyBody }): ReactNode {
  const [text] = useDebouncedValue(JSON.stringify(settings), DEBOUNCE_MS);
  const { data, error } = api.useQuery(
    'post',
    '/key/preview',
    { body: JSON.parse(text) as KeyBody },
    KEEP_PREVIOUS_ROWS,
  );
  const servers = data?.servers ?? [];
  const toolCount = servers.reduce((sum, { total_tools }) => sum + total_tools, 0);
  return (
    <Paper component="section" aria-label={title} withBorder p="md" bg="var(--canvas)" miw={0}>
      <Stack gap="sm">
        <Title order={3}>{title}</Title>
        <ErrorNotice error={error} />
        {!data && !error && <Loading />}
        {data && !error && (
          <>
            <Text size="sm" role="status">
              {servers.length === 0
                ? 'No tools.'
                : `${formatCountWithNoun(toolCount, 'tool')} on ${formatCountWithNoun(servers.length, 'server')}.`}{' '}
              <Text span inherit c="dimmed">
                As seen from your address.
              </Text>
            </Text>
            <Warnings warnings={data.warnings} />
            <Stack
              gap="sm"
              mah={440}
              style={{ overflowY: 'auto' }}
              tabIndex={0}
              role="group"
              aria-label="Tools by server"
            >
              {servers.slice(0, MAX_VISIBLE_SERVERS).map(({ id, name, tools, total_tools }) => (
                <Box key={id}>
                  <Group gap="xs" mb={4}>
                    <Text size="sm" fw={600}>
                      {name}
                    </Text>
                    <Text size="xs" c="dimmed">
                      {formatCountWithNoun(total_tools, 'tool')}
                    </Text>
                  </Group>
                  <Tags
                    values={tools.map((tool) => tool.slice(tool.indexOf('-') + 1))}
                    maxVisible={MAX_VISIBLE_TOOLS}
                    total={total_tools}
                  />
                </Box>
              ))}
              {servers.length > MAX_VISIBLE_SERVERS && (
                <Text size="xs" c="dimmed">
                  And {formatCountWithNoun(servers.length - MAX_VISIBLE_SERVERS, 'more server')}.
                </Text>
              )}
            </Stack>
          </>
        )}
      </Stack>
    </Paper>
  );
}
