import { SegmentedControl } from '@mantine/core';
import { useInterval } from '@mantine/hooks';
import { useState, type ReactNode } from 'react';
import { useUrlState } from './use-url-state.ts';

const MINUTE_MS = 60_000;
const DAY = { name: '24h', buckets: 24, bucketMinutes: 60 };
const PERIODS = [
  { name: '1h', buckets: 30, bucketMinutes: 2 },
  DAY,
  { name: '7d', buckets: 28, bucketMinutes: 360 },
  { name: '30d', buckets: 30, bucketMinutes: 1_440 },
];

export interface Period {
  name: string;
  buckets: number;
  bucketMinutes: number;
  since: string;
  until: string;
}

/** Returns the selected period, aligned to bucket boundaries. The last bucket contains the current time. */
export function usePeriod(): Period {
  const selectedName = useUrlState().get('period');
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), 5_000, { autoInvoke: true });
  const period = PERIODS.find(({ name }) => name === selectedName) ?? DAY;
  const bucketMs = period.bucketMinutes * MINUTE_MS;
  const end = (Math.floor(now / bucketMs) + 1) * bucketMs;
  return {
    ...period,
    since: new Date(end - period.buckets * bucketMs).toISOString(),
    until: new Date(end).toISOString(),
  };
}

export function PeriodPicker(): ReactNode {
  const url = useUrlState();
  return (
    <SegmentedControl
      aria-label="Period"
      data={PERIODS.map(({ name }) => name)}
      value={url.get('period') ?? DAY.name}
      onChange={(period) => url.filter({ period })}
    />
  );
}
