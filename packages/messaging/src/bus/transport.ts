import type { Client, ErrorBody } from '@toolgate/contracts';

/** A request. Only `key`, `data`, `requestId` and `traceparent` are read on a public subject. */
export interface Packet {
  key?: string;
  data?: unknown;
  requestId?: string;
  traceparent?: string;
  client?: Client;
  /** Names the request in a cancellation. */
  id?: string;
  /** Set by the transport instead of `data` on a large public request, so that it is parsed only after authentication. */
  parseData?: () => unknown;
}

/** A response consists of any number of events and heartbeats, then one result or error. */
export type Frame =
  | { result: unknown }
  | { error: ErrorBody; requestId?: string }
  | { event: unknown }
  | { alive: true };

export type Reply = (frame: Frame) => void;

/** Moves messages, in one process or over NATS. Neither side may change a message once it is sent. */
export interface Transport {
  /** Sends to one server of `subject`. The returned function stops listening. */
  request(subject: string, packet: Packet, onFrame: Reply, onNoResponders: () => void): () => void;
  /** Replicas that serve one subject share its requests. The returned function resolves when no more will arrive. */
  serve(subject: string, onRequest: (packet: Packet, reply: Reply) => void): () => Promise<void>;
  publish(subject: string, message: unknown): void;
  subscribe(subject: string, listener: (message: unknown) => void): () => void;
  close(): Promise<void>;
}
