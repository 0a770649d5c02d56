import { Skeleton, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { ErrorNotice } from './error-notice.tsx';

interface Props<Data> {
  query: { data: Data | undefined; error: Error | null; refetch: () => unknown };
  children: (data: Data) => ReactNode;
}

export function Loading(): ReactNode {
  return (
    <Stack gap="xs" role="status" aria-label="Loading">
      {[1, 2, 3, 4].map((row) => (
        <Skeleton key={row} height={36} />
      ))}
    </Stack>
  );
}

/** If a refetch fails, the error is rendered above the previous data, so that forms keep their input. */
export function QueryResult<Data>({ query: { data, error, refetch }, children }: Props<Data>): ReactNode {
  return (
    <>
      <ErrorNotice error={error} onRetry={() => void refetch()} />
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
