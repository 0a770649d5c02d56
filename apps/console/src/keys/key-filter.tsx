import type { SelectProps } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import type { Key } from '../api/types.ts';
import { SelectFilter, DEBOUNCE_MS } from '../ui/filters.tsx';
import { formatKeyLabel } from '../ui/format.ts';
import { useUrlState } from '../ui/use-url-state.ts';

export function useKeyLabel(hash: string | undefined): string | undefined {
  const { data } = api.useQuery(
    'get',
    '/key/info',
    { params: { query: { key: hash } } },
    { enabled: hash !== undefined },
  );
  return hash && formatKeyLabel(data?.info.key_alias ?? null, hash);
}

/** Selects a key by alias and stores its hash in the URL parameter `key`. */
export function KeyFilter(props: SelectProps & { label: string }): ReactNode {
  const selectedHash = useUrlState().get('key');
  const selectedLabel = useKeyLabel(selectedHash);
  const [inputText, setInputText] = useState('');
  const [search] = useDebouncedValue(inputText === selectedLabel ? '' : inputText, DEBOUNCE_MS);
  const query = { search: search || undefined, size: 30, return_full_object: true };
  const keys = (api.useQuery('get', '/key/list', { params: { query } }, KEEP_PREVIOUS_ROWS).data?.keys ?? []) as Key[];
  const labels = new Map(keys.map(({ token, key_alias }) => [token, formatKeyLabel(key_alias, token)]));
  if (selectedHash && !labels.has(selectedHash)) labels.set(selectedHash, selectedLabel ?? selectedHash);
  return (
    <SelectFilter
      name="key"
      searchable
      nothingFoundMessage="No key has this name"
      data={[...labels].map(([value, label]) => ({ value, label }))}
      onSearchChange={setInputText}
      {...props}
    />
  );
}
