import { randomUUID } from 'node:crypto';
import { connect, type Msg, type NatsConnection, type Subscription } from '@nats-io/transport-node';
import { ToolgateError, type RequestLimits } from '@toolgate/contracts';
import { CompactingMap } from '../compacting-map.ts';
import { parseJson } from '@toolgate/json';
import type { Logger } from '@toolgate/telemetry';
import { ACKNOWLEDGMENT_TIMEOUT_MS, LARGE_FRAME_BYTES, trackAcknowledgment } from './flow-control.ts';
import { parseNatsUrl } from './nats-url.ts';
import { decodePublicPacket } from './public-packet.ts';
import type { Frame, Packet, Reply, Transport } from './transport.ts';

const INBOX_PREFIX = '_INBOX.';
const SERVICE_INBOX_PREFIX = `${INBOX_PREFIX}toolgate.`;
const NO_RESPONDERS = 503;

interface NatsOptions {
  url: string;
  caFile?: string;
  /** Applied to requests on public subjects, which no gateway has checked. */
  limits(): RequestLimits;
  logger: Logger;
}

export class NatsTransport implements Transport {
  private readonly connection: NatsConnection;
  private readonly options: NatsOptions;
  private readonly inbox = `${SERVICE_INBOX_PREFIX}${randomUUID()}.`;
  private readonly pendingRequests = new CompactingMap<string, { onFrame: Reply; onNoResponders: () => void }>();
  private requestCount = 0;
  private isConnected = true;

  /** Waits for the server, so that services may start before it. */
  static async connect(options: NatsOptions): Promise<NatsTransport> {
    const address = parseNatsUrl(options.url, options.caFile);
    options.logger.info({ servers: address.servers }, 'Connecting to NATS');
    const connection = await connect({
      ...address,
      name: 'toolgate',
      inboxPrefix: `${SERVICE_INBOX_PREFIX}acknowledgments`,
      waitOnFirstConnect: true,
      maxReconnectAttempts: -1,
      reconnectTimeWait: 250,
      pingInterval: 10_000,
      noAsyncTraces: true,
    });
    return new NatsTransport(connection, options);
  }

  private constructor(connection: NatsConnection, options: NatsOptions) {
    this.connection = connection;
    this.options = options;
    this.listen(`${this.inbox}*`, undefined, (message) => {
      const pending = this.pendingRequests.get(message.subject);
      if (message.data.length === 0 && message.headers?.code === NO_RESPONDERS) pending?.onNoResponders();
      else pending?.onFrame(parseJson(message.string()) as Frame);
      // Only a large frame has a reply subject.
      if (message.reply?.startsWith(INBOX_PREFIX)) message.respond();
    });
    void this.watchConnectionStatus();
  }

  request(subject: string, packet: Packet, onFrame: Reply, onNoResponders: () => void): () => void {
    const reply = this.inbox + String(this.requestCount++);
    if (this.isConnected) {
      this.connection.publish(subject, this.encode(packet), { reply });
      this.pendingRequests.set(reply, { onFrame, onNoResponders });
    } else {
      onNoResponders();
    }
    return () => this.pendingRequests.delete(reply);
  }

  serve(subject: string, onRequest: (packet: Packet, reply: Reply) => void): () => Promise<void> {
    const isPublic = subject.startsWith('toolgate.v');
    const subscription = this.listen(subject, 'toolgate', (message) => {
      const inbox = message.reply;
      // With any other reply subject, a team could make this service publish on a subject that the team may not use.
      if (!inbox?.startsWith(INBOX_PREFIX)) return;
      const reply: Reply = (frame) => this.reply(inbox, frame);
      try {
        onRequest(
          isPublic ? decodePublicPacket(message.data, this.options.limits()) : (parseJson(message.string()) as Packet),
          reply,
        );
      } catch (error) {
        reply({ error: ToolgateError.from(error).toBody() });
      }
    });
    return async () => (this.isConnected ? subscription.drain().catch(() => undefined) : subscription.unsubscribe());
  }

  publish(subject: string, message: unknown): void {
    if (this.isConnected) this.connection.publish(subject, this.encode(message));
  }

  subscribe(subject: string, listener: (message: unknown) => void): () => void {
    const subscription = this.listen(subject, undefined, (message) => listener(parseJson(message.string())));
    return () => subscription.unsubscribe();
  }

  async close(): Promise<void> {
    const wasConnected = this.isConnected;
    this.isConnected = false;
    if (wasConnected) await this.connection.flush().catch(() => undefined);
    await this.connection.close();
  }

  private listen(subject: string, queue: string | undefined, onMessage: (message: Msg) => void): Subscription {
    return this.connection.subscribe(subject, {
      queue,
      callback: (subscriptionError, message) => {
        try {
          if (subscriptionError) throw subscriptionError;
          onMessage(message);
        } catch (error) {
          // A parser's message quotes the packet, which may hold a key.
          const reason = error instanceof SyntaxError ? error.name : String(error);
          this.options.logger.error({ subject, reason }, 'Could not handle a bus message');
        }
      },
    });
  }

  private reply(inbox: string, frame: Frame): void {
    try {
      if (!this.isConnected) return;
      const bytes = this.encode(frame);
      if (bytes.length >= LARGE_FRAME_BYTES && inbox.startsWith(SERVICE_INBOX_PREFIX)) {
        trackAcknowledgment(this.connection.request(inbox, bytes, { timeout: ACKNOWLEDGMENT_TIMEOUT_MS }));
      } else {
        this.connection.publish(inbox, bytes);
      }
    } catch (error) {
      this.publish(inbox, { error: ToolgateError.from(error).toBody() });
    }
  }

  private encode(message: unknown): Buffer {
    const bytes = Buffer.from(JSON.stringify(message));
    const limit = this.connection.info?.max_payload ?? Infinity;
    if (bytes.length <= limit) return bytes;
    throw new ToolgateError(
      'too_large',
      `The message is ${bytes.length} bytes, and the NATS server's max_payload is ${limit}. Raise max_payload.`,
    );
  }

  private async watchConnectionStatus(): Promise<void> {
    for await (const { type } of this.connection.status()) {
      if (type !== 'disconnect' && type !== 'reconnect') continue;
      this.isConnected = type === 'reconnect';
      this.options.logger.warn(this.isConnected ? 'Connected to NATS again' : 'Lost the connection to NATS');
    }
    this.isConnected = false;
  }
}
