import { A2aOperations } from './a2a.ts';
import { AgentOperations } from './agents.ts';
import { RegistryNameOperations } from './names.ts';
import { RegistrySearchOperations } from './search.ts';
import { SkillOperations, SkillResourceOperations } from './skills.ts';

export { A2aOperations, RpcErrorSchema, type AgentRoute, type AgentTaskOwner, type RpcError } from './a2a.ts';
export { AgentOperations, AgentSettingsSchema, type Agent, type AgentSettings } from './agents.ts';
export {
  A2A_VERSIONS,
  parseA2aVersion,
  AgentCardSchema,
  listAgentEndpoints,
  removeCardAddresses,
  type A2aVersion,
  type AgentCard,
  type AgentEndpoint,
} from './card.ts';
export { MAX_LABEL_LENGTH } from './fields.ts';
export { RegistryNameOperations } from './names.ts';
export { registryRoutes } from './routes.ts';
export { isIgnorableAgentField } from './agent-fields.ts';
export { RegistrySearchOperations } from './search.ts';
export {
  SKILL_FILE,
  SKILL_SCHEME,
  SkillOperations,
  SkillResourceOperations,
  type FileContent,
  type Skill,
  type SkillFile,
  type SkillUpload,
  type SkillVersion,
} from './skills.ts';
export { AGENT_TOOL, SKILL_TOOL } from './tools.ts';

export const registryApi = [
  RegistrySearchOperations,
  RegistryNameOperations,
  AgentOperations,
  A2aOperations,
  SkillOperations,
  SkillResourceOperations,
];
