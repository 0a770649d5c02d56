import { IconChartBar } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useLocation } from 'wouter';
import type { CallStatistics } from '../api/types.ts';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { formatCount, formatDuration, formatPercent } from '../ui/format.ts';
import { Panel } from '../ui/page.tsx';
import { usePeriod } from '../ui/period.tsx';
import { buildLink } from '../ui/use-url-state.ts';

export function TopTools({ tools }: { tools: CallStatistics['top_tools'] }): ReactNode {
  const [, navigate] = useLocation();
  const period = usePeriod().name;
  return (
    <Panel title="Top tools">
      <DataTable
        borderless
        label="Top tools"
        rows={tools}
        rowKey={({ tool }) => tool}
        onOpen={({ tool }) => navigate(buildLink('/activity', { tab: 'calls', q: tool, period }))}
        empty={{ icon: IconChartBar, title: 'No calls in this period' }}
        columns={[
          { title: 'Tool', cell: ({ tool }) => <RowTitle name={tool} /> },
          { title: 'Calls', width: 64, align: 'right', cell: ({ calls }) => formatCount(calls) },
          { title: 'Errors', width: 68, align: 'right', cell: ({ calls, errors }) => formatPercent(errors / calls) },
          { title: 'Mean', width: 80, align: 'right', cell: ({ mean_ms }) => formatDuration(mean_ms) },
        ]}
      />
    </Panel>
  );
}
