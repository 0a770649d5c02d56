import type { IncomingHttpHeaders } from 'node:http';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { createOutboundDispatcher } from '@toolgate/service-runtime/outbound';
import type { Dispatcher } from 'undici';
import { BoundedBodyBuffer } from './bounded-body-buffer.ts';
import { decompressBody } from './decompress.ts';
import { UpstreamFailure } from './upstream-failure.ts';
import { HttpRequestHandle, type OutboundRequest, type ResponseReader } from './http-request-handle.ts';

export interface OutboundResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/**
 * Sends all of the executor's HTTP requests. It applies the proxy variables and `ca_file`, and fails with
 * `UpstreamFailure`.
 */
@Injectable()
export class HttpClientService implements OnApplicationShutdown {
  readonly dispatcher: Dispatcher;

  constructor(private readonly settings: Settings) {
    // Callers set their own timeouts, and a notification stream may be idle for hours.
    this.dispatcher = createOutboundDispatcher(settings, { headersTimeout: 0, bodyTimeout: 0 });
  }

  /** Has no timeout, so the caller must abort the returned handle. */
  stream(request: OutboundRequest, reader: ResponseReader): HttpRequestHandle {
    return new HttpRequestHandle(this.dispatcher, request, reader);
  }

  async request(
    request: OutboundRequest & { timeoutMs: number; signal?: AbortSignal; maxBytes?: number },
  ): Promise<OutboundResponse> {
    const { timeoutMs, signal, maxBytes = this.settings.current.toolgate.limits.result_bytes } = request;
    let head!: Omit<OutboundResponse, 'body'>;
    let body!: BoundedBodyBuffer;
    const handle = this.stream(request, {
      start(status, headers) {
        head = { status, headers };
        body = new BoundedBodyBuffer(maxBytes, headers['content-length']);
      },
      data: (chunk) => body.push(chunk),
    });
    const cancel = (): void => handle.abort(new UpstreamFailure('cancelled', 'cancelled'));
    const timer = setTimeout(() => handle.abort(new UpstreamFailure('timeout', `${timeoutMs / 1_000} s`)), timeoutMs);
    if (signal?.aborted) cancel();
    signal?.addEventListener('abort', cancel);
    try {
      await handle.done;
      return { ...head, body: await decompressBody(body.toBuffer(), head.headers['content-encoding'], maxBytes) };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }

  async onApplicationShutdown(): Promise<void> {
    await this.dispatcher.destroy();
  }
}
