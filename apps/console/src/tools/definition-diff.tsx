import { Box, Group, Stack, Text } from '@mantine/core';
import { diffWordsWithSpace, type Change } from 'diff';
import type { ReactNode } from 'react';
import type { Tool } from '../api/types.ts';
import { formatJson } from '../ui/format.ts';

type Diff = NonNullable<Tool['pending_diff']>;

// Above this edit distance a word diff is slow and unreadable, so both texts are shown in full.
const MAX_EDIT_LENGTH = 500;

/** Escapes invisible characters, which could hide a prompt injection from the reviewer. */
function escapeInvisible(value: unknown): string {
  const text = typeof value === 'string' ? value : (formatJson(value) ?? '');
  return text.replaceAll(
    /(?![\n\t])[\p{Cc}\p{Default_Ignorable_Code_Point}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

function Side({ sign, label, parts }: { sign: string; label: string; parts: Change[] }): ReactNode {
  if (parts.every(({ value }) => value === '')) return null;
  return (
    <Group gap="xs" wrap="nowrap" align="flex-start">
      <Text aria-hidden ff="monospace" c="dimmed" mt={8}>
        {sign}
      </Text>
      <Box component="pre" className="code-block" flex={1} role="group" aria-label={label} tabIndex={0}>
        {parts.map(({ value, added, removed }, index) => {
          const Mark = added ? 'ins' : removed ? 'del' : 'span';
          return <Mark key={index}>{value}</Mark>;
        })}
      </Box>
    </Group>
  );
}

function FieldChange({ change }: { change: Diff[number] }): ReactNode {
  const [before, after] = [escapeInvisible(change.before), escapeInvisible(change.after)];
  const fieldPath = escapeInvisible(change.path.join('.')) || 'The whole definition';
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { value: before, removed: true, added: false, count: 1 },
    { value: after, removed: false, added: true, count: 1 },
  ];
  return (
    <Stack gap={4}>
      <Text size="xs" fw={600}>
        {fieldPath}
      </Text>
      <Side sign="−" label={`${fieldPath}, before`} parts={parts.filter(({ added }) => !added)} />
      <Side sign="+" label={`${fieldPath}, after`} parts={parts.filter(({ removed }) => !removed)} />
    </Stack>
  );
}

export function DefinitionDiff({ diff }: { diff: Diff }): ReactNode {
  return diff.map((change, index) => <FieldChange key={index} change={change} />);
}
