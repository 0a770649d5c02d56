import { Button, Divider } from '@mantine/core';
import { useMutation, useQuery } from '@tanstack/react-query';
import type { FlowStart } from '@toolgate/contracts/keys';
import type { ReactNode } from 'react';
import { INLINE_ERROR } from '../api/query-client.ts';
import { ErrorNotice } from '../ui/error-notice.tsx';
import { requestSso } from '../api/access-token.ts';
import { redirectToProvider } from './redirect.ts';

/** Renders nothing unless an SSO issuer is configured. */
export function SingleSignOn(): ReactNode {
  const ssoConfig = useQuery({ queryKey: ['sso'], queryFn: () => requestSso<{ console_url: string | null }>('') });
  const start = useMutation({
    ...INLINE_ERROR,
    mutationFn: async () => redirectToProvider(await requestSso<FlowStart>('/start', {}), 'sign-in'),
  });
  const consoleUrl = ssoConfig.data?.console_url;
  if (!consoleUrl) return null;
  return (
    <>
      {/* The issuer redirects to `public_url`, which cannot read the sessionStorage of another origin. */}
      {new URL(consoleUrl).origin === location.origin ? (
        <Button loading={start.isPending} onClick={() => start.mutate()}>
          Continue with single sign-on
        </Button>
      ) : (
        <Button component="a" href={consoleUrl}>
          Use single sign-on at {new URL(consoleUrl).host}
        </Button>
      )}
      <ErrorNotice error={start.error} />
      <Divider label="or" />
    </>
  );
}
