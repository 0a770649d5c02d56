import {
  ActionIcon,
  Box,
  Divider,
  Group,
  NavLink,
  Text,
  Tooltip,
  useComputedColorScheme,
  useMantineColorScheme,
} from '@mantine/core';
import { IconApi, IconLogout, IconMoon, IconSun } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { useSession } from '../session/session.ts';
import { signOut } from '../api/stored-key.ts';
import { formatKeyLabel } from '../ui/format.ts';

export function Account(): ReactNode {
  const { token, key_alias, user_id, isAdmin, canReadAll } = useSession();
  const { setColorScheme } = useMantineColorScheme();
  const other = useComputedColorScheme() === 'dark' ? 'light' : 'dark';
  const role = isAdmin ? 'Admin' : canReadAll ? 'Admin viewer' : 'Member';
  return (
    <>
      <NavLink href="/docs" target="_blank" label="API reference" leftSection={<IconApi size={18} stroke={1.7} />} />
      <Divider my="xs" />
      <Group gap={4} wrap="nowrap" pl="sm">
        <Box flex={1} miw={0}>
          <Text size="sm" fw={500} truncate>
            {formatKeyLabel(key_alias ?? user_id, token)}
          </Text>
          <Text size="xs" c="dimmed">
            {role}
          </Text>
        </Box>
        <Tooltip label={`Use the ${other} theme`}>
          <ActionIcon variant="default" aria-label={`Use the ${other} theme`} onClick={() => setColorScheme(other)}>
            {other === 'dark' ? <IconMoon size={16} /> : <IconSun size={16} />}
          </ActionIcon>
        </Tooltip>
        <Tooltip label="Sign out">
          <ActionIcon variant="default" aria-label="Sign out" onClick={() => signOut()}>
            <IconLogout size={16} />
          </ActionIcon>
        </Tooltip>
      </Group>
    </>
  );
}
