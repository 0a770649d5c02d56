import { randomUUID } from 'node:crypto';
import { BUS_CLIENT, type Client, type Credentials } from '@toolgate/contracts';
import type { Packet, Reply } from './transport.ts';

const REQUEST_ID = /^[\w.:-]{1,128}$/;

export interface RequestCapacity {
  assignOwner(request: IncomingRequest, rootId: string): void;
  markLongLived(request: IncomingRequest): void;
}

export class IncomingRequest implements Credentials {
  readonly key: string | undefined;
  readonly client: Client;
  readonly requestId: string;
  traceparent: string | undefined;
  /** Set on a large request from a public subject, whose data is not parsed yet. */
  readonly parseData: (() => unknown) | undefined;
  private readonly reply: Reply;
  private readonly capacity: RequestCapacity;
  private cancellation: AbortController | undefined;

  /** A packet from a public subject is untrusted: its field types are checked, and its `client` is ignored. */
  constructor(packet: Packet, isPrivate: boolean, reply: Reply, capacity: RequestCapacity) {
    const { key, client, requestId, traceparent } = packet;
    this.key = typeof key === 'string' ? key : undefined;
    this.client = (isPrivate && client) || BUS_CLIENT;
    this.requestId =
      typeof requestId === 'string' && (isPrivate || REQUEST_ID.test(requestId)) ? requestId : randomUUID();
    this.traceparent = typeof traceparent === 'string' ? traceparent : undefined;
    this.reply = reply;
    this.capacity = capacity;
    this.parseData = packet.parseData;
  }

  /** Aborts when the sender cancels or times out. Created lazily, since most handlers never read it. */
  get signal(): AbortSignal {
    return (this.cancellation ??= new AbortController()).signal;
  }

  /** Sends one of the operation's events ahead of its response. */
  emit(event: unknown): void {
    this.reply({ event });
  }

  /**
   * Marks a request that runs until it is cancelled, such as a subscription. Shutdown does not wait for it, and it
   * counts against a separate limit. Throws if that limit is reached.
   */
  markLongLived(): void {
    this.capacity.markLongLived(this);
  }

  /** Counts the request against the share of an authenticated root key. Throws if that share is used up. */
  assignOwner(rootId: string): void {
    this.capacity.assignOwner(this, rootId);
  }

  cancel(): void {
    (this.cancellation ??= new AbortController()).abort();
  }
}
