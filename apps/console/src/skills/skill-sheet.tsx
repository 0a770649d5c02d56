import { Button, Group, Select, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { api, http } from '../api/client.ts';
import type { Skill } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { CodeBlock } from '../ui/code-block.tsx';
import { confirmAction } from '../ui/confirm.tsx';
import { Sheet } from '../ui/dialogs.tsx';
import { QueryResult } from '../ui/query-result.tsx';
import { PropertyList, Time } from '../ui/data-display.tsx';

async function downloadSkill({ id, name }: Skill, version: string): Promise<void> {
  const { data } = await http.GET('/v1/skills/{skill_id}/content', {
    params: { path: { skill_id: id }, query: { version } },
    parseAs: 'blob',
  });
  const href = URL.createObjectURL(data as Blob);
  Object.assign(document.createElement('a'), { href, download: `${name}.zip` }).click();
  URL.revokeObjectURL(href);
}

/** Shows a file as plain text and never renders its markup, because any key can upload a skill. */
function FileText({ skill_id, version, path }: { skill_id: string; version: string; path: string }): ReactNode {
  const file = api.useQuery('get', '/v1/skills/{skill_id}/files/{path}', {
    params: { path: { skill_id, path }, query: { version } },
    parseAs: 'text',
  });
  return (
    <QueryResult query={file}>
      {(text) =>
        text?.includes('\0') ? (
          <Text size="sm">This is not a text file. It is in the zip.</Text>
        ) : (
          <CodeBlock label={path} text={text ?? ''} />
        )
      }
    </QueryResult>
  );
}

function Details({ skill, onClose }: { skill: Skill; onClose: () => void }): ReactNode {
  const { isAdmin } = useSession();
  const params = { path: { skill_id: skill.id } };
  const [version, setVersion] = useState(skill.latest_version);
  const [path, setPath] = useState('SKILL.md');
  const versions =
    api.useQuery('get', '/v1/skills/{skill_id}/versions', { params: { ...params, query: { limit: 50 } } }).data?.data ??
    [];
  const paths = versions.find((candidate) => candidate.version === version)?.files.map((file) => file.path);
  const save = useMutation({ mutationFn: () => downloadSkill(skill, version) });
  const remove = api.useMutation('delete', '/v1/skills/{skill_id}', { onSuccess: onClose });
  const confirmDelete = (): void =>
    confirmAction({
      title: `Delete ${skill.name}?`,
      consequence: 'All of its versions are deleted.',
      verb: 'Delete',
      onConfirm: () => remove.mutate({ params }),
    });
  return (
    <>
      <Text size="sm">{skill.description}</Text>
      <PropertyList
        properties={{
          'Loaded as': skill.tool_name,
          Owner: skill.owner,
          Updated: <Time at={skill.updated_at} />,
          'Defined in': isAdmin && skill.source === 'config' && 'The config file',
        }}
      />
      <Group gap="xs">
        <Button size="xs" variant="default" loading={save.isPending} onClick={() => save.mutate()}>
          Download as a zip
        </Button>
        {skill.source === 'custom' && (isAdmin || skill.owner !== null) && (
          <Button size="xs" variant="light" color="red" onClick={confirmDelete}>
            Delete
          </Button>
        )}
      </Group>
      <Group gap="xs">
        <Select
          label="File"
          flex={1}
          searchable
          data={paths}
          value={path}
          onChange={(selected) => setPath(selected ?? path)}
        />
        <Select
          label="Version"
          w={110}
          data={versions.map((candidate) => candidate.version)}
          value={version}
          onChange={(selected) => setVersion(selected ?? version)}
        />
      </Group>
      <FileText skill_id={skill.id} version={version} path={path} />
    </>
  );
}

export function SkillSheet({ id, onClose }: { id: string; onClose: () => void }): ReactNode {
  const query = api.useQuery('get', '/v1/skills/{skill_id}', { params: { path: { skill_id: id } } });
  return (
    <Sheet title={query.data?.display_title ?? 'Skill'} onClose={onClose}>
      <QueryResult query={query}>
        {(skill) => <Details key={skill.latest_version} skill={skill} onClose={onClose} />}
      </QueryResult>
    </Sheet>
  );
}
