import { Button, Combobox, Group, Text, Tooltip, useCombobox } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { IconBulb } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { Detail } from '../ui/data-table.tsx';
import { useToolMatches } from '../catalog/use-tool-matches.ts';

const MAX_CHOICES = 6;
const REASONS = { called_next: 'Keys called this tool next', nearest: 'The nearest tool, though too far to be found' };

interface Props {
  query: string;
  proposal?: { tool: string; why: keyof typeof REASONS };
}

function Choices({ text }: { text: string }): ReactNode {
  const tools = useToolMatches(text).slice(0, MAX_CHOICES);
  if (tools.length === 0) return <Combobox.Empty>No tool matches</Combobox.Empty>;
  return tools.map(({ tool_id, name, description }) => (
    <Combobox.Option key={tool_id} value={name}>
      <Text size="sm" fw={550} truncate>
        {name}
      </Text>
      <Detail>{description}</Detail>
    </Combobox.Option>
  ));
}

/** Adds `query` as a usage example of the selected tool. */
export function AddExampleButton({ query, proposal }: Props): ReactNode {
  const [text, setText] = useState('');
  const combobox = useCombobox({ onDropdownOpen: () => combobox.focusSearchInput() });
  const addExample = api.useMutation('post', '/v1/tools/{tool}/examples', {
    onSuccess: ({ name }) =>
      void notifications.show({ color: 'teal', message: `“${query}” is now an example of ${name}.` }),
  });
  const selectTool = (tool: string): void => {
    addExample.mutate({ params: { path: { tool } }, body: { query } });
    combobox.closeDropdown();
    combobox.focusTarget();
  };
  return (
    <Group gap="xs" justify="flex-end" wrap="nowrap">
      {proposal && (
        <Tooltip label={REASONS[proposal.why]}>
          <Button
            size="xs"
            variant="light"
            leftSection={<IconBulb size={14} />}
            disabled={addExample.isPending}
            aria-label={`Make it an example of ${proposal.tool}`}
            onClick={() => selectTool(proposal.tool)}
          >
            {proposal.tool}
          </Button>
        </Tooltip>
      )}
      <Combobox store={combobox} width={380} position="bottom-end" keepMounted={false} onOptionSubmit={selectTool}>
        <Combobox.Target targetType="button" withAriaAttributes={false}>
          <Button
            size="xs"
            variant="default"
            flex="none"
            leftSection={!proposal && <IconBulb size={14} />}
            loading={addExample.isPending}
            aria-expanded={combobox.dropdownOpened}
            onClick={() => combobox.toggleDropdown()}
          >
            {proposal ? 'Another tool…' : 'Make it an example of…'}
          </Button>
        </Combobox.Target>
        <Combobox.Dropdown>
          <Combobox.Search
            aria-label="The tool that it should find"
            placeholder="The tool that it should find"
            value={text}
            onChange={(event) => setText(event.currentTarget.value)}
          />
          <Combobox.Options aria-label="Tools">
            <Choices text={text} />
          </Combobox.Options>
        </Combobox.Dropdown>
      </Combobox>
    </Group>
  );
}
