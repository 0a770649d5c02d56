import { CallOperations } from './calls.ts';
import { ReplicaOperations } from './replicas.ts';
import { UpstreamOperations } from './upstreams.ts';

export { CallOperations, type McpNotification, type ToolResult } from './calls.ts';
export {
  MAX_CALL_SECONDS,
  sessionShape,
  upstreamLimitsShape,
  type ArgumentRule,
} from '../catalog/connection-settings.ts';
export {
  EXECUTOR_PRESENCE,
  ReplicaOperations,
  type ResumeOptions,
  type UpstreamReply,
  type UpstreamRequest,
} from './replicas.ts';
export { UPSTREAM_LIST_CHANGES, UpstreamOperations } from './upstreams.ts';

export const executorApi = [CallOperations, UpstreamOperations, ReplicaOperations];
export * from '../catalog/sandbox-settings.ts';
