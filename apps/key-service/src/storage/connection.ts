import type { OAuthTokens } from '@modelcontextprotocol/client';
import { getAccountsTag } from '@toolgate/contracts/keys';
import type { ChangeRecord } from '@toolgate/database';
import type { OAuthClientConfig } from '../oauth/code-flow.service.ts';
import { tags } from './tags.ts';

const RENEWAL_MARGIN_SECONDS = 60;

export interface ConnectionOwner {
  userId: string;
  connectionScopeId: string;
}

export interface ConnectionId extends ConnectionOwner {
  serverId: string;
}

export interface Tokens {
  accessToken: string;
  refreshToken?: string;
  renewAt: number | null;
  expiresAt: number | null;
}

/** Stored as encrypted JSON, so the property names are part of the storage format. */
export interface Grant extends Tokens {
  /** The server's URL at the time of consent. The tokens are never sent to another URL. */
  url: string | undefined;
  party: OAuthClientConfig;
  /** Set when the client was registered dynamically. */
  registrationId?: string;
  scopes: string[];
}

export interface Connection extends ConnectionId {
  /** Changes with each new set of tokens. */
  revision: string;
  createdAt: Date;
  grant: Grant;
}

export function parseTokens({ access_token, refresh_token, expires_in: seconds }: OAuthTokens): Tokens {
  const tokens = { accessToken: access_token, refreshToken: refresh_token };
  if (!seconds) return { ...tokens, renewAt: null, expiresAt: null };
  const expiresAt = Date.now() + seconds * 1_000;
  const margin = refresh_token ? Math.min(RENEWAL_MARGIN_SECONDS, seconds / 2) : 0;
  return { ...tokens, renewAt: expiresAt - margin * 1_000, expiresAt };
}

export function createConnectionChange(action: string, { userId, serverId }: ConnectionId): ChangeRecord {
  return {
    // The user tag makes the gateway recompute the tool lists of the user's open streams.
    tags: [getAccountsTag(userId), tags.user(userId)],
    audit: { action: `connection.${action}`, target: `user:${userId}`, detail: { server_id: serverId } },
  };
}

export function describeProvider(serverName: string): string {
  return `The sign-in provider of server '${serverName}'`;
}
