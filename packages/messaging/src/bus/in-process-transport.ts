import type { Logger } from '@toolgate/telemetry';
import type { Packet, Reply, Transport } from './transport.ts';

/** The transport of embedded mode. Messages are passed by reference, without encoding. */
export class InProcessTransport implements Transport {
  private readonly handlers = new Map<string, (packet: Packet, reply: Reply) => void>();
  private readonly listeners = new Map<string, Set<(message: unknown) => void>>();
  private readonly logger: Logger | undefined;

  constructor(logger?: Logger) {
    this.logger = logger;
  }

  request(subject: string, packet: Packet, onFrame: Reply, onNoResponders: () => void): () => void {
    const server = this.handlers.get(subject);
    let listening = true;
    if (server) server(packet, (frame) => listening && this.deliver(subject, onFrame, frame));
    else onNoResponders();
    return () => (listening = false);
  }

  serve(subject: string, onRequest: (packet: Packet, reply: Reply) => void): () => Promise<void> {
    this.handlers.set(subject, onRequest);
    return async () => void this.handlers.delete(subject);
  }

  publish(subject: string, message: unknown): void {
    for (const listener of this.listeners.get(subject) ?? []) this.deliver(subject, listener, message);
  }

  subscribe(subject: string, listener: (message: unknown) => void): () => void {
    const listeners = this.listeners.get(subject) ?? new Set();
    this.listeners.set(subject, listeners.add(listener));
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) this.listeners.delete(subject);
    };
  }

  async close(): Promise<void> {
    this.handlers.clear();
    this.listeners.clear();
  }

  /** As on NATS, a listener's exception reaches neither the sender nor the other listeners. */
  private deliver<Message>(subject: string, listener: (message: Message) => void, message: Message): void {
    try {
      listener(message);
    } catch (error) {
      this.logger?.error({ subject, reason: String(error) }, 'Could not handle a bus message');
    }
  }
}
