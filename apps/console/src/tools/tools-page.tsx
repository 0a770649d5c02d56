import type { ReactNode } from 'react';
import { useSession } from '../session/session.ts';
import { PageTabs } from '../ui/page-tabs.tsx';
import { Page } from '../ui/page.tsx';
import { useUrlState } from '../ui/use-url-state.ts';
import { ChangeHistory } from './change-history.tsx';
import { LintFindings } from './lint-findings.tsx';
import { ToolList } from './tool-list.tsx';
import { ToolSheet } from './tool-sheet.tsx';

export function ToolsPage(): ReactNode {
  const url = useUrlState();
  const { canReadAll } = useSession();
  const open = url.get('tool');
  return (
    <Page
      title="Tools"
      description={
        canReadAll
          ? 'Every tool that the servers list. Tags and examples help search find them.'
          : 'Every tool that your key may call.'
      }
    >
      <PageTabs
        tabs={[
          { name: 'all', label: 'All tools', content: <ToolList /> },
          canReadAll && { name: 'lint', label: 'Lint findings', content: <LintFindings /> },
          canReadAll && { name: 'changes', label: 'Upstream changes', content: <ChangeHistory /> },
        ]}
      />
      {open && <ToolSheet key={open} name={open} onClose={() => url.set({ tool: null })} />}
    </Page>
  );
}
