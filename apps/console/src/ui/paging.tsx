import { Button, Group, Pagination, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { formatCountWithNoun } from './format.ts';
import { useUrlState } from './use-url-state.ts';

export const PAGE_SIZE = 25;

interface Totals {
  total_count: number;
  total_pages: number;
}

export function PageControls({
  totals,
  noun,
  pluralNoun,
}: {
  totals: Totals;
  noun: string;
  pluralNoun?: string;
}): ReactNode {
  const url = useUrlState();
  if (totals.total_count === 0) return null;
  return (
    <Group justify="space-between">
      <Text size="sm" c="dimmed">
        {formatCountWithNoun(totals.total_count, noun, pluralNoun)}
      </Text>
      <Pagination
        size="sm"
        hideWithOnePage={url.page === 1}
        total={totals.total_pages}
        value={url.page}
        onChange={(page) => url.set({ page })}
        getControlProps={(control) => ({ 'aria-label': `${control} page` })}
      />
    </Group>
  );
}

export function CursorControls({ next }: { next: string | null }): ReactNode {
  const url = useUrlState();
  if (!next && !url.get('cursor')) return null;
  return (
    <Group justify="flex-end" gap="xs">
      <Button size="xs" variant="default" disabled={!url.get('cursor')} onClick={() => url.set({ cursor: null })}>
        First page
      </Button>
      <Button size="xs" variant="default" disabled={!next} onClick={() => url.set({ cursor: next })}>
        Next page
      </Button>
    </Group>
  );
}

/** Paginates on the client, for endpoints that return all rows. */
export function paginateRows<Row>(rows: Row[], page: number): Totals & { rows: Row[] } {
  return {
    rows: rows.slice((page - 1) * PAGE_SIZE, page * PAGE_SIZE),
    total_count: rows.length,
    total_pages: Math.ceil(rows.length / PAGE_SIZE),
  };
}
