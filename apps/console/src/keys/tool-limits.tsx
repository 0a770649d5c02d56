import { CloseButton, Group, MultiSelect, Select, Stack } from '@mantine/core';
import { useState, type ReactNode } from 'react';
import type { Server } from '../api/types.ts';
import { useToolMatches } from '../catalog/use-tool-matches.ts';

type Limits = Record<string, string[]>;

interface LimitProps {
  server: string;
  label: string;
  tools: string[];
  onChange: (tools: string[]) => void;
}

function ServerToolSelect({ server, label, tools, onChange }: LimitProps): ReactNode {
  const [inputText, setInputText] = useState('');
  const matches = useToolMatches(inputText, server).map(({ upstream_name }) => upstream_name);
  return (
    <MultiSelect
      flex={1}
      label={`Tools of ${label}`}
      placeholder={tools.length === 0 ? 'None' : undefined}
      searchable
      hidePickedOptions
      data={[...new Set([...tools, ...matches])]}
      onSearchChange={setInputText}
      value={tools}
      onChange={onChange}
    />
  );
}

export function ToolLimits({
  servers,
  limits,
  onChange,
}: {
  servers: Server[];
  limits: Limits;
  onChange: (limits: Limits) => void;
}): ReactNode {
  const entries = Object.entries(limits);
  const getServerName = (reference: string): string =>
    servers.find(({ server_id }) => server_id === reference)?.server_name ?? reference;
  const limited = new Set(Object.keys(limits).map(getServerName));
  return (
    <Stack gap="sm">
      {entries.map(([server, tools], index) => (
        <Group key={server} gap="xs" align="flex-end" wrap="nowrap">
          <ServerToolSelect
            server={server}
            label={getServerName(server)}
            tools={tools}
            onChange={(picked) => onChange({ ...limits, [server]: picked })}
          />
          <CloseButton
            mb={4}
            aria-label={`Allow all tools of ${getServerName(server)}`}
            onClick={() => onChange(Object.fromEntries(entries.toSpliced(index, 1)))}
          />
        </Group>
      ))}
      <Select
        key={entries.length}
        aria-label="Server to narrow"
        placeholder="Pick a server to narrow"
        searchable
        limit={50}
        data={servers.map(({ server_name }) => server_name).filter((name) => !limited.has(name))}
        onChange={(server) => server && onChange({ ...limits, [server]: [] })}
      />
    </Stack>
  );
}
