import { setImmediate as nextTurn } from 'node:timers/promises';
import { ToolgateError } from '@toolgate/contracts';
import type { HttpBinding, ServerDefinition } from '@toolgate/contracts/catalog';
import type { UpstreamReply, UpstreamRequest } from '@toolgate/contracts/executor';
import { parseJson, type JsonObject } from '@toolgate/json';
import type { CredentialSource } from '../../credentials/credential.ts';
import { redactValues, redactServerSecrets } from '../../credentials/redaction.ts';
import type { HttpClientService } from '../../http-client/http-client.service.ts';
import type { UpstreamLimitsService } from '../upstream-limits.service.ts';
import type { RequestListener, Upstream } from '../upstream.ts';
import { toApiToolResult } from './api-result.ts';
import { getBaseUrl } from './api-settings.ts';
import type { OpenApiDocumentReader, DocumentSnapshot } from './openapi-document.reader.ts';
import { getApiKeyHeaders, getApiKeyQuery } from './request/api-key.ts';
import { buildRequest } from './request/api-request.ts';

export interface OpenApiDependencies {
  http: HttpClientService;
  documents: OpenApiDocumentReader;
  limits: UpstreamLimitsService;
}

function createRedactor(values: (string | undefined)[]): (text: string) => string {
  const encodings = values.flatMap((value) => (value ? [value, encodeURIComponent(value)] : []));
  return (text) => redactValues(text, encodings);
}

/** An HTTP API upstream. It is stateless and each call includes its binding, so any replica can serve it. */
export class OpenApiUpstream implements Upstream {
  readonly stateOwners = new Map<string, never>();
  private readonly credentials: CredentialSource;
  private readonly dependencies: OpenApiDependencies;
  private snapshot: DocumentSnapshot | undefined;
  /** Incremented when the document changes, so that a listing never mixes pages of two versions. */
  private revision = 0;

  constructor(credentials: CredentialSource, dependencies: OpenApiDependencies) {
    this.credentials = credentials;
    this.dependencies = dependencies;
  }

  async send(server: ServerDefinition, request: UpstreamRequest, { signal }: RequestListener): Promise<UpstreamReply> {
    const { method, binding, params } = request;
    if (method === 'tools/call' && binding) return { result: await this.callTool(server, request, binding, signal) };
    if (method === 'server/discover') return { result: { capabilities: { tools: {} } } };
    if (method === 'tools/list') return { result: await this.listToolPage(server, params.cursor, signal) };
    throw new ToolgateError(
      'upstream_unavailable',
      `Server '${server.name}' is an HTTP API, and has no such endpoint.`,
    );
  }

  findStateOwner(): Promise<undefined> {
    return Promise.resolve(undefined);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  private async listToolPage(server: ServerDefinition, cursor: unknown, signal: AbortSignal): Promise<JsonObject> {
    if (server.spec_path === undefined) return { tools: [] };
    if (typeof cursor !== 'string') {
      const snapshot = await this.dependencies.documents.read(server, server.spec_path, signal, this.snapshot);
      if (snapshot.version !== this.snapshot?.version) this.revision++;
      this.snapshot = snapshot;
    }
    const [revision, index = 0] = typeof cursor === 'string' ? cursor.split(':').map(Number) : [this.revision];
    const pages = revision === this.revision ? this.snapshot?.pages : undefined;
    if (!pages)
      throw new ToolgateError('upstream_unavailable', `The document of '${server.name}' changed while it was listed.`);
    await nextTurn();
    const nextCursor = index + 1 < pages.length ? `${revision}:${index + 1}` : undefined;
    return { tools: parseJson(pages[index] ?? '[]'), nextCursor };
  }

  /** Retries once, with a refreshed token, after a 401. */
  private async callTool(
    server: ServerDefinition,
    request: UpstreamRequest,
    binding: HttpBinding,
    signal: AbortSignal,
    isRetry = false,
  ): Promise<JsonObject> {
    const { http, limits } = this.dependencies;
    const {
      name,
      arguments: toolArguments,
      _meta,
    } = request.params as { name: string; arguments: JsonObject; _meta?: JsonObject };
    const base = getBaseUrl(server, binding);
    const credential = await this.credentials.getCredential(request, server);
    const outbound = await buildRequest(binding, toolArguments, {
      base,
      headers: { ...getApiKeyHeaders(server, binding.apiKey), ...credential.headers },
      query: getApiKeyQuery(server, binding.apiKey),
      forwarded: server.extra_headers,
    });
    if (typeof _meta?.traceparent === 'string' && /^[\da-f-]+$/.test(_meta.traceparent))
      outbound.headers.traceparent ??= _meta.traceparent;
    const timeoutMs = limits.getLimits(server).timeout * 1_000;
    const response = await http.request({
      ...outbound,
      timeoutMs,
      signal,
      returnsForeignRedirect: true,
      findRootId: () => request.rootId,
    });
    if (response.status === 401 && this.credentials.discard?.(credential) && !isRetry) {
      return this.callTool(server, request, binding, signal, true);
    }
    const redactToken = createRedactor([server.auth_value, credential.headers.authorization]);
    const credentials = (text: string): string => createRedactor([...base.searchParams.values()])(redactToken(text));
    return toApiToolResult(
      response,
      { tool: name, method: binding.method },
      {
        redactToken,
        redactCredentials: credentials,
        redactAll: (text) => redactServerSecrets(credentials(text), server, credential),
      },
    );
  }
}
