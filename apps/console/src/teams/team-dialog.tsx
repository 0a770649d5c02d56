import { Paper, SimpleGrid, Stack, Text, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { http } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import type { Team } from '../api/types.ts';
import { AccessPicker, createPermissionDraft, type Access } from '../keys/access-picker.tsx';
import { AccessPreview } from '../keys/access-preview.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { Form, Submit } from '../ui/form.tsx';
import { useDraft } from '../ui/use-draft.ts';

export const UNRESTRICTED = 'Whatever each key is granted';

export function TeamDialog({ stored, onClose }: { stored?: Team; onClose: () => void }): ReactNode {
  const draft = useDraft<Access & { team_alias?: string | null }>(stored, {});
  const permission = createPermissionDraft(draft, stored);
  const { values, changes, set } = draft;
  const save = useMutation({
    ...INLINE_ERROR,
    async mutationFn() {
      if (stored) await http.POST('/team/update', { body: { ...changes, team_id: stored.team_id } });
      else await http.POST('/team/new', { body: { ...changes } });
    },
    onSuccess: onClose,
  });
  const { mcp_servers, mcp_access_groups } = permission.values;
  // Previews a key that has the team's grants directly, which is equivalent to inheriting them.
  const equivalentKey = {
    object_permission: {
      ...permission.values,
      mcp_servers: mcp_servers ?? [],
      mcp_access_groups: mcp_access_groups ?? [],
    },
    read_only: values.read_only,
    scopes: values.scopes,
  };
  return (
    <Dialog title={stored ? 'Edit the team' : 'Create a team'} size={940} onClose={onClose}>
      <Form onSubmit={save.mutate}>
        <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg">
          <Stack gap="sm" miw={0}>
            <TextInput
              label="Name"
              required
              data-autofocus
              value={values.team_alias ?? ''}
              onChange={(event) => set({ team_alias: event.currentTarget.value })}
            />
            <AccessPicker draft={draft} permission={permission} unset={UNRESTRICTED} />
          </Stack>
          {mcp_servers || mcp_access_groups ? (
            <AccessPreview title="The most that its keys can access" settings={equivalentKey} />
          ) : (
            <Paper withBorder p="md" bg="var(--canvas)">
              <Text size="sm">
                With no servers or groups picked, the team sets no limit: each key can access what it is granted
                directly.
              </Text>
            </Paper>
          )}
        </SimpleGrid>
        <Submit label={stored ? 'Save' : 'Create team'} mutation={save} />
      </Form>
    </Dialog>
  );
}
