// Label values are constants or server names set by an admin, never caller input, which bounds cardinality.
import { createCounter, registerGauge, createLatencyHistogram } from './registry.ts';

const MAX_SERVER_LABELS = 500;

type IndexKind = 'tools' | 'agents' | 'skills';

interface IndexState {
  items: number;
  /** Items that have no vector yet. */
  pendingCount: number;
  /** Whether a model is configured, but searches are ranked by keywords alone. */
  fallback: boolean;
}

interface ServerState {
  name: string;
  up: boolean;
  tools: number;
}

registerGauge<string>('toolgate_info', '1 for each Toolgate process', [], () => [[{}, 1]]);

const httpRequests = createCounter('toolgate_http_requests_total', 'HTTP requests handled', [
  'method',
  'route',
  'status',
]);
const httpLatency = createLatencyHistogram('toolgate_http_request_duration_seconds', 'Time to handle an HTTP request', [
  'route',
]);

/** `route` is the pattern, such as `/v1/agents/:id`, never the path as sent. */
export function observeHttpRequest(method: string, route: string, status: number, durationMs: number): void {
  httpRequests.inc({ method, route, status });
  httpLatency.observe({ route }, durationMs / 1_000);
}

const operationLatency = createLatencyHistogram('toolgate_operation_duration_seconds', 'Time to handle a bus request', [
  'operation',
]);
const operationErrors = createCounter('toolgate_operation_errors_total', 'Bus requests that failed', [
  'operation',
  'code',
]);

export function createOperationObserver(operation: string): (durationMs: number, errorCode?: string) => void {
  const labels = { operation };
  return (durationMs, code) => {
    operationLatency.observe(labels, durationMs / 1_000);
    if (code) operationErrors.inc({ operation, code });
  };
}

const toolCalls = createCounter('toolgate_tool_calls_total', 'Calls of tools, agents and skills', [
  'server',
  'outcome',
]);
const toolCallLatency = createLatencyHistogram(
  'toolgate_tool_call_duration_seconds',
  "A call's time, with the upstream's",
  ['server'],
);
const calledServers = new Set<string>();

/** `name` is the name of the resolved server, if any. Never pass a name from the request. */
export function observeToolCall(name: string | undefined, outcome: string, durationMs: number): void {
  if (name !== undefined && calledServers.size < MAX_SERVER_LABELS) calledServers.add(name);
  const server = name === undefined ? '(none)' : calledServers.has(name) ? name : '(other)';
  toolCalls.inc({ server, outcome });
  toolCallLatency.observe({ server }, durationMs / 1_000);
}

const searches = createCounter('toolgate_searches_total', 'Searches, by the ranker that was used', [
  'kind',
  'ranker',
  'result',
]);
const searchConversions = createCounter('toolgate_searches_followed_total', 'Tool searches that a call followed', [
  'rank',
]);

export function countSearch(kind: IndexKind, ranker: string, hitCount: number): void {
  searches.inc({ kind, ranker, result: hitCount > 0 ? 'hit' : 'empty' });
}

/** `rank` is the 1-based position of the called tool in the search results, or undefined if it was absent. */
export function countSearchConversion(rank: number | undefined): void {
  searchConversions.inc({ rank: rank === undefined ? 'missed' : rank > 3 ? 'lower' : String(rank) });
}

const indexes = new Map<IndexKind, () => IndexState>();

function registerIndexGauge(name: string, help: string, field: keyof IndexState): void {
  registerGauge(name, help, ['kind'], () => [...indexes].map(([kind, read]) => [{ kind }, Number(read()[field])]));
}
registerIndexGauge('toolgate_index_items', 'Items that can be searched', 'items');
registerIndexGauge('toolgate_index_waiting', 'Items that still wait for a vector', 'pendingCount');
registerIndexGauge('toolgate_keyword_fallback', '1 while a model is configured but keywords alone rank', 'fallback');

/** `read` runs at each scrape. */
export function watchIndex(kind: IndexKind, read: () => IndexState): void {
  indexes.set(kind, read);
}

let readServers = (): ServerState[] => [];
let readCriticalServers = (): string[] => [];

function registerServerGauge(name: string, help: string, field: 'up' | 'tools'): void {
  registerGauge(name, help, ['server'], () =>
    readServers().map((state) => [{ server: state.name }, Number(state[field])]),
  );
}
registerServerGauge('toolgate_server_up', '1 unless the last attempt to list the server failed', 'up');
registerServerGauge('toolgate_server_tools', 'Tools that the server offers', 'tools');
registerGauge('toolgate_server_critical', '1 for each server in toolgate.critical_servers', ['server'], () =>
  readCriticalServers().map((server) => [{ server }, 1]),
);

/** `read` runs at each scrape. */
export function watchServers(read: () => ServerState[]): void {
  readServers = read;
}

export function watchCriticalServers(read: () => string[]): void {
  readCriticalServers = read;
}
