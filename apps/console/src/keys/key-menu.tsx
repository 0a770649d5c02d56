import { ActionIcon, Menu } from '@mantine/core';
import { IconDots } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import { api } from '../api/client.ts';
import type { IssuedKey, Key } from '../api/types.ts';
import { useSession } from '../session/session.ts';
import { replaceSecret } from '../api/stored-key.ts';
import { confirmAction } from '../ui/confirm.tsx';
import { formatKeyLabel } from '../ui/format.ts';
import { buildLink, useUrlState } from '../ui/use-url-state.ts';

export function KeyMenu({
  apiKey: { token, key_alias, blocked },
  onIssued,
}: {
  apiKey: Key;
  onIssued: (issued: IssuedKey) => void;
}): ReactNode {
  const url = useUrlState();
  const session = useSession();
  const label = formatKeyLabel(key_alias, token);
  const isOwn = token === session.token;
  const request = { body: { key: token } };
  const block = api.useMutation('post', blocked ? '/key/unblock' : '/key/block');
  const remove = api.useMutation('post', '/key/delete');
  const rotate = api.useMutation('post', '/key/regenerate', {
    onSuccess(issued) {
      if (isOwn) replaceSecret(issued.key);
      onIssued(issued);
    },
  });

  const confirmRotate = (): void =>
    confirmAction({
      title: `Rotate ${label}?`,
      consequence: 'The key gets a new secret and keeps its settings. The old secret stops working at once.',
      verb: 'Rotate',
      onConfirm: () => rotate.mutate(request),
    });
  const confirmDelete = (): void =>
    confirmAction({
      title: `Delete ${label}?`,
      consequence: `It stops working at once, with its child keys.${isOwn ? ' You are signed in with it.' : ''}`,
      verb: 'Delete',
      onConfirm: () => remove.mutate({ body: { keys: [token] } }),
    });

  return (
    <Menu position="bottom-end" shadow="md" withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <ActionIcon variant="default" aria-label={`Actions for ${label}`}>
          <IconDots size={16} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        {session.isAdmin && (
          <Menu.Item component={Link} href={buildLink('/playground', { key: token })}>
            Search as this key
          </Menu.Item>
        )}
        {session.canReadAll && (
          <>
            <Menu.Item component={Link} href={buildLink('/activity', { key: token })}>
              See its activity
            </Menu.Item>
            <Menu.Item onClick={() => url.set({ explain: token })}>Explain a denial</Menu.Item>
            <Menu.Divider />
          </>
        )}
        <Menu.Item onClick={confirmRotate}>Rotate</Menu.Item>
        {!isOwn && <Menu.Item onClick={() => block.mutate(request)}>{blocked ? 'Unblock' : 'Block'}</Menu.Item>}
        <Menu.Item c="var(--mantine-color-error)" onClick={confirmDelete}>
          Delete
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
}
