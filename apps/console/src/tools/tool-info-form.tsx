import { Group, TagsInput, Textarea } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import type { Tool } from '../api/types.ts';
import { Form, Submit } from '../ui/form.tsx';
import { useDraft } from '../ui/use-draft.ts';

type Info = Omit<Tool['info'], 'description'> & { description?: string | null };

export function ToolInfoForm({ tool }: { tool: Tool }): ReactNode {
  const { values, changes, set } = useDraft<Info>(tool.info, {});
  const examples = values.examples ?? [];
  const save = api.useMutation('patch', '/v1/tools/{tool}', {
    ...INLINE_ERROR,
    onSuccess: () => void notifications.show({ color: 'teal', message: `Saved ${tool.name}.` }),
  });
  return (
    <Form onSubmit={() => save.mutate({ params: { path: { tool: tool.tool_id } }, body: changes })}>
      <Group grow align="flex-start">
        <TagsInput
          label="Tags"
          placeholder="Type one, then Enter"
          value={values.tags ?? []}
          onChange={(tags) => set({ tags })}
        />
        <TagsInput
          label="Categories"
          placeholder="Type one, then Enter"
          value={values.categories ?? []}
          onChange={(categories) => set({ categories })}
        />
      </Group>
      <TagsInput
        label="Usage examples"
        description="What someone would ask for. Search finds the tool by these words too"
        placeholder="Type one, then Enter"
        value={examples.map(({ query }) => query)}
        onChange={(queries) =>
          set({ examples: queries.map((query) => examples.find((example) => example.query === query) ?? { query }) })
        }
      />
      <Textarea
        label="Description"
        description="Shown to agents in place of the server's own"
        autosize
        minRows={2}
        maxRows={10}
        value={values.description ?? ''}
        onChange={(event) => set({ description: event.currentTarget.value || null })}
      />
      <Submit label="Save" mutation={save} disabled={Object.keys(changes).length === 0} />
    </Form>
  );
}
