import { Select } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import { DEBOUNCE_MS } from '../ui/filters.tsx';

/** Selects the user who owns a key. Renders nothing if there are no users. */
export function OwnerSelect({
  value,
  onChange,
}: {
  value: string | null;
  onChange: (id: string | null) => void;
}): ReactNode {
  const [inputText, setInputText] = useState('');
  const [email] = useDebouncedValue(inputText, DEBOUNCE_MS);
  const matches = api.useQuery(
    'get',
    '/user/list',
    { params: { query: { user_email: email || undefined } } },
    KEEP_PREVIOUS_ROWS,
  );
  // Fetches the selected user, who may not be on the first page. With no selection, it checks whether any user exists.
  const known = api.useQuery(
    'get',
    '/user/list',
    { params: { query: { user_ids: value ?? undefined } } },
    KEEP_PREVIOUS_ROWS,
  );
  if (value === null && !known.data?.total) return null;
  const users = [...(known.data?.users ?? []), ...(matches.data?.users ?? [])];
  const labels = new Map(users.map(({ user_id, user_email }) => [user_id, user_email ?? user_id]));
  return (
    <Select
      label="User"
      placeholder="None"
      searchable
      clearable
      data={[...labels].map(([id, label]) => ({ value: id, label }))}
      onSearchChange={setInputText}
      value={value}
      onChange={onChange}
    />
  );
}
