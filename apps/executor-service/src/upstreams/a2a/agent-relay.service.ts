import { Injectable } from '@nestjs/common';
import { Bus, ChangeFeedRegistry, TaggedCache } from '@toolgate/messaging';
import { ToolgateError } from '@toolgate/contracts';
import { A2aOperations, MAX_LABEL_LENGTH, type AgentRoute, type AgentTaskOwner } from '@toolgate/contracts/registry';
import type { JsonObject } from '@toolgate/json';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { formatAgentDeniedMessage, createAgentFilter, decideAgent, type Requester } from '@toolgate/policy';
import { AccessMonitor } from '../../access/access.monitor.ts';
import type { HeaderMap } from '../../http-client/forwarded-headers.ts';
import { listReferencedIds, RPC_CODES, createRpcError, type A2aRequest } from './a2a-request.ts';
import { getPayloadIds, parsePayload } from './a2a-payload.ts';
import { AgentClient } from './agent.client.ts';

const ROUTE_CACHE_SIZE = 10_000;

/** Unlike its hash, a key's own id survives regeneration. A child's `owners` are its parent's, and it is never regenerated. */
function getStableKeyId({ id, owners, delegation }: Requester['principal']): string {
  return delegation ? id : (owners.find((owner) => owner.startsWith('key:')) ?? id);
}

/** Relays A2A requests to the agents that a key may use, and restricts each key to its own tasks and contexts. */
@Injectable()
export class AgentRelayService {
  private routes: TaggedCache<{ route: AgentRoute | null }> | undefined;

  constructor(
    private readonly client: AgentClient,
    private readonly bus: Bus,
    private readonly feeds: ChangeFeedRegistry,
    private readonly monitor: AccessMonitor,
    private readonly limiter: RateLimitService,
  ) {}

  /**
   * Throws `not_found` only for a key with access to all agents. Other keys get `forbidden`, which reveals no agent
   * names.
   */
  async resolveRoute(requester: Pick<Requester, 'principal'>, nameOrId: string): Promise<AgentRoute> {
    // Truncated to just over the maximum name length, so that a huge name cannot fill the cache.
    const agent = nameOrId.slice(0, MAX_LABEL_LENGTH + 1);
    if (!this.routes) this.monitor.subscribeToFeed('registry');
    this.routes ??= new TaggedCache(this.feeds.get('registry'), ROUTE_CACHE_SIZE);
    const { route } = await this.routes.get(agent, async () => ({
      value: await this.bus.request(A2aOperations.route, { agent }),
      tags: ['agents'],
    }));
    if (route && decideAgent(requester, route).allowed) return route;
    if (createAgentFilter(requester).length > 0) throw new ToolgateError('forbidden', formatAgentDeniedMessage(agent));
    throw new ToolgateError('not_found', `Agent '${agent}' not found`);
  }

  /** Runs `work`, and cancels it if `caller` loses access to the agent. */
  runMonitored<Result>(
    caller: Caller,
    { id }: AgentRoute,
    isStream: boolean,
    work: () => Promise<Result>,
  ): Promise<Result> {
    return this.monitor.run(caller, { authorize: (requester) => this.resolveRoute(requester, id), isStream }, work);
  }

  /** Emits each result of a streaming method, and returns the last result of any. */
  async send(caller: Caller, route: AgentRoute, request: A2aRequest, callerHeaders?: HeaderMap): Promise<JsonObject> {
    const owner = { agentId: route.id, keyId: getStableKeyId(caller.principal) };
    await this.assertTaskOwnership(owner, request);
    if (request.method.sends) await this.countMessage(route);

    const controller = new AbortController();
    const assigned = new Set<string>();
    let lastResult: JsonObject = {};
    let pendingForward = Promise.resolve();
    // The ids are recorded before the caller learns them, so that its next request finds them on any replica.
    const forwardResult = async (result: JsonObject): Promise<void> => {
      const { taskId, contextId } = getPayloadIds(parsePayload(result));
      const ids = { tasks: taskId ? [taskId] : [], contexts: contextId ? [contextId] : [] };
      const key = JSON.stringify(ids);
      if ((taskId ?? contextId) && !assigned.has(key)) await this.recordTaskOwner({ ...owner, ...ids }, route);
      assigned.add(key);
      if (request.method.streams) caller.emit({ result });
      lastResult = result;
    };
    const onResult = (result: JsonObject): void => {
      pendingForward = pendingForward
        .then(() => (controller.signal.aborted ? undefined : forwardResult(result)))
        .catch((error: unknown) => controller.abort(error));
    };

    try {
      const signal = AbortSignal.any([caller.signal, controller.signal]);
      await this.client.send({ route, request, requestId: caller.requestId, callerHeaders, signal, onResult });
    } finally {
      await pendingForward;
    }
    controller.signal.throwIfAborted();
    return lastResult;
  }

  private async assertTaskOwnership(owner: { agentId: string; keyId: string }, request: A2aRequest): Promise<void> {
    const referencedIds = listReferencedIds(request);
    if (referencedIds.tasks.length + referencedIds.contexts.length === 0) return;
    const { denied } = await this.bus.request(A2aOperations.checkOwnership, { ...owner, ...referencedIds });
    if (denied === 'task') throw createRpcError(RPC_CODES.taskNotFound, 'Task not found');
    if (denied)
      throw createRpcError(
        RPC_CODES.invalidParams,
        'This contextId belongs to another key. Choose another, or omit it.',
      );
  }

  private async countMessage({ id, rpmLimit: max }: AgentRoute): Promise<void> {
    if (max === null) return;
    await this.limiter.consume([{ kind: 'requests', level: 'agent', limitSubject: `agent:${id}`, server: null, max }]);
  }

  /** The agent has already run the request, so a failure is `outcome_unknown` and not a retryable error. */
  private async recordTaskOwner(taskOwner: AgentTaskOwner, { name }: AgentRoute): Promise<void> {
    await this.bus.request(A2aOperations.assign, taskOwner).catch((cause: unknown) => {
      const message = `Agent '${name}' took the request, but its task could not be recorded. Check whether it took effect before you retry.`;
      throw new ToolgateError('outcome_unknown', message, { cause });
    });
  }
}
