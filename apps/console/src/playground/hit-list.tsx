import { Box, Group, Stack, Text, UnstyledButton } from '@mantine/core';
import type { ReactNode } from 'react';
import type { SearchExplanation } from '../api/types.ts';
import { Status } from '../ui/data-display.tsx';

type Hit = SearchExplanation['hits'][number];

const PARTS = [
  { part: 'keyword', color: 'indigo' },
  { part: 'vector', color: 'teal' },
  { part: 'usage', color: 'orange' },
] as const;

function getBarLength({ parts }: Hit): number {
  return PARTS.reduce((sum, { part }) => sum + Math.max(0, parts[part]), 0);
}

interface Props {
  hits: Hit[];
  selected: string | undefined;
  onSelect: (name: string) => void;
}

export function HitList({ hits, selected, onSelect }: Props): ReactNode {
  const maxBarLength = Math.max(Number.MIN_VALUE, ...hits.map(getBarLength));
  return (
    <Stack gap="xs" role="group" aria-label="Hits">
      {hits.map((hit) => (
        <UnstyledButton
          key={hit.tool_id}
          className="hit"
          aria-pressed={hit.name === selected}
          onClick={() => onSelect(hit.name)}
        >
          <Group justify="space-between" wrap="nowrap">
            <Text size="sm" fw={600} truncate>
              {hit.name}
            </Text>
            <Text size="xs" c="dimmed" flex="none">
              {Math.round(hit.confidence * 100)}% confidence
            </Text>
          </Group>
          <Text size="xs" c="dimmed" lineClamp={2}>
            {hit.description}
          </Text>
          <Group
            gap={0}
            h={6}
            my={8}
            bdrs="xl"
            bg="var(--mantine-color-default-hover)"
            wrap="nowrap"
            style={{ overflow: 'hidden' }}
          >
            {PARTS.map(({ part, color }) => (
              <Box
                key={part}
                h="100%"
                bg={`${color}.6`}
                w={`${(100 * Math.max(0, hit.parts[part])) / maxBarLength}%`}
              />
            ))}
          </Group>
          <Group gap="md" fz="xs">
            {PARTS.map(({ part, color }) => (
              <Status key={part} color={color}>
                {part} {hit.parts[part].toFixed(2)}
              </Status>
            ))}
            <Text size="xs" c="dimmed" ml="auto">
              score {hit.score.toFixed(2)}
            </Text>
          </Group>
        </UnstyledButton>
      ))}
    </Stack>
  );
}
