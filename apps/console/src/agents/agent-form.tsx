import { PasswordInput, Switch, TagsInput, Textarea, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { JsonObject } from '@toolgate/json';
import { useState, type ReactNode } from 'react';
import { http } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import type { Agent } from '../api/types.ts';
import { Form, Submit } from '../ui/form.tsx';
import { useDraft } from '../ui/use-draft.ts';

export function AgentForm({ onSaved }: { onSaved: (agent: Agent) => void }): ReactNode {
  const [pasting, setPasting] = useState(false);
  const { values, set } = useDraft(undefined, { name: '', address: '', card: '', token: '', groups: [] as string[] });
  const register = useMutation({
    ...INLINE_ERROR,
    mutationFn: () =>
      http.POST('/v1/agents', {
        body: {
          agent_name: values.name,
          agent_access_groups: values.groups,
          ...(pasting
            ? { agent_card_params: JSON.parse(values.card) as JsonObject }
            : { agent_card_url: values.address }),
          ...(values.token && { litellm_params: { api_key: values.token } }),
        },
      }),
    onSuccess: ({ data }) => data && onSaved(data),
  });
  return (
    <Form onSubmit={register.mutate}>
      <TextInput
        label="Name"
        placeholder="translator"
        required
        data-autofocus
        value={values.name}
        onChange={(event) => set({ name: event.currentTarget.value })}
      />
      {pasting ? (
        <Textarea
          label="Card"
          description="The JSON of an A2A 0.3 or 1.0 card"
          required
          autosize
          minRows={8}
          maxRows={16}
          classNames={{ input: 'monospace' }}
          value={values.card}
          onChange={(event) => set({ card: event.currentTarget.value })}
        />
      ) : (
        <TextInput
          label="Address"
          description="The agent's base URL, or that of its card"
          type="url"
          placeholder="https://agent.example.com"
          required
          value={values.address}
          onChange={(event) => set({ address: event.currentTarget.value })}
        />
      )}
      <PasswordInput
        label="Bearer token"
        description="If the agent asks for one"
        autoComplete="new-password"
        value={values.token}
        onChange={(event) => set({ token: event.currentTarget.value })}
      />
      <TagsInput label="Access groups" value={values.groups} onChange={(groups) => set({ groups })} />
      <Submit label="Register" mutation={register}>
        <Switch
          mr="auto"
          label="Paste its card instead"
          checked={pasting}
          onChange={(event) => setPasting(event.currentTarget.checked)}
        />
      </Submit>
    </Form>
  );
}
