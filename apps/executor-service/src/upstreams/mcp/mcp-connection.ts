import { setTimeout as sleep } from 'node:timers/promises';
import {
  CLIENT_CAPABILITIES_META_KEY,
  LOG_LEVEL_META_KEY,
  ProtocolError,
  ProtocolErrorCode,
  SdkError,
  SdkErrorCode,
  type JSONRPCNotification,
  type JSONRPCRequest,
  type RequestId,
} from '@modelcontextprotocol/client';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { UpstreamReply, UpstreamRequest } from '@toolgate/contracts/executor';
import { CompactingMap } from '@toolgate/messaging';
import type { JsonObject } from '@toolgate/json';
import { UpstreamFailure } from '../../http-client/upstream-failure.ts';
import type { HeaderMap } from '../../http-client/forwarded-headers.ts';
import { UnparsedTools } from './transports/decode.ts';
import type { UpstreamTransport } from './transports/upstream-transport.ts';
import { LIST_KINDS, type ListKind } from '../upstream-event.publisher.ts';
import type { UpstreamLimits } from '../upstream-limits.service.ts';
import type { ServerDescription } from '../upstream.ts';
import { findInputRequestCandidates, findLikeliestCall } from './message-attribution.ts';
import { createCapabilityError, findMissingCapability, getOfferedCapabilities } from './capabilities.ts';
import { PendingRequest, type InteractiveListener } from './pending-request.ts';
import type { InitializedClient } from './mcp-connector.ts';
import { UrlElicitationTracker } from './url-elicitation-tracker.ts';
import { PASS_THROUGH_SCHEMA, type RelayClient, type RelayContext } from './relay-client.ts';
import { parseModernResult } from './results.ts';
import { convertSdkError } from './sdk-errors.ts';
import { ResourceSubscriptionManager } from './resource-subscription-manager.ts';

const INPUT_REQUEST_METHODS = ['elicitation/create', 'sampling/createMessage'];
/** The maximum wait for the change subscription or for `logging/setLevel`. The request proceeds after it. */
const SETUP_TIMEOUT_MS = 1_000;

export interface ConnectionEvents {
  onListChanged(kind: ListKind): void;
  /** The user has completed a URL elicitation that was sent to `clientSession`. */
  onElicitationCompleted(clientSession: string, params: JsonObject): void;
  /** A list change notification may have been missed. */
  onWatchInterrupted(): void;
  /** The connection accepts no more requests. */
  onClose(): void;
}

export interface SendContext {
  server: ServerDefinition;
  request: UpstreamRequest;
  listener: InteractiveListener;
  headers: HeaderMap;
  limits: UpstreamLimits;
  redact(this: void, text: string): string;
}

/** An MCP connection of any protocol version. It routes log messages and input requests to their pending requests. */
export class McpConnection {
  readonly isModern: boolean;
  private readonly client: RelayClient;
  private readonly transport: UpstreamTransport;
  private readonly events: ConnectionEvents;
  private readonly subscriptions: ResourceSubscriptionManager;
  private readonly inFlight = new CompactingMap<RequestId, PendingRequest>();
  private readonly elicitations = new UrlElicitationTracker();
  private nextRequestId = 0;
  private hasListWatch = false;
  private isPinging = false;
  private loggingEnabled: Promise<unknown> | undefined;

  constructor({ client, clientTransport }: InitializedClient, declared: JsonObject, events: ConnectionEvents) {
    this.isModern = client.getProtocolEra() === 'modern';
    this.client = client;
    this.transport = clientTransport;
    this.events = events;
    this.subscriptions = new ResourceSubscriptionManager(client);
    clientTransport.findRootId = (related) => this.listCandidates(related)[0]?.request.rootId;
    client.onNotification = (notification, related) => this.handleNotification(notification, related);
    client.fallbackRequestHandler = async (inputRequest, context) => {
      const isRelayed =
        inputRequest.method === 'roots/list' ? declared.roots : INPUT_REQUEST_METHODS.includes(inputRequest.method);
      if (isRelayed) return this.handleInputRequest(inputRequest, context);
      throw new ProtocolError(ProtocolErrorCode.MethodNotFound, 'Method not found');
    };
    client.onerror = (error) => error === clientTransport.failure && this.end();
    client.onclose = () => this.end();
  }

  get hasSession(): boolean {
    return this.transport.sessionId !== undefined || this.transport.listen === undefined;
  }

  /** Whether it stays open to receive list change notifications. */
  get isWatching(): boolean {
    return this.hasListWatch;
  }

  /** A legacy server may send a call's input requests on the notification stream. */
  async openNotificationStream(): Promise<void> {
    if (!this.isModern) await this.transport.listen?.(() => this.hasListWatch && this.events.onWatchInterrupted());
  }

  getDescription(): ServerDescription {
    const capabilities = this.client.getServerCapabilities() ?? {};
    return {
      capabilities,
      title: this.client.getServerVersion()?.title,
      instructions: this.client.getInstructions(),
    };
  }

  async watch(): Promise<void> {
    const kinds = LIST_KINDS.filter((kind) => this.client.getServerCapabilities()?.[kind]?.listChanged);
    if (this.hasListWatch || kinds.length === 0) return;
    this.hasListWatch = true;
    if (!this.isModern) return;
    const filter = Object.fromEntries(kinds.map((kind) => [`${kind}ListChanged`, true]));
    const listening = this.client.listen(filter).then(
      ({ closed }) => void closed.then(() => this.stopWatching()),
      () => (this.hasListWatch = false),
    );
    await Promise.race([listening, sleep(SETUP_TIMEOUT_MS, undefined, { ref: false })]);
  }

  async send({ server, request, listener, headers, limits, redact }: SendContext): Promise<UpstreamReply> {
    if (request.logLevel !== undefined && !this.isModern) await (this.loggingEnabled ??= this.enableLogging());
    if (!this.client.transport) throw new UpstreamFailure('stale', 'the connection has closed');
    const pendingRequest = new PendingRequest(request, listener, limits.timeout * 1_000);
    const relatedRequestId = this.nextRequestId++;
    const seconds = pendingRequest.hasIdleTimeout ? limits.max_duration : Math.min(limits.timeout, limits.max_duration);
    this.inFlight.set(relatedRequestId, pendingRequest);
    try {
      const response = await this.client.request(
        { method: request.method, params: this.isModern ? buildModernParams(server, request) : request.params },
        PASS_THROUGH_SCHEMA,
        {
          relatedRequestId,
          headers: this.isModern && request.paramHeaders ? { ...headers, ...request.paramHeaders } : headers,
          signal: pendingRequest.signal,
          timeout: seconds * 1_000,
          onprogress: request.progress ? (params) => pendingRequest.reportProgress(params) : undefined,
        },
      );
      pendingRequest.isCompleted = true;
      const result =
        response.tools instanceof UnparsedTools ? await response.tools.parseIntoResult(response) : response;
      if (pendingRequest.missingCapability && result.isError === true)
        throw createCapabilityError(pendingRequest.missingCapability);
      return this.isModern ? parseModernResult(result) : { result };
    } catch (error) {
      if (error instanceof ProtocolError) {
        pendingRequest.isCompleted = true;
        this.elicitations.trackError(request, error);
      }
      if (listener.signal.aborted) throw new UpstreamFailure('cancelled', 'cancelled');
      const failure = convertSdkError(error, this.transport, redact);
      if (!(failure instanceof UpstreamFailure))
        throw pendingRequest.missingCapability ? createCapabilityError(pendingRequest.missingCapability) : failure;
      if (failure.kind !== 'timeout') throw failure;
      if (this.hasSession) this.pingUpstream(limits.connect_timeout * 1_000);
      const isIdleTimeout = pendingRequest.signal.aborted || seconds < limits.max_duration;
      throw new UpstreamFailure(
        'timeout',
        isIdleTimeout ? `no result or progress for ${limits.timeout} s` : `its max_duration is ${seconds} s`,
      );
    } finally {
      pendingRequest.end();
      this.inFlight.delete(relatedRequestId);
    }
  }

  async subscribe({ request, listener, limits, redact }: SendContext): Promise<void> {
    await this.subscriptions
      .subscribe(String(request.params.uri), listener, limits.timeout * 1_000)
      .catch((error: unknown) => {
        throw convertSdkError(error, this.transport, redact);
      });
  }

  /** Subscriptions never complete, so they would keep a retired connection open indefinitely. */
  endSubscriptions(): void {
    this.subscriptions.endAll();
  }

  async close(): Promise<void> {
    await this.transport.close();
  }

  /** Closes the connection if a ping times out, so that a hung process is replaced. */
  private pingUpstream(timeoutMs: number): void {
    if (this.isPinging) return;
    this.isPinging = true;
    void (this.isModern ? this.client.discover({ timeout: timeoutMs }) : this.client.ping({ timeout: timeoutMs }))
      .catch((error: unknown) => {
        if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout) this.end();
      })
      .finally(() => (this.isPinging = false));
  }

  private end(): void {
    this.endSubscriptions();
    this.stopWatching();
    this.events.onClose();
  }

  private stopWatching(): void {
    if (this.hasListWatch) this.events.onWatchInterrupted();
    this.hasListWatch = false;
  }

  /** The log level applies to the whole connection, so it is set to `debug` and messages are filtered per request. */
  private async enableLogging(): Promise<void> {
    if (!this.client.getServerCapabilities()?.logging) return;
    await this.client.setLoggingLevel('debug', { timeout: SETUP_TIMEOUT_MS }).catch(() => undefined);
  }

  /** The calls that a message may belong to. */
  private listCandidates(relatedRequestId: RequestId | undefined): PendingRequest[] {
    if (relatedRequestId === undefined) return [...this.inFlight.values()].filter(({ request }) => !request.listing);
    const pendingRequest = this.inFlight.get(relatedRequestId);
    return pendingRequest ? [pendingRequest] : [];
  }

  private handleNotification(
    { method, params = {} }: JSONRPCNotification,
    relatedRequestId: RequestId | undefined,
  ): void {
    if (method === 'notifications/message')
      return findLikeliestCall(this.listCandidates(relatedRequestId))?.forwardLog(params);
    if (method === 'notifications/resources/updated') return this.subscriptions.notifyUpdated(params);
    if (method === 'notifications/elicitation/complete') {
      const clientSession = this.elicitations.complete(params);
      if (clientSession !== undefined) this.events.onElicitationCompleted(clientSession, params);
    }
    const kind = LIST_KINDS.find((name) => method === `notifications/${name}/list_changed`);
    if (kind) this.events.onListChanged(kind);
  }

  private async handleInputRequest(
    { method, params }: JSONRPCRequest,
    { relatedRequestId, mcpReq }: RelayContext,
  ): Promise<JsonObject> {
    const candidates = (await findInputRequestCandidates(this.listCandidates(relatedRequestId))).filter(
      ({ hasEnded }) => !hasEnded,
    );
    const pendingRequest = findLikeliestCall(candidates);
    if (!pendingRequest || mcpReq.signal.aborted) {
      const message =
        'The gateway cannot tell which caller this input request is for, since several have calls running. Call again alone, or give each caller its own key and the server isolation: per_key.';
      throw new ProtocolError(ProtocolErrorCode.InvalidRequest, message);
    }
    const missingCapability = findMissingCapability({ method, params }, pendingRequest.request.capabilities);
    if (!missingCapability) {
      this.elicitations.track(pendingRequest.request, params);
      return pendingRequest.requestInput({ method, params }, mcpReq.signal, candidates);
    }
    // Servers usually continue when `roots/list` fails, so it is not reported as the cause of an error.
    if (method !== 'roots/list') pendingRequest.missingCapability = missingCapability;
    throw new ProtocolError(ProtocolErrorCode.MethodNotFound, `The client does not support ${method}`);
  }
}

function buildModernParams(server: ServerDefinition, request: UpstreamRequest): JsonObject {
  const { params, capabilities, logLevel, inputResponses, resume } = request;
  const meta: JsonObject = { ...(params._meta as JsonObject | undefined) };
  if (!request.listing) meta[CLIENT_CAPABILITIES_META_KEY] = getOfferedCapabilities(capabilities, server);
  if (logLevel !== undefined) meta[LOG_LEVEL_META_KEY] = logLevel;
  return { ...params, inputResponses, requestState: resume?.state, _meta: meta };
}
