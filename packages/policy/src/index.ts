export { isAddressEntry, matchesAddress } from './addresses.ts';
export { checkKeyConstraints } from './key-constraints.ts';
export { assertAllowed, type Decision, type Denial, type Requester, type Rule } from './decision.ts';
export {
  matchesModel,
  grantsModel,
  parseModelList,
  intersectModels,
  findUnenforcedModelLimit,
  formatModelList,
} from './models.ts';
export {
  formatAgentDeniedMessage,
  createAgentFilter,
  decideAgent,
  decideSkill,
  createSkillFilter,
  type ItemPolicyAttributes,
  type ItemFilter,
} from './registry.ts';
export { getLearningScope } from './learning-scope.ts';
export { canReadAll, isProxyAdmin } from './roles.ts';
export {
  ALL_SERVERS,
  decidePromptsAndResources,
  decideServer,
  grantsServer,
  narrowToScope,
  NO_SERVERS,
  listAccessibleServers,
  deniesAllServers,
  restrictsServer,
  createServerDeniedError,
  type ServerIdentity,
} from './servers.ts';
export { compileAllowList, compileRestrictionList, matchesRestrictionList } from './tool-lists.ts';
export { splitByTeam, filterTeamsByAddress } from './teams.ts';
export { decideArguments, decideTool, decideToolOnAllowedServer, permitsTool } from './tools.ts';
export {
  findServer,
  toGrants,
  createReferenceResolver,
  listRestrictedServerNames,
  listServerNames,
  resolveServerNames,
  type BoundAccessSettings,
} from './grants.ts';
