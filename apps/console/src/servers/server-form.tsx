import { Accordion, Alert, Button, Group, Select, Stack, Switch, TagsInput, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api, http } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import type { Server, ServerBody } from '../api/types.ts';
import { ErrorNotice } from '../ui/error-notice.tsx';
import { Form, Submit } from '../ui/form.tsx';
import { formatCountWithNoun } from '../ui/format.ts';
import { Tags } from '../ui/data-display.tsx';
import { useDraft, type Draft } from '../ui/use-draft.ts';
import { CommandFields, RemoteFields } from './connection-fields.tsx';

const TRANSPORTS = [
  { value: 'http', label: 'Streamable HTTP' },
  { value: 'sse', label: 'SSE' },
  { value: 'stdio', label: 'Command (stdio)' },
] as const;

function AccessFields({ draft: { values, set } }: { draft: Draft<ServerBody> }): ReactNode {
  const groups = api.useQuery('get', '/v1/mcp/access_groups').data?.access_groups;
  return (
    <Stack>
      <TextInput
        label="Description"
        value={values.description ?? ''}
        onChange={(event) => set({ description: event.currentTarget.value || null })}
      />
      <TagsInput
        label="Access groups"
        description="A key or team can be granted a whole group"
        data={groups}
        value={values.mcp_access_groups ?? []}
        onChange={(mcp_access_groups) => set({ mcp_access_groups })}
      />
      <Switch
        label="Grant it to every key"
        checked={values.allow_all_keys ?? false}
        onChange={(event) => set({ allow_all_keys: event.currentTarget.checked })}
      />
      <Switch
        label="Withhold new and changed tools until an admin approves them"
        checked={values.pin_tools ?? false}
        onChange={(event) => set({ pin_tools: event.currentTarget.checked })}
      />
    </Stack>
  );
}

export function ServerForm({ server, onSaved }: { server?: Server; onSaved: (server: Server) => void }): ReactNode {
  const stored = useDraft<ServerBody>(server as ServerBody | undefined, server ? {} : { transport: 'http' });
  const test = api.useMutation('post', '/v1/mcp/server/test', INLINE_ERROR);
  const draft: Draft<ServerBody> = {
    ...stored,
    set(changes) {
      test.reset();
      stored.set(changes);
    },
  };
  const { values, changes, set } = draft;
  const save = useMutation({
    ...INLINE_ERROR,
    mutationFn: () =>
      server
        ? http.PUT('/v1/mcp/server', { body: { ...changes, server_id: server.server_id } })
        : http.POST('/v1/mcp/server', { body: changes }),
    onSuccess: ({ data }) => data && onSaved(data),
  });

  return (
    <Form onSubmit={save.mutate}>
      <Group grow align="flex-start">
        <TextInput
          label="Name"
          description="The prefix of its tools' names. It cannot contain a dash"
          placeholder="github"
          required
          data-autofocus
          value={values.server_name ?? ''}
          onChange={(event) => set({ server_name: event.currentTarget.value })}
        />
        <Select
          label="Transport"
          description="How the gateway connects to it"
          data={TRANSPORTS}
          allowDeselect={false}
          value={values.transport}
          onChange={(transport) => set({ transport, ...(transport === 'stdio' ? { url: null } : { command: null }) })}
        />
      </Group>
      {values.transport === 'stdio' ? (
        <CommandFields draft={draft} />
      ) : (
        <RemoteFields draft={draft} isStored={server !== undefined} />
      )}
      <Accordion variant="contained" defaultValue={server && 'access'}>
        <Accordion.Item value="access">
          <Accordion.Control fz="sm">Description and access</Accordion.Control>
          <Accordion.Panel>
            <AccessFields draft={draft} />
          </Accordion.Panel>
        </Accordion.Item>
      </Accordion>
      <ErrorNotice title="The connection failed" error={test.error ?? test.data?.error} />
      {test.data?.status === 'healthy' && (
        <Alert color="teal" title={`Connected: ${formatCountWithNoun(test.data.tools.length, 'tool')}`}>
          <Tags values={test.data.tools.map(({ name }) => name)} maxVisible={12} />
        </Alert>
      )}
      <Submit label={server ? 'Save' : 'Add server'} mutation={save}>
        <Button
          variant="default"
          loading={test.isPending}
          onClick={() => test.mutate({ body: { ...changes, server_id: server?.server_id } })}
        >
          Test connection
        </Button>
      </Submit>
    </Form>
  );
}
