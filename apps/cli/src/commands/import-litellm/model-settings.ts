import { isFieldSet, UNENFORCED_FIELDS, type ImportedKey } from '@toolgate/contracts/keys';
import type { JsonObject } from '@toolgate/json';
import { parseModelList, intersectModels, formatModelList } from '@toolgate/policy';
import { getMembershipId, type BudgetRow, type KeyRow, type LitellmTables, type TeamRow } from './source.ts';

type ModelSettings = ImportedKey['modelSettings'];

const ALL_MODELS = ['all-proxy-models'];

/** Toolgate has no budgets above a key or team, so a budget from `parentLevels` is copied to `owner`. */
function mergeModelSettings(
  owner: KeyRow | TeamRow,
  models: string[],
  parentLevels: (JsonObject | undefined)[],
): ModelSettings {
  // LiteLLM keeps some limits in metadata. `budget_id` only refers to a row, which is in `parentLevels`.
  const levels: (JsonObject | undefined)[] = [owner, owner.metadata, ...parentLevels];
  const limits = UNENFORCED_FIELDS.filter((field) => field !== 'budget_id').flatMap((field) => {
    const value = levels.map((level) => level?.[field]).find(isFieldSet);
    return value === undefined ? [] : [[field, value] as const];
  });
  return { ...(models.length > 0 && { models }), ...Object.fromEntries(limits) };
}

/** A list of models also grants those of the key's or team's access groups. Without a list, LiteLLM restricts nothing. */
function listModels(source: LitellmTables, { models, access_group_ids }: KeyRow | TeamRow): string[] | undefined {
  if (parseModelList(models) === null) return undefined;
  const groupModels = access_group_ids.flatMap(
    (id) => source.LiteLLM_AccessGroupTable.get(id)?.access_model_names ?? [],
  );
  return [...new Set([...models, ...groupModels])];
}

function findBudget(source: LitellmTables, owner: { budget_id: string | null } | undefined): BudgetRow | undefined {
  return source.LiteLLM_BudgetTable.get(owner?.budget_id ?? null);
}

/** The budget of the key's user within the key's team: the member's own, else the team's default for members. */
export function findMemberBudget(source: LitellmTables, key: KeyRow): BudgetRow | undefined {
  if (key.user_id === null) return undefined;
  const { team_member_budget_id: defaultBudgetId } = source.LiteLLM_TeamTable.get(key.team_id)?.metadata ?? {};
  return (
    findBudget(source, source.LiteLLM_TeamMembership.get(getMembershipId(key))) ??
    source.LiteLLM_BudgetTable.get(typeof defaultBudgetId === 'string' ? defaultBudgetId : null)
  );
}

export function getTeamModelSettings(source: LitellmTables, team: TeamRow): ModelSettings {
  return mergeModelSettings(team, listModels(source, team) ?? ALL_MODELS, [
    findBudget(source, source.LiteLLM_OrganizationTable.get(team.organization_id)),
  ]);
}

/** A user's models and budget apply to the user's personal keys, and not those in a team. */
export function getKeyModelSettings(source: LitellmTables, key: KeyRow): ModelSettings {
  const user = key.team_id === null ? source.LiteLLM_UserTable.get(key.user_id) : undefined;
  const budgetOwners = [
    key,
    source.LiteLLM_ProjectTable.get(key.project_id),
    source.LiteLLM_OrganizationTable.get(key.organization_id),
  ];
  const budgets = budgetOwners.map((owner) => findBudget(source, owner));
  const member = findMemberBudget(source, key);
  const userModels = parseModelList(user?.models ?? member?.allowed_models);
  const listed = listModels(source, key) ?? (key.team_id === null ? ALL_MODELS : key.models);
  const models = userModels
    ? formatModelList(intersectModels(parseModelList(listed) ?? userModels, userModels))
    : listed;
  return mergeModelSettings(key, models, [...budgets, user, member]);
}
