import { randomBytes } from 'node:crypto';
import {
  getPrivateSubject,
  ToolgateError,
  type Credentials,
  type EventOf,
  type InputOf,
  type Operation,
  type ResponseOf,
  type Topic,
} from '@toolgate/contracts';
import { CompactingMap } from '../compacting-map.ts';
import { CANCELLATIONS } from './cancellation.ts';
import type { Frame, Packet, Transport } from './transport.ts';

const DEFAULT_TIMEOUT_MS = 30_000;
const SWEEP_INTERVAL_MS = 250;
// Counted in sweeps, not elapsed time, so that an event loop stall here is not mistaken for a crashed service.
const MAX_SWEEPS_WITHOUT_HEARTBEAT = 60;

export interface RequestOptions<Op extends Operation> {
  /** The credentials to forward. Required unless the operation's `access` is `service`. */
  caller?: Credentials;
  signal?: AbortSignal;
  onEvent?(event: EventOf<Op>): void;
  /** The `replicaId` of the replica that must handle the request. */
  replica?: string;
  timeoutMs?: number;
}

interface PendingRequest {
  operation: Operation;
  deadline: number;
  sweepsWithoutHeartbeat: number;
  cancel(error: ToolgateError): void;
}

/** No replica received the request. Errors that a handler sends back never have this type, whatever their code. */
export class NoRespondersError extends ToolgateError {
  constructor({ service }: Operation) {
    super('unavailable', `The ${service} service is not reachable. Try again shortly.`);
  }
}

export class Bus {
  readonly replicaId: string = randomBytes(9).toString('hex');
  private readonly transport: Transport;
  private readonly pending = new CompactingMap<string, PendingRequest>();
  private readonly sweepTimer = setInterval(() => this.expireRequests(), SWEEP_INTERVAL_MS).unref();
  private requestCount = 0;

  constructor(transport: Transport) {
    this.transport = transport;
  }

  /** Only a request that fails with `NoRespondersError` is known not to have run, so no other is safe to retry. */
  request<Op extends Operation>(
    operation: Op,
    data: InputOf<Op>,
    options: RequestOptions<Op> = {},
  ): Promise<ResponseOf<Op>> {
    const { caller, signal, replica, timeoutMs = operation.timeoutMs ?? DEFAULT_TIMEOUT_MS } = options;
    const id = this.replicaId + String(this.requestCount++);
    const packet: Packet = {
      id,
      data,
      key: caller?.key,
      client: caller?.client,
      requestId: caller?.requestId,
      traceparent: caller?.traceparent,
    };
    const subject = replica ? `${getPrivateSubject(operation)}.${replica}` : getPrivateSubject(operation);

    return new Promise((resolve, reject) => {
      let stopListening: (() => void) | undefined;
      const finish = (): void => {
        this.pending.delete(id);
        signal?.removeEventListener('abort', onAbort);
        stopListening?.();
      };
      const fail = (error: unknown): void => {
        finish();
        reject(error);
      };
      const cancel = (error: ToolgateError): void => {
        fail(error);
        this.publish(CANCELLATIONS, { id });
      };
      const onAbort = (): void => cancel(new ToolgateError('cancelled', 'The request was cancelled.'));
      const onNoResponders = (): void => fail(new NoRespondersError(operation));
      const onFrame = (frame: Frame): void => {
        pending.sweepsWithoutHeartbeat = 0;
        if ('error' in frame) fail(ToolgateError.fromBody(frame.error));
        else if ('event' in frame) options.onEvent?.(frame.event as EventOf<Op>);
        else if ('result' in frame) {
          finish();
          resolve(frame.result as ResponseOf<Op>);
        }
      };
      const pending: PendingRequest = {
        operation,
        deadline: performance.now() + timeoutMs,
        sweepsWithoutHeartbeat: 0,
        cancel,
      };

      if (signal?.aborted) return onAbort();
      this.pending.set(id, pending);
      signal?.addEventListener('abort', onAbort);
      try {
        stopListening = this.transport.request(subject, packet, onFrame, onNoResponders);
      } catch (error) {
        fail(error);
      }
    });
  }

  publish<Message>({ subject }: Topic<Message>, message: Message): void {
    this.transport.publish(subject, message);
  }

  /** Returns a function that unsubscribes. */
  subscribe<Message>({ subject, schema }: Topic<Message>, listener: (message: Message) => void): () => void {
    return this.transport.subscribe(subject, (message) => listener(schema.parse(message)));
  }

  async close(): Promise<void> {
    clearInterval(this.sweepTimer);
    await this.transport.close();
  }

  private expireRequests(): void {
    const now = performance.now();
    for (const pending of this.pending.values()) {
      const { service } = pending.operation;
      if (now > pending.deadline) {
        pending.cancel(new ToolgateError('timeout', `The ${service} service did not respond in time.`));
      } else if (++pending.sweepsWithoutHeartbeat > MAX_SWEEPS_WITHOUT_HEARTBEAT) {
        const message = `The ${service} service was lost mid-request, so the outcome is unknown. Check before you retry.`;
        pending.cancel(new ToolgateError('outcome_unknown', message));
      }
    }
  }
}
