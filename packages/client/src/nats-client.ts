import { connect, type NatsConnection, type NodeConnectionOptions } from '@nats-io/transport-node';
import {
  getPublicSubject,
  ToolgateError,
  type ErrorBody,
  type EventOf,
  type InputOf,
  type Operation,
  type ResponseOf,
} from '@toolgate/contracts';
import { parseJson } from '@toolgate/json';

const DEFAULT_TIMEOUT_MS = 30_000;

type Frame = { result: unknown } | { error: ErrorBody } | { event: unknown };

export interface NatsClientOptions extends NodeConnectionOptions {
  /** The Toolgate key that every request is made with. */
  key: string;
}

/** Calls Toolgate's services directly, on their public subjects. */
export class NatsClient {
  private readonly connection: NatsConnection;
  private readonly key: string;

  /** A team's bus user may read replies only under `_INBOX.<user>`, so that is the default inbox. */
  static async connect({ key, ...options }: NatsClientOptions): Promise<NatsClient> {
    const inboxPrefix = options.user ? `_INBOX.${options.user}` : undefined;
    return new NatsClient(await connect({ inboxPrefix, noAsyncTraces: true, ...options }), key);
  }

  private constructor(connection: NatsConnection, key: string) {
    this.connection = connection;
    this.key = key;
  }

  /** Throws a `ToolgateError`, whose `code` is stable. */
  async request<Op extends Operation>(
    operation: Op,
    data: InputOf<Op>,
    {
      onEvent,
      timeoutMs = operation.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    }: { onEvent?: (event: EventOf<Op>) => void; timeoutMs?: number } = {},
  ): Promise<ResponseOf<Op>> {
    const packet = JSON.stringify({ key: this.key, data });
    try {
      const replies = await this.connection.requestMany(getPublicSubject(operation), packet, {
        strategy: 'timer',
        maxWait: timeoutMs,
        noMux: true,
      });
      for await (const reply of replies) {
        const frame = parseJson(reply.string()) as Frame;
        if ('error' in frame) throw ToolgateError.fromBody(frame.error);
        if ('result' in frame) return frame.result as ResponseOf<Op>;
        onEvent?.(frame.event as EventOf<Op>);
      }
    } catch (cause) {
      if (cause instanceof ToolgateError) throw cause;
      throw new ToolgateError('unavailable', `The ${operation.service} service is not reachable: ${String(cause)}`, {
        cause,
      });
    }
    throw new ToolgateError('timeout', `The ${operation.service} service did not respond within ${timeoutMs} ms.`);
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}
