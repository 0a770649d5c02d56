import { Alert, Autocomplete, Code, Stack, Text, TextInput } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { useToolMatches } from '../catalog/use-tool-matches.ts';
import { Dialog } from '../ui/dialogs.tsx';
import { Form, Submit } from '../ui/form.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { useKeyLabel } from './key-filter.tsx';

interface ExplainRequest {
  key: string;
  tool: string;
  address?: string;
}

/** Shows which rule allows or denies `request` under the current settings. */
export function AccessExplanation({ request }: { request: ExplainRequest }): ReactNode {
  const explanation = api.useQuery('post', '/key/explain', { body: request });
  return (
    <QueryResult query={explanation}>
      {({ allowed, rule, reason, client }) => (
        <Alert color={allowed ? 'teal' : 'red'} title={allowed ? 'Allowed by the current settings' : 'Denied'}>
          <Text size="sm">{reason}</Text>
          <Text size="xs" mt="xs">
            Decided by <Code>{rule}</Code>, for a request from {client.address}.
          </Text>
        </Alert>
      )}
    </QueryResult>
  );
}

export function ExplainDialog({ token, onClose }: { token: string; onClose: () => void }): ReactNode {
  const label = useKeyLabel(token);
  const [tool, setTool] = useState('');
  const [address, setAddress] = useState('');
  const [request, setRequest] = useState<ExplainRequest>();
  const matches = useToolMatches(tool).map(({ name }) => name);
  const explainTool = (name: string): void =>
    setRequest({ key: token, tool: name.trim(), address: address.trim() || undefined });
  return (
    <Dialog title={`May ${label} use…`} onClose={onClose}>
      <Stack>
        <Form onSubmit={() => explainTool(tool)}>
          <Autocomplete
            label="Tool"
            description="Or agent:name, or skill:name"
            required
            data-autofocus
            data={matches}
            value={tool}
            onChange={setTool}
            onOptionSubmit={explainTool}
          />
          <TextInput
            label="From address"
            placeholder="Your own"
            value={address}
            onChange={(event) => setAddress(event.currentTarget.value)}
          />
          <Submit label="Explain" />
        </Form>
        {request && <AccessExplanation request={request} />}
      </Stack>
    </Dialog>
  );
}
