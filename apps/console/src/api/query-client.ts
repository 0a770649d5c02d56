import { notifications } from '@mantine/notifications';
import { keepPreviousData, MutationCache, QueryClient } from '@tanstack/react-query';
import type { ApiError } from './api-error.ts';

/** Mutation option that suppresses the error notification, for forms that render the error inline. */
export const INLINE_ERROR = { meta: { inlineError: true } };

/** Query option that keeps the previous rows visible while the next page or filter loads. */
export const KEEP_PREVIOUS_ROWS = { placeholderData: keepPreviousData };

/** Query options for data that changes on the server without a user action. */
export const POLLING = { ...KEEP_PREVIOUS_ROWS, refetchInterval: 5_000 };

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // The gateway may be on localhost, so `navigator.onLine` must not pause requests.
    queries: { networkMode: 'always', retry: (failures, error) => failures < 2 && (error as ApiError).status === 503 },
    mutations: { networkMode: 'always', gcTime: 0 },
  },
  mutationCache: new MutationCache({
    // The cache's `onSuccess` runs before the mutation's own, which may replace the stored key.
    onSettled: () => void queryClient.invalidateQueries(),
    onError(error, _variables, _context, mutation) {
      if (!mutation.meta?.inlineError) notifications.show({ color: 'red', message: error.message });
    },
  }),
});
