import { Button, CloseButton, Group, Input, Stack, TextInput } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';

type Pair = [name: string, value: string];

interface Props {
  label: string;
  noun: string;
  defaultValue: Record<string, string | number | boolean> | null | undefined;
  onChange: (pairs: Record<string, string>) => void;
}

/** Headers or environment variables. */
export function PairsInput({ label, noun, defaultValue, onChange }: Props): ReactNode {
  const [pairs, setPairs] = useState(
    Object.entries(defaultValue ?? {}).map(([name, value]): Pair => [name, String(value)]),
  );
  const change = (next: Pair[]): void => {
    setPairs(next);
    onChange(Object.fromEntries(next.map(([name, value]) => [name.trim(), value]).filter(([name]) => name)));
  };
  return (
    <Stack gap={6} align="flex-start" role="group" aria-label={label}>
      <Input.Label component="div">{label}</Input.Label>
      {pairs.map(([name, value], index) => (
        <Group key={index} gap="xs" w="100%" wrap="nowrap">
          <TextInput
            aria-label={`Name of ${noun} ${index + 1}`}
            placeholder="Name"
            flex={2}
            value={name}
            onChange={(event) => change(pairs.with(index, [event.currentTarget.value, value]))}
          />
          <TextInput
            aria-label={`Value of ${noun} ${index + 1}`}
            placeholder="Value"
            autoComplete="off"
            flex={3}
            value={value}
            onChange={(event) => change(pairs.with(index, [name, event.currentTarget.value]))}
          />
          <CloseButton aria-label={`Remove ${noun} ${index + 1}`} onClick={() => change(pairs.toSpliced(index, 1))} />
        </Group>
      ))}
      <Button
        size="compact-xs"
        variant="default"
        leftSection={<IconPlus size={12} />}
        onClick={() => change([...pairs, ['', '']])}
      >
        Add a {noun}
      </Button>
    </Stack>
  );
}
