export { SESSION_UPDATES, createSessionTopic, type SessionUpdate } from './sessions.ts';
export { gatewayRoutes, RestToolCallSchema, RestToolListRequestSchema, type RestToolList } from './tools.ts';
