import { unescape } from 'node:querystring';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { RpcErrorSchema, type AgentEndpoint, type AgentRoute } from '@toolgate/contracts/registry';
import { exceedsDepth, isJsonObject, parseJson, type JsonObject } from '@toolgate/json';
import { listUrlSecrets } from '@toolgate/encryption';
import { redactValues } from '../../credentials/redaction.ts';
import { BoundedBodyBuffer } from '../../http-client/bounded-body-buffer.ts';
import { toCallerError, UpstreamFailure } from '../../http-client/upstream-failure.ts';
import { selectForwardedHeaders, type HeaderMap } from '../../http-client/forwarded-headers.ts';
import { HttpClientService } from '../../http-client/http-client.service.ts';
import { EVENT_STREAM, createEventReader, isEventStream } from '../../http-client/event-reader.ts';
import { serializeA2aRequest, RPC_CODES, type A2aRequest } from './a2a-request.ts';
import { toObject } from './a2a-payload.ts';
import { translateResult } from './a2a-translation.ts';

export interface AgentCall {
  route: AgentRoute;
  request: A2aRequest;
  requestId: string;
  callerHeaders: HeaderMap | undefined;
  signal: AbortSignal;
  /** Called with the result, or with each result of a stream, in the request's A2A version. */
  onResult(result: JsonObject): void;
}

const EXTENSION_HEADERS = ['a2a-extensions', 'x-a2a-extensions'];

/** These errors mean that the request did not run, so it can be retried in the other A2A version. */
function isVersionError(error: unknown): boolean {
  const { code } = toObject(ToolgateError.from(error).detail.data);
  return code === RPC_CODES.unknownMethod || code === RPC_CODES.wrongVersion;
}

/** Converts the credentials in a URL to a Basic `authorization` header. */
export function getBasicAuthHeader({ username, password }: URL): HeaderMap {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}

/** A client for the JSON-RPC binding of A2A. */
@Injectable()
export class AgentClient {
  constructor(
    private readonly http: HttpClientService,
    private readonly settings: Settings,
  ) {}

  /** Prefers an endpoint with the request's A2A version, which needs no translation. */
  async send(agentCall: AgentCall): Promise<void> {
    const { route, request } = agentCall;
    const same = route.endpoints.find(({ version }) => version === request.version);
    const other = route.endpoints.find(({ version }) => version !== request.version);
    const first = same ?? other;
    if (!first) {
      const message = `Agent '${route.name}' has no usable URL: it cannot be decrypted, or its origin is not trusted. Ask a proxy admin to register it again.`;
      throw new ToolgateError('upstream_unavailable', message);
    }
    let hasResult = false;
    const onResult = (result: JsonObject): void => {
      hasResult = true;
      agentCall.onResult(result);
    };
    try {
      await this.sendToEndpoint(first, { ...agentCall, onResult });
    } catch (error) {
      if (!same || !other || hasResult || !isVersionError(error)) throw error;
      await this.sendToEndpoint(other, agentCall);
    }
  }

  private async sendToEndpoint(endpoint: AgentEndpoint, agentCall: AgentCall): Promise<void> {
    const { route, request, signal } = agentCall;
    const { limits, agents } = this.settings.current.toolgate;
    const url = new URL(endpoint.url);
    let status = 0;
    let resultCount = 0;
    let body: { push(chunk: Buffer): void } | undefined;

    const accept = (text: string): void => {
      const result = this.parseResult(text, status, route, url);
      const isAlwaysTask = !request.method.sends && !request.method.streams;
      resultCount++;
      agentCall.onResult(
        endpoint.version === request.version ? result : translateResult(result, request.version, { isAlwaysTask }),
      );
    };
    const handle = this.http.stream(
      {
        url,
        method: 'POST',
        headers: this.buildHeaders(endpoint, agentCall),
        body: serializeA2aRequest(request, endpoint),
      },
      {
        start(code, headers) {
          status = code;
          body = isEventStream(headers['content-type'])
            ? createEventReader(limits.result_bytes, { onEvent: ({ data }) => data && accept(data) }, (failure) =>
                handle.abort(failure),
              )
            : new BoundedBodyBuffer(limits.result_bytes, headers['content-length']);
        },
        data(chunk) {
          if (request.method.streams) idleTimer.refresh();
          body?.push(chunk);
        },
      },
    );
    const idleTimer = setTimeout(
      () => handle.abort(new UpstreamFailure('timeout', `${agents.timeout} s`)),
      agents.timeout * 1_000,
    );
    const cancel = (): void =>
      handle.abort(
        signal.reason instanceof ToolgateError ? signal.reason : new UpstreamFailure('cancelled', 'cancelled'),
      );
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    try {
      await handle.done;
      if (body instanceof BoundedBodyBuffer) accept(body.toBuffer().toString());
      if (resultCount === 0) throw new UpstreamFailure('lost', 'an empty stream');
    } catch (error) {
      throw toCallerError(error, `Agent '${route.name}'`);
    } finally {
      clearTimeout(idleTimer);
      signal.removeEventListener('abort', cancel);
    }
  }

  private buildHeaders(
    { url, version }: AgentEndpoint,
    { route, request, requestId, callerHeaders }: AgentCall,
  ): HeaderMap {
    const names = [...route.forwardedHeaders, ...EXTENSION_HEADERS];
    const prefixes = [route.id, route.name].map((name) => `x-a2a-${name}-`);
    const hasGatewayCredential = Object.keys(route.headers).length > 0 || listUrlSecrets(url).length > 0;
    return {
      ...selectForwardedHeaders(callerHeaders, {
        names,
        prefixes,
        prefixedNames: hasGatewayCredential ? names : undefined,
      }),
      ...getBasicAuthHeader(new URL(url)),
      ...route.headers,
      'x-litellm-trace-id': requestId,
      'x-litellm-agent-id': encodeURIComponent(route.id),
      'a2a-version': version,
      'content-type': 'application/json',
      accept: request.method.streams ? EVENT_STREAM : 'application/json',
    };
  }

  private parseResult(text: string, status: number, route: AgentRoute, url: URL): JsonObject {
    const { result, error } = toObject(this.parse(text));
    if (isJsonObject(result)) return result;
    const rpcError = RpcErrorSchema.safeParse(error).data;
    if (rpcError) {
      const secrets = [
        ...Object.values(route.headers),
        url.href,
        ...listUrlSecrets(url.href),
        ...url.searchParams.values(),
      ];
      const message = redactValues(rpcError.message, secrets);
      const detail = JSON.stringify(rpcError.data ?? null);
      const data = {
        code: rpcError.code,
        message,
        data: redactValues(detail, secrets) === detail ? rpcError.data : undefined,
      };
      throw new ToolgateError('upstream_error', `Agent '${route.name}' returned an error: ${message}`, { data });
    }
    throw status >= 300
      ? UpstreamFailure.fromStatus(status)
      : new UpstreamFailure('lost', 'the response is not A2A JSON-RPC');
  }

  private parse(text: string): unknown {
    try {
      return exceedsDepth(text, this.settings.current.toolgate.limits.json_depth) ? undefined : parseJson(text);
    } catch {
      return undefined;
    }
  }
}
