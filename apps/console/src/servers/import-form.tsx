import { Textarea } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { http } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import type { Server } from '../api/types.ts';
import { Form, Submit } from '../ui/form.tsx';
import { formatJson, formatCountWithNoun } from '../ui/format.ts';
import { parseServerConfig } from './server-config.ts';

const EXAMPLE = formatJson({ mcpServers: { docs: { url: 'https://example.com/mcp' } } });

export function ImportForm({ onAdded }: { onAdded: (servers: Server[]) => void }): ReactNode {
  const [text, setText] = useState('');
  const add = useMutation({
    ...INLINE_ERROR,
    mutationFn: () => http.POST('/v1/mcp/server/import', { body: { mcpServers: parseServerConfig(text) } }),
    onSuccess({ data = [] }) {
      notifications.show({ color: 'teal', message: `Added ${formatCountWithNoun(data.length, 'server')}.` });
      onAdded(data);
    },
  });
  return (
    <Form onSubmit={add.mutate}>
      <Textarea
        label="Config of Claude, Cursor or VS Code"
        description="The whole file or just its servers. Comments may stay"
        placeholder={EXAMPLE}
        required
        autosize
        minRows={10}
        maxRows={20}
        spellCheck={false}
        classNames={{ input: 'monospace' }}
        value={text}
        onChange={(event) => setText(event.currentTarget.value)}
      />
      <Submit label="Add servers" mutation={add} />
    </Form>
  );
}
