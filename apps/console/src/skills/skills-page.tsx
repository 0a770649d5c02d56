import { Button, Group } from '@mantine/core';
import { IconBook2, IconUpload } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api } from '../api/client.ts';
import { KEEP_PREVIOUS_ROWS } from '../api/query-client.ts';
import { useSession } from '../session/session.ts';
import { DataTable, RowTitle } from '../ui/data-table.tsx';
import { Dialog } from '../ui/dialogs.tsx';
import { SearchFilter } from '../ui/filters.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { Time } from '../ui/data-display.tsx';
import { Page } from '../ui/page.tsx';
import { CursorControls, PAGE_SIZE } from '../ui/paging.tsx';
import { useUrlState } from '../ui/use-url-state.ts';
import { SkillSheet } from './skill-sheet.tsx';
import { UploadForm } from './upload-form.tsx';

export function SkillsPage(): ReactNode {
  const url = useUrlState();
  const { is_child, user_role } = useSession();
  const [text, open] = [url.get('q')?.trim() || undefined, url.get('skill')];
  const query = { query: text, top_k: PAGE_SIZE, limit: PAGE_SIZE, page: url.get('cursor') };
  const skills = api.useQuery('get', '/v1/skills', { params: { query } }, KEEP_PREVIOUS_ROWS);
  const canUpload = !is_child && !user_role?.endsWith('_viewer');
  return (
    <Page
      title="Skills"
      description="Instructions and files that an agent finds with skill_search and loads when it needs them."
      actions={
        canUpload && (
          <Button leftSection={<IconUpload size={16} />} onClick={() => url.set({ add: 1 })}>
            Upload a skill
          </Button>
        )
      }
    >
      <Group>
        <SearchFilter name="q" label="Search by what you need done" />
      </Group>
      <QueryResult query={skills}>
        {({ data, next_page }) => (
          <>
            <DataTable
              label="Skills"
              rows={data}
              rowKey={({ id }) => id}
              onOpen={({ id }) => url.set({ skill: id })}
              empty={
                text
                  ? { icon: IconBook2, title: 'No skill matches' }
                  : {
                      icon: IconBook2,
                      title: 'No skills yet',
                      description: 'A skill is a directory with a SKILL.md in it.',
                    }
              }
              columns={[
                {
                  title: 'Skill',
                  cell: ({ display_title, description }) => <RowTitle name={display_title} detail={description} />,
                },
                { title: 'Version', width: 100, cell: ({ latest_version }) => latest_version },
                text
                  ? { title: 'Score', width: 130, cell: ({ search_score }) => search_score?.toFixed(2) }
                  : { title: 'Updated', width: 130, cell: ({ updated_at }) => <Time at={updated_at} /> },
              ]}
            />
            <CursorControls next={next_page} />
          </>
        )}
      </QueryResult>
      {open && <SkillSheet id={open} onClose={() => url.set({ skill: null })} />}
      {url.get('add') && (
        <Dialog title="Upload a skill" onClose={() => url.set({ add: null })}>
          <UploadForm onSaved={({ id }) => url.set({ add: null, skill: id })} />
        </Dialog>
      )}
    </Page>
  );
}
