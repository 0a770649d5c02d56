import type { ReactNode } from 'react';
import { useSession } from '../session/session.ts';
import { PageTabs } from '../ui/page-tabs.tsx';
import { Page } from '../ui/page.tsx';
import { PeriodPicker } from '../ui/period.tsx';
import { AuditLog } from './audit-log.tsx';
import { CallLog } from './call-log.tsx';
import { SearchMisses } from './search-misses.tsx';
import { SearchLog } from './search-log.tsx';

export function ActivityPage(): ReactNode {
  const { canReadAll } = useSession();
  return (
    <Page
      title="Activity"
      description={`What ${canReadAll ? 'every' : 'your'} key searched for and called, newest first.`}
      actions={<PeriodPicker />}
    >
      <PageTabs
        tabs={[
          { name: 'calls', label: 'Calls', content: <CallLog /> },
          { name: 'denials', label: 'Denials', content: <CallLog onlyDenials /> },
          { name: 'searches', label: 'Searches', content: <SearchLog /> },
          canReadAll && { name: 'misses', label: 'Found nothing', content: <SearchMisses /> },
          canReadAll && { name: 'audit', label: 'Audit log', content: <AuditLog /> },
        ]}
      />
    </Page>
  );
}
