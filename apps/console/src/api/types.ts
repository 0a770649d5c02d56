import type { RequestBodyOption } from 'openapi-fetch';
import type { MethodResponse } from 'openapi-react-query';
import type { Paths } from '../generated/paths.ts';
import type { api } from './client.ts';

type Api = typeof api;
type RequestBody<Route> = NonNullable<RequestBodyOption<Route>['body']>;

export type Identity = MethodResponse<Api, 'get', '/key/whoami'>;
export type Server = MethodResponse<Api, 'get', '/v1/mcp/server/{server_id}'>;
export type ServerBody = RequestBody<Paths['/v1/mcp/server']['post']>;
export type Tool = MethodResponse<Api, 'get', '/v1/tools/{tool}'>;
export type ToolSummary = MethodResponse<Api, 'get', '/v1/tools'>['tools'][number];
export type SearchExplanation = MethodResponse<Api, 'post', '/v1/search/explain'>;
export type Key = Exclude<MethodResponse<Api, 'get', '/key/list'>['keys'][number], string>;
export type IssuedKey = MethodResponse<Api, 'post', '/key/generate'>;
export type KeyBody = RequestBody<Paths['/key/preview']['post']>;
export type Team = MethodResponse<Api, 'get', '/team/list'>[number];
export type User = MethodResponse<Api, 'get', '/user/list'>['users'][number];
export type Agent = MethodResponse<Api, 'get', '/v1/agents/{agent_id}'>;
export type Skill = MethodResponse<Api, 'get', '/v1/skills/{skill_id}'>;
export type LoggedCall = MethodResponse<Api, 'get', '/audit/calls'>['calls'][number];
export type LoggedSearch = MethodResponse<Api, 'get', '/v1/search/log'>['searches'][number];
export type CallStatistics = MethodResponse<Api, 'get', '/audit/statistics'>;
export type SearchStatistics = MethodResponse<Api, 'get', '/v1/search/stats'>;
