import { Alert, Button, Group, Text, Title } from '@mantine/core';
import { IconActivity } from '@tabler/icons-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.ts';
import { POLLING } from '../api/query-client.ts';
import type { LoggedCall } from '../api/types.ts';
import ERROR_MEANINGS from '../generated/error-meanings.json';
import { AccessExplanation } from '../keys/explain-access.tsx';
import { KeyFilter } from '../keys/key-filter.tsx';
import { ServerFilter } from '../catalog/servers.tsx';
import { useSession } from '../session/session.ts';
import { CodeBlock } from '../ui/code-block.tsx';
import { DataTable, Detail, RowTitle } from '../ui/data-table.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { SearchFilter, SelectFilter } from '../ui/filters.tsx';
import { formatDuration, formatKeyLabel } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { PropertyList, Status, Time } from '../ui/data-display.tsx';
import { CursorControls, PAGE_SIZE } from '../ui/paging.tsx';
import { usePeriod } from '../ui/period.tsx';
import { buildLink, useUrlState } from '../ui/use-url-state.ts';

const OUTCOMES: Record<LoggedCall['outcome'], { label: string; color: string }> = {
  ok: { label: 'Succeeded', color: 'teal' },
  tool_error: { label: 'Tool error', color: 'red' },
  invalid: { label: 'Invalid', color: 'orange' },
  denied: { label: 'Denied', color: 'yellow' },
  failed: { label: 'Failed', color: 'red' },
  cancelled: { label: 'Cancelled', color: 'gray' },
};

const OUTCOME_OPTIONS = [
  { value: 'tool_error,invalid,denied,failed', label: 'Any problem' },
  ...Object.entries(OUTCOMES).map(([value, { label }]) => ({ value, label })),
];

/** Shown instead of the tool name when the key was rejected first: blocked, expired or from a denied IP address. */
const REJECTED_KEY_LABEL = 'Key rejected';

function Outcome({ call: { outcome } }: { call: LoggedCall }): ReactNode {
  return <Status color={OUTCOMES[outcome].color}>{OUTCOMES[outcome].label}</Status>;
}

function getFailureCause({ outcome, code }: LoggedCall): string | undefined {
  if (code) return ERROR_MEANINGS[code as keyof typeof ERROR_MEANINGS] ?? code;
  return outcome === 'tool_error' ? 'The tool ran, and reported an error of its own.' : undefined;
}

function Payload({ label, text }: { label: string; text: string | null }): ReactNode {
  if (text === null) return null;
  return (
    <>
      <Title order={3}>{label}</Title>
      <CodeBlock label={label} text={text} />
    </>
  );
}

function CallSheet({ call, onClose }: { call: LoggedCall; onClose: () => void }): ReactNode {
  const { canReadAll } = useSession();
  const { token, tool, address, server_id } = call;
  const isExplained = canReadAll && tool !== '' && call.outcome === 'denied' && call.code !== 'rate_limited';
  return (
    <Sheet title={tool || REJECTED_KEY_LABEL} onClose={onClose}>
      {isExplained ? (
        <AccessExplanation request={{ key: token, tool, address }} />
      ) : (
        getFailureCause(call) && <Alert color="red">{getFailureCause(call)}</Alert>
      )}
      <PropertyList
        properties={{
          Outcome: <Outcome call={call} />,
          Code: call.code,
          Meaning: isExplained && getFailureCause(call),
          When: new Date(call.at).toLocaleString(),
          Duration: formatDuration(call.duration_ms),
          Key: formatKeyLabel(call.key_alias, token),
          User: call.user_id,
          Team: call.team_id,
          From: address,
          Request: call.request_id,
        }}
      />
      {server_id && (
        <Group gap="xs">
          <Button size="xs" variant="default" component={Link} href={buildLink('/servers', { server: server_id })}>
            Open its server
          </Button>
          <Button size="xs" variant="default" component={Link} href={buildLink('/playground', { tool })}>
            Try the tool
          </Button>
        </Group>
      )}
      <Payload label="Arguments" text={call.arguments} />
      <Payload label="Result" text={call.result} />
      {canReadAll && call.arguments === null && (
        <Text size="xs" c="dimmed">
          Arguments and results are kept only when toolgate.audit.record_payloads is on.
        </Text>
      )}
    </Sheet>
  );
}

export function CallLog({ onlyDenials }: { onlyDenials?: boolean }): ReactNode {
  const url = useUrlState();
  const { canReadAll } = useSession();
  const [open, setOpen] = useState<LoggedCall>();
  const filters = { tool: url.get('q')?.trim() || undefined, key: url.get('key'), server_id: url.get('server') };
  const outcome = onlyDenials ? 'denied' : url.get('outcome');
  const query = { ...filters, outcome, since: usePeriod().since, cursor: url.get('cursor'), limit: PAGE_SIZE };
  const log = api.useQuery('get', '/audit/calls', { params: { query } }, POLLING);
  return (
    <>
      <Group gap="xs">
        <SearchFilter name="q" label="A tool’s whole name, such as math-add" />
        {canReadAll && <KeyFilter label="Key" />}
        {canReadAll && <ServerFilter />}
        {!onlyDenials && <SelectFilter name="outcome" label="Outcome" data={OUTCOME_OPTIONS} />}
      </Group>
      <QueryResult query={log}>
        {({ calls, next_cursor }) => (
          <>
            <DataTable
              label={onlyDenials ? 'Denials' : 'Calls'}
              rows={calls}
              rowKey={({ id }) => id}
              onOpen={setOpen}
              empty={{
                icon: IconActivity,
                title: `No ${onlyDenials ? 'denials' : 'calls'}`,
                description: 'None in this period match these filters.',
              }}
              columns={[
                { title: 'When', width: 120, cell: ({ at }) => <Time at={at} /> },
                {
                  title: 'Tool',
                  cell: (call) => <RowTitle name={call.tool || REJECTED_KEY_LABEL} detail={getFailureCause(call)} />,
                },
                { title: 'Outcome', width: 140, cell: (call) => <Outcome call={call} /> },
                canReadAll && {
                  title: 'Key',
                  width: 180,
                  cell: ({ key_alias, token }) => <Detail>{formatKeyLabel(key_alias, token)}</Detail>,
                },
                {
                  title: 'Duration',
                  width: 100,
                  align: 'right',
                  cell: ({ duration_ms }) => formatDuration(duration_ms),
                },
              ]}
            />
            <CursorControls next={next_cursor} />
          </>
        )}
      </QueryResult>
      {open && <CallSheet call={open} onClose={() => setOpen(undefined)} />}
    </>
  );
}
