import { Stack, Tabs } from '@mantine/core';
import type { ReactNode } from 'react';
import { useUrlState } from './use-url-state.ts';

export interface PageTab {
  name: string;
  label: string;
  content: ReactNode;
}

export function PageTabs({ tabs }: { tabs: (PageTab | false)[] }): ReactNode {
  const url = useUrlState();
  const visibleTabs = tabs.filter((tab) => tab !== false);
  const current = visibleTabs.find(({ name }) => name === url.get('tab')) ?? visibleTabs[0];
  return (
    <Tabs value={current?.name} onChange={(tab) => url.filter({ tab, q: null })}>
      {visibleTabs.length > 1 && (
        <Tabs.List mb="md">
          {visibleTabs.map(({ name, label }) => (
            <Tabs.Tab key={name} value={name}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
      )}
      {visibleTabs.map(({ name, content }) => (
        <Tabs.Panel key={name} value={name}>
          <Stack>{content}</Stack>
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
