import { Badge, Paper, SimpleGrid, Skeleton, Text } from '@mantine/core';
import { lazy, Suspense, type ReactNode } from 'react';
import { api } from '../api/client.ts';
import { POLLING } from '../api/query-client.ts';
import type { CallStatistics, SearchStatistics } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { formatCount, formatDuration, formatPercent, formatCountWithNoun } from '../ui/format.ts';
import { QueryResult } from '../ui/query-result.tsx';
import { Page } from '../ui/page.tsx';
import { PeriodPicker, usePeriod } from '../ui/period.tsx';
import { FirstSteps } from './first-steps.tsx';
import { TopTools } from './top-tools.tsx';
import { UpstreamHealth } from './upstream-health.tsx';

// The chart library is a third of the console's code, and only this page needs it.
const Charts = lazy(async () => ({ default: (await import('./charts.tsx')).Charts }));

function StatCard({ label, value, note }: { label: string; value: string; note: string }): ReactNode {
  return (
    <Paper withBorder p="md" role="group" aria-label={label}>
      <Text size="xs" c="dimmed" fw={500}>
        {label}
      </Text>
      <Text fz={26} fw={650} lh={1.4}>
        {value}
      </Text>
      <Text size="xs" c="dimmed">
        {note}
      </Text>
    </Paper>
  );
}

function StatCards({ calls: { total }, searches }: { calls: CallStatistics; searches: SearchStatistics }): ReactNode {
  const called = total.calls > 0;
  return (
    <SimpleGrid cols={{ base: 2, md: 5 }}>
      <StatCard label="Calls" value={formatCount(total.calls)} note={`${formatCount(total.denied)} denied`} />
      <StatCard
        label="Errors"
        value={formatPercent(called ? total.errors / total.calls : null)}
        note={formatCountWithNoun(total.errors, 'call')}
      />
      <StatCard
        label="Mean latency"
        value={formatDuration(called ? total.mean_ms : null)}
        note={called ? `slowest ${formatDuration(total.max_ms)}` : 'upstream included'}
      />
      <StatCard
        label="Search hit rate"
        value={formatPercent(searches.top1_rate)}
        note={`${formatCountWithNoun(searches.searches, 'search', 'searches')}, ${formatCount(searches.empty)} empty`}
      />
      <StatCard
        label="Tokens saved"
        value={formatCount(Math.round(searches.tokens_saved))}
        note="estimated, against full lists"
      />
    </SimpleGrid>
  );
}

function Ranker(): ReactNode {
  const { data } = api.useQuery('get', '/health/search', {}, POLLING);
  if (!data) return null;
  return (
    <Badge size="lg" fz="xs">
      {data.ranker} ranking{data.indexing > 0 && `, ${formatCount(data.indexing)} to index`}
    </Badge>
  );
}

export function OverviewPage(): ReactNode {
  const { isAdmin, canReadAll } = useSession();
  const { since, until, buckets, bucketMinutes } = usePeriod();
  const calls = api.useQuery(
    'get',
    '/audit/statistics',
    { params: { query: { since, until, bucket_minutes: bucketMinutes, top: 6 } } },
    POLLING,
  );
  const searches = api.useQuery('get', '/v1/search/stats', { params: { query: { since, until, buckets } } }, POLLING);
  const combinedQuery = {
    data: calls.data && searches.data && { calls: calls.data, searches: searches.data },
    error: calls.error ?? searches.error,
    refetch: () => Promise.all([calls.refetch(), searches.refetch()]),
  };
  return (
    <Page
      title="Overview"
      description={
        canReadAll ? 'What agents asked of this gateway, and how it went.' : 'What your key did, and how it went.'
      }
      actions={
        <>
          {canReadAll && <Ranker />}
          <PeriodPicker />
        </>
      }
    >
      {isAdmin && <FirstSteps />}
      <QueryResult query={combinedQuery}>
        {(statistics) => (
          <>
            <StatCards {...statistics} />
            {statistics.calls.total.calls + statistics.searches.searches > 0 && (
              <Suspense fallback={<Skeleton h={276} role="status" aria-label="Loading" />}>
                <Charts {...statistics} bucketMinutes={bucketMinutes} />
              </Suspense>
            )}
            <SimpleGrid cols={{ base: 1, md: 2 }}>
              <TopTools tools={statistics.calls.top_tools} />
              <UpstreamHealth />
            </SimpleGrid>
          </>
        )}
      </QueryResult>
    </Page>
  );
}
