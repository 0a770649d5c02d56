import { Badge, Box, DataList, Group, Text, type MantineColor } from '@mantine/core';
import { intlFormatDistance } from 'date-fns/intlFormatDistance';
import type { ReactNode } from 'react';

/** A label with a colored dot. The label must be meaningful without the color, for accessibility. */
export function Status({ color, children }: { color: MantineColor; children: ReactNode }): ReactNode {
  return (
    <Group component="span" gap={6} wrap="nowrap" display="inline-flex" style={{ whiteSpace: 'nowrap' }}>
      <Box component="span" w={8} h={8} bg={`${color}.6`} bdrs="xl" flex="none" />
      {children}
    </Group>
  );
}

interface TagsProps {
  values: string[];
  maxVisible?: number;
  /** The total count, if `values` is truncated. */
  total?: number;
  none?: string;
}

export function Tags({ values, maxVisible = 3, total = values.length, none }: TagsProps): ReactNode {
  return (
    <Group gap={4}>
      {values.slice(0, maxVisible).map((value, index) => (
        <Badge key={index}>{value}</Badge>
      ))}
      <Text span size="xs" c="dimmed">
        {values.length === 0 && none}
        {total > maxVisible && `+${total - maxVisible}`}
      </Text>
    </Group>
  );
}

export function Time({ at }: { at: string }): ReactNode {
  return (
    <Text component="time" dateTime={at} title={new Date(at).toLocaleString()} size="sm" c="dimmed">
      {intlFormatDistance(at, Date.now(), { locale: 'en', style: 'short' })}
    </Text>
  );
}

/** A list of labeled values. Omits values that are null, false or empty. */
export function PropertyList({ properties }: { properties: Record<string, ReactNode> }): ReactNode {
  return (
    <DataList gap={8} labelWidth={130}>
      {Object.entries(properties)
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([label, value]) => (
          <DataList.Item key={label}>
            <DataList.ItemLabel>{label}</DataList.ItemLabel>
            <DataList.ItemValue miw={0}>{value}</DataList.ItemValue>
          </DataList.Item>
        ))}
    </DataList>
  );
}
