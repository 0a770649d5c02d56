import type { Toolgate } from '@toolgate/testkit';
import { waitUntil, waitForRanker } from '../../shared/polling.ts';
import type { Request } from '../load/job.ts';
import type { Contender } from '../load/load.ts';
import { JSON_HEADERS, createMcpRequest, openSession, type ProtocolVersion } from './mcp-request.ts';

export type Interface = ProtocolVersion | 'REST' | 'NATS';

export interface Call {
  name: string;
  arguments: object;
  /** The public subject and data that do the same. */
  direct?: { subject: string; data: object };
  expect: string;
  count?: string;
}

export function createEchoCall(tool = 'bench-echo', extra: object = {}): Call {
  const args = { text: 'echo-{n}', ...extra };
  return {
    name: 'mcp_tool_call',
    arguments: { tool_name: tool, arguments: args },
    direct: { subject: 'executor.tools.call', data: { name: tool, arguments: args } },
    expect: 'echo-{n}',
  };
}

const SEARCH_SUBJECTS = {
  mcp_tool_search: 'catalog.tools.search',
  agent_search: 'registry.agents.search',
  skill_search: 'registry.skills.search',
};

export function createSearchCall(name: keyof typeof SEARCH_SUBJECTS = 'mcp_tool_search'): Call {
  const args = { query: '{query}' };
  return {
    name,
    arguments: args,
    direct: { subject: SEARCH_SUBJECTS[name], data: args },
    expect: '[',
    count: 'description',
  };
}

/** Only hybrid hits have a score, so a run that fell back to keywords fails. */
export function createHybridSearchCall(): Call {
  return { ...createSearchCall(), count: 'score\\":' };
}

export function listPids(gateway: Toolgate): number[] {
  return [...gateway.members.map(({ process }) => process.child.pid), gateway.nats?.pid].filter(
    (pid) => pid !== undefined,
  );
}

async function createRequest(
  gateway: Toolgate,
  keys: string[],
  call: Call,
  protocol: Interface,
): Promise<Pick<Request, 'url' | 'headers' | 'body'>> {
  const params = { name: call.name, arguments: call.arguments };
  const headers = { authorization: `Bearer ${keys.length === 1 ? keys[0] : '{key}'}` };
  if (protocol === 'NATS') {
    if (!call.direct) throw new Error('This call has no subject');
    return {
      url: `${gateway.nats?.url}/toolgate.v1.${call.direct.subject}`,
      body: JSON.stringify({ key: '{key}', data: call.direct.data }),
    };
  }
  if (protocol === 'REST')
    return {
      url: `${gateway.url}/mcp-rest/tools/call`,
      headers: { ...JSON_HEADERS, ...headers },
      body: JSON.stringify(params),
    };
  const endpoint = { url: `${gateway.url}/mcp`, headers };
  // A session belongs to one key.
  return createMcpRequest(
    protocol === '2025-11-25' && keys.length === 1 ? await openSession(endpoint) : endpoint,
    'tools/call',
    params,
    protocol,
  );
}

export async function createContender(
  name: string,
  gateway: Toolgate,
  key: string | string[],
  call: Call,
  protocol: Interface = '2025-11-25',
): Promise<Contender> {
  const keys = [key].flat();
  const request = {
    ...(await createRequest(gateway, keys, call, protocol)),
    keys,
    expect: call.expect,
    count: call.count,
  };
  return { name, pids: listPids(gateway), request };
}

export function createSearchKey(gateway: Toolgate, servers: string[]): Promise<string> {
  return gateway.createKey({ mcp_tool_search_enabled: true, mcp_servers: servers });
}

export function waitForTools(gateway: Toolgate, tools: number): Promise<void> {
  const listed = async (): Promise<number> => {
    const servers: { tool_count: number }[] = (await gateway.get('/v1/mcp/server')).body;
    return servers.reduce((sum, server) => sum + server.tool_count, 0);
  };
  return waitUntil(async () => (await listed()) >= tools, `${tools} tools`, 15);
}

export function waitForEmbeddings(gateway: Toolgate): Promise<void> {
  return waitForRanker(gateway, 'hybrid');
}

/** A management route, asked by the master key. With a body it is a POST. */
export function createRouteContender(
  name: string,
  gateway: Toolgate,
  path: string,
  expect: string,
  body?: object,
): Contender {
  const headers = { ...JSON_HEADERS, authorization: `Bearer ${gateway.masterKey}` };
  return {
    name,
    pids: listPids(gateway),
    request: { url: gateway.url + path, method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body), expect },
  };
}
