import { Button, Center, Loader, Stack } from '@mantine/core';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { ErrorNotice } from '../ui/error-notice.tsx';
import { SessionContext, createSession } from './session.ts';
import { SignIn } from './sign-in.tsx';
import { signOut, useStoredKey } from '../api/stored-key.ts';

function SessionProvider({ children }: { children: ReactNode }): ReactNode {
  const identity = api.useQuery('get', '/key/whoami');
  if (identity.data) return <SessionContext value={createSession(identity.data)}>{children}</SessionContext>;
  return (
    <Center component="main" h="100dvh">
      {identity.error ? (
        <Stack>
          <ErrorNotice error={identity.error} onRetry={() => void identity.refetch()} />
          <Button variant="default" onClick={() => signOut()}>
            Sign out
          </Button>
        </Stack>
      ) : (
        <Loader role="status" aria-label="Loading" />
      )}
    </Center>
  );
}

export function RequireSession({ children }: { children: ReactNode }): ReactNode {
  return useStoredKey() === null ? <SignIn /> : <SessionProvider>{children}</SessionProvider>;
}
