import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { NewKey } from '@toolgate/contracts/keys';
import { getUpdatedValue } from '../access-settings/settings.ts';
import { createForbiddenError, ManagementPrincipal } from '../authorization/management-principal.ts';
import { authorizeRegeneration } from '../authorization/escalation-checks.ts';
import type { KeyPolicyContext } from '../authorization/key-policy-context.ts';
import { exemptRaisedLimits, mergeCallerSources } from '../rate-limits/shared-limits.ts';
import type { Repositories } from '../storage/transaction.manager.ts';
import { applyRequestDefaults, planNewKey, planUpdate, type KeyPlan } from './key-plan.ts';
import { createDefaultKey, getSecretFields, type Key } from '../storage/key.ts';
import { generateSecret } from '../storage/key-secret.ts';
import type { PreparedKeyRequest } from './key-request.service.ts';

/** Loads the inputs of a decision on a key and runs the decision. It writes nothing, so previews use it too. */
@Injectable()
export class KeyPlanningService {
  constructor(private readonly settings: Settings) {}

  async planCreation(
    repositories: Repositories,
    request: PreparedKeyRequest<NewKey>,
  ): Promise<KeyPlan & { secret: string }> {
    const actor = await ManagementPrincipal.load(request.principal, repositories);
    const sent = applyRequestDefaults(request.fields, actor, this.settings.current.litellm_settings);
    const [teamId, userId] = [sent.team_id ?? null, sent.user_id ?? null];
    actor.assertCanCreateKey(teamId, await repositories.teams.find(teamId));
    if (!actor.isAdmin && userId !== null && userId !== actor.userId) {
      const isMember = teamId !== null && (await repositories.teams.listRoles(userId)).has(teamId);
      if (!isMember || !actor.canAdministerTeam(teamId)) {
        throw createForbiddenError(
          "You may create keys only for yourself, or as a team's admin for its members.",
          'user_id',
        );
      }
    }
    const secret = request.fields.key ?? generateSecret();
    const defaultKey = createDefaultKey(getSecretFields(secret), request.principal.userId);
    const context = await this.loadContext(repositories, request, actor, teamId);
    const { key, warnings } = planNewKey(defaultKey, sent, context);
    if (!actor.isAdmin) {
      const { principal } = context.actor;
      const sources = await mergeCallerSources(repositories, this.settings.current, principal, key);
      key.lineage = { rootId: principal.rootId, sources };
    }
    return { key, warnings, secret };
  }

  /** `isRegeneration` adds the checks for a caller that will receive the key's new secret. */
  async planChange(
    repositories: Repositories,
    request: PreparedKeyRequest,
    before: Key,
    isRegeneration = false,
  ): Promise<KeyPlan> {
    if (before.delegation) {
      throw new ToolgateError('invalid_request', 'A child key cannot be changed. Create another with /key/child.', {
        param: 'key',
      });
    }
    const actor = await ManagementPrincipal.load(request.principal, repositories);
    const permissionLevel = actor.requirePermissionLevel(before);
    const teamId = actor.isAdmin ? getUpdatedValue(request.fields.team_id, before.teamId) : before.teamId;
    const context = await this.loadContext(repositories, request, actor, teamId);
    const plan = planUpdate(before, request.fields, permissionLevel, context);
    if (actor.isAdmin) plan.key = exemptRaisedLimits(before, plan.key);
    if (!isRegeneration) return plan;
    const key = authorizeRegeneration(plan.key, permissionLevel, context);
    if (!actor.isAdmin && !actor.isCallingKey(before)) {
      const sources = await mergeCallerSources(repositories, this.settings.current, context.actor.principal, key);
      key.lineage = { rootId: key.lineage?.rootId ?? key.id, sources };
    }
    // The new secret must not give access to connections that the caller could not use before.
    const sharesAccounts =
      request.principal.userId === key.userId && request.principal.connectionScopeId === key.connectionScopeId;
    return { ...plan, key: sharesAccounts ? key : { ...key, connectionScopeId: randomUUID() } };
  }

  private async loadContext(
    { teams }: Repositories,
    { servers, extraFields }: PreparedKeyRequest,
    actor: ManagementPrincipal,
    teamId: string | null,
  ): Promise<KeyPolicyContext> {
    const team = teamId === null ? null : await teams.require(teamId);
    const { litellm_settings: config, toolgate } = this.settings.current;
    return {
      actor: actor.selectTeam(teamId),
      team,
      servers,
      extraFields,
      config,
      defaultModels: toolgate.chat.default_models,
    };
  }
}
