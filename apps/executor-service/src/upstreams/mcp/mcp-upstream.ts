import type { Implementation } from '@modelcontextprotocol/client';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { UpstreamReply, UpstreamRequest } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';
import type { Logger } from '@toolgate/telemetry';
import { ExponentialBackoff, noJitterGenerator } from 'cockatiel';
import type { UpstreamCredential, CredentialSource } from '../../credentials/credential.ts';
import { redactServerSecrets } from '../../credentials/redaction.ts';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import type { HeaderMap } from '../../http-client/forwarded-headers.ts';
import type { HttpClientService } from '../../http-client/http-client.service.ts';
import type { StdioSandbox } from '../../sandbox/stdio-sandbox.ts';
import { getInheritedEnvironment } from './transports/stdio-environment.ts';
import { LegacySseTransport } from './transports/legacy-sse.ts';
import type { ResponseLimits, UpstreamTransport } from './transports/upstream-transport.ts';
import type { ProcessGroupManager } from '../../sandbox/process-group-manager.ts';
import { StdioTransport } from './transports/stdio.ts';
import { StreamableHttpTransport } from './transports/streamable-http.ts';
import { LIST_KINDS, type UpstreamEventPublisher } from '../upstream-event.publisher.ts';
import { getSessionName, type SessionHistoryCache } from '../../replicas/session-history.cache.ts';
import type { UpstreamLimitsService } from '../upstream-limits.service.ts';
import type { RequestListener, Upstream } from '../upstream.ts';
import { supportsInputRequests, ALL_CAPABILITIES, getOfferedCapabilities } from './capabilities.ts';
import { ConnectionPool, type PoolEntry } from './connection-pool.ts';
import { McpConnection, type SendContext } from './mcp-connection.ts';
import type { InteractiveListener } from './pending-request.ts';
import { McpConnector } from './mcp-connector.ts';
import type { SuspendedCallStore } from './suspended-call-store.ts';
import { addStateLostNotice, omitToolsWithInvalidHeaders } from './results.ts';

const MAX_RELIST_DELAY_MS = 60_000;
const RELIST_BACKOFF = new ExponentialBackoff({
  initialDelay: 250,
  maxDelay: MAX_RELIST_DELAY_MS,
  generator: noJitterGenerator,
});

/** The dependencies that all MCP upstreams in a process share. */
export interface McpDependencies {
  info: Implementation;
  http: HttpClientService;
  groups: ProcessGroupManager;
  sandbox: StdioSandbox;
  suspendedCalls: SuspendedCallStore;
  limits: UpstreamLimitsService;
  publisher: UpstreamEventPublisher;
  history: SessionHistoryCache;
  logger: Logger;
  getResponseLimits(this: void): ResponseLimits;
}

/** An MCP server. A stateless server has one connection per credential, and a stateful one has a session per key. */
export class McpUpstream implements Upstream {
  private readonly dependencies: McpDependencies;
  private readonly credentials: CredentialSource;
  private readonly connector: McpConnector;
  private readonly pool = new ConnectionPool();
  readonly stateOwners = this.pool.owners;
  /** Unknown for streamable HTTP until a handshake shows whether the server issues sessions. */
  private isStateful: boolean | undefined;
  private isModern = false;
  private relistBackoff = RELIST_BACKOFF.next();
  private lastRelistAt = -Infinity;
  private closed = false;

  constructor(server: ServerDefinition, credentials: CredentialSource, dependencies: McpDependencies) {
    this.dependencies = dependencies;
    this.credentials = credentials;
    this.connector = new McpConnector(server, dependencies.info);
    this.isStateful = server.transport === 'http' ? undefined : true;
  }

  send(server: ServerDefinition, request: UpstreamRequest, listener: RequestListener): Promise<UpstreamReply> {
    const { suspendedCalls } = this.dependencies;
    const handle = request.resume?.suspended?.handle;
    if (handle !== undefined) return suspendedCalls.resume(handle, server, request, listener);
    if (this.isModern || !supportsInputRequests(request.capabilities))
      return this.sendWithRetry(server, request, listener);
    return suspendedCalls.begin(server, request, listener, (call) => this.sendWithRetry(server, request, call));
  }

  async findStateOwner(server: ServerDefinition, request: UpstreamRequest): Promise<string | undefined> {
    if (this.isStateful === undefined && !request.listing) {
      const credential = await this.credentials.getCredential(request, server);
      await this.detectStatefulness(server, request, credential).catch((error: unknown) => {
        // After a recoverable failure, the request is sent with a refreshed token.
        if (!(error instanceof UpstreamFailure && this.recoverFromFailure(error, undefined, credential))) throw error;
      });
    }
    return this.getStateOwner(server, request);
  }

  async close({ drain }: { drain: boolean }): Promise<void> {
    this.closed = true;
    await Promise.all([this.pool.close({ drain }), this.connector.close()]);
  }

  /** Retries once, and only after a failure that proves that the request did not run. */
  private async sendWithRetry(
    server: ServerDefinition,
    request: UpstreamRequest,
    listener: InteractiveListener,
    isRetry = false,
  ): Promise<UpstreamReply> {
    const limits = this.dependencies.limits.getLimits(server);
    const pendingCredential = this.credentials.getCredential(request, server);
    const credential = pendingCredential instanceof Promise ? await pendingCredential : pendingCredential;
    let entry: PoolEntry | undefined;
    try {
      if (this.isStateful === undefined) await this.detectStatefulness(server, request, credential);
      const owner = this.getStateOwner(server, request);
      entry = this.acquire(server, request, credential, owner);

      const connection = entry.connection ?? (await entry.opened);
      if (owner !== undefined && entry.owner === undefined) this.assignOwner(server, entry, owner);
      // The server has become stateful, so the caller must not use this shared session.
      if (owner === undefined && connection.hasSession) throw new UpstreamFailure('stale', 'it now issues sessions');
      const redactText = (text: string): string => redactServerSecrets(text, server, credential);
      const context = { server, request, listener, headers: credential.headers, limits, redact: redactText };
      const reply = await this.dispatchMethod(connection, context, credential);
      if (!entry.replacesLostState || owner === undefined || request.method !== 'tools/call') return reply;
      entry.replacesLostState = false;
      return addStateLostNotice(reply);
    } catch (error) {
      if (!(error instanceof UpstreamFailure)) throw error;
      // A shared handshake carries the trace headers of the caller that started it, which the server may have rejected.
      const isOthersHandshake = entry && !entry.connection && entry.rootId !== request.rootId;
      const isRetryable =
        this.recoverFromFailure(error, entry, credential) || (isOthersHandshake && error.status !== undefined);
      if (!isRetryable || isRetry) throw error;
    } finally {
      if (entry) this.pool.release(entry, limits);
    }
    return this.sendWithRetry(server, request, listener, true);
  }

  private dispatchMethod(
    connection: McpConnection,
    context: SendContext,
    credential: UpstreamCredential,
  ): Promise<UpstreamReply> {
    switch (context.request.method) {
      case 'server/discover':
        return Promise.resolve(credential.id === '' && context.request.listing ? connection.watch() : undefined).then(
          () => ({
            result: connection.getDescription(),
          }),
        );
      case 'resources/subscribe':
        return connection.subscribe(context).then(() => ({ result: {} }));
      case 'tools/list':
        return connection
          .send(context)
          .then((reply) => (connection.isModern && context.server.url ? omitToolsWithInvalidHeaders(reply) : reply));
      default:
        return connection.send(context);
    }
  }

  private assignOwner(server: ServerDefinition, entry: PoolEntry, owner: string): void {
    entry.replacesLostState =
      !this.stateOwners.has(owner) &&
      this.dependencies.history.recordOpened(getSessionName(server.id, owner), entry.rootId);
    this.pool.assignOwner(entry, owner);
  }

  /** Discards the failed credential or connection. Returns true if the request did not run and can be retried. */
  private recoverFromFailure(
    { kind, status }: UpstreamFailure,
    entry: PoolEntry | undefined,
    credential: UpstreamCredential,
  ): boolean {
    if (status === 401) return this.credentials.discard?.(credential) ?? false;
    if (!entry?.connection) return false;
    if (kind === 'stale') this.connector.resetStrategy();
    // Discard a stateless connection after a timeout, connection error or 5xx. The next call reconnects, and handshake
    // failures count toward the circuit breaker.
    const suggestsOutage = kind === 'unreachable' || kind === 'timeout' || (status ?? 0) >= 500;
    if (kind === 'stale' || (suggestsOutage && !entry.connection.hasSession)) this.pool.retire(entry);
    return kind === 'stale';
  }

  /** Listings have an owner even on a stateless server, so that only one replica subscribes to list changes. */
  private getStateOwner(server: ServerDefinition, request: UpstreamRequest): string | undefined {
    if (request.listing) return '';
    if (!this.isStateful) return undefined;
    return server.isolation === 'shared' ? '' : request.keyId;
  }

  private async detectStatefulness(
    server: ServerDefinition,
    request: UpstreamRequest,
    credential: UpstreamCredential,
  ): Promise<void> {
    const entry = this.acquire(server, request, credential, undefined);
    await entry.opened.finally(() => this.pool.release(entry, this.dependencies.limits.getLimits(server)));
  }

  /** A legacy server fixes client capabilities at the handshake, so they are part of the pool entry's name. */
  private acquire(
    server: ServerDefinition,
    request: UpstreamRequest,
    credential: UpstreamCredential,
    owner: string | undefined,
  ): PoolEntry {
    const declared = owner ? getOfferedCapabilities(request.capabilities, server) : undefined;
    const name = owner ? `${owner} ${JSON.stringify(declared)} ${credential.id}` : credential.id;
    return this.pool.acquire(name, request.rootId, this.dependencies.limits.getLimits(server), (entry) =>
      this.open(server, request, credential, declared ?? getOfferedCapabilities(ALL_CAPABILITIES, server), entry),
    );
  }

  private async open(
    server: ServerDefinition,
    { keyId, rootId, userId, connectionScopeId, headers }: UpstreamRequest,
    credential: UpstreamCredential,
    capabilities: JsonObject,
    entry: () => PoolEntry,
  ): Promise<McpConnection> {
    // A session can outlive a token, so its protocol messages fetch the current credential each time.
    const getCurrentHeaders = async (): Promise<HeaderMap> =>
      (await this.credentials.getCredential({ keyId, userId, connectionScopeId, headers }, server)).headers;
    const initialized = await this.connector.connect({
      rootId,
      capabilities,
      timeoutMs: this.dependencies.limits.getLimits(server).connect_timeout * 1_000,
      usesCallersCredential: credential.id !== '',
      createTransport: (transport) => this.createTransport({ ...server, transport }, credential, getCurrentHeaders),
      redact: (text) => redactServerSecrets(text, server, credential),
    });
    const connection = new McpConnection(initialized, capabilities, {
      onListChanged: (kind) => this.dependencies.publisher.publishListChange(server.id, kind),
      onElicitationCompleted: (session, params) =>
        this.dependencies.publisher.publishElicitationComplete(session, params),
      onWatchInterrupted: () => this.scheduleRelist(server.id),
      onClose: () => this.pool.retire(entry()),
    });
    this.isStateful = connection.hasSession;
    this.isModern = connection.isModern;
    await connection.openNotificationStream();
    return connection;
  }

  private createTransport(
    server: ServerDefinition,
    credential: UpstreamCredential,
    headers: () => Promise<HeaderMap>,
  ): UpstreamTransport {
    const { http, groups, getResponseLimits: limits, logger } = this.dependencies;
    const { transport, url = '', command = '', args, cwd } = server;
    if (transport !== 'stdio')
      return new (transport === 'sse' ? LegacySseTransport : StreamableHttpTransport)({
        http,
        url: new URL(url),
        headers,
        getLimits: limits,
      });
    return new StdioTransport({
      groups,
      sandbox: this.dependencies.sandbox,
      sandboxOptions: server.sandbox === true ? {} : (server.sandbox ?? {}),
      getLimits: limits,
      command: { command, args, cwd, env: { ...getInheritedEnvironment(), ...credential.env } },
      onExit: (reason, stderr) =>
        logger.warn(
          { server: server.name, reason, stderr: redactServerSecrets(stderr, server, credential) },
          'A stdio server exited',
        ),
    });
  }

  /**
   * Triggers a new listing, which resubscribes to list changes. The delay grows while the server keeps dropping the
   * subscription.
   */
  private scheduleRelist(serverId: string): void {
    if (this.closed) return;
    const isFlapping = performance.now() - this.lastRelistAt < MAX_RELIST_DELAY_MS * 2;
    this.relistBackoff = isFlapping ? this.relistBackoff.next(undefined) : RELIST_BACKOFF.next();
    this.lastRelistAt = performance.now();
    setTimeout(
      () => LIST_KINDS.forEach((kind) => this.dependencies.publisher.publishListChange(serverId, kind)),
      this.relistBackoff.duration,
    ).unref();
  }
}
