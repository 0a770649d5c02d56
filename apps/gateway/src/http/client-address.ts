import { isIP, type Socket } from 'node:net';
import type { Config } from '@toolgate/config';
import type { Client } from '@toolgate/contracts';
import { matchesAddress } from '@toolgate/policy';
import type { FastifyRequest } from 'fastify';

/** A client whose address cannot be determined. It matches no address allowlist. */
const UNKNOWN_CLIENT: Client = { address: 'unknown', internal: false };

/** Some load balancers add the client's port: `203.0.113.9:5123` or `[2001:db8::1]:5123`. */
function stripPort(hop: string): string {
  return hop.trim().replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
}

export function identifyClient(
  peer: string | undefined,
  forwardedFor: string | undefined,
  settings: Config['general_settings'],
): Client {
  if (peer === undefined) return UNKNOWN_CLIENT;
  const createClient = (address: string): Client => ({
    address,
    internal: matchesAddress(settings.mcp_internal_ip_ranges, address),
  });
  if (forwardedFor === undefined) return createClient(peer);

  const isTrusted = (address: string): boolean => matchesAddress(settings.mcp_trusted_proxy_ranges, address);
  // An untrusted proxy hides the real client address, so its own private address must not mark the client as internal.
  if (!settings.use_x_forwarded_for || !isTrusted(peer)) return { address: peer, internal: false };

  // Each proxy appends its peer's address. Only the rightmost entries are trusted; the client may have forged the
  // others.
  const hops = forwardedFor.split(',').map(stripPort);
  const trustedHops = settings.mcp_xff_num_trusted_hops;
  const address = trustedHops ? hops.at(-trustedHops) : (hops.findLast((hop) => !isTrusted(hop)) ?? hops[0]);
  return address && isIP(address) ? createClient(address) : UNKNOWN_CLIENT;
}

const clientCache = new WeakMap<Socket, { forwardedFor: string | undefined; settings: object; client: Client }>();

/**
 * Cached per socket: address parsing is slow, and requests on one connection usually have the same `X-Forwarded-For`.
 */
export function getRequestClient({ socket, headers }: FastifyRequest, settings: Config['general_settings']): Client {
  const forwardedFor = headers['x-forwarded-for'] as string | undefined;
  const cached = clientCache.get(socket);
  if (cached?.settings === settings && cached.forwardedFor === forwardedFor) return cached.client;
  const client = identifyClient(socket.remoteAddress, forwardedFor, settings);
  clientCache.set(socket, { forwardedFor, settings, client });
  return client;
}
