import { finished } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { Settings } from '@toolgate/config';
import type { JsonObject } from '@toolgate/json';
import type { FastifyReply } from 'fastify';
import type { ToolRequestContext } from '../../tools/tool-request-context.ts';
import { EventStream } from '../../http/event-stream.ts';
import { OpenStreamRegistry } from './open-stream.registry.ts';
import { hijackResponse } from '../../http/hijack-response.ts';
import { ResourceSubscriptionService } from './resource-subscription.service.ts';
import { SessionMessageService } from './session-message.service.ts';
import { SessionStateStore } from './session-state.store.ts';
import type { Session } from './mcp-session.service.ts';

/**
 * Opens the notification stream of a client older than 2026-07-28. Its resource subscriptions last only while the
 * stream is open.
 */
@Injectable()
export class SessionStreamService {
  constructor(
    private readonly streams: OpenStreamRegistry,
    private readonly states: SessionStateStore,
    private readonly messages: SessionMessageService,
    private readonly subscriptions: ResourceSubscriptionService,
    private readonly settings: Settings,
  ) {}

  async open(
    reply: FastifyReply,
    toolContext: ToolRequestContext,
    session: Session,
    drain?: () => void,
  ): Promise<EventStream> {
    const notify = (notificationName: string, params?: JsonObject): void =>
      stream.send({ jsonrpc: '2.0', method: `notifications/${notificationName}`, params });
    await this.streams.registerListener(reply.raw, {
      toolContext,
      notify: (list) => notify(`${list}/list_changed`),
      close: () => stream.end(),
      drain,
    });
    const stream = new EventStream(hijackResponse(reply), this.settings.current.toolgate.mcp);

    const abortControllers = new Map<string, AbortController>();
    const syncSubscriptions = (uris: readonly string[]): void => {
      for (const uri of new Set(abortControllers.keys()).difference(new Set(uris))) {
        abortControllers.get(uri)?.abort();
        abortControllers.delete(uri);
      }
      for (const uri of new Set(uris).difference(abortControllers)) {
        const { signal } = abortControllers.set(uri, new AbortController()).get(uri)!;
        this.subscriptions
          .subscribe(toolContext, uri, signal, (params) => notify('resources/updated', params))
          // The client's `resources/subscribe` has already received its response, so this failure cannot be reported.
          .catch(() => signal.aborted || abortControllers.delete(uri));
      }
    };
    const unsubscribeState = this.states.subscribe(session.nonce, ({ ended, subscriptions }) =>
      ended ? stream.end() : syncSubscriptions(subscriptions),
    );
    const stopListening = this.messages.listen(session, ({ method, params }) => {
      if (method === 'notifications/elicitation/complete') notify('elicitation/complete', params as JsonObject);
    });
    finished(reply.raw, () => {
      stopListening();
      unsubscribeState();
      syncSubscriptions([]);
    });
    return stream;
  }
}
