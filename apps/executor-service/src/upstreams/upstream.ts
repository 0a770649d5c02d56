import type { Credentials } from '@toolgate/contracts';
import type { ServerDefinition } from '@toolgate/contracts/catalog';
import type { McpNotification, UpstreamReply, UpstreamRequest } from '@toolgate/contracts/executor';
import type { JsonObject } from '@toolgate/json';

/** Receives a request's notifications, and cancels the request through `signal`. */
export interface RequestListener extends Partial<Credentials> {
  readonly signal: AbortSignal;
  emit(notification: McpNotification): void;
}

/** A copy that does not retain the request. Undefined for the gateway's own requests. */
export function getCredentials({ key, client, requestId = '' }: RequestListener): Credentials | undefined {
  return key === undefined || client === undefined ? undefined : { key, client, requestId };
}

/** An upstream's result for `server/discover`. */
export type ServerDescription = {
  capabilities: JsonObject;
  title?: string;
  instructions?: string;
};

/**
 * A server that is open on this replica. Whatever its protocol, it handles at least the MCP methods `server/discover`,
 * `tools/list` and `tools/call`. It fails with an `UpstreamFailure` or a `ToolgateError`.
 */
export interface Upstream {
  /** `server` is the current definition: its names and limits may change while its sessions last. */
  send(server: ServerDefinition, request: UpstreamRequest, listener: RequestListener): Promise<UpstreamReply>;
  /**
   * Returns the owner of the state that `request` uses: a key id, '' for shared state, or undefined if it is stateless.
   */
  findStateOwner(server: ServerDefinition, request: UpstreamRequest): Promise<string | undefined>;
  /** The owners of the sessions on this replica. */
  readonly stateOwners: Pick<ReadonlyMap<string, unknown>, 'has' | 'keys'>;
  /** Resolves when everything is closed. With `drain`, the requests in flight finish first. */
  close(options: { drain: boolean }): Promise<void>;
}

/** Creates the upstream for `server`, or returns undefined if it does not support the server's protocol. */
export type UpstreamFactory = (server: ServerDefinition) => Upstream | undefined;
