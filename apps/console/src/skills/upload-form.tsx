import { Button, FileButton, Group, Text } from '@mantine/core';
import { IconFileZip, IconFolder } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { http } from '../api/client.ts';
import { INLINE_ERROR } from '../api/query-client.ts';
import type { Skill } from '../api/types.ts';
import { Form, Submit } from '../ui/form.tsx';
import { Tags } from '../ui/data-display.tsx';

function getFilePath(file: File): string {
  return file.webkitRelativePath || file.name;
}

function createFormData(files: File[]): FormData {
  const form = new FormData();
  for (const file of files) form.append('files[]', file, getFilePath(file));
  return form;
}

export function UploadForm({ onSaved }: { onSaved: (skill: Skill) => void }): ReactNode {
  const [files, setFiles] = useState<File[]>([]);
  const upload = useMutation({
    ...INLINE_ERROR,
    mutationFn: () => http.POST('/v1/skills', { body: {}, bodySerializer: () => createFormData(files) }),
    onSuccess: ({ data }) => data && onSaved(data),
  });
  return (
    <Form onSubmit={upload.mutate}>
      <Text size="sm">
        It needs a SKILL.md whose front matter gives a name and a description. A name that you already own gets a new
        version.
      </Text>
      <Group grow>
        <FileButton multiple onChange={setFiles}>
          {(props) => (
            <Button {...props} variant="default" h={72} leftSection={<IconFileZip size={20} />}>
              Choose a zip or files
            </Button>
          )}
        </FileButton>
        <FileButton multiple onChange={setFiles} inputProps={{ webkitdirectory: '' } as object}>
          {(props) => (
            <Button {...props} variant="default" h={72} leftSection={<IconFolder size={20} />}>
              Choose a directory
            </Button>
          )}
        </FileButton>
      </Group>
      <Tags values={files.map(getFilePath)} maxVisible={10} none="Nothing chosen yet" />
      <Submit label="Upload" mutation={upload} disabled={files.length === 0} />
    </Form>
  );
}
