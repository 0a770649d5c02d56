import { Injectable } from '@nestjs/common';
import { parseRequest, ToolgateError, type RequestOf } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { CallOperations, McpNotification } from '@toolgate/contracts/executor';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { RateLimitService, type Caller } from '@toolgate/service-runtime';
import { decidePromptsAndResources, narrowToScope, listAccessibleServers, type Requester } from '@toolgate/policy';
import { z } from 'zod';
import { AccessMonitor } from '../access/access.monitor.ts';
import { ServerAccessService } from '../access/server-access.service.ts';
import { RequestStateCodec, createUpstreamRequest } from '../tool-calls/request-state.codec.ts';
import { ServerCache } from '../routing/server.cache.ts';
import { UpstreamDispatcher } from '../upstreams/upstream.dispatcher.ts';
import { LIST_FIELDS } from '../upstreams/upstream-list.service.ts';
import { mergePrompts, mergeResources, type ItemAddress } from './addresses.ts';
import { PromptResourceLocator } from './prompt-resource.locator.ts';
import { PromptResourceListCache, type PromptResourceListMethod } from './prompt-resource-list.cache.ts';

const PAGE_SIZE = 1_000;
const MAX_NAME_LENGTH = 32_000;

type RelayRequest = RequestOf<typeof CallOperations.relay> & {
  /** `AccessMonitor.revision` when it arrived. */ revision: number;
};

const NameSchema = z.string().max(MAX_NAME_LENGTH);
const PromptSchema = z.object({ name: NameSchema });
const ResourceSchema = z.object({ uri: NameSchema });
const CompletionSchema = z.object({
  ref: z.discriminatedUnion('type', [
    z.looseObject({ type: z.literal('ref/prompt'), name: NameSchema }),
    z.looseObject({ type: z.literal('ref/resource'), uri: NameSchema }),
  ]),
});

/** Prompts, resources and completions, under the same access rule and limits as tools. */
@Injectable()
export class PromptsResourcesService {
  constructor(
    private readonly servers: ServerCache,
    private readonly listCache: PromptResourceListCache,
    private readonly locator: PromptResourceLocator,
    private readonly dispatcher: UpstreamDispatcher,
    private readonly stateCodec: RequestStateCodec,
    private readonly limiter: RateLimitService,
    private readonly monitor: AccessMonitor,
    private readonly access: ServerAccessService,
  ) {}

  async relay(caller: Caller, request: RequestOf<typeof CallOperations.relay>): Promise<JsonObject> {
    const relayRequest = { ...request, revision: this.monitor.revision };
    const servers = await this.listAllowedServers(caller, relayRequest);
    const { _meta, inputResponses: _responses, requestState: _state, ...params } = relayRequest.params;
    const send = (server: ServerDefinition, renamed: JsonObject): Promise<JsonObject> =>
      this.send(caller, server, relayRequest, { ...params, ...renamed });
    const tryEachServer = async (
      uri: string,
      sendTo: (address: ItemAddress) => Promise<JsonObject>,
    ): Promise<JsonObject> =>
      tryAddresses(uri, await this.locator.locateResource(caller, servers, uri, relayRequest), sendTo);

    switch (relayRequest.method) {
      case 'prompts/get': {
        const { server, name } = await this.locator.locatePrompt(
          caller,
          servers,
          parseRequest(PromptSchema, params).name,
          relayRequest,
        );
        return send(server, { name });
      }
      case 'resources/read': {
        const { uri } = parseRequest(ResourceSchema, params);
        return tryEachServer(uri, async ({ server, name }) =>
          rewriteContentUris(await send(server, { uri: name }), name, uri),
        );
      }
      case 'resources/subscribe': {
        const { uri } = parseRequest(ResourceSchema, params);
        return tryEachServer(uri, (address) => this.subscribe(caller, address, uri, relayRequest));
      }
      case 'completion/complete': {
        const { ref } = parseRequest(CompletionSchema, params);
        if (ref.type === 'ref/resource')
          return tryEachServer(ref.uri, ({ server, name }) => send(server, { ref: { ...ref, uri: name } }));
        const { server, name } = await this.locator.locatePrompt(caller, servers, ref.name, relayRequest);
        return send(server, { ref: { ...ref, name } });
      }
      default:
        return this.list(caller, servers, relayRequest.method, relayRequest);
    }
  }

  private async listAllowedServers(requester: Requester, { scope }: RelayRequest): Promise<ServerDefinition[]> {
    const { all } = await this.servers.getIndex();
    return narrowToScope(listAccessibleServers(requester, all), scope).filter(
      (server) => decidePromptsAndResources(requester, server).allowed,
    );
  }

  private async list(
    caller: Caller,
    servers: ServerDefinition[],
    method: PromptResourceListMethod,
    relayRequest: RelayRequest,
  ): Promise<JsonObject> {
    const { cursor = '0' } = relayRequest.params;
    if (typeof cursor !== 'string' || !/^\d{1,9}$/.test(cursor)) {
      throw new ToolgateError('invalid_request', 'The cursor was not returned by this list. Start again without it.', {
        param: 'cursor',
      });
    }
    // A server whose access is revoked during the listing is omitted, and the request still succeeds.
    let allowedIds: Set<string> | undefined;
    const authorize = async (requester: Requester): Promise<void> => {
      allowedIds = new Set((await this.listAllowedServers(requester, relayRequest)).map(({ id }) => id));
    };
    const listed = await this.monitor.run(caller, { authorize, revision: relayRequest.revision }, () =>
      this.listCache.listItems(caller, servers, method, relayRequest),
    );
    const listings = listed.filter(({ server }) => allowedIds?.has(server.id) ?? true);
    const items =
      method === 'prompts/list'
        ? mergePrompts(listings)
        : mergeResources(listings, method === 'resources/list' ? 'uri' : 'uriTemplate');
    const end = Number(cursor) + PAGE_SIZE;
    return {
      [LIST_FIELDS[method]]: items.slice(Number(cursor), end),
      ...(end < items.length && { nextCursor: String(end) }),
    };
  }

  private send(
    caller: Caller,
    server: ServerDefinition,
    relayRequest: RelayRequest,
    params: JsonObject,
  ): Promise<JsonObject> {
    const send = async (): Promise<JsonObject> => {
      const request = createUpstreamRequest(caller, relayRequest, relayRequest.method, params);
      if (relayRequest.requestState !== undefined)
        request.resume = this.stateCodec.decodeState(server, request, relayRequest.requestState).resume;
      const { result, resume } = await this.dispatcher.send(server, request, caller);
      return resume ? this.stateCodec.encodeState(server, request, result, { resume }) : result;
    };
    if (relayRequest.abandon) return send();
    const authorize = (requester: Requester): Promise<void> => this.access.authorizeRunning(requester, server);
    return this.monitor.run(caller, { authorize, revision: relayRequest.revision }, () =>
      this.limiter.run(caller, server, send),
    );
  }

  /** Runs until the caller cancels, the session ends, or the key loses access to the server. */
  private async subscribe(
    caller: Caller,
    { server, name }: ItemAddress,
    uri: string,
    relayRequest: RelayRequest,
  ): Promise<JsonObject> {
    caller.markLongLived();
    await this.limiter.consumeServerLimit(server);
    const emit = ({ method, params }: McpNotification): void =>
      caller.emit({ method, params: params.uri === name ? { ...params, uri } : params });
    const request = createUpstreamRequest(caller, relayRequest, relayRequest.method, { uri: name });
    const authorize = (requester: Requester): Promise<void> => this.access.authorizeRunning(requester, server);
    const { result } = await this.monitor.run(
      caller,
      { authorize, isStream: true, revision: relayRequest.revision },
      () => this.dispatcher.send(server, request, { signal: caller.signal, emit }),
    );
    return result;
  }
}

/**
 * Tries each address in order. An upstream error means that the server lacks the resource, and the last one is
 * rethrown.
 */
async function tryAddresses(
  uri: string,
  addresses: ItemAddress[],
  sendTo: (address: ItemAddress) => Promise<JsonObject>,
): Promise<JsonObject> {
  for (const address of addresses) {
    try {
      return await sendTo(address);
    } catch (error) {
      const { code, detail } = ToolgateError.from(error);
      const isWrongServer = code === 'upstream_error' || detail.param === 'requestState';
      if (!isWrongServer || address === addresses.at(-1)) throw error;
    }
  }
  throw new ToolgateError('not_found', `Resource ${uri} not found`, { data: { uri } });
}

/** Replaces `upstreamUri` with `requestedUri` in the result's contents. */
function rewriteContentUris(result: JsonObject, upstreamUri: string, requestedUri: string): JsonObject {
  if (upstreamUri === requestedUri || !Array.isArray(result.contents)) return result;
  return {
    ...result,
    contents: result.contents.map((item: unknown) =>
      isJsonObject(item) && item.uri === upstreamUri ? { ...item, uri: requestedUri } : item,
    ),
  };
}
