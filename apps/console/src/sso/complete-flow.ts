import { notifications } from '@mantine/notifications';
import type { SignIn } from '@toolgate/contracts/keys';
import { http } from '../api/client.ts';
import { requestSso, storeToken } from '../api/access-token.ts';
import { consumeCallback } from './redirect.ts';

/** Completes the sign-in or connection flow if this page load is an OAuth callback. Runs before the first render. */
export async function completeOAuthFlow(): Promise<void> {
  const pendingFlow = consumeCallback();
  if (!pendingFlow) return;
  try {
    if (pendingFlow === 'unexpected')
      throw new Error('This tab did not start that authorization, so the callback was ignored.');
    if (pendingFlow.kind === 'sign-in') {
      history.replaceState(null, '', pendingFlow.from);
      return storeToken(await requestSso<SignIn>('/finish', pendingFlow.callback));
    }
    const { data } = await http.POST('/v1/connections/finish', { body: pendingFlow.callback });
    notifications.show({ color: 'green', message: `Your ${data?.server_name} account is connected.` });
  } catch (error) {
    notifications.show({ color: 'red', message: (error as Error).message, autoClose: false });
  }
}
