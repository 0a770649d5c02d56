import { randomUUID } from 'node:crypto';
import { addAbortListener } from 'node:events';
import { finished } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import { ToolgateError } from '@toolgate/contracts';
import { isJsonObject, type JsonObject } from '@toolgate/json';
import { createInputUnsupportedError, type InputRequest } from '../../tools/multi-round-call.service.ts';
import type { ReplyChannel } from './request-context.ts';
import { SessionMessageService } from '../sessions/session-message.service.ts';
import type { Session } from '../sessions/mcp-session.service.ts';

function supportsInputRequest({ capabilities }: Session, { method, params }: InputRequest): boolean {
  const capability = capabilities[method.slice(0, method.indexOf('/'))];
  return isJsonObject(capability) && (params?.mode !== 'url' || 'url' in capability);
}

/**
 * Sends an upstream's input requests to a client older than 2026-07-28, on the stream of the originating call. The SDK
 * supports this only within one connection, but the client may post its response to any replica.
 */
@Injectable()
export class InputRequestService {
  constructor(
    private readonly settings: Settings,
    private readonly messages: SessionMessageService,
  ) {}

  async requestInput(
    inputRequest: InputRequest,
    session: Session,
    reply: ReplyChannel,
    signal: AbortSignal,
  ): Promise<unknown> {
    if (!supportsInputRequest(session, inputRequest)) throw createInputUnsupportedError(inputRequest);
    const { method, params } = inputRequest;
    const id = randomUUID();
    const { promise, resolve, reject } = Promise.withResolvers<JsonObject>();
    const abandon = (): void =>
      reject(new ToolgateError('cancelled', 'The client disconnected before responding to the input request.'));
    const seconds = this.settings.current.toolgate.mcp.question_timeout;
    const timer = setTimeout(() => {
      reply.emit({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } });
      reject(new ToolgateError('timeout', `The user did not respond in ${seconds} s (toolgate.mcp.question_timeout).`));
    }, seconds * 1000);
    const stopListening = this.messages.listen(session, (message) => {
      if (message.id === id && !('method' in message)) resolve(message);
    });
    const stopWatching = finished(reply.response, abandon);
    const onAbort = addAbortListener(signal, abandon);

    reply.emit({
      jsonrpc: '2.0',
      id,
      method,
      params: params?.mode === 'url' ? { elicitationId: id, ...params } : params,
    });
    const { result, error } = await promise.finally(() => {
      clearTimeout(timer);
      stopListening();
      stopWatching();
      onAbort[Symbol.dispose]();
    });
    if (!isJsonObject(error)) return result;
    throw new ToolgateError('capability_missing', `The client did not respond to ${method}: ${String(error.message)}`);
  }
}
