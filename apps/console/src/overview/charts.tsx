import { BarChart, LineChart } from '@mantine/charts';
import { Group, SimpleGrid } from '@mantine/core';
import type { ReactNode } from 'react';
import type { CallStatistics, SearchStatistics } from '../api/types.ts';
import { formatCount, formatDuration, formatPercent } from '../ui/format.ts';
import { Status } from '../ui/data-display.tsx';
import { Panel } from '../ui/page.tsx';

const CHART_PROPS = { h: 170, dataKey: 'time', tickLine: 'none', xAxisProps: { minTickGap: 36 } } as const;
const LINE_PROPS = { curveType: 'monotone', connectNulls: false, dotProps: { r: 1.5 } } as const;

const OUTCOMES = [
  { name: 'Succeeded', color: 'indigo' },
  { name: 'Errors', color: 'red' },
  { name: 'Denied', color: 'yellow' },
];
const LATENCIES = [{ name: 'Mean', color: 'indigo' }];
const HIT_RATES = [
  { name: 'First hit', color: 'indigo' },
  { name: 'First three', color: 'teal' },
];

function applyShade(series: typeof OUTCOMES): typeof OUTCOMES {
  return series.map(({ name, color }) => ({ name, color: `${color}.6` }));
}

function Legend({ series }: { series: typeof OUTCOMES }): ReactNode {
  return (
    <Group gap="sm" fz="xs" justify="center" mt={4}>
      {series.map(({ name, color }) => (
        <Status key={name} color={color}>
          {name}
        </Status>
      ))}
    </Group>
  );
}

function getTimeFormat(bucketMinutes: number): Intl.DateTimeFormatOptions {
  if (bucketMinutes >= 1_440) return { month: 'short', day: 'numeric' };
  return { weekday: bucketMinutes > 60 ? 'short' : undefined, hour: '2-digit', minute: '2-digit', hourCycle: 'h23' };
}

interface Props {
  calls: CallStatistics;
  searches: SearchStatistics;
  bucketMinutes: number;
}

export function Charts({ calls, searches, bucketMinutes }: Props): ReactNode {
  const time = new Intl.DateTimeFormat('en', getTimeFormat(bucketMinutes));
  const callRows = calls.buckets.map(({ start, calls: count, errors, denied, mean_ms }) => ({
    time: time.format(new Date(start)),
    Succeeded: count - errors - denied,
    Errors: errors,
    Denied: denied,
    Mean: count > 0 ? mean_ms : null,
  }));
  const searchRows = searches.series.map(({ at, top1_rate, top3_rate }) => ({
    time: time.format(new Date(at)),
    'First hit': top1_rate,
    'First three': top3_rate,
  }));
  return (
    <SimpleGrid cols={{ base: 1, md: 3 }}>
      <Panel title="Calls" description="By outcome">
        <BarChart
          {...CHART_PROPS}
          type="stacked"
          data={callRows}
          series={applyShade(OUTCOMES)}
          valueFormatter={formatCount}
          yAxisProps={{ width: 40, allowDecimals: false }}
        />
        <Legend series={OUTCOMES} />
      </Panel>
      <Panel title="Latency" description="Of a call, with the upstream's time">
        <LineChart
          {...CHART_PROPS}
          {...LINE_PROPS}
          data={callRows}
          series={applyShade(LATENCIES)}
          valueFormatter={formatDuration}
          yAxisProps={{ width: 60 }}
        />
        <Legend series={LATENCIES} />
      </Panel>
      <Panel title="Search hit rate" description="Where the tool that was called next had ranked">
        <LineChart
          {...CHART_PROPS}
          {...LINE_PROPS}
          data={searchRows}
          series={applyShade(HIT_RATES)}
          valueFormatter={formatPercent}
          yAxisProps={{ width: 46, domain: [0, 1] }}
        />
        <Legend series={HIT_RATES} />
      </Panel>
    </SimpleGrid>
  );
}
