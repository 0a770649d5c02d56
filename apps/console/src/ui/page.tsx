import { Box, Group, Paper, Stack, Text, Title } from '@mantine/core';
import { useDocumentTitle } from '@mantine/hooks';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, description, actions, children }: Props): ReactNode {
  useDocumentTitle(`${title} · Toolgate`);
  return (
    <Stack gap="md">
      <Group justify="space-between" align="flex-start" mb={4}>
        <Box>
          <Title order={1}>{title}</Title>
          <Text c="dimmed" size="sm" mt={2}>
            {description}
          </Text>
        </Box>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}

export function Panel({ title, description, actions, children }: Props): ReactNode {
  return (
    <Paper component="section" withBorder p="md" miw={0}>
      <Group justify="space-between" align="flex-start" mb="sm" wrap="nowrap">
        <Box miw={0}>
          <Title order={2}>{title}</Title>
          {description && (
            <Text c="dimmed" size="xs" lineClamp={6}>
              {description}
            </Text>
          )}
        </Box>
        <Box flex="none">{actions}</Box>
      </Group>
      {children}
    </Paper>
  );
}
