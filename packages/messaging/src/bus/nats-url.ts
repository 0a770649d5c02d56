import { unescape } from 'node:querystring';
import type { NodeConnectionOptions } from '@nats-io/transport-node';
import { SetupError } from '@toolgate/config';

/**
 * Reads NATS_URL: `nats://` or `tls://` URLs, separated by commas. The first may hold a token, or a user and password.
 * `caFile` holds the certificate of a private CA.
 */
export function parseNatsUrl(natsUrl: string, caFile: string | undefined): NodeConnectionOptions {
  const urls = natsUrl.split(',').map((text) => {
    const url = URL.parse(text.trim());
    if (url?.host) return url;
    throw new SetupError(
      'NATS_URL must look like nats://host:4222, with any special characters of a password percent-encoded.',
    );
  });
  // `decodeURIComponent` would throw on a percent sign that starts no escape.
  const [user, pass] = [urls[0]?.username, urls[0]?.password].map((part) => unescape(part ?? ''));
  return {
    servers: urls.map(({ host }) => host),
    ...(pass ? { user, pass } : user && { token: user }),
    ...((caFile || urls[0]?.protocol === 'tls:') && { tls: { caFile } }),
  };
}
