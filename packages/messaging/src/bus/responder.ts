import { setTimeout as sleep } from 'node:timers/promises';
import { getPrivateSubject, getPublicSubject, ToolgateError, type Operation } from '@toolgate/contracts';
import { CompactingMap } from '../compacting-map.ts';
import { ShareCounter } from '../fairness/share-counter.ts';
import type { Bus } from './bus.ts';
import { CANCELLATIONS } from './cancellation.ts';
import { IncomingRequest, type RequestCapacity } from './incoming-request.ts';
import type { Packet, Reply, Transport } from './transport.ts';

const HEARTBEAT_INTERVAL_MS = 2_000;
const DRAIN_TIMEOUT_MS = 25_000;
const CANCELLATION_TIMEOUT_MS = 2_000;

type Handler = (request: IncomingRequest, data: unknown) => Promise<unknown>;

function createOverloadError(message: string): ToolgateError {
  return new ToolgateError('unavailable', message, { retryAfterSeconds: 1 });
}

/** Handles the operations of one service: it load-balances them across replicas, relays cancellations, and drains on close. */
export class Responder {
  private readonly transport: Transport;
  private readonly bus: Bus;
  private readonly maxInFlight: () => number;
  private readonly inFlight = new CompactingMap<string | IncomingRequest, { request: IncomingRequest; reply: Reply }>();
  private readonly longLivedRequests = new Set<IncomingRequest>();
  private readonly runningShares = new ShareCounter();
  private readonly longLivedShares = new ShareCounter();
  private readonly owners = new CompactingMap<IncomingRequest, { rootId: string; shares: ShareCounter }>();
  private readonly subscriptions: (() => Promise<void>)[] = [];
  private readonly unsubscribeCancellations: () => void;
  private readonly heartbeatTimer = setInterval(() => this.sendHeartbeats(), HEARTBEAT_INTERVAL_MS).unref();

  constructor(transport: Transport, bus: Bus, maxInFlight: () => number) {
    this.transport = transport;
    this.bus = bus;
    this.maxInFlight = maxInFlight;
    this.unsubscribeCancellations = bus.subscribe(CANCELLATIONS, ({ id }) => this.inFlight.get(id)?.request.cancel());
  }

  serve(operation: Operation, handler: Handler): void {
    const listen = (subject: string, isPrivate: boolean): void => {
      const onRequest = (packet: Packet, reply: Reply): void =>
        void this.handleRequest(operation, handler, packet, isPrivate, reply);
      this.subscriptions.push(this.transport.serve(subject, onRequest));
    };
    listen(getPrivateSubject(operation), true);
    listen(`${getPrivateSubject(operation)}.${this.bus.replicaId}`, true);
    if (operation.access !== 'service') listen(getPublicSubject(operation), false);
  }

  /** Stops accepting requests, waits for those in flight, and cancels any that exceed `DRAIN_TIMEOUT_MS`. */
  async close(): Promise<void> {
    await Promise.all(this.subscriptions.map((unsubscribe) => unsubscribe()));
    await this.waitUntilIdle(DRAIN_TIMEOUT_MS);
    for (const { request } of this.inFlight.values()) request.cancel();
    await this.waitUntilIdle(CANCELLATION_TIMEOUT_MS);
    this.unsubscribeCancellations();
    clearInterval(this.heartbeatTimer);
  }

  private async handleRequest(
    operation: Operation,
    handler: Handler,
    packet: Packet,
    isPrivate: boolean,
    reply: Reply,
  ): Promise<void> {
    const request = new IncomingRequest(packet, isPrivate, reply, this.capacity);
    const id = (isPrivate && packet.id) || request;
    try {
      // Services' own requests are exempt: the requests already in flight wait on them.
      if (this.inFlight.size - this.longLivedRequests.size >= this.maxInFlight() && operation.access !== 'service') {
        throw createOverloadError(`The ${operation.service} service is overloaded.`);
      }
      this.inFlight.set(id, { request, reply });
      reply({ result: (await handler(request, packet.data ?? {})) ?? null });
    } catch (error) {
      reply({ error: ToolgateError.from(error).toBody(), requestId: request.requestId });
    } finally {
      this.inFlight.delete(id);
      this.longLivedRequests.delete(request);
      this.releaseShare(request);
    }
  }

  private readonly capacity: RequestCapacity = {
    assignOwner: (request, rootId) => this.acquireShare(request, rootId, this.runningShares),
    markLongLived: (request) => {
      if (this.longLivedRequests.has(request)) return;
      if (this.longLivedRequests.size >= this.maxInFlight()) {
        throw createOverloadError('Too many subscriptions are open for toolgate.limits.requests_in_flight.');
      }
      const owner = this.owners.get(request);
      if (owner) this.acquireShare(request, owner.rootId, this.longLivedShares);
      this.longLivedRequests.add(request);
    },
  };

  private acquireShare(request: IncomingRequest, rootId: string, shares: ShareCounter): void {
    if (!shares.hasRoom(rootId, 1, this.maxInFlight())) {
      const message = `The key has ${shares.getUsage(rootId)} requests in flight, which is its share of toolgate.limits.requests_in_flight.`;
      throw new ToolgateError('rate_limited', message, { retryAfterSeconds: 1 });
    }
    this.releaseShare(request);
    shares.add(rootId, 1);
    this.owners.set(request, { rootId, shares });
  }

  private releaseShare(request: IncomingRequest): void {
    const owner = this.owners.get(request);
    if (!owner) return;
    owner.shares.add(owner.rootId, -1);
    this.owners.delete(request);
  }

  /** Only requests on private subjects get heartbeats: a plain NATS client treats the first reply as the response. */
  private sendHeartbeats(): void {
    for (const [id, { reply }] of this.inFlight) if (typeof id === 'string') reply({ alive: true });
  }

  private async waitUntilIdle(timeoutMs: number): Promise<void> {
    const deadline = performance.now() + timeoutMs;
    while (this.inFlight.size > 0 && performance.now() < deadline) {
      for (const request of this.longLivedRequests) request.cancel();
      await sleep(20);
    }
  }
}
