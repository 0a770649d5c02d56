import { useDebouncedValue } from '@mantine/hooks';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import type { ToolSummary } from '../api/types.ts';
import { DEBOUNCE_MS } from '../ui/filters.tsx';

/** Returns up to 30 tools that match `inputText`. The gateway filters, so the cost is independent of catalog size. */
export function useToolMatches(inputText: string, server?: string): ToolSummary[] {
  const [text] = useDebouncedValue(inputText, DEBOUNCE_MS);
  const query = { text: text || undefined, server, size: 30, sort: 'calls' as const };
  return api.useQuery('get', '/v1/tools', { params: { query } }, KEEP_PREVIOUS_ROWS).data?.tools ?? [];
}
