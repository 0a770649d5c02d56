import {
  IconActivity,
  IconBook2,
  IconFlask,
  IconKey,
  IconLayoutDashboard,
  IconPlugConnected,
  IconRobot,
  IconServer2,
  IconTool,
  IconUser,
  IconUsersGroup,
  type Icon,
} from '@tabler/icons-react';
import type { ComponentType } from 'react';
import { ActivityPage } from '../activity/activity-page.tsx';
import { AgentsPage } from '../agents/agents-page.tsx';
import { ConnectionsPage } from '../connections/connections-page.tsx';
import { KeysPage } from '../keys/keys-page.tsx';
import { OverviewPage } from '../overview/overview-page.tsx';
import { PlaygroundPage } from '../playground/playground-page.tsx';
import { ServersPage } from '../servers/servers-page.tsx';
import type { Session } from '../session/session.ts';
import { SkillsPage } from '../skills/skills-page.tsx';
import { TeamsPage } from '../teams/teams-page.tsx';
import { ToolsPage } from '../tools/tools-page.tsx';
import { UsersPage } from '../users/users-page.tsx';

export interface PageEntry {
  path: string;
  label: string;
  section: string;
  icon: Icon;
  component: ComponentType;
  /** If unset, the page is visible to every session. */
  isVisible?: (session: Session) => boolean;
}

/** The routes and the navigation, in order. */
export const PAGES: PageEntry[] = [
  { section: 'Monitoring', path: '/', label: 'Overview', icon: IconLayoutDashboard, component: OverviewPage },
  { section: 'Monitoring', path: '/playground', label: 'Playground', icon: IconFlask, component: PlaygroundPage },
  { section: 'Monitoring', path: '/activity', label: 'Activity', icon: IconActivity, component: ActivityPage },
  { section: 'Catalog', path: '/servers', label: 'Servers', icon: IconServer2, component: ServersPage },
  { section: 'Catalog', path: '/tools', label: 'Tools', icon: IconTool, component: ToolsPage },
  { section: 'Catalog', path: '/agents', label: 'Agents', icon: IconRobot, component: AgentsPage },
  { section: 'Catalog', path: '/skills', label: 'Skills', icon: IconBook2, component: SkillsPage },
  { section: 'Access', path: '/keys', label: 'Keys', icon: IconKey, component: KeysPage },
  {
    section: 'Access',
    path: '/teams',
    label: 'Teams',
    icon: IconUsersGroup,
    component: TeamsPage,
    isVisible: ({ canReadAll, teams }) => canReadAll || teams.length > 0,
  },
  {
    section: 'Access',
    path: '/users',
    label: 'Users',
    icon: IconUser,
    component: UsersPage,
    isVisible: ({ canReadAll }) => canReadAll,
  },
  {
    section: 'Access',
    path: '/connections',
    label: 'Connections',
    icon: IconPlugConnected,
    component: ConnectionsPage,
    isVisible: ({ user_id, user_role }) => user_id !== null && user_role !== null,
  },
];
