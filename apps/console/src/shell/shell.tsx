import { Anchor, AppShell, Box, Burger, Button, EmptyState, Group, NavLink, Text } from '@mantine/core';
import { useDisclosure, useHotkeys } from '@mantine/hooks';
import { IconMapOff } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { useSession } from '../session/session.ts';
import { Page } from '../ui/page.tsx';
import { Account } from './account.tsx';
import { ErrorBoundary } from './error-boundary.tsx';
import logo from '../ui/logo.svg';
import { PAGES } from './pages.ts';

function Brand(): ReactNode {
  return (
    <Group gap="xs">
      <img src={logo} alt="" width={26} height={26} />
      <Text fw={650} size="lg">
        Toolgate
      </Text>
    </Group>
  );
}

function NotFoundPage(): ReactNode {
  return (
    <Page title="No such page">
      <EmptyState icon={<IconMapOff />} description="The address is wrong, or the page is not for this key.">
        <Button component={Link} href="/">
          Go to the overview
        </Button>
      </EmptyState>
    </Page>
  );
}

export function Shell(): ReactNode {
  const session = useSession();
  const [location] = useLocation();
  const [menuOpen, menu] = useDisclosure();
  const pages = PAGES.filter(({ isVisible }) => isVisible?.(session) ?? true);
  useHotkeys([
    ['/', () => document.querySelector<HTMLElement>('main input[type=search]')?.focus(), { usePhysicalKeys: false }],
  ]);

  return (
    <AppShell
      header={{ height: { base: 52, sm: 0 } }}
      navbar={{ width: 216, breakpoint: 'sm', collapsed: { mobile: !menuOpen } }}
    >
      <AppShell.Header hiddenFrom="sm">
        <Group h="100%" px="md">
          <Burger opened={menuOpen} onClick={menu.toggle} size="sm" aria-label="Menu" />
          <Brand />
        </Group>
      </AppShell.Header>
      <AppShell.Navbar p="sm" aria-label="Pages">
        <Anchor href="#page" className="skip-link">
          Skip to the page
        </Anchor>
        <Box p="xs" visibleFrom="sm">
          <Brand />
        </Box>
        <AppShell.Section grow style={{ overflowY: 'auto' }}>
          {[...Map.groupBy(pages, ({ section }) => section)].map(([section, entries]) => (
            <Box key={section} mt="md" p={2}>
              <Text size="xs" c="dimmed" px="sm" mb={4}>
                {section}
              </Text>
              {entries.map(({ path, label, icon: PageIcon }) => (
                <NavLink
                  key={path}
                  component={Link}
                  href={path}
                  label={label}
                  leftSection={<PageIcon size={18} stroke={1.7} />}
                  aria-current={location === path ? 'page' : undefined}
                  onClick={menu.close}
                />
              ))}
            </Box>
          ))}
        </AppShell.Section>
        <Account />
      </AppShell.Navbar>
      <AppShell.Main>
        <Box id="page" tabIndex={-1} maw={1360} mx="auto" p={{ base: 'md', md: 'xl' }}>
          <ErrorBoundary key={location}>
            <Switch>
              {pages.map(({ path, component: Content }) => (
                <Route key={path} path={path}>
                  <Content />
                </Route>
              ))}
              <Route component={NotFoundPage} />
            </Switch>
          </ErrorBoundary>
        </Box>
      </AppShell.Main>
    </AppShell>
  );
}
