import { Group, PasswordInput, Select, Switch, TagsInput, Textarea, TextInput } from '@mantine/core';
import type { ChangeEvent, ReactNode } from 'react';
import type { ServerBody } from '../api/types.ts';
import { PairsInput } from '../ui/pairs-input.tsx';
import type { Draft } from '../ui/use-draft.ts';

const AUTH_TYPES = [
  { value: 'none', label: 'None' },
  { value: 'bearer_token', label: 'Bearer token' },
  { value: 'api_key', label: 'X-API-Key header' },
  { value: 'basic', label: 'Basic' },
  { value: 'token', label: 'Authorization: token' },
  { value: 'authorization', label: 'Whole Authorization header' },
  { value: 'oauth2', label: 'OAuth 2' },
] as const;

type TextField = 'url' | 'command' | 'auth_value' | 'client_id' | 'client_secret' | 'token_url';

interface Binding {
  value: string;
  onChange: (event: ChangeEvent<HTMLInputElement>) => void;
}

function bindField({ values, set }: Draft<ServerBody>, field: TextField): Binding {
  return {
    value: String(values[field] ?? ''),
    onChange: (event) => set({ [field]: event.currentTarget.value || null }),
  };
}

export function RemoteFields({ draft, isStored }: { draft: Draft<ServerBody>; isStored: boolean }): ReactNode {
  const { values, changes, set } = draft;
  const authType = values.auth_type ?? 'none';
  // The API never returns a stored secret, so an empty field leaves it unchanged.
  const bindSecretField = (field: TextField): Binding & { placeholder?: string; autoComplete: string } => ({
    value: String(changes[field] ?? ''),
    onChange: (event) => set({ [field]: event.currentTarget.value || undefined }),
    placeholder: isStored ? 'Unchanged' : undefined,
    autoComplete: 'new-password',
  });
  return (
    <>
      <TextInput label="URL" type="url" placeholder="https://example.com/mcp" required {...bindField(draft, 'url')} />
      <Group grow align="flex-start">
        <Select
          label="Authentication"
          data={AUTH_TYPES}
          allowDeselect={false}
          value={authType}
          onChange={(auth_type) => set({ auth_type, oauth2_flow: null })}
        />
        {authType !== 'none' && authType !== 'oauth2' && (
          <PasswordInput label="Credential" {...bindSecretField('auth_value')} />
        )}
        {authType === 'oauth2' && <TextInput label="Token URL" type="url" {...bindField(draft, 'token_url')} />}
      </Group>
      {authType === 'oauth2' && (
        <>
          <Switch
            label="Each person connects their own account"
            description="The other fields may stay empty if the server publishes OAuth metadata and registers clients"
            checked={values.oauth2_flow === 'authorization_code'}
            onChange={({ currentTarget }) =>
              set({ oauth2_flow: currentTarget.checked ? 'authorization_code' : 'client_credentials' })
            }
          />
          <Group grow>
            <TextInput label="Client ID" {...bindField(draft, 'client_id')} />
            <PasswordInput label="Client secret" {...bindSecretField('client_secret')} />
          </Group>
          <TagsInput label="Scopes" value={values.scopes ?? []} onChange={(scopes) => set({ scopes })} />
        </>
      )}
      <PairsInput
        label="Headers"
        noun="header"
        defaultValue={values.static_headers}
        onChange={(static_headers) => set({ static_headers })}
      />
    </>
  );
}

export function CommandFields({ draft }: { draft: Draft<ServerBody> }): ReactNode {
  const { values, set } = draft;
  return (
    <>
      <TextInput
        label="Command"
        description="It runs on the gateway's machine, so the config file must allow commands from the API"
        placeholder="npx"
        required
        {...bindField(draft, 'command')}
      />
      <Textarea
        label="Arguments"
        description="One a line"
        autosize
        minRows={2}
        defaultValue={values.args?.join('\n')}
        onChange={(event) => set({ args: event.currentTarget.value.split('\n').filter(Boolean) })}
      />
      <PairsInput label="Environment" noun="variable" defaultValue={values.env} onChange={(env) => set({ env })} />
    </>
  );
}
