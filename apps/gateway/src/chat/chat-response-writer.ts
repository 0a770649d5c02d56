import { finished } from 'node:stream';
import { ToolgateError } from '@toolgate/contracts';
import { ProviderErrorSchema, type ModelEvent } from '@toolgate/contracts/chat';
import type { FastifyReply } from 'fastify';
import { EventStream, type McpSettings } from '../http/event-stream.ts';
import { hijackResponse } from '../http/hijack-response.ts';
import type { ApiAdapter } from './api-adapter.ts';

/**
 * Writes the HTTP response of a chat request. The stream opens with the first event, so earlier errors keep their HTTP
 * status.
 */
export class ChatResponseWriter {
  private readonly reply: FastifyReply;
  private readonly adapter: ApiAdapter;
  private readonly settings: McpSettings;
  private readonly abortController = new AbortController();
  private stream: EventStream | undefined;
  private sentEventCount = 0;

  constructor(reply: FastifyReply, adapter: ApiAdapter, settings: McpSettings) {
    this.reply = reply;
    this.adapter = adapter;
    this.settings = settings;
    finished(
      reply.raw,
      (error) => error && this.abort(new ToolgateError('cancelled', 'The client closed the connection.')),
    );
  }

  /** Aborts when nothing more can be sent. */
  get signal(): AbortSignal {
    return this.abortController.signal;
  }

  /** The sequence number of the next event. */
  get sequence(): number {
    return this.sentEventCount;
  }

  /** Aborts `signal`, so that the pending request fails with `reason`. */
  abort(reason: unknown): void {
    this.abortController.abort(reason);
  }

  setHeader(name: string, value: string): void {
    if (!this.stream) this.reply.header(name, value);
  }

  emit({ event, data }: ModelEvent): void {
    this.stream ??= new EventStream(hijackResponse(this.reply), this.settings);
    this.stream.sendEvent(event, data.replaceAll('\n', '\ndata: '));
    this.sentEventCount++;
  }

  end(body?: string): void {
    if (this.stream) this.stream.end();
    else if (body) this.reply.status(200).type('application/json').send(body);
    else throw new ToolgateError('upstream_error', "The model's response was empty.");
  }

  /** Sends a provider error or a mid-stream error to the client. Any other error is rethrown for `ErrorFilter`. */
  fail(thrown: unknown): void {
    const reason: unknown = this.signal.aborted ? this.signal.reason : thrown;
    if (!(reason instanceof ToolgateError)) throw reason;
    const providerError = ProviderErrorSchema.safeParse(reason.detail.data).data;
    if (this.stream) {
      const error = providerError ? new ToolgateError(reason.code, `${reason.message} ${providerError.body}`) : reason;
      this.emit(this.adapter.createErrorEvent(error, this.sentEventCount));
      this.stream.end();
    } else if (providerError) {
      // A provider's HTML must not render on this origin, and the gateway's `x-should-retry` overrides the provider's.
      const type = providerError.headers['content-type']?.includes('json') ? 'application/json' : 'text/plain';
      const headers = { ...providerError.headers, ...this.reply.getHeaders(), 'content-type': type };
      this.reply.status(providerError.status).headers(headers).send(providerError.body);
    } else {
      throw reason;
    }
  }
}
