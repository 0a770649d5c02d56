import type { TeamRole, TeamView } from '@toolgate/contracts/keys';
import type { ChangeRecord, Row } from '@toolgate/database';
import type { JsonObject } from '@toolgate/json';
import type { BoundAccessSettings } from '@toolgate/policy';
import { toSettingsResponse } from '../access-settings/settings.ts';
import { tags } from './tags.ts';

export interface Team extends Omit<Row.Team, 'access' | 'metadata' | 'modelSettings'> {
  access: BoundAccessSettings;
  metadata: JsonObject;
  modelSettings: JsonObject;
}

export interface Member {
  user_id: string;
  user_email: string | null;
  role: TeamRole;
}

export function createDefaultTeam(id: string): Team {
  const now = new Date();
  return {
    id,
    alias: null,
    blocked: false,
    access: { settings: {}, serverBindings: [] },
    metadata: {},
    modelSettings: {},
    memberPermissions: [],
    createdAt: now,
    updatedAt: now,
  };
}

export function toTeamResponse(team: Team, members: Member[]): TeamView {
  return {
    ...team.modelSettings,
    team_id: team.id,
    team_alias: team.alias,
    blocked: team.blocked,
    ...toSettingsResponse(team.access.settings),
    metadata: team.metadata,
    members_with_roles: members,
    team_member_permissions: team.memberPermissions,
    created_at: team.createdAt.toISOString(),
    updated_at: team.updatedAt.toISOString(),
  };
}

export function toTeamAuditDetail({ alias, blocked, memberPermissions, access, modelSettings }: Team): object {
  return {
    ...modelSettings,
    team_alias: alias,
    blocked,
    team_member_permissions: memberPermissions,
    ...access.settings,
  };
}

export function createTeamChange(action: string, teamId: string, detail: object): ChangeRecord {
  return { tags: [tags.team(teamId)], audit: { action: `team.${action}`, target: `team:${teamId}`, detail } };
}

/** Tagged with the user only: a membership affects that user's access tokens and no other member. */
export function createMemberChange(action: string, teamId: string, userId: string, detail: object): ChangeRecord {
  return { ...createTeamChange(action, teamId, { user_id: userId, ...detail }), tags: [tags.user(userId)] };
}
