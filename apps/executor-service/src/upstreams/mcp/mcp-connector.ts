import type { ClientCapabilities, Implementation } from '@modelcontextprotocol/client';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import {
  circuitBreaker,
  ConsecutiveBreaker,
  ExponentialBackoff,
  handleWhen,
  isBrokenCircuitError,
  type CircuitBreakerPolicy,
} from 'cockatiel';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import type { UpstreamTransport } from './transports/upstream-transport.ts';
import { RelayClient } from './relay-client.ts';
import { convertSdkError } from './sdk-errors.ts';

const MODERN_VERSION = { pin: '2026-07-28' };
/** A legacy stdio server may ignore the version probe. After this timeout the legacy handshake is used. */
const STDIO_PROBE_TIMEOUT_MS = 5_000;
const BREAKER_FAILURE_THRESHOLD = 3;
const MAX_BREAKERS = 1_000;
const SSE_FALLBACK_STATUSES = new Set<unknown>([400, 404, 405]);

interface ConnectStrategy {
  transport: ServerDefinition['transport'];
  negotiation: 'auto' | 'legacy' | 'modern';
}

export interface HandshakeOptions {
  rootId: string;
  capabilities: ClientCapabilities;
  timeoutMs: number;
  /**
   * If set, a failure does not count toward the circuit breaker, because the caller's credential may have caused it.
   */
  usesCallersCredential: boolean;
  createTransport(transport: ConnectStrategy['transport']): UpstreamTransport;
  redact(this: void, text: string): string;
}

export interface InitializedClient {
  client: RelayClient;
  clientTransport: UpstreamTransport;
}

/** A failed handshake. It counts toward the circuit breaker if `isOutage` is set. */
class HandshakeFailure extends UpstreamFailure {
  isOutage = false;
}

/**
 * Connects to one server. It detects and caches the protocol version and transport, and has a circuit breaker for
 * outages.
 */
export class McpConnector {
  private readonly info: Implementation;
  private readonly initialStrategy: ConnectStrategy;
  /** A handshake can fail because of what one caller sent or how many it started, so each root key has its own. */
  private readonly breakers = new Map<string, CircuitBreakerPolicy>();
  private readonly pendingTransports = new Set<UpstreamTransport>();
  private lastSuccessfulStrategy: ConnectStrategy | undefined;
  private lastReason = '';
  private closed = false;

  constructor({ transport, protocol }: ServerDefinition, info: Implementation) {
    this.info = info;
    this.initialStrategy = { transport, negotiation: transport === 'sse' ? 'legacy' : (protocol ?? 'auto') };
  }

  async connect(options: HandshakeOptions): Promise<InitializedClient> {
    if (this.closed) throw new UpstreamFailure('unreachable', 'its connections are being closed');
    try {
      const initialized = await this.getBreaker(options.rootId).execute(() => this.tryStrategies(options));
      this.breakers.delete(options.rootId);
      return initialized;
    } catch (error) {
      if (!isBrokenCircuitError(error)) throw error;
      throw new UpstreamFailure(
        'unreachable',
        `${this.lastReason}; it keeps failing, and is tried again in a few seconds`,
      );
    }
  }

  /** Makes the next connection detect the protocol version again. */
  resetStrategy(): void {
    this.lastSuccessfulStrategy = undefined;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.pendingTransports].map((clientTransport) => clientTransport.close()));
  }

  private getBreaker(rootId: string): CircuitBreakerPolicy {
    const breaker =
      this.breakers.get(rootId) ??
      circuitBreaker(
        handleWhen((error) => error instanceof HandshakeFailure && error.isOutage),
        {
          breaker: new ConsecutiveBreaker(BREAKER_FAILURE_THRESHOLD),
          halfOpenAfter: new ExponentialBackoff({ initialDelay: 500, maxDelay: 10_000 }),
        },
      );
    this.breakers.set(rootId, breaker);
    if (this.breakers.size > MAX_BREAKERS) this.breakers.delete(this.breakers.keys().next().value!);
    return breaker;
  }

  private async tryStrategies(options: HandshakeOptions): Promise<InitializedClient> {
    const deadline = performance.now() + options.timeoutMs;
    let firstFailure: UpstreamFailure | undefined;
    for (let strategy: ConnectStrategy | undefined = this.lastSuccessfulStrategy ?? this.initialStrategy; ;) {
      try {
        const initialized = await this.performHandshake(strategy, options, deadline - performance.now());
        const isLegacy = initialized.client.getProtocolEra() === 'legacy';
        this.lastSuccessfulStrategy = isLegacy ? { transport: strategy.transport, negotiation: 'legacy' } : strategy;
        return initialized;
      } catch (error) {
        const failure =
          error instanceof UpstreamFailure ? error : new UpstreamFailure('rejected', (error as Error).message);
        const isConclusive = failure.isAuthFailure || failure.kind === 'unreachable' || failure.kind === 'timeout';
        const wasCached: boolean = strategy === this.lastSuccessfulStrategy;
        firstFailure = isConclusive ? failure : (firstFailure ?? failure);
        if (!failure.isAuthFailure) this.resetStrategy();
        strategy =
          isConclusive || this.closed
            ? undefined
            : wasCached && strategy !== this.initialStrategy
              ? this.initialStrategy
              : this.getNextStrategy(strategy, failure);
        if (!strategy) throw this.toHandshakeFailure(firstFailure, options);
      }
    }
  }

  /** Legacy servers may crash on the version probe or respond with 5xx, and the oldest support only HTTP+SSE. */
  private getNextStrategy(
    { transport, negotiation }: ConnectStrategy,
    failure: UpstreamFailure,
  ): ConnectStrategy | undefined {
    if (negotiation === 'modern' || transport === 'sse') return undefined;
    if (transport === 'http' && SSE_FALLBACK_STATUSES.has(failure.status))
      return { transport: 'sse', negotiation: 'legacy' };
    if (negotiation !== 'auto') return undefined;
    return { transport, negotiation: failure.kind === 'stale' ? 'modern' : 'legacy' };
  }

  private toHandshakeFailure(
    failure: UpstreamFailure,
    { usesCallersCredential, timeoutMs }: HandshakeOptions,
  ): HandshakeFailure {
    const reason = failure.kind === 'timeout' ? `no handshake within ${timeoutMs / 1_000} s` : failure.message;
    const handshakeFailure = new HandshakeFailure(
      failure.isAuthFailure ? 'rejected' : 'unreachable',
      reason,
      failure.status,
    );
    handshakeFailure.isOutage = !failure.isAuthFailure && !usesCallersCredential;
    if (handshakeFailure.isOutage) this.lastReason = reason;
    return handshakeFailure;
  }

  private async performHandshake(
    { transport, negotiation }: ConnectStrategy,
    options: HandshakeOptions,
    timeoutMs: number,
  ): Promise<InitializedClient> {
    const probe =
      transport === 'stdio' && negotiation === 'auto'
        ? { timeoutMs: Math.min(STDIO_PROBE_TIMEOUT_MS, timeoutMs / 2) }
        : {};
    const client = new RelayClient(this.info, {
      capabilities: options.capabilities,
      versionNegotiation: { mode: negotiation === 'modern' ? MODERN_VERSION : negotiation, probe },
    });
    const clientTransport = options.createTransport(transport);
    const timeout = Promise.withResolvers<never>();
    const timer = setTimeout(() => timeout.reject(new UpstreamFailure('timeout', 'no handshake')), timeoutMs);
    this.pendingTransports.add(clientTransport);
    try {
      await Promise.race([client.connect(clientTransport, { timeout: timeoutMs }), timeout.promise]);
      this.pendingTransports.delete(clientTransport);
      return { client, clientTransport };
    } catch (error) {
      const failure = convertSdkError(error, clientTransport, options.redact);
      void clientTransport.close().finally(() => this.pendingTransports.delete(clientTransport));
      throw failure;
    } finally {
      clearTimeout(timer);
    }
  }
}
