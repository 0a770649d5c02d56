import { BrowseOperations } from './browse.ts';
import { HttpToolOperations } from './http-tools.ts';
import { RoutingOperations } from './routing.ts';
import { SearchOperations } from './search.ts';
import { ServerOperations } from './servers.ts';
import { ToolOperations } from './tools.ts';
import { UsageOperations } from './usage.ts';

export { getHttpAnnotations } from './http-annotations.ts';
export { compileInclusionTest, compileToolPatterns, intersectToolPatterns, isToolGlob } from './tool-patterns.ts';
export {
  BrowseOperations,
  type DefinitionDiff,
  type LintFinding,
  type ToolDetail,
  type ToolMetrics,
  type ToolSummary,
} from './browse.ts';
export {
  normalizeHeaderName,
  HTTP_BINDING,
  isReservedHeader,
  isHttpApi,
  isHttpUrl,
  hasDotSegment,
  PATH_VARIABLE,
  listPathVariables,
  listPossibleSegments,
  type HttpBinding,
  type HttpBody,
  type HttpMethod,
  type HttpParameter,
  type Serialization,
} from './http-binding.ts';
export { HttpToolOperations, type HttpTool, type HttpToolView } from './http-tools.ts';
export { RoutingOperations, type Route } from './routing.ts';
export { isPlaceholder, PLACEHOLDER_SECRET_MESSAGE } from './placeholder-secrets.ts';
export { isIgnorableServerField, isTurnedOff } from './server-fields.ts';
export { RankerSchema, SearchOperations, SynonymsSchema } from './search.ts';
export {
  ClientServerNameSchema,
  SERVER_FIELD_ALIASES,
  ServerNameRegistry,
  inferOAuthFlow,
  replacePlaceholders,
  getToolPrefix,
  isServerField,
  isServerRestriction,
  ServerEntrySchema,
  getTransport,
  normalizeServerFields,
} from './server-entry.ts';
export {
  accessShape,
  listingShape,
  ServerDefinitionSchema,
  ServerPolicyAttributesSchema,
  ServerNameSchema,
  ServerSettingsSchema,
  type ServerDefinition,
  type ServerPolicyAttributes,
  type ServerSettings,
} from './server.ts';
export { ServerOperations, type ServerBody, type ServerStatus, type ServerView } from './servers.ts';
export { ToolInfoSchema, type ToolInfo } from './tool-info.ts';
export { ToolOperations, type ToolDefinition, type ToolPolicyAttributes } from './tools.ts';
export { UsageOperations } from './usage.ts';

export const catalogApi = [
  RoutingOperations,
  ToolOperations,
  UsageOperations,
  ServerOperations,
  BrowseOperations,
  SearchOperations,
  HttpToolOperations,
];
