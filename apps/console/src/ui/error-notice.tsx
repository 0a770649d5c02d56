import { Alert, Button, Text } from '@mantine/core';
import { IconAlertCircle } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { ApiError } from '../api/api-error.ts';

interface Props {
  error: Error | string | null | undefined;
  title?: string;
  onRetry?: () => void;
}

export function ErrorNotice({ error, title, onRetry }: Props): ReactNode {
  if (!error) return null;
  return (
    <Alert color="red" icon={<IconAlertCircle />} title={title}>
      <Text size="sm" style={{ whiteSpace: 'pre-wrap' }}>
        {typeof error === 'string' ? error : error.message}
      </Text>
      {error instanceof ApiError && error.code && (
        <Text size="xs" mt={4} ff="monospace">
          {error.code} · request {error.requestId}
        </Text>
      )}
      {onRetry && (
        <Button mt="xs" size="xs" variant="default" onClick={onRetry}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

export function Warnings({ warnings = [] }: { warnings?: string[] }): ReactNode {
  return warnings.map((warning) => (
    <Alert key={warning} color="yellow" p="xs">
      {warning}
    </Alert>
  ));
}
