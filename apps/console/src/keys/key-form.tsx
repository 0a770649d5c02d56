import { Group, Select, SimpleGrid, Stack, Switch, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, http } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import type { IssuedKey, Key, KeyBody } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { Form, Submit } from '../ui/form.tsx';
import { useDraft } from '../ui/use-draft.ts';
import { AccessPicker, createPermissionDraft } from './access-picker.tsx';
import { OwnerSelect } from './owner-select.tsx';
import { AccessPreview } from './access-preview.tsx';

const DURATIONS = [
  { value: '1d', label: 'In a day' },
  { value: '7d', label: 'In a week' },
  { value: '30d', label: 'In 30 days' },
  { value: '365d', label: 'In a year' },
  { value: '-1', label: 'Never' },
];

interface Props {
  /** The key to edit. If unset, the form creates a key. */
  stored?: Key;
  initial?: KeyBody;
  onSaved: (issued?: IssuedKey) => void;
}

export function KeyForm({ stored, initial = {}, onSaved }: Props): ReactNode {
  const { isAdmin } = useSession();
  const draft = useDraft<KeyBody>(stored, initial);
  const permission = createPermissionDraft(draft, stored);
  const { values, changes, set } = draft;
  const teams = api.useQuery('get', '/team/list').data ?? [];
  const save = useMutation({
    ...INLINE_ERROR,
    async mutationFn() {
      if (!stored) return (await http.POST('/key/generate', { body: changes })).data;
      await http.POST('/key/update', { body: { ...changes, key: stored.token } });
      return undefined;
    },
    onSuccess: onSaved,
  });

  return (
    <Form onSubmit={save.mutate}>
      <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg">
        <Stack gap="sm" miw={0}>
          <TextInput
            label="Name"
            placeholder="support-bot"
            data-autofocus
            value={values.key_alias ?? ''}
            onChange={(event) => set({ key_alias: event.currentTarget.value || null })}
          />
          <Group grow>
            {teams.length > 0 && (
              <Select
                label="Team"
                placeholder="None"
                searchable
                clearable
                limit={50}
                disabled={stored && !isAdmin}
                data={teams.map(({ team_id, team_alias }) => ({ value: team_id, label: team_alias ?? team_id }))}
                value={values.team_id ?? null}
                onChange={(team_id) => set({ team_id })}
              />
            )}
            <Select<string>
              label="Expires"
              placeholder={stored ? 'Unchanged' : 'By default'}
              data={DURATIONS}
              value={changes.duration ?? null}
              onChange={(duration) => set({ duration: duration ?? undefined })}
            />
          </Group>
          {isAdmin && <OwnerSelect value={values.user_id ?? null} onChange={(user_id) => set({ user_id })} />}
          <Switch
            my={4}
            label="Tool search"
            description="The agent sees four tools, and finds the rest by searching"
            checked={permission.values.mcp_tool_search_enabled ?? false}
            onChange={(event) => permission.set({ mcp_tool_search_enabled: event.currentTarget.checked })}
          />
          <AccessPicker draft={draft} permission={permission} unset={values.team_id ? 'As its team' : undefined} />
        </Stack>
        <AccessPreview
          title="What this key can access"
          settings={{ ...changes, key_alias: undefined, key: stored?.token }}
        />
      </SimpleGrid>
      <Submit label={stored ? 'Save' : 'Create key'} mutation={save} />
    </Form>
  );
}
