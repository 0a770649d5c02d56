import type { IncomingHttpHeaders } from 'node:http';
import { Injectable } from '@nestjs/common';
import { Settings, type ModelEndpoint } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import type { ModelEvent } from '@toolgate/contracts/chat';
import type { JsonObject } from '@toolgate/json';
import { redactValues } from '../../credentials/redaction.ts';
import { BoundedBodyBuffer } from '../../http-client/bounded-body-buffer.ts';
import { toCallerError, UpstreamFailure } from '../../http-client/upstream-failure.ts';
import type { ResponseReader } from '../../http-client/http-request-handle.ts';
import { HttpClientService } from '../../http-client/http-client.service.ts';
import { createEventReader, isEventStream } from '../../http-client/event-reader.ts';

/** Other response headers describe the gateway's provider account, and are not forwarded. */
const FORWARDED_ERROR_HEADERS = ['content-type', 'retry-after', 'retry-after-ms', 'x-should-retry'];
/** These statuses refer to the gateway's credential. A client would attribute them to its own key. */
const GATEWAY_AUTH_STATUSES = new Set([401, 407]);
/** Generated text never matches, because quotes are escaped inside a JSON string. */
const ERROR_PAYLOAD = /"error"\s*:\s*[{"]|"type"\s*:\s*"error"/;

export interface ModelRequest {
  /** The `model_name`, for messages. */
  name: string;
  endpoint: ModelEndpoint;
  body: JsonObject;
  signal: AbortSignal;
  onEvents: (events: ModelEvent[]) => void;
}

/** Providers quote a rejected API key. Only errors are redacted, because a local server's key may be a common word. */
function redactEndpointSecrets(text: string, { url, headers }: ModelEndpoint): string {
  return redactValues(text, [url.password, ...url.searchParams.values(), ...Object.values(headers)]);
}

function redactIfError(text: string, endpoint: ModelEndpoint): string {
  return ERROR_PAYLOAD.test(text) ? redactEndpointSecrets(text, endpoint) : text;
}

function pickErrorHeaders(headers: IncomingHttpHeaders): Record<string, string> {
  return Object.fromEntries(
    FORWARDED_ERROR_HEADERS.filter((name) => headers[name]).map((name) => [name, String(headers[name])]),
  );
}

/** A client for OpenAI-compatible endpoints. Responses are forwarded as unparsed text. */
@Injectable()
export class ModelClient {
  constructor(
    private readonly http: HttpClientService,
    private readonly settings: Settings,
  ) {}

  /** Passes a streamed response to `request.onEvents`, and returns the body of any other response. */
  async send(request: ModelRequest): Promise<string | undefined> {
    const { name, endpoint, body, signal } = request;
    const { chat, limits } = this.settings.current.toolgate;
    let head!: { status: number; headers: IncomingHttpHeaders };
    let sink!: Pick<BoundedBodyBuffer, 'push'>;
    const reader: ResponseReader = {
      start: (status, headers) => {
        if (GATEWAY_AUTH_STATUSES.has(status) || (status >= 300 && status < 400))
          throw UpstreamFailure.fromStatus(status);
        head = { status, headers };
        sink =
          status < 300 && isEventStream(headers['content-type'])
            ? this.createEventSink(request)
            : new BoundedBodyBuffer(limits.result_bytes, headers['content-length']);
      },
      data: (chunk) => sink.push(chunk),
    };
    const outbound = {
      url: endpoint.url,
      method: 'POST',
      headers: { 'content-type': 'application/json', ...endpoint.headers },
      body: JSON.stringify({ ...body, model: endpoint.model }),
    };
    const handle = this.http.stream(outbound, reader);
    const cancel = (): void => handle.abort(new UpstreamFailure('cancelled', 'cancelled'));
    const expire = (): void =>
      handle.abort(new UpstreamFailure('timeout', `toolgate.chat.timeout is ${chat.timeout} s`));
    const timer = setTimeout(expire, chat.timeout * 1_000);
    if (signal.aborted) cancel();
    signal.addEventListener('abort', cancel);
    try {
      await handle.done;
      if (!(sink instanceof BoundedBodyBuffer)) return undefined;
      const text = sink.toBuffer().toString();
      const { status, headers } = head;
      if (status < 300) return redactIfError(text, endpoint);
      const data = { status, headers: pickErrorHeaders(headers), body: redactEndpointSecrets(text, endpoint) };
      throw new ToolgateError('upstream_error', `Model '${name}' returned HTTP ${status}.`, { data });
    } catch (error) {
      throw toCallerError(error, `Model '${name}'`);
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', cancel);
    }
  }

  /** The events of one chunk are sent as one bus message. */
  private createEventSink({ endpoint, onEvents }: ModelRequest): Pick<BoundedBodyBuffer, 'push'> {
    const { chat, limits } = this.settings.current.toolgate;
    const events: ModelEvent[] = [];
    const lines = createEventReader(
      limits.result_bytes,
      { onEvent: ({ event, data }) => events.push({ event, data: redactIfError(data, endpoint) }) },
      (failure) => {
        throw failure;
      },
    );
    let size = 0;
    return {
      push(chunk) {
        if ((size += chunk.length) > chat.stream_bytes) {
          throw new UpstreamFailure('too_large', `toolgate.chat.stream_bytes is ${chat.stream_bytes}`);
        }
        lines.push(chunk);
        if (events.length > 0) onEvents(events.splice(0));
      },
    };
  }
}
